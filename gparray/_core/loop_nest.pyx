"""Orders and merges the axes of a loop over several operands. This runs whenever a size changes."""

from cpython.bytearray cimport PyByteArray_AS_STRING

from gparray._core.loop import Loop, LoopSpec, ReduceLoop


cdef void* reserve(list owner, Py_ssize_t nbytes) except NULL:
    """Zeroed memory that lives as long as the list."""
    memory = bytearray(nbytes + 1)
    owner.append(memory)
    return PyByteArray_AS_STRING(memory)


cdef int* reserve_ints(list owner, values) except NULL:
    """The values as a C array that lives as long as the list."""
    cdef int* numbers = <int*>reserve(owner, len(values) * sizeof(int))
    cdef Py_ssize_t place
    for place, value in enumerate(values):
        numbers[place] = value
    return numbers


cdef tuple to_tuple(const Index* numbers, int count):
    return tuple([numbers[place] for place in range(count)])


cdef int from_sequence(numbers, Index* target) except -1:
    """Copies a shape or strides into room for MAX_RANK numbers, and returns their count."""
    cdef int count = 0
    for number in numbers:
        if count == MAX_RANK:
            raise ValueError(f"{len(numbers)} axes are more than an array can have")
        target[count] = number
        count += 1
    return count


cdef void order_axes(
    int rank, const Index* shape, const View* views, int count, int* order
) noexcept:
    """Lists the axes from slowest to fastest in the views, and in C order where they disagree."""
    cdef int placed, axis, other, passed, place, number, votes, faster
    cdef Index ours, theirs
    for placed in range(rank):
        axis, place = rank - 1 - placed, 0
        for passed in range(placed):
            other = order[passed]
            if shape[axis] == 1 or shape[other] == 1:
                continue
            votes = faster = 0
            for number in range(count):
                ours = magnitude(broadcast_stride(&views[number], rank, axis))
                theirs = magnitude(broadcast_stride(&views[number], rank, other))
                if ours and theirs:
                    votes += 1
                    faster += ours < theirs
            if faster < votes:
                break
            if votes:
                place = passed + 1
        for passed in range(placed, place, -1):
            order[passed] = order[passed - 1]
        order[place] = axis


def memory_order(shape, operands):
    """The axes from slowest to fastest in the operands, and in C order where they disagree."""
    cdef list memory = []
    cdef Index extents[MAX_RANK]
    cdef int order[MAX_RANK]
    cdef int rank = from_sequence(shape, extents), count = len(operands), number
    cdef View* views = <View*>reserve(memory, count * sizeof(View))
    cdef Index* strides = <Index*>reserve(memory, (count * rank + MAX_RANK) * sizeof(Index))
    for number in range(count):
        from_sequence(operands[number], strides + number * rank)
        views[number] = View(rank, NULL, strides + number * rank)
    order_axes(rank, extents, views, count, order)
    return [order[number] for number in range(rank)]


def simplify_loop(shape, operands):
    """The loop that walks the last operand forwards through memory, with the fewest axes."""
    return LoopNest.of(LoopSpec(shape, tuple(operands), (0,) * len(operands))).loop()


