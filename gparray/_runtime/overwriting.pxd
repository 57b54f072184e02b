from gparray._runtime.graph.nodes cimport Node
from gparray._runtime.strided cimport Strided


cdef bint can_overwrite_its_input(Node write, Strided value, Strided target) except -1
