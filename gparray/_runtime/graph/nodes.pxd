cimport cython
from cpython.object cimport PyObject

from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.lock cimport Lock


@cython.final
@cython.no_gc
cdef class OpSpec:
    cdef int serial
    cdef object program, name
    cdef object forms  # Keeps alive the operations whose addresses are in this spec's key.
    cdef list memory
    cdef int code, itemsize, weight
    # The arrays and tables become a node's edges. The arrays and iotas have a row of strides each.
    cdef int edge_count, row_count, scalar_count
    cdef int* rows  # For each edge, its row, or -1 for a table.
    cdef int* itemsizes  # For each edge.
    cdef int* scalar_codes
    cdef tuple axes  # Those that it reduces or scans.
    cdef bint reduces, is_scan, keepdims, has_tables, has_output
    cdef bint is_copy  # Of one array or number, with no cast.
    cdef bint is_barrier  # Whether it runs at once, in a kernel with one result.


cdef struct Edge:
    PyObject* operand  # A strong reference.
    PyObject* reader
    Index offset
    # The other edges to the same operand.
    Edge* previous
    Edge* next


cdef class Graph


@cython.final
cdef class Node:
    cdef Graph graph
    cdef Index nbytes
    cdef PyObject* memory  # A strong reference to the buffer, or NULL.
    cdef bint is_held  # Whether it is a storage's current node.
    cdef bint has_memo
    cdef object loan  # If set, a callable that gives something while the memory is shared.
    cdef object mark  # Belongs to gparray._autodiff.
    cdef Edge* readers
    cdef int reader_count
    cdef int novelty  # How many new long kernels, one after another, led to these contents.

    # The call, while it is pending. Axes of extent 1 are left out of its geometry.
    cdef OpSpec spec
    cdef Edge* edges
    cdef int edge_count, rank
    cdef Index* shape  # Followed by a row of strides for each array and iota, and for the output.
    cdef Index size, offset
    cdef unsigned long long swept  # A bit for each axis.
    cdef char* scalars
    cdef bint is_in_place  # Whether the result goes into the memory of one more operand, the last.
    cdef PyObject* older
    cdef PyObject* newer
    cdef Index serial
    cdef int weight  # Upper bound on the number of operations in the pending subgraph.
    cdef Index origin_serial, origin_kind  # Of the oldest call in that subgraph.
    cdef int uses, peek_count  # How often it was computed and not stored, whole and by element.
    cdef Index peeked[4]

    # Scratch for walks, valid while a stamp equals the walk's.
    cdef Index visit_stamp, key_stamp
    cdef int number, inner_readers

    cdef object buffer(self)
    cdef void set_buffer(self, buffer) noexcept
    cdef bint is_shared(self) except -1
    cdef int drop_memo(self) except -1
    cdef void connect(self, Node operand, Index offset) noexcept
    cdef void enlist(self) noexcept
    cdef void retire(self) noexcept
    cdef void count_use(self, int count, bint is_element, Index offset) noexcept


@cython.final
@cython.no_gc
cdef class Graph:
    cdef readonly object backend
    cdef readonly Lock lock
    cdef PyObject* oldest
    cdef PyObject* newest
    cdef readonly Py_ssize_t pending_count
    cdef Py_ssize_t reduction_count
    cdef Index clock

    cdef public int usual_weight, most_weight
    cdef public Py_ssize_t most_pending
    cdef Py_ssize_t excused_pending
    cdef readonly Index retained_bytes
    cdef Index unchecked_bytes

    cdef dict plans
    cdef readonly object history
    cdef readonly Py_ssize_t planned
    cdef dict memos
    cdef Index memo_bytes

    cdef list unsettled  # Weak references: see moves/selections.pyx.
    cdef int selecting  # Above 0 while work on those arrays is under way.

    cdef list pending(self)
    cdef int remember(self, Node node, key, value, Index nbytes) except -1
    cdef object recall(self, Node node, key)
    cdef bint trim_memos(self, Index room) except -1


cdef inline Index* row_of(Node node, int row) noexcept:
    return node.shape + (row + 1) * node.rank


cdef inline Index kind_of(Node node) noexcept:
    """Equal for the calls that one statement of a loop makes in each round."""
    return <Index>(<unsigned long long>node.size * 1000003 + node.spec.serial)


cpdef Graph graph_of(backend)
cdef Node new_node(Graph graph, Index nbytes)
cdef list pending_below(Node node)
cdef list oldest_last(list nodes)
cdef list first_readers(list nodes, Index small_bytes)
