"""Chooses the kernel variant for a Program's operands, and packs its geometry."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.variants import Variant, code_size, unroll_limit
from gparray._backends.cuda.launch.geometry import (
    Arguments,
    Operand,
    divide_up,
    grid_numbers,
    index_size,
    pack_iotas,
    pack_numbers,
    padded_rank,
    read_operands,
    row_access,
)
from gparray._core.loop import Loop
from gparray._core.program import Program


class Launch(NamedTuple):
    variant: Variant
    threads: int
    arguments: Arguments


def array_shifts(program: Program, loop: Loop) -> list[int]:
    """What to add to the address of each array and table to reach the start of the loop."""
    strided = program.inputs_of_kind("array", "iota")
    shifts = dict(zip(strided, loop.shifts))
    inputs = [shifts.get(value, 0) for value in program.inputs_of_kind("array", "table")]
    return [*inputs, *loop.shifts[len(strided) :]]


def plan_launch(program: Program, loop: Loop, addresses: Sequence[int]) -> Launch:
    """Only the addresses' remainders by the pack size matter."""
    operands = read_operands(program, loop.strides, loop.shifts, addresses)
    extents = list(loop.shape[::-1])
    size = code_size(program)
    widest = limits.PACK_BYTES // max(each.itemsize for each in operands)
    width = min(widest, unroll_limit(program, size))
    base = Variant(program, index_size(extents, operands), padded_rank(len(extents)), width, ())

    plan = _plan_tiled(base, extents, operands) if program.outputs else None
    variant, threads, geometry = plan or _plan_elementwise(base, extents, operands, size)
    geometry = pack_iotas(loop, operands) + geometry
    return Launch(variant, threads, Arguments.of(program, len(addresses), geometry))


def _flat_access(operand: Operand, extents: list[int], width: int) -> str:
    """How a pack of consecutive loop positions can be moved."""
    if math.prod(extents) < width:
        return "dense"  # No whole pack exists, so the most common kernel will do.
    is_aligned = operand.misalignment is not None and operand.misalignment % width == 0
    if is_aligned and operand.strides == [math.prod(extents[:k]) for k in range(len(extents))]:
        return "dense"
    if len(extents) == 1 or extents[0] % width == 0 or not any(operand.strides):
        return row_access(operand, width)
    return "scattered"


def _plan_elementwise(
    base: Variant, extents: list[int], operands: list[Operand], size: int
) -> tuple[Variant, int, bytes]:
    width, packs = base.width, 2 if size >= limits.SECOND_PACK_CODE_SIZE else 1
    if any(step.operation == "gather" for step in base.program.steps):
        packs = limits.GATHER_PACKS
    access = [_flat_access(each, extents, width) for each in operands]
    if not {*access[len(access) - len(base.program.outputs) :]} <= {"dense", "packed"}:
        width, packs = 1, limits.SINGLES_PER_THREAD
        access = ["scattered"] * len(operands)
    packs = min(packs, unroll_limit(base.program, size) // width)
    variant = base._replace(width=width, packs=packs, access=tuple(access))
    warps = divide_up(math.prod(extents), limits.WARP_THREADS * width * packs)
    geometry = _pack_geometry(variant, extents, [each.strides for each in operands])
    return variant, warps * limits.WARP_THREADS, geometry


def _faster_axis(operand: Operand, extents: list[int]) -> int | None:
    """The operand's own fastest axis, if walking the loop's instead would waste its reads."""
    step, axis = min(
        ((abs(stride), axis) for axis, stride in enumerate(operand.strides) if stride),
        default=(0, 0),
    )
    is_wasteful = operand.itemsize and 0 < step < abs(operand.strides[0])
    return (
        axis if is_wasteful and min(extents[0], extents[axis]) >= limits.TILE_MIN_EXTENT else None
    )


def _plan_tiled(
    base: Variant, extents: list[int], operands: list[Operand]
) -> tuple[Variant, int, bytes] | None:
    output_count = len(base.program.outputs)
    faster = [_faster_axis(each, extents) for each in operands[:-output_count]]
    rows = next(filter(None, faster), None)
    if rows is None or math.prod(extents) < limits.TILE_MIN_ELEMENTS:
        return None
    transposed = tuple(axis == rows for axis in faster) + (False,) * output_count
    element_bytes = sum(each.itemsize for each, is_tiled in zip(operands, transposed) if is_tiled)
    side = next((n for n in limits.TILE_SIDES if n * n * element_bytes <= limits.TILE_BYTES), None)
    if side is None:
        return None

    width = min(base.width, side * side // limits.BLOCK_THREADS)
    access = [
        row_access(each, width, rows if is_tiled else 0)
        for each, is_tiled in zip(operands, transposed)
    ]
    if extents[0] % width or extents[rows] % width or {*access[-output_count:]} != {"packed"}:
        width, access = 1, ["stepped"] * len(operands)
    variant = base._replace(
        width=width, access=tuple(access), tile_side=side, transposed=transposed
    )

    order = [0, rows, *(axis for axis in range(1, len(extents)) if axis != rows)]
    plane = [extents[0], extents[rows]]
    tiles = [divide_up(extent, side) for extent in plane] + [extents[axis] for axis in order[2:]]
    strides = [[each.strides[axis] for axis in order] for each in operands]
    geometry = _pack_geometry(variant, tiles, strides, plane)
    return variant, math.prod(tiles) * limits.BLOCK_THREADS, geometry


def _pack_geometry(
    variant: Variant, extents: list[int], strides: list[list[int]], plane: Sequence[int] = ()
) -> bytes:
    """A gp::Grid, then each operand's strides, then a tiled kernel's plane."""
    numbers = grid_numbers(extents, variant.rank, variant.index_bytes)
    for each in strides:
        numbers += each + [0] * (variant.rank - len(extents))
    return pack_numbers([*numbers, *plane], variant.index_bytes)
