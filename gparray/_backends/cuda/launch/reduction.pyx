"""Chooses the variant of a reduction or a scan, and shares its work among threads.

The choice depends on the operands and the card's size alone, so every run gives the same result.
"""

from libc.math cimport sqrt

from gparray._backends.cuda.launch.geometry cimport (
    PACKED,
    REVERSED,
    STEPPED,
    Launch,
    divide_up,
    padded_rank,
    power_above,
    power_below,
)
from gparray._core.loop_nest cimport Index, LoopNest, bit_length, product, reserve_ints

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.variants import (
    ReduceVariant,
    reduction_code_size,
    unroll_limit,
)
from gparray._backends.lowering import count_state_bytes, split_at_reductions

cdef Index _WARP_THREADS = limits.WARP_THREADS, _BLOCK_THREADS = limits.BLOCK_THREADS
cdef Index _SINGLES_PER_THREAD = limits.SINGLES_PER_THREAD, _SHARED_BYTES = limits.SHARED_BYTES
cdef Index _PACKS_PER_PART = limits.REDUCE_PACKS_PER_PART
cdef Index _PACKS = limits.REDUCE_PACKS, _SINGLES = limits.REDUCE_SINGLES
cdef Index _RUN_BYTES = limits.REDUCE_RUN_BYTES
cdef Index _SMALL_ELEMENTS = limits.SMALL_REDUCE_ELEMENTS
cdef Index _ROW_THREADS = limits.ROW_THREADS, _ROW_RUN_BYTES = limits.ROW_RUN_BYTES
cdef Index _RESIDENT_PACKS = limits.RESIDENT_PACKS, _CACHED_PACKS = limits.CACHED_PACKS
cdef Index _RESIDENT_ELEMENTS = limits.RESIDENT_ELEMENTS, _RESIDENT_BYTES = limits.RESIDENT_BYTES
cdef Index _PAIRED_THREADS = limits.PAIRED_THREADS

cdef enum:
    # Places in the variant's key.
    _INDEX_BYTES, _KEPT_RANK, _SWEPT_RANK, _IS_ACROSS, _WIDTH, _PACK_COUNT, _IS_SPLIT
    _THREAD_BITS, _IS_RESIDENT


cdef struct _Rows:
    # The work is ``results`` by ``length`` packs, of which ``run`` follow each other in memory.
    Index results, length, run, pack_bytes
    bint is_across


cdef struct _Sharing:
    Index lanes  # The threads of a block that share a result.
    Index parts  # The blocks that share it.
    Index resident_packs  # What each thread keeps in registers between passes, if anything.


