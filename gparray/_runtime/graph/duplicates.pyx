"""Eliminates common subexpressions: equal pending calls of one evaluation are computed once.

The readers of a duplicate move to the call that is kept. A duplicate that an array holds becomes a
copy of that call, so the two arrays never share memory.
"""

from cpython.mem cimport PyMem_Malloc
from cpython.object cimport PyObject
from cpython.ref cimport Py_DECREF, Py_INCREF
from libc.string cimport memcmp

from gparray._backends.launcher cimport SCALAR_BYTES
from gparray._core.loop_nest cimport product
from gparray._runtime.graph.nodes cimport Edge, OpSpec, row_of
from gparray._runtime.numbers cimport itemsize_of

from gparray._core.dtypes import ALL_DTYPES
from gparray._ops.elementwise import COPY
from gparray._scheduler import limits
from gparray._scheduler.forms import ArrayForm
from gparray._scheduler.formula import Formula

cdef int _MOST_VISITS = limits.DUPLICATE_VISITS
cdef tuple _COPIES = tuple(
    [OpSpec(Formula(COPY, [ArrayForm(dtype)]), dtype, None) for dtype in ALL_DTYPES]
)


cdef bint merge_duplicates(list nodes, Py_ssize_t root_count, Index stamp) except -1:
    """Merges equal calls among the nodes of a subgraph. If any were, it must be collected again."""
    cdef Py_ssize_t number
    cdef bint has_changed = False
    cdef Node node, other
    # Operands mostly come after their readers, and merging them makes those readers equal.
    for number in range(len(nodes) - 1, -1, -1):
        node = <Node>nodes[number]
        if node.edge_count and node.key_stamp == stamp:
            other = _find_equal(node, stamp)
            if other is not None:
                has_changed |= _merge(node, other, root_count)
    return has_changed


cdef Node _find_equal(Node node, Index stamp):
    """An equal call in the subgraph. It must be among the other readers of every operand."""
    cdef Edge* edge = node.edges
    cdef int place, budget = 0, _
    if node.spec.is_barrier or node.is_in_place:
        return None
    for place in range(node.edge_count):
        if (<Node>node.edges[place].operand).reader_count < (<Node>edge.operand).reader_count:
            edge = &node.edges[place]
    for _ in range(_MOST_VISITS):
        edge = edge.next
        if edge == NULL:
            break
        if (<Node>edge.reader).spec is node.spec and (<Node>edge.reader).key_stamp == stamp:
            if edge.reader != <PyObject*>node and _are_equal(node, <Node>edge.reader, &budget):
                return <Node>edge.reader
    return None


cdef bint have_equal_contents(Node first, Node second) noexcept:
    """Whether they are one node, or the same few pending calls on the same nodes."""
    cdef int budget = _MOST_VISITS
    return first is second or _are_equal(first, second, &budget)


cdef bint _are_equal(Node first, Node second, int* budget) noexcept:
    """Whether they are equal calls. Up to ``budget`` pairs of operands may be so, not identical."""
    cdef int place
    if first.spec is None or first.spec is not second.spec or not _are_alike(first, second):
        return False
    for place in range(first.edge_count):
        if first.edges[place].operand != second.edges[place].operand:
            budget[0] -= 1
            if budget[0] < 0 or not _are_equal(
                <Node>first.edges[place].operand, <Node>second.edges[place].operand, budget
            ):
                return False
    return True


cdef bint _are_alike(Node first, Node second) noexcept:
    """Whether two calls with one OpSpec differ at most in which nodes they read."""
    cdef int place, count = (first.spec.row_count + 2) * first.rank
    if first.is_in_place or second.is_in_place:
        return False
    if first.rank != second.rank or first.swept != second.swept:
        return False
    for place in range(first.edge_count):
        if first.edges[place].offset != second.edges[place].offset:
            return False
    for place in range(first.spec.scalar_count):
        if memcmp(
            first.scalars + SCALAR_BYTES * place,
            second.scalars + SCALAR_BYTES * place,
            itemsize_of(first.spec.scalar_codes[place]),
        ):
            return False
    if first.offset != second.offset or first.nbytes != second.nbytes:
        return False
    return not memcmp(first.shape, second.shape, count * sizeof(Index))


cdef bint _merge(Node kept, Node duplicate, Py_ssize_t root_count) except -1:
    """Keeps the older call, unless only the other is needed for its own sake."""
    if duplicate.serial < kept.serial:
        kept, duplicate = duplicate, kept
    cdef bint is_needed = duplicate.is_held or duplicate.number < root_count
    if is_needed and not (kept.is_held or kept.number < root_count):
        # An operand must be older than its readers.
        kept.serial, duplicate.serial = duplicate.serial, kept.serial
        kept, duplicate, is_needed = duplicate, kept, False
    cdef bint has_changed = duplicate.reader_count > 0
    if is_needed and not duplicate.spec.is_copy:
        _become_copy(duplicate, kept)
        has_changed = True
    _move_readers(duplicate, kept)
    duplicate.key_stamp = 0
    return has_changed


cdef void _move_readers(Node source, Node target) noexcept:
    cdef Edge* edge = source.readers
    cdef Edge* following
    while edge != NULL:
        following = edge.next
        edge.operand, edge.previous, edge.next = <PyObject*>target, NULL, target.readers
        if target.readers != NULL:
            target.readers.previous = edge
        target.readers, edge = edge, following
        Py_INCREF(target)
        Py_DECREF(source)
    target.reader_count += source.reader_count
    source.readers, source.reader_count = NULL, 0


cdef int _become_copy(Node node, Node original) except -1:
    cdef Edge* edges = <Edge*>PyMem_Malloc(sizeof(Edge) + 3 * node.rank * sizeof(Index))
    cdef Index* strides = row_of(original, original.spec.row_count)
    cdef int axis, rank = 0
    if edges == NULL:
        raise MemoryError
    node.retire()  # The original keeps the operands alive, so no Python code runs.
    node.edges, node.shape, node.scalars = edges, <Index*>(edges + 1), <char*>edges
    node.rank = node.swept = 0
    for axis in range(original.rank):
        node.rank += not original.swept >> axis & 1
    for axis in range(original.rank):
        if not original.swept >> axis & 1:
            node.shape[rank] = original.shape[axis]
            row_of(node, 0)[rank] = row_of(node, 1)[rank] = strides[axis]
            rank += 1
    node.size, node.spec = product(node.shape, rank), <OpSpec>_COPIES[original.spec.code]
    node.older = node.newer = NULL
    node.connect(original, original.offset)
    node.enlist()
    return 0
