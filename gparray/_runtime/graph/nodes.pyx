"""The graph of deferred work on each device: its nodes, and walks over them.

A node refers strongly to its operands alone. The lists of readers and of pending nodes hold plain
pointers, which a node removes when it runs or dies, so liveness is always exact. A node can die
whenever Python code runs, even in a thread without the lock; so a walk over those lists calls no
Python code, and returns strong references. All other changes need the graph's lock.
"""

cimport cython
from cpython.mem cimport PyMem_Free
from cpython.ref cimport Py_DECREF, Py_INCREF, Py_XDECREF

from gparray._core.loop_nest cimport reserve_ints
from gparray._runtime.numbers cimport code_of

import os
import threading

from gparray._core.locks import fork_safe_lock
from gparray._ops.elementwise import COPY
from gparray._runtime.graph.history import History
from gparray._scheduler import limits
from gparray._scheduler.graph_key import is_barrier

cdef int _OVERUSED = limits.OVERUSED, _PEEKED = limits.PEEKED
cdef Py_ssize_t _MOST_FACTS = 8  # That one node remembers.
cdef int _spec_count = 0
cdef dict _graphs = {}


@cython.final
@cython.no_gc
cdef class OpSpec:
    """What a call's operation and dtypes fix. One serves all shapes, strides and scalar values."""

    def __init__(self, formula, dtype, forms):
        """``dtype`` is that of the output, or None if there is none."""
        global _spec_count
        self.serial = _spec_count = _spec_count % 0x7FFFFFFF + 1
        program = self.program = formula.program(dtype)
        self.name, self.forms, self.memory = formula.name, forms, []
        self.has_output = dtype is not None
        dtype = program.inputs[0].dtype if dtype is None else dtype
        self.code, self.itemsize = code_of(dtype), dtype.itemsize

        strided = program.inputs_of_kind("array", "iota")
        edges, scalars = program.inputs_of_kind("array", "table"), program.inputs_of_kind("scalar")
        self.edge_count, self.row_count, self.scalar_count = len(edges), len(strided), len(scalars)
        rows = [strided.index(value) if value in strided else -1 for value in edges]
        self.rows, self.has_tables = reserve_ints(self.memory, rows), -1 in rows
        self.itemsizes = reserve_ints(self.memory, [program.dtype_of(v).itemsize for v in edges])
        codes = [code_of(program.dtype_of(value)) for value in scalars]
        self.scalar_codes = reserve_ints(self.memory, codes)

        reduction, (self.axes, self.keepdims) = formula.reduction or (None, ((), False))
        self.reduces = reduction is not None
        self.is_scan = self.reduces and reduction.scan is not None
        self.is_barrier = is_barrier(program)
        self.weight = limits.REDUCTION_WEIGHT if self.reduces else 1
        operations = [step.operation for step in program.steps]
        self.is_copy = operations == [COPY.name] and program.inputs[0].kind != "iota"


