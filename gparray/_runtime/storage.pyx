"""What an array and all its views share, and the routes to its memory."""

cimport cython

from gparray._core.loop_nest cimport magnitude
from gparray._runtime.graph.evaluation cimport (
    allocating,
    evaluate,
    evaluate_all,
    evaluate_if_compiled,
)
from gparray._runtime.graph.nodes cimport Edge, first_readers, graph_of, new_node, row_of
from gparray._runtime.graph.keys cimport Subgraph
from gparray._runtime.graph.plans cimport close_subgraph, find_plan, list_tasks, open_subgraph

from concurrent.futures import wait
from weakref import ref

# Past this many pending readers a write runs them all, so that it need not look at each.
cdef int _MOST_SPARED_READERS = 32


class Lease:
    """Held by another library for as long as it can reach a storage's memory."""

    __slots__ = ("__weakref__", "_storage")

    def __init__(self, storage):
        self._storage = storage


@cython.final
@cython.no_gc_clear
@cython.freelist(256)
cdef class Storage:
    """Points at the node that holds its current contents. A write to all of it swaps the node."""

    def __init__(self, backend, Index nbytes, buffer=None):
        """Without a buffer, it gets one when it first needs memory."""
        self.graph = graph_of(backend)
        self.node = new_node(self.graph, nbytes)
        self.node.is_held = True
        if buffer is not None:
            self.node.set_buffer(buffer)

    def __dealloc__(self):
        if self.node is not None:
            self.node.is_held = False

    @property
    def nbytes(self):
        return self.node.nbytes

    @property
    def is_pending(self):
        return self.node.spec is not None

    @property
    def is_shared(self):
        """Whether another library can reach this memory."""
        return self.node.is_shared()

    @property
    def mark(self):
        """Whatever gparray._autodiff has noted about the current contents."""
        return self.node.mark

    @mark.setter
    def mark(self, mark):
        self.node.mark = mark

    def reads_directly(self, Storage other):
        """Whether this is pending, and its first operand is the other's current contents."""
        return self.node.edge_count > 0 and <Node>self.node.edges[0].operand is other.node

    def remember(self, key, value, Index nbytes):
        """Keeps something that was worked out from the contents, until they change.

        It counts ``nbytes`` towards the device's cap, and may be dropped to keep within it.
        """
        with self.graph.lock:
            if not self.node.is_shared():
                self.graph.remember(self.node, key, value, nbytes)

    def recall(self, key):
        return self.graph.recall(self.node, key)

    def share_for_good(self):
        """For memory that another library can reach, with no way to tell when it stops."""
        with self.graph.lock:
            self._hand_out()
            self.node.loan = object

    def lend(self):
        """An object that keeps the memory alive, and shared, for as long as it lives."""
        with self.graph.lock:
            self._hand_out()
            if self.node.loan is object:
                return self
            lease = self.node.loan and self.node.loan()
            if lease is None:
                lease = Lease(self)
                self.node.loan = ref(lease)
            return lease

    def _hand_out(self):
        """Launches all the work that reads or writes the memory."""
        self.for_writing()
        self.graph.backend.flush()

    def list_kernels(self):
        """What evaluating this would run, as ``list_tasks`` gives it."""
        cdef Subgraph subgraph = open_subgraph()
        try:
            with self.graph.lock:
                if self.node.spec is None:
                    return []
                return list_tasks(find_plan(self.graph, subgraph, [self.node], False), subgraph)
        finally:
            close_subgraph(subgraph)

    cdef int replace(self, Node node) except -1:
        """The caller holds the lock."""
        cdef Node old = self.node
        self.node, node.is_held, old.is_held = node, True, False
        return old.drop_memo() if old.has_memo else 0

    cpdef object for_reading(self):
        """The memory, with all the work behind it queued."""
        cdef Node node = self.node
        if node.memory != NULL:
            return node.buffer()
        if node.spec is not None and not self.graph.lock.is_mine():
            self._evaluate_from_outside()
        self.graph.lock.acquire()
        try:
            node = self.node
            if node.spec is not None:
                evaluate(node, False)
            elif node.memory == NULL:
                allocate = self.graph.backend.allocate
                buffer = allocating(self.graph, node.nbytes, allocate, (node.nbytes,))
                if node.memory == NULL:  # Making room may have run a reader of this node.
                    node.set_buffer(buffer)
            return node.buffer()
        finally:
            self.graph.lock.release()

    cdef int _evaluate_from_outside(self) except -1:
        """Waits for the compiler without the lock, so that other threads can go on."""
        cdef list work
        while True:
            self.graph.lock.acquire()
            try:
                work = None if self.node.spec is None else evaluate_if_compiled(self.node)
            finally:
                self.graph.lock.release()
            if not work:
                return 0
            wait(work)

    cpdef object for_writing(self):
        """The memory, which no pending node reads. That holds while the caller has the lock."""
        self.graph.lock.acquire()
        try:
            return self.for_writing_to(NULL)
        finally:
            self.graph.lock.release()

    cdef object for_writing_to(self, const Region* region):
        """The memory, in which no pending node reads the region. The caller holds the lock."""
        buffer = self.for_reading()
        cdef Node node = self.node
        if node.has_memo:
            node.drop_memo()
        if node.reader_count and (region == NULL or node.reader_count > _MOST_SPARED_READERS):
            evaluate_all(self.graph, first_readers([node], 0))
        elif node.reader_count:
            evaluate_all(self.graph, _held_readers_of(node, region))
        return buffer


