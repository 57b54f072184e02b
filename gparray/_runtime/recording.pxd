from gparray._core.loop_nest cimport Index, View
from gparray._runtime.calls cimport Call
from gparray._runtime.graph.nodes cimport Graph, Node, OpSpec
from gparray._runtime.operands cimport Composite
from gparray._runtime.strided cimport Strided


cdef Node prepare_node(Graph graph, Call* call, OpSpec spec, const View* work)
cdef int record(Node node, Call* call, OpSpec spec, Strided target) except -1
cdef bint is_urgent(Call* call, OpSpec spec) except -1
cdef int check_broadcast(Call* call, OpSpec spec) except -1
cdef Strided compute_call(Call* call, OpSpec spec)
cpdef Strided try_compute(operation, tuple operands)
cdef Strided compute_composite(Composite operation, Strided x, tuple options)
