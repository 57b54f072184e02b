"""What all launch plans share: operands measured in elements, and the kernel's one argument."""

from cpython.bytearray cimport PyByteArray_AS_STRING
from libc.string cimport memcpy, memset

from gparray._core.loop_nest cimport magnitude, product, reserve, reserve_ints

from gparray._backends.cuda import limits

ACCESS_NAMES = ("dense", "packed", "reversed", "repeated", "stepped", "scattered")

cdef int _PACK_MASK = limits.PACK_BYTES - 1
cdef int _ARGUMENT_BYTES = limits.ARGUMENT_BYTES
cdef int _EXACT_RANKS = limits.EXACT_RANKS, _SMALL_RANK = limits.SMALL_RANK


cdef int padded_rank(int rank, bint is_small) noexcept:
    if is_small:
        return power_above(max(rank, _SMALL_RANK))
    return rank if rank <= _EXACT_RANKS else power_above(rank)


cdef inline int _padded(int nbytes) noexcept:
    return (nbytes + 7) & ~7


cdef class Launch:
    """Plans the launches of one Program: the kernel's variant, its grid and its argument.

    The argument is a struct of the addresses, the iotas' starts, the geometry and the scalars.
    """

    def __init__(self, program):
        self.program, self.memory, self.arguments = program, [], bytearray()
        strided, iotas = program.strided_values(), program.inputs_of_kind("iota")
        self.count, self.output_count = len(strided), len(program.outputs)
        sizes = [0 if value in iotas else program.dtype_of(value).itemsize for value in strided]
        self.itemsizes = reserve_ints(self.memory, sizes)

        operands = [
            strided.index(value) if value in strided else -1
            for value in program.inputs_of_kind("array", "table")
        ]
        operands += range(self.count - self.output_count, self.count)
        self.address_count, self.operand_of = len(operands), reserve_ints(self.memory, operands)
        sizes = [program.dtype_of(value).itemsize for value in program.inputs_of_kind("scalar")]
        self.scalar_count, self.scalar_sizes = len(sizes), reserve_ints(self.memory, sizes)
        self.index32_limit = limits.INDEX32_LIMIT

        self.addresses = <Address*>reserve(self.memory, (self.address_count + 1) * sizeof(Address))
        self.misalignments = <int*>reserve(self.memory, self.count * sizeof(int))
        self.key_length = SETTINGS + 2 * self.count
        self.key = <unsigned char*>reserve(self.memory, self.key_length)
        self.access = self.key + SETTINGS

    def plan_at(self, LoopNest nest, offsets):
        """Plans for operands at these offsets in aligned buffers, and returns the launch."""
        for place, start in enumerate(self.starts(nest, offsets)):
            self.addresses[place] = start
        self.plan(nest)
        return self

    def starts(self, LoopNest nest, offsets):
        """Where the loop starts in each buffer, for operands at these offsets."""
        return [
            offset + (nest.shifts[self.operand_of[place]] if self.operand_of[place] >= 0 else 0)
            for place, offset in enumerate(offsets)
        ]

    def pack(self, addresses, scalars):
        """The argument's bytes. A reduction's last address is that of its scratch memory."""
        cdef list memory = []
        cdef const char** values = <const char**>reserve(memory, self.scalar_count * sizeof(char*))
        cdef int place
        for place in range(self.address_count + self.has_scratch):
            self.addresses[place] = addresses[place]
        for place in range(self.scalar_count):
            values[place] = <bytes?>scalars[place]
        return self.fill(values)[: self.argument_bytes]

    @property
    def grids(self):
        """For each stage, its blocks along x and y."""
        return [(self.blocks[each][0], self.blocks[each][1]) for each in range(self.stage_count)]

    cdef bint locate(self, LoopNest nest, list buffers, const Index* offsets) except -1:
        """Takes one run's addresses. True if they are aligned otherwise than the last run's."""
        cdef Address address, changed = 0
        cdef int place
        for place in range(self.address_count):
            buffer = buffers[place]  # One that is yet to be allocated will be aligned.
            address = (0 if buffer is None else <Address>buffer.ptr) + offsets[place]
            if self.operand_of[place] >= 0:
                address += nest.shifts[self.operand_of[place]]
            changed |= address ^ self.addresses[place]
            self.addresses[place] = address
        return (changed & _PACK_MASK) != 0

    cdef int plan(self, LoopNest nest) except -1:
        """Only the addresses' remainders by the pack size matter."""
        raise NotImplementedError

    cdef int read_operands(self, LoopNest nest) except -1:
        """Sets the extents and steps, with the kept axes before the swept ones, and the index."""
        cdef int rank = nest.kept_rank + nest.swept_rank, operand, axis, source, place, shift
        cdef Index step, reach, furthest = product(nest.shape, rank)
        cdef Address rest
        if self.pitch < rank:
            self.extents = <Index*>reserve(self.memory, (self.count + 1) * rank * sizeof(Index))
            self.steps, self.pitch = self.extents + rank, rank
        for operand in range(self.count):
            shift, reach = max(bit_length(self.itemsizes[operand]) - 1, 0), 0
            for axis in range(rank):
                source = nest.kept_rank - 1 - axis + (rank if axis >= nest.kept_rank else 0)
                step = nest.strides[operand * nest.pitch + source] >> shift
                self.extents[axis] = nest.shape[source]
                self.steps[operand * self.pitch + axis] = step
                reach += (nest.shape[source] - 1) * magnitude(step)
            furthest = max(furthest, reach)
            self.misalignments[operand] = nest.shifts[operand] & _PACK_MASK  # For an iota.
        for place in range(self.address_count):
            operand, rest = self.operand_of[place], self.addresses[place] & _PACK_MASK
            if operand >= 0:
                shift = bit_length(self.itemsizes[operand]) - 1
                self.misalignments[operand] = -1 if rest & ((1 << shift) - 1) else rest >> shift
        self.index_bytes = 4 if furthest < self.index32_limit else 8
        memset(self.key, 0, self.key_length)
        return 0

    cdef int row_access(self, int operand, int rank, int width, int axis) noexcept:
        """How a pack that lies within one row of ``axis`` can be moved."""
        cdef Index* steps = self.steps + operand * self.pitch
        cdef int misalignment = self.misalignments[operand], other
        if steps[axis] == 0:
            return REPEATED
        if misalignment < 0:
            return STEPPED
        for other in range(rank):
            if other != axis and steps[other] & (width - 1):
                return STEPPED
        if steps[axis] == 1 and not misalignment & (width - 1):
            return PACKED
        if steps[axis] == -1 and not (misalignment + 1) & (width - 1):
            return REVERSED
        return STEPPED

    cdef int start_arguments(self, LoopNest nest, int number_count) except -1:
        """Makes room for a geometry of so many indices, which ``put`` then appends."""
        cdef int first = 8 * (self.address_count + self.has_scratch), size = first, place
        for place in range(self.count):
            size += 0 if self.itemsizes[place] else 8
        size += _padded(number_count * self.index_bytes)
        self.first_scalar_byte = size
        for place in range(self.scalar_count):
            size += _padded(self.scalar_sizes[place])
        if size > _ARGUMENT_BYTES:
            raise ValueError(
                f"a kernel with {len(self.program.inputs)} inputs over so many axes needs "
                f"{size} bytes of arguments; the limit is {_ARGUMENT_BYTES}"
            )
        if len(self.arguments) < size:
            self.arguments = bytearray(size)
        self.argument_bytes = size
        self.cursor = PyByteArray_AS_STRING(self.arguments) + first
        for place in range(self.count):
            if not self.itemsizes[place]:
                memcpy(self.cursor, &nest.shifts[place], 8)
                self.cursor += 8
        return 0

    cdef void put(self, Index number) noexcept:
        if self.index_bytes == 4:
            (<unsigned int*>self.cursor)[0] = <unsigned int>number
        else:
            (<Index*>self.cursor)[0] = number
        self.cursor += self.index_bytes

    cdef int put_grid(self, const Index* extents, int count, int rank) except -1:
        """Appends a gp::Grid, which is 1 + 3 * rank indices."""
        cdef Address extent, excess, multiplier
        cdef int axis, shift
        self.put(product(extents, count))
        for axis in range(rank):
            # Granlund and Montgomery's division by an invariant integer.
            extent = extents[axis] if axis < count else 1
            shift = bit_length(extent - 1)
            excess = ((<Address>1) << shift) - extent
            if self.index_bytes == 4:
                multiplier = (excess << 32) // extent + 1
            else:
                multiplier = ((<object>excess) << 64) // extent + 1
            self.put(extent)
            self.put(multiplier)
            self.put(shift)
        return 0

    cdef char* fill(self, const char** scalars) noexcept:
        """Completes the argument with one run's addresses and scalars."""
        cdef char* arguments = PyByteArray_AS_STRING(self.arguments)
        cdef char* field = arguments + self.first_scalar_byte
        cdef int place
        memcpy(arguments, self.addresses, 8 * (self.address_count + self.has_scratch))
        for place in range(self.scalar_count):
            memcpy(field, scalars[place], self.scalar_sizes[place])
            field += _padded(self.scalar_sizes[place])
        return arguments

    cdef tuple access_names(self):
        return tuple([ACCESS_NAMES[self.access[operand]] for operand in range(self.count)])