cdef int evaluate_together(list storages) except -1:
    """Runs the work behind the storages, in shared kernels where it can."""
    cdef Storage storage
    cdef Graph graph
    for graph in dict.fromkeys([storage.graph for storage in storages]):
        with graph.lock:
            evaluate_all(graph, [storage.node for storage in storages if storage.graph is graph])
    return 0


cdef Storage hold(Node node):
    """A new storage for a node."""
    cdef Storage storage = Storage.__new__(Storage)
    storage.graph, storage.node, node.is_held = node.graph, node, True
    return storage


cdef list _held_readers_of(Node node, const Region* region):
    """Once these have run, no array depends on this region of the node."""
    cdef list held = [], others = []
    cdef Edge* edge = node.readers
    cdef Node reader
    cdef Region read
    cdef int place, row
    while edge != NULL:
        reader = <Node>edge.reader
        place = edge - reader.edges
        row = reader.spec.rows[place] if place < reader.spec.edge_count else -1
        if row >= 0:
            read.view = View(reader.rank, reader.shape, row_of(reader, row))
            read.start, read.itemsize = edge.offset, reader.spec.itemsizes[place]
        if row < 0 or may_overlap(&read, region):
            (held if reader.is_held else others).append(reader)
        edge = edge.next
    return held + first_readers(others, 0) if others else held


cdef bint may_overlap(const Region* first, const Region* second) noexcept:
    """False if two nonempty regions are apart, or interleave as two columns of a matrix do."""
    cdef Index period = 0
    cdef Index first_span[2]
    cdef Index second_span[2]
    _measure(first, first_span, &period)
    _measure(second, second_span, &period)
    if first_span[0] >= second_span[1] or second_span[0] >= first_span[1]:
        return False
    if not period:
        return True
    cdef Index gap = ((second.start - first.start) % period + period) % period
    return gap < first.itemsize or period - gap < second.itemsize


cdef void _measure(const Region* region, Index* span, Index* period) noexcept:
    """Finds the half-open range of bytes, and takes the strides into a common divisor."""
    cdef Index stride, rest
    cdef int axis
    span[0], span[1] = region.start, region.start + region.itemsize
    for axis in range(region.view.rank):
        if region.view.shape[axis] > 1:
            stride = region.view.strides[axis]
            span[stride > 0] += (region.view.shape[axis] - 1) * stride
            rest = magnitude(stride)
            while rest:
                period[0], rest = rest, period[0] % rest