@cython.final
@cython.no_gc_clear
@cython.freelist(256)
cdef class Node:
    """The contents of a storage at one time: a buffer, or while it is pending, a call.

    A node with neither is unset, and gets a buffer when it is first needed. The collector sees its
    mark, but not its buffer or operands, which it must not clear while a walk can reach them.
    """

    def __dealloc__(self):
        if self.spec is not None:
            self.retire()
        PyMem_Free(self.edges)
        if self.has_memo:
            self.drop_memo()
        Py_XDECREF(self.memory)

    cdef object buffer(self):
        return None if self.memory == NULL else <object>self.memory

    cdef void set_buffer(self, buffer) noexcept:
        """For a node that has none."""
        Py_INCREF(buffer)
        self.memory = <PyObject*>buffer

    cdef bint is_shared(self) except -1:
        """Whether another library can reach this memory."""
        return self.loan is not None and self.loan() is not None

    cdef int drop_memo(self) except -1:
        self.has_memo = False
        memo = self.graph.memos.pop(<size_t><PyObject*>self, None)
        if memo is not None:
            self.graph.memo_bytes -= memo[1]
        return 0

    cdef void connect(self, Node operand, Index offset) noexcept:
        """Adds the next operand. ``enlist`` must follow before any Python code runs."""
        cdef Edge* edge = &self.edges[self.edge_count]
        self.edge_count += 1
        Py_INCREF(operand)
        edge[0] = Edge(<PyObject*>operand, <PyObject*>self, offset, NULL, operand.readers)
        if operand.readers != NULL:
            operand.readers.previous = edge
        operand.readers = edge
        operand.reader_count += 1

    cdef void enlist(self) noexcept:
        """Joins the graph's pending nodes, once the spec and the operands are set."""
        cdef Graph graph = self.graph
        cdef int place
        graph.clock += 1
        self.serial = self.origin_serial = graph.clock
        self.origin_kind, self.weight = kind_of(self), self.spec.weight
        for place in range(self.edge_count):
            operand = <Node>self.edges[place].operand
            if operand.spec is not None:
                self.weight += operand.weight
                if operand.origin_serial < self.origin_serial:
                    self.origin_serial = operand.origin_serial
                    self.origin_kind = operand.origin_kind
        self.older = graph.newest
        if graph.newest == NULL:
            graph.oldest = <PyObject*>self
        else:
            (<Node>graph.newest).newer = <PyObject*>self
        graph.newest = <PyObject*>self
        graph.pending_count += 1
        graph.reduction_count += self.spec.reduces

    cdef void retire(self) noexcept:
        """Stops being pending, and lets go of the operands."""
        cdef Edge* edges = self.edges
        cdef Edge* edge
        cdef int count = self.edge_count, place
        if self.older == NULL:
            self.graph.oldest = self.newer
        else:
            (<Node>self.older).newer = self.newer
        if self.newer == NULL:
            self.graph.newest = self.older
        else:
            (<Node>self.newer).older = self.older
        self.graph.pending_count -= 1
        self.graph.reduction_count -= self.spec.reduces
        for place in range(count):
            edge = &edges[place]
            if edge.previous == NULL:
                (<Node>edge.operand).readers = edge.next
            else:
                edge.previous.next = edge.next
            if edge.next != NULL:
                edge.next.previous = edge.previous
            (<Node>edge.operand).reader_count -= 1
        self.edges, self.edge_count = NULL, 0
        self.spec = None
        # This can run any code, so it comes last. The cap on weight bounds its recursion.
        for place in range(count):
            Py_DECREF(<object>edges[place].operand)
        PyMem_Free(edges)

    cdef void count_use(self, int count, bint is_element, Index offset) noexcept:
        """Reading the same few elements again and again gives no reason to store the rest."""
        cdef int place
        if not is_element:
            self.uses = max(self.uses, min(self.uses + count, _OVERUSED))
            return
        for place in range(self.peek_count):
            if self.peeked[place] == offset:
                break
        else:
            if self.peek_count < _OVERUSED:
                self.peeked[self.peek_count] = offset
                self.peek_count += 1
        self.uses = _PEEKED if self.peek_count >= _OVERUSED else self.uses or count


