from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.nodes cimport Graph, Node


cdef int evaluate(Node node, bint is_call) except -1
cdef list evaluate_if_compiled(Node node)
cdef int evaluate_all(Graph graph, list nodes) except -1
cpdef object allocating(Graph graph, Index nbytes, action, tuple arguments)
