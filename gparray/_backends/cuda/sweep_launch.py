"""Chooses the kernel variant for a reduction or a scan, and shares its work among threads.

The choice depends on the operands alone, so a result is the same in every run and on every card.
"""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.geometry import (
    Arguments,
    Operand,
    code_size,
    divide_up,
    grid_numbers,
    index_size,
    pack_numbers,
    padded_rank,
    power_above,
    power_below,
    read_operands,
    row_access,
    unroll_limit,
)
from gparray._backends.lowering import Stages, split_at_reductions
from gparray._core import dtypes
from gparray._core.loop import Sweep
from gparray._core.program import Program


class SweepVariant(NamedTuple):
    """All that a kernel's source depends on. ``access`` follows ``Program.strided_values``."""

    program: Program
    index_bytes: int
    kept_rank: int
    swept_rank: int
    is_across: bool  # Whether packs lie along the kept axes.
    width: int
    packs: int  # That a thread loads at once.
    access: tuple[str, ...]
    is_split: bool  # Whether several blocks share a result.
    state_bytes: int
    threads: int  # In a block.


class Stage(NamedTuple):
    function: str  # Of gp::SweepWalk.
    blocks: tuple[int, int]


class SweepLaunch(NamedTuple):
    """The last address among the arguments is that of ``scratch_bytes`` of memory."""

    variant: SweepVariant
    stages: tuple[Stage, ...]
    scratch_bytes: int
    arguments: Arguments


def plan_sweep(program: Program, sweep: Sweep, addresses: Sequence[int]) -> SweepLaunch:
    """Only the addresses' remainders by the pack size matter."""
    split = split_at_reductions(program)
    is_scan, is_staged = split.passes[0].is_scan, len(split.passes) > 1
    kept, swept = list(sweep.kept.shape[::-1]), list(sweep.swept.shape[::-1])
    kept_count, swept_count = math.prod(kept), math.prod(swept)
    # Each operand's kept strides, then its swept ones.
    joined = [b + a for a, b in zip(sweep.kept.strides, sweep.swept.strides)]
    operands = read_operands(program, joined, addresses)

    size = max(
        code_size(each.body.program) + sum(one.record.code_size for one in each.reductions)
        for each in split.passes
    )
    size += code_size(split.after.program) + limits.SCAN_CODE_SIZE if is_scan else 0
    is_small = kept_count * swept_count < limits.SMALL_SWEEP_ELEMENTS
    is_across = not is_small and sweep.is_across(program)
    # A reduction's output is too small to set the width.
    first_output = len(operands) - len(program.outputs)
    moved = operands if is_scan else operands[: first_output + program.full_outputs]
    itemsize = max([1, *(each.itemsize for each in moved)])
    axis, extents = (0, kept) if is_across else (len(kept), swept)
    widest = min(limits.PACK_BYTES // itemsize, unroll_limit(size))
    width = 1 if is_small else _width(moved, axis, extents, is_across, widest)
    # As in an elementwise kernel, an unaligned output is best written element by element.
    if any(
        row_access(each, width, axis) != "packed"
        for each in operands[first_output:][: program.full_outputs]
    ):
        width = 1
    access = tuple(row_access(each, width, axis) if width > 1 else "stepped" for each in operands)

    results = kept_count // width if is_across else kept_count
    length = swept_count if is_across else divide_up(swept_count, width)
    run = results if is_across else divide_up(swept[0], width)
    state_bytes = _state_bytes(split)
    if is_staged:
        lanes, parts = _share_rows(results, length, width * itemsize, is_across, state_bytes), 1
    else:
        lanes, parts = _share(results, length, run, width * itemsize, is_across, is_scan)
    threads = max(lanes, limits.BLOCK_THREADS)
    most_packs = limits.SWEEP_PACKS if width > 1 else limits.SWEEP_SINGLES
    packs = min(most_packs, unroll_limit(size) // width, power_below(length // (lanes * parts)))
    packs = 1 if is_small else packs
    tile = lanes * packs * (1 if is_across else width)
    part_length = min(divide_up(swept_count, parts * tile) * tile, swept_count)
    parts = divide_up(swept_count, part_length)

    least_rank = limits.SMALL_SWEEP_RANK if is_small else 1
    variant = SweepVariant(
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
    starts = [shift for shift, each in zip(sweep.kept.shifts, operands) if not each.itemsize]
    geometry = struct.pack(f"<{len(starts)}q", *starts) + pack_numbers(numbers, variant.index_bytes)
    return SweepLaunch(
        variant,
        tuple(map(Stage, stage_functions(variant), stages)),
        parts * kept_count * state_bytes if parts > 1 else 0,
        Arguments.of(program, len(addresses) + 1, geometry),
    )


def stage_functions(variant: SweepVariant) -> tuple[str, ...]:
    if split_at_reductions(variant.program).passes[0].is_scan:
        return ("reduce_part", "scan") if variant.is_split else ("scan",)
    return ("reduce_part", "merge_parts") if variant.is_split else ("reduce",)


def _state_bytes(split: Stages) -> int:
    return sum(
        one.record.state_bytes * (2 if body.program.dtype_of(value) in dtypes.COMPLEX else 1)
        for _, body, reductions in split.passes
        for one, value in zip(reductions, body.program.outputs)
    )


def _width(moved: list[Operand], axis: int, extents: list[int], is_across: bool, width: int) -> int:
    """A pack stays within a row. Only the last one of a lone swept axis may be partial."""
    if all(row_access(each, width, axis) not in ("packed", "reversed") for each in moved):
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
    coalesced = min(max(limits.SWEEP_RUN_BYTES // pack_bytes, 1), limits.WARP_THREADS)
    useful = power_below(length // limits.SWEEP_PACKS)
    filling = max(threads // power_above(results), 1)
    if is_across:
        least, most = filling, max(threads // coalesced, filling)
    elif run < min(coalesced, length):  # Short runs: the next result fills the rest of a sector.
        least = most = max(power_below(run), filling)
    else:
        least, most = max(coalesced, filling), threads
    wanted = max(min(limits.SWEEP_THREADS // results, length // limits.SWEEP_PACKS_PER_PART), 1)
    lanes = min(max(power_below(wanted), least), most, useful)
    if is_scan:  # Every block merges the parts before its own.
        return lanes, max(min(wanted // lanes, math.isqrt(length)), 1)
    return lanes, max(wanted // lanes, 1)


def _share_rows(
    results: int, length: int, pack_bytes: int, is_across: bool, state_bytes: int
) -> int:
    """The lanes that share a result over several passes. With more, fewer rows fill the cache."""
    lanes = power_above(divide_up(length, limits.ROW_PACKS))
    if is_across:
        adjacent = min(max(limits.ROW_RUN_BYTES // pack_bytes, 1), power_above(results))
        return min(lanes, limits.BLOCK_THREADS // adjacent)
    coalesced = min(power_above(length), limits.ROW_RUN_BYTES // pack_bytes, limits.WARP_THREADS)
    most = min(limits.ROW_THREADS, power_below(limits.SHARED_BYTES // state_bytes))
    return min(max(lanes, coalesced), most)