cdef class ReduceLaunch(Launch):
    """The plan for a Program that reduces or scans, in one or two stages."""

    cdef bint is_scan, has_several_passes
    cdef int unrolled, widest, itemsize, input_bytes, state_bytes
    cdef int first_output, moved_count, leader_count
    cdef int* leaders
    cdef Index card_threads

    def __init__(self, program, Index card_threads):
        super().__init__(program)
        self.card_threads = card_threads
        passes = split_at_reductions(program).passes
        self.is_scan, self.has_several_passes = passes[0].is_scan, len(passes) > 1
        self.unrolled = unroll_limit(program, reduction_code_size(program))
        self.state_bytes, self.has_scratch = count_state_bytes(program), True
        self.first_output = self.count - self.output_count
        # A reduction's own output is too small to set the width of a pack.
        self.moved_count = self.count if self.is_scan else self.first_output + program.full_outputs
        sizes = [self.itemsizes[operand] for operand in range(self.moved_count)]
        self.itemsize, self.input_bytes = max(sizes + [1]), sum(sizes[: self.first_output])
        self.widest = min(limits.PACK_BYTES // self.itemsize, self.unrolled)
        leaders = program.leading_operands()
        self.leader_count, self.leaders = len(leaders), reserve_ints(self.memory, leaders)

    @property
    def variant(self):
        cdef unsigned char* key = self.key
        return ReduceVariant(
            self.program,
            key[_INDEX_BYTES],
            key[_KEPT_RANK],
            key[_SWEPT_RANK],
            key[_IS_ACROSS] != 0,
            key[_WIDTH],
            key[_PACK_COUNT],
            self.access_names(),
            key[_IS_SPLIT] != 0,
            self.state_bytes,
            self.block_threads,
            key[_IS_RESIDENT] != 0,
        )

    cdef int plan(self, LoopNest nest) except -1:
        self.read_operands(nest)
        cdef Index kept_count = product(self.extents, nest.kept_rank)
        cdef Index swept_count = product(self.extents + nest.kept_rank, nest.swept_rank)
        cdef bint is_small = kept_count * swept_count < _SMALL_ELEMENTS
        cdef bint is_across = not is_small and nest.is_across(self.leaders, self.leader_count)
        cdef int width = self._choose_access(nest, is_small, is_across)

        cdef _Rows rows
        rows.is_across, rows.pack_bytes = is_across, width * self.itemsize
        rows.results = kept_count // width if is_across else kept_count
        rows.length = swept_count if is_across else divide_up(swept_count, width)
        rows.run = rows.results if is_across else divide_up(self.extents[nest.kept_rank], width)
        cdef _Sharing sharing
        cdef Index most_packs = 0
        if self.has_several_passes:
            if not is_small and (is_across or swept_count % width == 0):
                most_packs = min(2 * self.unrolled, _RESIDENT_ELEMENTS) // width
            sharing = _share_row(&rows, most_packs, width * self.input_bytes, self.state_bytes)
        else:
            sharing = _share(&rows, self.is_scan, self.card_threads)

        cdef Index packs = 1
        if not is_small:
            packs = sharing.resident_packs or min(
                _PACKS if width > 1 else _SINGLES,
                self.unrolled // width,
                power_below(rows.length // (sharing.lanes * sharing.parts)),
            )
        cdef Index tile = sharing.lanes * packs * (1 if is_across else width)
        cdef Index part_length = divide_up(swept_count, sharing.parts * tile) * tile
        part_length = min(part_length, swept_count)
        cdef Index parts = divide_up(swept_count, part_length)
        cdef Index merging_lanes = min(power_above(divide_up(parts, 2)), _BLOCK_THREADS)

        self.lanes, self.block_threads = sharing.lanes, max(sharing.lanes, _BLOCK_THREADS)
        cdef Index blocks = divide_up(rows.results * sharing.lanes, self.block_threads)
        if blocks > 0x7FFFFFFF:
            raise ValueError(f"{kept_count:,} results are more than one kernel can compute")
        self.stage_count = 2 if parts > 1 else 1
        self.blocks[0][0] = self.blocks[1][0] = blocks
        self.blocks[0][1] = self.blocks[1][1] = parts
        if not self.is_scan:
            self.blocks[1][0] = divide_up(kept_count * merging_lanes, _BLOCK_THREADS)
            self.blocks[1][1] = 1
        self.scratch_bytes = parts * kept_count * self.state_bytes if parts > 1 else 0

        cdef unsigned char* key = self.key
        key[_INDEX_BYTES], key[_IS_ACROSS], key[_WIDTH] = self.index_bytes, is_across, width
        key[_KEPT_RANK] = padded_rank(max(nest.kept_rank, 1), is_small)
        key[_SWEPT_RANK] = padded_rank(max(nest.swept_rank, 1), is_small and not self.is_scan)
        key[_PACK_COUNT], key[_IS_SPLIT] = packs, parts > 1
        key[_THREAD_BITS] = bit_length(self.block_threads)
        key[_IS_RESIDENT] = sharing.resident_packs > 0

        self.start_arguments(nest, 6 + (3 + self.count) * (key[_KEPT_RANK] + key[_SWEPT_RANK]))
        self.put_grid(self.extents, nest.kept_rank, key[_KEPT_RANK])
        self.put_grid(self.extents + nest.kept_rank, nest.swept_rank, key[_SWEPT_RANK])
        self.put(bit_length(sharing.lanes) - 1)
        self.put(parts)
        self.put(part_length)
        self.put(bit_length(merging_lanes) - 1)
        self._put_strides(nest)
        return 0

    cdef int _choose_access(self, LoopNest nest, bint is_small, bint is_across) noexcept:
        """Sets how each operand is moved, and returns the number of elements in a pack."""
        cdef int rank = nest.kept_rank + nest.swept_rank, operand, access
        cdef int axis = 0 if is_across else nest.kept_rank
        cdef Index width = 1 if is_small else self.widest, extent = self.extents[axis]
        cdef bint has_packs = False
        for operand in range(self.moved_count):
            access = self.row_access(operand, rank, width, axis)
            has_packs |= self.itemsizes[operand] != 0 and (access == PACKED or access == REVERSED)
        if not has_packs:
            width = min(width, _SINGLES_PER_THREAD)
        # A pack stays within a row. Only the last one of a lone swept axis may be partial.
        if is_across or nest.swept_rank > 1:
            width = min(width, extent & -extent)
        else:
            width = min(width, power_above(extent))
        # As in an elementwise kernel, an unaligned output is best written element by element.
        for operand in range(self.first_output, self.moved_count):
            if not self.is_scan and self.row_access(operand, rank, width, axis) != PACKED:
                width = 1
        for operand in range(self.count):
            access = self.row_access(operand, rank, width, axis)
            self.access[operand] = access if width > 1 else STEPPED
        return width

    cdef void _put_strides(self, LoopNest nest) noexcept:
        cdef int operand, axis
        cdef Index* steps
        for operand in range(self.count):
            steps = self.steps + operand * self.pitch
            for axis in range(self.key[_KEPT_RANK]):
                self.put(steps[axis] if axis < nest.kept_rank else 0)
            for axis in range(self.key[_SWEPT_RANK]):
                self.put(steps[nest.kept_rank + axis] if axis < nest.swept_rank else 0)


cdef _Sharing _share(const _Rows* rows, bint is_scan, Index card_threads) noexcept:
    """Shares work that takes one pass."""
    # Adjacent threads cover this many adjacent packs, if there are as many.
    cdef Index coalesced = min(max(_RUN_BYTES // rows.pack_bytes, 1), _WARP_THREADS)
    cdef Index useful = power_below(rows.length // _PACKS)
    cdef Index filling = max(_BLOCK_THREADS // power_above(rows.results), 1), least, most
    if rows.is_across:
        least, most = filling, max(_BLOCK_THREADS // coalesced, filling)
    elif rows.run < min(coalesced, rows.length):
        # Runs are short, so the next result fills the rest of a memory sector.
        least = most = max(power_below(rows.run), filling)
    else:
        least, most = max(coalesced, filling), _BLOCK_THREADS
    cdef Index wanted = max(min(card_threads // rows.results, rows.length // _PACKS_PER_PART), 1)
    cdef Index lanes = min(max(power_below(wanted), least), most, useful)
    cdef Index parts = wanted // lanes
    if is_scan:  # Every block merges the parts before its own.
        parts = min(parts, <Index>sqrt(rows.length))
    return _Sharing(lanes, max(parts, 1), 0)


cdef _Sharing _share_row(
    const _Rows* rows, Index most_packs, Index input_bytes, Index state_bytes
) noexcept:
    """Shares work of several passes, in which one block walks each row."""
    cdef Index lanes = 1, packs, room
    cdef int attempt
    for attempt in range(2):
        lanes = _row_lanes(rows, _CACHED_PACKS if attempt else _RESIDENT_PACKS, state_bytes)
        packs = power_above(divide_up(rows.length, lanes))
        room = _RESIDENT_BYTES // (2 if lanes <= _PAIRED_THREADS else 1)
        if packs <= most_packs and packs * input_bytes * max(lanes, _PAIRED_THREADS) <= room:
            return _Sharing(lanes, 1, packs)
    return _Sharing(lanes, 1, 0)


cdef Index _row_lanes(const _Rows* rows, Index packs, Index state_bytes) noexcept:
    """How many threads share a row, if each should have about this many packs."""
    cdef Index wanted = power_above(divide_up(rows.length, packs))
    cdef Index adjacent = min(_ROW_RUN_BYTES // rows.pack_bytes, _WARP_THREADS)
    if rows.is_across:
        return min(wanted, _BLOCK_THREADS // min(adjacent, power_above(rows.results)))
    cdef Index most = min(_ROW_THREADS, power_below(_SHARED_BYTES // state_bytes))
    return min(max(wanted, min(power_above(rows.length), adjacent)), most)
