from gparray._core.loop_nest cimport Index, LoopNest, bit_length

ctypedef unsigned long long Address

cdef enum:
    # The ways of moving a pack, in the order of ACCESS_NAMES.
    DENSE, PACKED, REVERSED, REPEATED, STEPPED, SCATTERED

cdef enum:
    # A variant's key starts with this many settings, and then has two bytes for each operand.
    SETTINGS = 12


cdef inline Index divide_up(Index number, Index unit) noexcept:
    return (number + unit - 1) // unit


cdef inline Index power_above(Index number) noexcept:
    """The least power of two that is not below a positive number."""
    return (<Index>1) << bit_length(number - 1)


cdef inline Index power_below(Index number) noexcept:
    """The greatest power of two that is not above the number, or else 1."""
    return (<Index>1) << max(bit_length(number) - 1, 0)


cdef int padded_rank(int rank, bint is_small) noexcept


cdef class Launch:
    cdef readonly object program
    cdef list memory

    # What the Program fixes. Its strided operands are its arrays, iotas and outputs.
    cdef int count, output_count, address_count, scalar_count
    cdef int* itemsizes  # Zero for an iota.
    cdef int* operand_of  # For each address, its strided operand, or -1 for a table.
    cdef int* scalar_sizes
    cdef Index index32_limit

    # The operands of the latest plan, in elements, with the fastest axis first.
    cdef Address* addresses
    cdef int* misalignments  # -1 where no pack can be aligned.
    cdef int pitch
    cdef Index* extents
    cdef Index* steps

    # The latest plan.
    cdef unsigned char* key
    cdef unsigned char* access
    cdef int key_length, index_bytes, stage_count
    cdef unsigned int blocks[2][2]
    cdef readonly unsigned int block_threads
    cdef readonly Index scratch_bytes
    cdef Index lanes  # The threads of a block that share a reduction's result.
    cdef bint has_scratch, is_elementwise
    cdef bytearray arguments
    cdef readonly int argument_bytes
    cdef char* cursor
    cdef int first_scalar_byte

    cdef bint locate(self, LoopNest nest, list buffers, const Index* offsets) except -1
    cdef int plan(self, LoopNest nest) except -1
    cdef int read_operands(self, LoopNest nest) except -1
    cdef int row_access(self, int operand, int rank, int width, int axis) noexcept
    cdef int start_arguments(self, LoopNest nest, int number_count) except -1
    cdef void put(self, Index number) noexcept
    cdef int put_grid(self, const Index* extents, int count, int rank) except -1
    cdef char* fill(self, const char** scalars) noexcept
    cdef tuple access_names(self)
