"""Looks through a pending roll, so that a roll of it can read the same table."""

from gparray._backends.launcher cimport SCALAR_BYTES
from gparray._core.loop_nest cimport MAX_RANK, Index
from gparray._runtime.graph.nodes cimport Node, new_node, row_of
from gparray._runtime.numbers cimport INT32
from gparray._runtime.storage cimport Storage
from gparray._runtime.strided cimport Strided, new_array, settle

from gparray._ops.moves import SHIFTS

cdef object _WRAP = SHIFTS["wrap"].name


cpdef bint is_pending_wrap(Strided x) except -1:
    settle(x)
    return x._storage.node.spec is not None and x._storage.node.spec.name is _WRAP


def with_rolled_source(Strided x not None, roll):
    """If ``x`` is all of a pending roll, calls ``roll(source, shifts, axes)`` with what it rolls.

    Otherwise gives None. The source is valid only during that call.
    """
    cdef int places[MAX_RANK]
    cdef int row, axis
    cdef list shifts = [], axes = []
    with x._storage.graph.lock:
        node = x._storage.node
        if not (is_pending_wrap(x) and _match_axes(x, node, places)):
            return None
        if node.mark is not None or (<Node>node.edges[0].operand).mark is not None:
            return None
        for row in range(1, node.spec.row_count):
            for axis in range(x.axes.rank):
                if places[axis] >= 0 and row_of(node, row)[places[axis]]:
                    if _number(node, 3 * row - 2) != x.axes.shape[axis]:  # It is a pad.
                        return None
                    shifts.append(-_number(node, 3 * row - 3))
                    axes.append(axis)
        source = _source_of(x, node, places)
        try:
            result = roll(source, tuple(shifts), tuple(axes))
            # Had a cap run the first roll meanwhile, the source could have been overwritten.
            is_intact = x._storage.node is node and is_pending_wrap(x)
            is_intact = is_intact and <Node>node.edges[0].operand is source._storage.node
            return result if is_intact else None
        finally:
            # The storage only borrowed the node, and must not release it.
            source._storage.node = new_node(node.graph, source._storage.node.nbytes)


cdef bint _match_axes(Strided x, Node node, int* places) noexcept:
    """Finds the node's axis for each of the array's, or -1. False unless they pair off."""
    cdef Index* strides = row_of(node, node.spec.row_count)
    cdef unsigned long long matched = 0
    cdef int axis, own, count = 0
    for axis in range(x.axes.rank):
        places[axis] = -1
        for own in range(node.rank):
            if node.shape[own] == x.axes.shape[axis] and strides[own] == x.axes.strides[axis]:
                places[axis] = own
        if x.axes.shape[axis] != 1:
            if places[axis] < 0 or matched >> places[axis] & 1:
                return False
            matched, count = matched | 1ULL << places[axis], count + 1
    return count == node.rank and x._offset == node.offset and x.code == node.spec.code


cdef Index _number(Node node, int place) noexcept:
    cdef char* scalar = node.scalars + SCALAR_BYTES * place
    return (<int*>scalar)[0] if node.spec.scalar_codes[place] == INT32 else (<Index*>scalar)[0]


cdef Strided _source_of(Strided x, Node node, const int* places):
    cdef Strided source = new_array(x.axes.rank, x.code)
    cdef int axis
    for axis in range(x.axes.rank):
        source.axes.shape[axis], source.axes.strides[axis] = x.axes.shape[axis], 0
        if places[axis] >= 0:
            source.axes.strides[axis] = row_of(node, 0)[places[axis]] * x.element_bytes
    source._storage, source._offset = Storage.__new__(Storage), node.edges[0].offset
    source._storage.graph, source._storage.node = node.graph, <Node>node.edges[0].operand
    return source