@cython.final
@cython.no_gc
cdef class Graph:
    """One device's pending nodes, its caps and its cached plans."""

    def __init__(self, backend):
        self.backend, self.lock, self.plans, self.memos = backend, Lock(), {}, {}
        self.unsettled = []
        self.usual_weight, self.most_weight = limits.USUAL_WEIGHT, limits.MOST_WEIGHT
        self.most_pending = limits.MOST_PENDING
        self.reset()

    def reset(self):
        """Forgets the plans and their history, and reads the backend's cap on retained memory."""
        with self.lock:
            self.plans.clear()
            self.history = History()
            self.retained_bytes = self.backend.retained_bytes

    @property
    def plan_count(self):
        return len(self.plans)

    cdef list pending(self):
        """The oldest comes first."""
        cdef list nodes = []
        cdef PyObject* node = self.oldest
        while node != NULL:
            nodes.append(<object>node)
            node = (<Node>node).newer
        return nodes

    cdef int remember(self, Node node, key, value, Index nbytes) except -1:
        """Keeps something that was worked out from the node's contents, until they change."""
        facts, total = self.memos.get(<size_t><PyObject*>node, ({}, 0))
        if key in facts or len(facts) >= _MOST_FACTS:
            facts, total = {}, 0
        facts[key] = value
        node.drop_memo()
        self.memos[<size_t><PyObject*>node] = facts, total + nbytes
        self.memo_bytes += total + nbytes
        node.has_memo = True
        self.trim_memos(self.retained_bytes // 4)
        return 0

    cdef object recall(self, Node node, key):
        memo = self.memos.get(<size_t><PyObject*>node) if node.has_memo else None
        return None if memo is None else memo[0].get(key)

    cdef bint trim_memos(self, Index room) except -1:
        """Drops the oldest memos until the rest fit in ``room`` bytes. False if none had to go."""
        room = max(room, 0)
        if self.memo_bytes <= room:
            return False
        for address, memo in self.memos.copy().items():
            if memo[1] and self.memo_bytes > room and self.memos.pop(address, None) is not None:
                self.memo_bytes -= memo[1]
        return True


cpdef Graph graph_of(backend):
    graph = _graphs.get(backend)
    if graph is None:
        with _adding:
            graph = _graphs.setdefault(backend, Graph(backend))
    return graph


cdef Node new_node(Graph graph, Index nbytes):
    cdef Node node = Node.__new__(Node)
    node.graph, node.nbytes = graph, nbytes
    return node


cdef list pending_below(Node node):
    """The node, and the pending nodes that it reaches."""
    cdef list found = [node]
    cdef Py_ssize_t visited = 0
    cdef int place
    cdef Node reader, operand
    node.graph.clock += 1
    cdef Index stamp = node.graph.clock
    while visited < len(found):
        reader = <Node>found[visited]
        visited += 1
        for place in range(reader.edge_count):
            operand = <Node>reader.edges[place].operand
            if operand.spec is not None and operand.visit_stamp != stamp:
                operand.visit_stamp = stamp
                found.append(operand)
    return found


def _serial(Node node):
    return node.serial


cdef list oldest_last(list nodes):
    """Sorts the list, so that popping gives the nodes in the order of their calls."""
    nodes.sort(key=_serial, reverse=True)
    return nodes


cdef list first_readers(list nodes, Index small_bytes):
    """On each path up from these nodes, the first that is held or has at most ``small_bytes``.

    With 0 for that size, no array depends on the nodes once the result has run.
    """
    cdef list unvisited = nodes[:], found = []
    cdef Py_ssize_t visited = 0
    cdef Edge* edge
    cdef Node reader
    if not nodes:
        return found
    cdef Graph graph = (<Node>nodes[0]).graph
    graph.clock += 1
    cdef Index stamp = graph.clock
    while visited < len(unvisited):
        edge = (<Node>unvisited[visited]).readers
        visited += 1
        while edge != NULL:
            reader, edge = <Node>edge.reader, edge.next
            if reader.visit_stamp == stamp:
                continue
            reader.visit_stamp = stamp
            # A write is run by the call that made it, and by nothing else.
            if reader.is_held or (
                reader.nbytes <= small_bytes and not (reader.is_in_place or reader.spec.is_barrier)
            ):
                found.append(reader)
            else:
                unvisited.append(reader)
    return found


_forking = threading.local()


def _before_fork():
    """A child would inherit a half-changed graph, and a lock that no thread of its own holds."""
    _forking.locks = [graph.lock for graph in list(_graphs.values())]
    for lock in _forking.locks:
        lock.acquire()


def _after_fork():
    for lock in _forking.locks:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_before_fork, after_in_parent=_after_fork, after_in_child=_after_fork
    )
# It is made last, so that a fork takes it first and no graph appears after the list was made.
_adding = fork_safe_lock()
