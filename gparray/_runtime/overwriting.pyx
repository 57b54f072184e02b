"""Finds the assignments ``x[key] = f(x[key])`` in which ``f`` can write straight over its input.

That is safe if every element of the result depends on the target only at its own place.
"""

from libc.string cimport memcmp

from gparray._core.loop_nest cimport Index, View
from gparray._runtime.graph.nodes cimport Edge, row_of
from gparray._runtime.storage cimport Region, may_overlap
from gparray._runtime.strided cimport region_of

cdef int _MOST_EDGES = 64  # The search gives up after this many, so its cost is bounded.


cdef bint can_overwrite_its_input(Node write, Strided value, Strided target) except -1:
    """``write`` is the prepared node that copies the value. False too if nothing overlaps."""
    cdef Node last = value._storage.node, written = target._storage.node, reader
    cdef Edge* edge = written.readers
    cdef Region region = region_of(target), read
    cdef Index* strides = row_of(write, 1)  # Those of the target follow those of the value.
    cdef int budget = _MOST_EDGES, place, row
    cdef bint overlaps = False
    if last.spec is None or last.reader_count or last.mark is not None or written.loan is not None:
        return False
    if not last.spec.code == value.code == target.code or value.axes.rank != target.axes.rank:
        return False
    if not _is_read_in_step(last, write, row_of(write, 0), value._offset):
        return False
    if written.reader_count > _MOST_EDGES:
        return False
    while edge != NULL:
        reader = <Node>edge.reader
        place = edge - reader.edges
        row = reader.spec.rows[place] if place < reader.spec.edge_count else -1
        if row < 0:
            return False
        read.view = View(reader.rank, reader.shape, row_of(reader, row))
        read.start, read.itemsize = edge.offset, reader.spec.itemsizes[place]
        if may_overlap(&read, &region):
            if read.start != region.start or read.itemsize != region.itemsize:
                return False
            if not (_has_shape_of(reader, write) and _are_equal(read.view.strides, strides, write)):
                return False
            if not _leads_in_step_to(reader, last, &budget):
                return False
            overlaps = True
        edge = edge.next
    return overlaps


cdef bint _leads_in_step_to(Node node, Node last, int* budget) noexcept:
    """Whether only ``last`` depends on the node, and each of its elements on just one."""
    cdef Edge* edge = node.readers
    cdef Node reader
    cdef int place
    if node.spec.reduces or node.spec.is_barrier or node.is_in_place:
        return False
    if node is last or node.is_held:
        return node is last
    while edge != NULL:
        reader, budget[0] = <Node>edge.reader, budget[0] - 1
        place = edge - reader.edges
        if reader.spec.is_barrier or reader.spec.has_tables:
            return False
        if budget[0] < 0 or place >= reader.spec.edge_count:
            return False
        if not _is_read_in_step(node, reader, row_of(reader, reader.spec.rows[place]), edge.offset):
            return False
        if reader.spec.itemsizes[place] != node.spec.itemsize:
            return False
        if not _leads_in_step_to(reader, last, budget):
            return False
        edge = edge.next
    return True


cdef inline bint _is_read_in_step(Node node, Node reader, Index* strides, Index offset) noexcept:
    """Whether the reader, with these strides, takes each element where the node's loop makes it."""
    if offset != node.offset or node.spec.reduces or not _has_shape_of(node, reader):
        return False
    return _are_equal(strides, row_of(node, node.spec.row_count), node)


cdef inline bint _has_shape_of(Node node, Node other) noexcept:
    return node.rank == other.rank and _are_equal(node.shape, other.shape, node)


cdef inline bint _are_equal(const Index* first, const Index* second, Node node) noexcept:
    return not memcmp(first, second, node.rank * sizeof(Index))
