from gparray._runtime.graph.nodes cimport Graph
from gparray._runtime.strided cimport Strided


cpdef object ask_selection(Strided x, str method, tuple arguments)
cdef bint update_selection(Strided target, operation, tuple operands, bint any_cast) except -1
cdef int review_selections(Graph graph) except -1
