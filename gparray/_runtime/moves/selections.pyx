"""Makes and bounds *unsettled* arrays: results of ``x[mask]`` whose length is not yet known.

Such an array has a Selection (see ``_functions/selections.py``) in place of elements. Elementwise
calls, updates and reductions ask the Selection first. Everything else settles the array, which
compacts it and leaves an ordinary one.
"""

from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.duplicates cimport have_equal_contents
from gparray._runtime.graph.nodes cimport Node, pending_below
from gparray._runtime.strided cimport new_array, settle

from weakref import ref

from gparray._runtime.strided import over
from gparray._scheduler import limits

cdef Py_ssize_t _MOST_UNSETTLED = limits.MOST_UNSETTLED


cdef class Snapshot:
    """A deferred copy of an array, which runs only if a write would lose the elements."""

    cdef readonly Strided copy
    cdef object storage, layout

    def __init__(self, Strided copy not None, Strided original=None):
        self.copy = copy
        if original is not None:
            self.storage, self.layout = ref(original._storage), original._layout

    def cheapest(self):
        """The original while it lives unchanged, and otherwise the copy."""
        storage = self.storage and self.storage()
        is_unchanged = storage is not None and self.copy._storage.reads_directly(storage)
        return over(storage, self.layout) if is_unchanged else self.copy

    def equals(self, Snapshot other not None):
        """Whether the graph proves that both hold the same elements."""
        if self.copy.shape != other.copy.shape:
            return False
        return have_equal_contents(self.copy._storage.node, other.copy._storage.node)


def new_selected(selection):
    """An unsettled array, which has an unknown number of the Selection's rows."""
    cdef Strided values = selection.values.copy
    cdef tuple row = selection.row
    cdef Strided x = new_array(1 + len(row), values.code), oldest = None
    cdef Graph graph = values._storage.graph
    cdef int axis
    for axis, extent in enumerate((-1, *row)):
        x.axes.shape[axis], x.axes.strides[axis] = extent, 0
    x._storage, x._selection = values._storage, selection
    with graph.lock:
        if len(graph.unsettled) >= _MOST_UNSETTLED:
            arrays = _unsettled(graph)
            oldest = arrays[0] if len(arrays) >= _MOST_UNSETTLED else None
        graph.unsettled.append(ref(x))
    if oldest is not None:
        settle(oldest)
    return x


def selection_of(x):
    """The Selection of an unsettled array, and None for any other object."""
    return (<Strided>x)._selection if isinstance(x, Strided) else None


cpdef object ask_selection(Strided x, str method, tuple arguments):
    """Calls a method of the array's Selection. None if it declines, or if the array is settled."""
    cdef Graph graph = x._storage.graph
    with graph.lock:
        graph.selecting += 1
        try:
            return None if x._selection is None else getattr(x._selection, method)(*arguments)
        finally:
            graph.selecting -= 1


cdef bint update_selection(Strided target, operation, tuple operands, bint any_cast) except -1:
    """Writes a call's result to an unsettled array. False if that must be settled first."""
    if target._read_only is not None:
        return False
    with target._storage.graph.lock:
        updated = ask_selection(target, "updated", (operation, operands, any_cast))
        if updated is None or target._selection is None:
            return False
        target._selection, target._storage = updated, (<Strided?>updated.values.copy)._storage
    return True


cdef int review_selections(Graph graph) except -1:
    """Settles the arrays that keep much memory alive, of which they may need only a little."""
    cdef Index room = graph.retained_bytes // 4, nbytes
    cdef Strided x
    if graph.selecting:
        return 0
    graph.selecting += 1
    try:
        for x in reversed(_unsettled(graph)):
            selection = x._selection
            if selection is not None:
                nbytes = _retained_bytes(selection.values) + _retained_bytes(selection.mask)
                if nbytes > room:
                    settle(x)
                else:
                    room -= nbytes
    finally:
        graph.selecting -= 1
    return 0


cdef list _unsettled(Graph graph):
    """The oldest comes first. The graph forgets those that have died or been settled."""
    arrays = [each() for each in graph.unsettled]
    arrays = [x for x in arrays if x is not None and (<Strided>x)._selection is not None]
    graph.unsettled = [ref(x) for x in arrays]
    return arrays


cdef Index _retained_bytes(Snapshot snapshot) except -1:
    """The copy's memory, or while it is pending, that of its inputs which no array holds."""
    cdef Node node = snapshot.copy._storage.node, operand
    cdef set inputs = set()
    cdef int place
    if node.spec is None:
        return node.nbytes
    for node in pending_below(node):
        for place in range(node.edge_count):
            operand = <Node>node.edges[place].operand
            if operand.spec is None and not operand.is_held:
                inputs.add(operand)
    return sum([operand.nbytes for operand in inputs])
