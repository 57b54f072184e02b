ctypedef long long Index

cdef enum:
    # Users' arrays have up to 64 axes, and internal views may split each of them in two.
    MAX_RANK = 130


cdef struct View:
    int rank
    Index* shape  # NULL if the strides apply whatever the extents, as an iota's do.
    Index* strides


cdef inline Index broadcast_stride(const View* view, int rank, int axis) noexcept:
    """The view's stride along an axis of a shape that it is broadcast to."""
    axis -= rank - view.rank
    if axis < 0 or (view.shape != NULL and view.shape[axis] == 1):
        return 0
    return view.strides[axis]


cdef inline Index magnitude(Index number) noexcept:
    return -number if number < 0 else number


cdef inline int bit_length(Index number) noexcept:
    cdef int length = 0
    while number > 0:
        number >>= 1
        length += 1
    return length


cdef inline Index product(const Index* extents, int count) noexcept:
    cdef Index total = 1
    cdef int axis
    for axis in range(count):
        total *= extents[axis]
    return total


cdef void* reserve(list owner, Py_ssize_t nbytes) except NULL
cdef int* reserve_ints(list owner, values) except NULL
cdef tuple to_tuple(const Index* numbers, int count)
cdef int from_sequence(numbers, Index* target) except -1
cdef void order_axes(
    int rank, const Index* shape, const View* views, int count, int* order
) noexcept


cdef class LoopNest:
    cdef list memory
    cdef int count

    # The loop as it was given: its extents, and then each operand's offset and strides.
    cdef int given_rank, given_length
    cdef Index* given
    cdef bint* is_swept
    cdef View* voters
    cdef int voter_count
    cdef bint is_reduction, follows_output, is_ordered

    # The loop as it runs. The kept axes come before the swept ones, each with the slowest first.
    cdef int kept_rank, swept_rank, pitch
    cdef Index* shape
    cdef Index* strides
    cdef Index* shifts

    cdef int _reserve(self, int count, int rank) except -1
    cdef int _append(self, int first, const int* axes, int axis_count) noexcept
    cdef void arrange(self) noexcept
    cdef bint is_across(self, const int* leaders, int leader_count) noexcept
    cdef object _part(self, int first, int rank, bint has_shifts)
