"""Runs the operations that a numerical library does."""

from gparray._core.loop_nest cimport Index, magnitude, product
from gparray._runtime.graph.evaluation cimport allocating
from gparray._runtime.graph.nodes cimport Graph, Node, new_node
from gparray._runtime.storage cimport hold
from gparray._runtime.strided cimport Strided, settle

from gparray._ops.library import MATMUL
from gparray._runtime import profiling
from gparray._runtime.strided import over

cdef list _open_profiles = profiling.active


def call(routine, tuple operands):
    """The operands are arrays on one device, and then options."""
    cdef list arrays = [each for each in operands if isinstance(each, Strided)], results = []
    cdef Graph graph = (<Strided>arrays[0])._storage.graph
    cdef Strided x
    for x in arrays:
        settle(x)
    given = [(x._storage.for_reading(), x._layout) for x in arrays]
    arguments = routine, given, operands[len(arrays):]
    nbytes = _result_bytes(routine, arrays)
    for layout, buffer in allocating(graph, nbytes, graph.backend.call, arguments):
        results.append(_own(graph, layout, buffer))
    if _open_profiles:
        is_shared = any([x._storage.is_shared for x in arrays])
        read, written = sum([x.nbytes for x in arrays]), sum([x.nbytes for x in results])
        profiling.record(graph.backend.device, (routine.name,), read, written, is_shared)
    return results


cdef Strided _own(Graph graph, layout, buffer):
    """An array over a buffer that holds just its elements' span."""
    cdef Node node = new_node(graph, 0)
    node.set_buffer(buffer)
    cdef Strided x = over(hold(node), layout)
    cdef int axis
    if product(x.axes.shape, x.axes.rank):
        node.nbytes = x.element_bytes
        for axis in range(x.axes.rank):
            node.nbytes += (x.axes.shape[axis] - 1) * magnitude(x.axes.strides[axis])
    x._is_scalar = not x.axes.rank
    return x


cdef Index _result_bytes(routine, list arrays) except -1:
    """Roughly the most that the results take."""
    cdef Strided first = <Strided>arrays[0], last = <Strided>arrays[len(arrays) - 1], x
    cdef double total = 0
    if routine is MATMUL:
        total = product(first.axes.shape, first.axes.rank - 1) * first.element_bytes
        total *= last.axes.shape[last.axes.rank - 1]
    else:
        for x in arrays:
            total += _square_bytes(x)
    return <Index>min(total, 2.0**61)


cdef double _square_bytes(Strided x) noexcept:
    """A matrix may give a square one."""
    cdef int rank = x.axes.rank
    if rank < 2:
        return product(x.axes.shape, rank) * x.element_bytes
    cdef double side = max(x.axes.shape[rank - 2], x.axes.shape[rank - 1])
    return side * side * product(x.axes.shape, rank - 2) * x.element_bytes