cdef class LoopNest:
    """A loop in C arrays, whose extents and strides the runtime can change between runs."""

    @staticmethod
    def of(spec):
        """The nest for a LoopSpec."""
        cdef LoopNest self = LoopNest.__new__(LoopNest)
        cdef int rank = len(spec.shape), place
        self._reserve(len(spec.strides), rank)
        numbers = spec.numbers()
        self.given_rank, self.given_length = rank, len(numbers)
        self.given = <Index*>reserve(self.memory, len(numbers) * sizeof(Index))
        for place in range(self.given_length):
            self.given[place] = numbers[place]

        self.is_reduction, self.is_ordered = spec.swept is not None, spec.is_ordered
        self.is_swept = <bint*>reserve(self.memory, rank * sizeof(bint))
        for place in spec.swept or ():
            self.is_swept[place] = True
        self.follows_output = spec.voters is None
        self.voters = <View*>reserve(self.memory, self.count * sizeof(View))
        for place in spec.voters or ():
            self.voters[self.voter_count] = View(rank, NULL, _given_row(self, place) + 1)
            self.voter_count += 1
        self.arrange()
        return self

    @staticmethod
    def from_loop(loop):
        """The nest for a Loop or a ReduceLoop whose axes are in their final order."""
        cdef LoopNest self = LoopNest.__new__(LoopNest)
        cdef int operand, axis
        self.is_reduction = isinstance(loop, ReduceLoop)
        kept, swept = loop if self.is_reduction else (loop, Loop((), [()] * len(loop.strides), ()))
        self.kept_rank, self.swept_rank = len(kept.shape), len(swept.shape)
        self._reserve(len(kept.strides), self.kept_rank + self.swept_rank)
        for axis, extent in enumerate(kept.shape + swept.shape):
            self.shape[axis] = extent
        for operand in range(self.count):
            self.shifts[operand] = kept.shifts[operand]
            for axis, stride in enumerate(kept.strides[operand] + swept.strides[operand]):
                self.strides[operand * self.pitch + axis] = stride
        return self

    def loop(self):
        """The loop as it runs: a Loop, or a ReduceLoop."""
        kept = self._part(0, self.kept_rank, True)
        if not self.is_reduction:
            return kept
        return ReduceLoop(kept, self._part(self.kept_rank, self.swept_rank, False))

    def given_loop(self):
        """The loop before its axes were ordered and merged."""
        cdef int rank = self.given_rank
        return Loop(
            to_tuple(self.given, rank),
            tuple([to_tuple(_given_row(self, each) + 1, rank) for each in range(self.count)]),
            tuple([_given_row(self, each)[0] for each in range(self.count)]),
        )

    def runs_across(self, leaders):
        """Whether the fastest axis of the largest of these operands is a kept one."""
        cdef list memory = []
        return self.is_across(reserve_ints(memory, leaders), len(leaders))

    cdef int _reserve(self, int count, int rank) except -1:
        # Each of a reduction's two parts has an axis, even if it has nothing to walk.
        self.memory, self.count, self.pitch = [], count, rank + 2
        self.shape = <Index*>reserve(self.memory, (count + 1) * (self.pitch + 1) * sizeof(Index))
        self.strides = self.shape + self.pitch
        self.shifts = self.strides + count * self.pitch
        return 0

    cdef object _part(self, int first, int rank, bint has_shifts):
        cdef Index* start = self.strides + first
        return Loop(
            to_tuple(self.shape + first, rank),
            tuple([to_tuple(start + each * self.pitch, rank) for each in range(self.count)]),
            to_tuple(self.shifts, self.count) if has_shifts else (0,) * self.count,
        )

    cdef void arrange(self) noexcept:
        """Works out the loop that runs from the one that was given."""
        cdef int order[MAX_RANK]
        cdef int kept[MAX_RANK]
        cdef int swept[MAX_RANK]
        cdef int rank = self.given_rank, kept_count = 0, swept_count = 0, place, axis
        for place in range(self.count):
            self.shifts[place] = _given_row(self, place)[0]
        if self.follows_output:
            _sort_by_stride(_given_row(self, self.count - 1) + 1, rank, order)
        else:
            order_axes(rank, self.given, self.voters, self.voter_count, order)
        for place in range(rank):
            axis = place if self.is_ordered and not self.is_reduction else order[place]
            if not self.is_swept[axis]:
                kept[kept_count] = axis
                kept_count += 1
            axis = place if self.is_ordered else order[place]
            if self.is_swept[axis]:
                swept[swept_count] = axis
                swept_count += 1
        self.kept_rank = self._append(0, kept, kept_count)
        if self.is_reduction:
            self.swept_rank = self._append(self.kept_rank, swept, swept_count)

    cdef int _append(self, int first, const int* axes, int axis_count) noexcept:
        """Adds these axes from ``first`` on, merged where every operand allows. Counts them."""
        cdef int end = first, place, axis, operand
        cdef Index extent, stride, sign
        cdef bint merges
        for place in range(axis_count):
            axis = axes[place]
            extent = self.given[axis]
            if extent == 1:
                continue
            sign = 1
            if self.follows_output and _given_row(self, self.count - 1)[1 + axis] < 0:
                sign = -1
            merges = end > first
            for operand in range(self.count):
                stride = sign * _given_row(self, operand)[1 + axis]
                merges = merges and self.strides[operand * self.pitch + end - 1] == stride * extent
            if merges:
                self.shape[end - 1] *= extent
            else:
                self.shape[end] = extent
                end += 1
            for operand in range(self.count):
                stride = _given_row(self, operand)[1 + axis]
                self.strides[operand * self.pitch + end - 1] = sign * stride
                if sign < 0:
                    self.shifts[operand] += (extent - 1) * stride
        if end > first:
            return end - first
        self.shape[first] = 1
        for operand in range(self.count):
            self.strides[operand * self.pitch + first] = 0
        return 1

    cdef bint is_across(self, const int* leaders, int leader_count) noexcept:
        cdef int rank = self.kept_rank + self.swept_rank, number, axis
        cdef Index size, largest = 0, kept_step = 0, swept_step = 0
        cdef Index* strides
        for number in range(leader_count):
            strides, size = self.strides + leaders[number] * self.pitch, 1
            for axis in range(rank):
                if strides[axis]:
                    size *= self.shape[axis]
            if size > largest:
                largest = size
                kept_step = magnitude(strides[self.kept_rank - 1])
                swept_step = magnitude(strides[rank - 1])
        return kept_step > 0 and not 0 < swept_step <= kept_step


cdef inline Index* _given_row(LoopNest nest, int operand) noexcept:
    """An operand's offset, followed by its strides."""
    return nest.given + nest.given_rank + operand * (nest.given_rank + 1)


cdef void _sort_by_stride(const Index* strides, int rank, int* order) noexcept:
    """A stable sort of the axes, with the longest stride first."""
    cdef int axis, place
    for axis in range(rank):
        place = axis
        while place and magnitude(strides[order[place - 1]]) < magnitude(strides[axis]):
            order[place] = order[place - 1]
            place -= 1
        order[place] = axis
