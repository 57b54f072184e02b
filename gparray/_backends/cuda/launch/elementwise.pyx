"""Chooses the variant of an elementwise kernel for its operands, and packs its geometry."""

from gparray._backends.cuda.launch.geometry cimport (
    DENSE,
    PACKED,
    SCATTERED,
    STEPPED,
    Launch,
    divide_up,
    padded_rank,
)
from gparray._core.loop_nest cimport MAX_RANK, Index, LoopNest, magnitude, product

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.variants import Variant, code_size, unroll_limit

cdef int _WARP_THREADS = limits.WARP_THREADS, _BLOCK_THREADS = limits.BLOCK_THREADS
cdef int _SINGLES_PER_THREAD = limits.SINGLES_PER_THREAD
cdef int _TILE_MIN_EXTENT = limits.TILE_MIN_EXTENT, _TILE_MIN_ELEMENTS = limits.TILE_MIN_ELEMENTS
cdef int _LARGEST_TILE = max(limits.TILE_SIDES), _SMALLEST_TILE = min(limits.TILE_SIDES)
cdef int _TILE_BYTES = limits.TILE_BYTES

cdef enum:
    # Places in the variant's key.
    _INDEX_BYTES, _RANK, _WIDTH, _PACKS, _TILE_SIDE


cdef class ElementwiseLaunch(Launch):
    """The plan for a Program with no reduction."""

    cdef int widest, unrolled, packs
    cdef Index threads, small_elements

    def __init__(self, program):
        super().__init__(program)
        size = code_size(program)
        self.unrolled = unroll_limit(program, size)
        itemsize = max([self.itemsizes[operand] for operand in range(self.count)] + [1])
        self.widest = min(limits.PACK_BYTES // itemsize, self.unrolled)
        self.packs = 2 if size >= limits.SECOND_PACK_CODE_SIZE else 1
        if "gather" in [step.operation for step in program.steps]:
            self.packs = limits.GATHER_PACKS
        self.small_elements = limits.SMALL_ELEMENTS
        self.stage_count = self.blocks[0][1] = 1

    @property
    def variant(self):
        cdef unsigned char* key = self.key
        transposed = [self.access[self.count + each] != 0 for each in range(self.count)]
        return Variant(
            self.program,
            key[_INDEX_BYTES],
            key[_RANK],
            key[_WIDTH],
            self.access_names(),
            key[_PACKS],
            key[_TILE_SIDE],
            tuple(transposed) if key[_TILE_SIDE] else (),
        )

    cdef int plan(self, LoopNest nest) except -1:
        self.read_operands(nest)
        cdef bint is_small = product(self.extents, nest.kept_rank) < self.small_elements
        self.key[_INDEX_BYTES] = self.index_bytes
        self.key[_RANK] = padded_rank(nest.kept_rank, is_small)
        self.is_elementwise = is_small or not (self.output_count and self._plan_tiled(nest))
        if self.is_elementwise:
            self._plan_flat(nest, is_small)
        self.block_threads = min(self.threads, _BLOCK_THREADS)
        if self.threads > _BLOCK_THREADS * <Index>0x7FFFFFFF:
            raise ValueError(f"{self.threads:,} threads are more than one kernel can have")
        self.blocks[0][0] = divide_up(self.threads, _BLOCK_THREADS)
        return 0

    cdef int _flat_access(self, int operand, int rank, int width) noexcept:
        """How a pack of consecutive loop positions can be moved."""
        cdef Index* steps = self.steps + operand * self.pitch
        cdef int misalignment = self.misalignments[operand], axis
        cdef bint is_dense = misalignment >= 0 and not misalignment & (width - 1), moves = False
        cdef Index size = 1
        for axis in range(rank):
            is_dense = is_dense and steps[axis] == size
            moves = moves or steps[axis] != 0
            size *= self.extents[axis]
        if is_dense:
            return DENSE
        if rank == 1 or not self.extents[0] & (width - 1) or not moves:
            return self.row_access(operand, rank, width, 0)
        return SCATTERED

    cdef int _plan_flat(self, LoopNest nest, bint is_small) except -1:
        cdef int order[MAX_RANK]
        cdef int rank = nest.kept_rank, width = self.widest, packs = self.packs, operand, axis
        cdef bint is_aligned = True
        for operand in range(self.count):
            self.access[operand] = self._flat_access(operand, rank, width)
            if operand >= self.count - self.output_count and self.access[operand] > PACKED:
                is_aligned = False
        if is_small or not is_aligned:
            width, packs = 1, 1 if is_small else _SINGLES_PER_THREAD
            for operand in range(self.count):
                self.access[operand] = SCATTERED
        packs = min(packs, self.unrolled // width)
        self.key[_WIDTH], self.key[_PACKS] = width, packs
        self.threads = _WARP_THREADS * divide_up(
            product(self.extents, rank), _WARP_THREADS * width * packs
        )
        for axis in range(rank):
            order[axis] = axis
        return self._put_geometry(nest, self.extents, order, 0)

    cdef int _faster_axis(self, int operand, int rank) noexcept:
        """The operand's own fastest axis if following the loop's would waste its reads, or 0."""
        cdef Index* steps = self.steps + operand * self.pitch
        cdef int fastest = 0, axis
        for axis in range(1, rank):
            if 0 < magnitude(steps[axis]) < magnitude(steps[fastest]):
                fastest = axis
        if not self.itemsizes[operand]:
            return 0
        return fastest if min(self.extents[0], self.extents[fastest]) >= _TILE_MIN_EXTENT else 0

    cdef bint _plan_tiled(self, LoopNest nest) except -1:
        """Plans to pass transposed inputs through shared memory. False if none would gain."""
        cdef int order[MAX_RANK]
        cdef Index tiles[MAX_RANK]
        cdef int rank = nest.kept_rank, input_count = self.count - self.output_count
        cdef int rows = 0, element_bytes = 0, side = _LARGEST_TILE, operand, axis, width
        cdef bint is_transposed, is_packed
        if rank == 1 or product(self.extents, rank) < _TILE_MIN_ELEMENTS:
            return False
        for operand in range(input_count):
            axis = self._faster_axis(operand, rank)
            rows = rows or axis
            element_bytes += self.itemsizes[operand] if axis and axis == rows else 0
        while side >= _SMALLEST_TILE and side * side * element_bytes > _TILE_BYTES:
            side //= 2
        if not rows or side < _SMALLEST_TILE:
            return False

        width = min(self.widest, side * side // _BLOCK_THREADS)
        is_packed = not (self.extents[0] | self.extents[rows]) & (width - 1)
        for operand in range(self.count):
            is_transposed = operand < input_count and self._faster_axis(operand, rank) == rows
            self.access[self.count + operand] = is_transposed
            self.access[operand] = self.row_access(operand, rank, width, rows * is_transposed)
            is_packed = is_packed and (operand < input_count or self.access[operand] == PACKED)
        if not is_packed:
            width = 1
            for operand in range(self.count):
                self.access[operand] = STEPPED
        self.key[_WIDTH], self.key[_TILE_SIDE] = width, side

        order[0], order[1] = 0, rows
        for axis in range(2, rank):
            order[axis] = axis - 1 if axis <= rows else axis
        for axis in range(rank):
            tiles[axis] = divide_up(self.extents[order[axis]], side if axis < 2 else 1)
        self.threads = product(tiles, rank) * _BLOCK_THREADS
        self._put_geometry(nest, tiles, order, 2)
        self.put(self.extents[0])
        self.put(self.extents[rows])
        return True

    cdef int _put_geometry(
        self, LoopNest nest, const Index* extents, const int* order, int further
    ) except -1:
        """Appends a gp::Grid and each operand's strides, and leaves room for further indices."""
        cdef int rank = nest.kept_rank, padded = self.key[_RANK], operand, axis
        self.start_arguments(nest, 1 + (3 + self.count) * padded + further)
        self.put_grid(extents, rank, padded)
        for operand in range(self.count):
            for axis in range(padded):
                self.put(self.steps[operand * self.pitch + order[axis]] if axis < rank else 0)
        return 0
