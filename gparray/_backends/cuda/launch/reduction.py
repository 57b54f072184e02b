"""Chooses the kernel variant for a reduction or a scan, and shares its work among threads.

The choice depends on the operands alone, so a result is the same in every run and on every card.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.variants import (
    ReduceVariant,
    code_size,
    power_below,
    stage_functions,
    unroll_limit,
)
from gparray._backends.cuda.launch.geometry import (
    Arguments,
    Operand,
    divide_up,
    grid_numbers,
    index_size,
    pack_iotas,
    pack_numbers,
    padded_rank,
    power_above,
    read_operands,
    row_access,
)
from gparray._backends.lowering import count_state_bytes, split_at_reductions
from gparray._core.loop import ReduceLoop
from gparray._core.program import Program


class Stage(NamedTuple):
    function: str  # Of gp::ReduceWalk.
    blocks: tuple[int, int]


class ReduceLaunch(NamedTuple):
    """The last address among the arguments is that of ``scratch_bytes`` of memory."""

    variant: ReduceVariant
    stages: tuple[Stage, ...]
    scratch_bytes: int
    arguments: Arguments


def plan_reduction(program: Program, loops: ReduceLoop, addresses: Sequence[int]) -> ReduceLaunch:
    """Only the addresses' remainders by the pack size matter."""
    split = split_at_reductions(program)
    is_scan = split.passes[0].is_scan
    kept, swept = list(loops.kept.shape[::-1]), list(loops.swept.shape[::-1])
    kept_count, swept_count = math.prod(kept), math.prod(swept)
    # Each operand's kept strides, then its swept ones.
    joined = [b + a for a, b in zip(loops.kept.strides, loops.swept.strides)]
    operands = read_operands(program, joined, loops.kept.shifts, addresses)

    size = max(
        code_size(each.body.program) + sum(one.record.code_size for one in each.reductions)
        for each in split.passes
    )
    size += code_size(split.after.program) + limits.SCAN_CODE_SIZE if is_scan else 0
    is_small = kept_count * swept_count < limits.SMALL_REDUCE_ELEMENTS
    is_across = not is_small and loops.is_across(program)
    # A reduction's output is too small to set the width.
    first_output = len(operands) - len(program.outputs)
    full_outputs = operands[first_output:][: program.full_outputs]
    moved = operands if is_scan else operands[:first_output] + full_outputs
    itemsize = max([1, *(each.itemsize for each in moved)])
    axis, extents = (0, kept) if is_across else (len(kept), swept)
    unrolled = unroll_limit(program, size)
    widest = min(limits.PACK_BYTES // itemsize, unrolled)
    width = 1 if is_small else _width(moved, axis, extents, is_across, widest)
    # As in an elementwise kernel, an unaligned output is best written element by element.
    if any(row_access(each, width, axis) != "packed" for each in full_outputs):
        width = 1
    access = tuple(row_access(each, width, axis) if width > 1 else "stepped" for each in operands)

    results = kept_count // width if is_across else kept_count
    length = swept_count if is_across else divide_up(swept_count, width)
    run = results if is_across else divide_up(swept[0], width)
    state_bytes = count_state_bytes(program)
    resident_packs = 0
    if len(split.passes) > 1:
        can_reside = not is_small and (is_across or swept_count % width == 0)
        most = min(2 * unrolled, limits.RESIDENT_ELEMENTS) // width if can_reside else 0
        input_bytes = width * sum(each.itemsize for each in operands[:first_output])
        row = _Row(results, length, width * itemsize, is_across, state_bytes)
        (lanes, resident_packs), parts = _share_row(row, most, input_bytes), 1
    else:
        lanes, parts = _share(results, length, run, width * itemsize, is_across, is_scan)
    threads = max(lanes, limits.BLOCK_THREADS)
    most_packs = limits.REDUCE_PACKS if width > 1 else limits.REDUCE_SINGLES
    packs = min(most_packs, unrolled // width, power_below(length // (lanes * parts)))
    packs = 1 if is_small else resident_packs or packs
    tile = lanes * packs * (1 if is_across else width)
    part_length = min(divide_up(swept_count, parts * tile) * tile, swept_count)
    parts = divide_up(swept_count, part_length)

    least_rank = limits.SMALL_REDUCE_RANK if is_small else 1
    variant = ReduceVariant(
        program,
        index_size(kept + swept, operands),
        padded_rank(max(len(kept), least_rank)),
        padded_rank(max(len(swept), 1 if is_scan else least_rank)),
        is_across,
        width,
        packs,
        access,
        parts > 1,
        state_bytes,
        threads,
        resident_packs > 0,
    )

    merging_lanes = min(power_above(divide_up(parts, 2)), limits.BLOCK_THREADS)
    blocks = (divide_up(results * lanes, threads), parts)
    merging_blocks = (divide_up(kept_count * merging_lanes, limits.BLOCK_THREADS), 1)
    stages = [blocks, blocks if is_scan else merging_blocks]

    numbers = grid_numbers(kept, variant.kept_rank, variant.index_bytes)
    numbers += grid_numbers(swept, variant.swept_rank, variant.index_bytes)
    numbers += [lanes.bit_length() - 1, parts, part_length, merging_lanes.bit_length() - 1]
    for each in operands:
        numbers += each.strides[: len(kept)] + [0] * (variant.kept_rank - len(kept))
        numbers += each.strides[len(kept) :] + [0] * (variant.swept_rank - len(swept))
    geometry = pack_iotas(loops.kept, operands) + pack_numbers(numbers, variant.index_bytes)
    return ReduceLaunch(
        variant,
        tuple(map(Stage, stage_functions(variant), stages)),
        parts * kept_count * state_bytes if parts > 1 else 0,
        Arguments.of(program, len(addresses) + 1, geometry),
    )


def _width(moved: list[Operand], axis: int, extents: list[int], is_across: bool, width: int) -> int:
    """A pack stays within a row. Only the last one of a lone swept axis may be partial."""
    arrays = [each for each in moved if each.itemsize]
    if all(row_access(each, width, axis) not in ("packed", "reversed") for each in arrays):
        width = min(width, limits.SINGLES_PER_THREAD)
    if is_across or len(extents) > 1:
        return math.gcd(width, extents[0])
    return min(width, power_above(extents[0]))


def _share(
    results: int, length: int, run: int, pack_bytes: int, is_across: bool, is_scan: bool
) -> tuple[int, int]:
    """The lanes that share a result within a block, and the blocks that share it.

    There are ``results`` by ``length`` packs, of which ``run`` follow each other in memory.
    """
    threads = limits.BLOCK_THREADS
    # Adjacent threads cover this many adjacent packs, if there are as many.
    coalesced = min(max(limits.REDUCE_RUN_BYTES // pack_bytes, 1), limits.WARP_THREADS)
    useful = power_below(length // limits.REDUCE_PACKS)
    filling = max(threads // power_above(results), 1)
    if is_across:
        least, most = filling, max(threads // coalesced, filling)
    elif run < min(coalesced, length):  # Short runs: the next result fills the rest of a sector.
        least = most = max(power_below(run), filling)
    else:
        least, most = max(coalesced, filling), threads
    wanted = max(min(limits.REDUCE_THREADS // results, length // limits.REDUCE_PACKS_PER_PART), 1)
    lanes = min(max(power_below(wanted), least), most, useful)
    if is_scan:  # Every block merges the parts before its own.
        return lanes, max(min(wanted // lanes, math.isqrt(length)), 1)
    return lanes, max(wanted // lanes, 1)


class _Row(NamedTuple):
    """There are ``results`` by ``length`` packs, which one block walks in several passes."""

    results: int
    length: int
    pack_bytes: int
    is_across: bool
    state_bytes: int

    def lanes(self, packs: int) -> int:
        """How many share a result, if each should have about this many packs."""
        wanted = power_above(divide_up(self.length, packs))
        adjacent = min(limits.ROW_RUN_BYTES // self.pack_bytes, limits.WARP_THREADS)
        if self.is_across:
            return min(wanted, limits.BLOCK_THREADS // min(adjacent, power_above(self.results)))
        most = min(limits.ROW_THREADS, power_below(limits.SHARED_BYTES // self.state_bytes))
        return min(max(wanted, min(power_above(self.length), adjacent)), most)


def _share_row(row: _Row, most_packs: int, input_bytes: int) -> tuple[int, int]:
    """The lanes that share a result, and the packs that each keeps in registers, if it can."""
    for wanted in (limits.RESIDENT_PACKS, limits.CACHED_PACKS):
        lanes = row.lanes(wanted)
        packs = power_above(divide_up(row.length, lanes))
        block_bytes = packs * input_bytes * max(lanes, limits.PAIRED_THREADS)
        room = limits.RESIDENT_BYTES // (2 if lanes <= limits.PAIRED_THREADS else 1)
        if packs <= most_packs and block_bytes <= room:
            return lanes, packs
    return lanes, 0
