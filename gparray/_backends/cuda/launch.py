"""Chooses the kernel variant for a Program's operands, and packs its geometry."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gparray._backends.cuda import limits
from gparray._backends.lowering import widen_narrow_floats
from gparray._core import dtypes
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._ops.elementwise import BY_NAME


class Variant(NamedTuple):
    """All that a kernel's source depends on. Tuples follow ``Program.strided_values``."""

    program: Program
    index_bytes: int
    rank: int
    width: int  # Elements in a pack.
    access: tuple[str, ...]  # Names in gp::Access.
    packs: int = 0  # For each thread of an elementwise kernel.
    tile_side: int = 0  # Zero for an elementwise kernel.
    transposed: tuple[bool, ...] = ()


class Launch(NamedTuple):
    variant: Variant
    threads: int
    geometry: bytes
    layout: struct.Struct

    def arguments(self, addresses: Sequence[int], scalars: Sequence[np.generic]) -> bytes:
        """The bytes of the kernel's ``Arguments`` struct."""
        return self.layout.pack(*addresses, self.geometry, *[each.tobytes() for each in scalars])


class _Operand(NamedTuple):
    strides: list[int]  # In elements, the fastest axis first.
    misalignment: int | None  # In elements; None where no pack can be aligned.
    itemsize: int  # Zero for a position.


def array_shifts(program: Program, loop: Loop) -> list[int]:
    """What to add to each array's address to reach the start of the loop."""
    positions = program.inputs_of_kind("position")
    return [s for value, s in zip(program.strided_values(), loop.shifts) if value not in positions]


def plan_launch(program: Program, loop: Loop, addresses: Sequence[int]) -> Launch:
    """Only the addresses' remainders by the pack size matter."""
    positions = program.inputs_of_kind("position")
    remaining = iter(addresses)
    operands, starts = [], []
    for value, strides, shift in zip(program.strided_values(), loop.strides, loop.shifts):
        if value in positions:
            operands.append(_Operand(list(strides[::-1]), None, 0))
            starts.append(shift)
        else:
            itemsize = program.dtype_of(value).itemsize
            elements, rest = divmod(next(remaining) % limits.PACK_BYTES, itemsize)
            in_elements = [stride // itemsize for stride in reversed(strides)]
            operands.append(_Operand(in_elements, None if rest else elements, itemsize))

    extents = list(loop.shape[::-1])
    reaches = (sum((n - 1) * abs(s) for n, s in zip(extents, each.strides)) for each in operands)
    index_bytes = 4 if max(math.prod(extents), *reaches) < limits.INDEX32_LIMIT else 8
    rank = next(rank for rank in limits.RANKS if rank >= len(extents))
    width = limits.PACK_BYTES // max(each.itemsize for each in operands)
    code_size = _code_size(program)
    base = Variant(program, index_bytes, rank, min(width, _unroll_limit(code_size)), ())

    plan = None if positions else _plan_tiled(base, extents, operands)
    variant, threads, geometry = plan or _plan_elementwise(base, extents, operands, code_size)
    geometry = struct.pack(f"<{len(starts)}q", *starts) + geometry
    sizes = [
        len(geometry),
        *(program.dtype_of(v).itemsize for v in program.inputs_of_kind("scalar")),
    ]
    fields = "".join(f"{_round_up(size, 8)}s" for size in sizes)
    layout = struct.Struct(f"<{len(addresses)}Q{fields}")
    if layout.size > limits.ARGUMENT_BYTES:
        raise ValueError(
            f"a kernel with {len(program.inputs)} inputs over {rank} axes needs {layout.size} "
            f"bytes of arguments; the limit is {limits.ARGUMENT_BYTES}"
        )
    return Launch(variant, threads, geometry, layout)


def _code_size(program: Program) -> int:
    """Roughly how many instructions compute one element."""
    program = widen_narrow_floats(program)
    size = 0
    for step in program.steps:
        involved = {step.dtype, program.dtype_of(step.arguments[0])}
        factor = limits.FLOAT64_CODE_FACTOR if dtypes.FLOAT64 in involved else 1
        size += BY_NAME[step.operation].code_size * factor
        if step.operation == "astype" and involved & dtypes.FLOAT8:
            size += limits.FLOAT8_CAST_CODE_SIZE
    return size


def _unroll_limit(code_size: int) -> int:
    """The most elements for one thread: a power of two."""
    return 1 << max((limits.UNROLLED_CODE_SIZE // code_size).bit_length() - 1, 0)


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def _row_access(operand: _Operand, width: int, axis: int = 0) -> str:
    """How a pack that lies within one row of ``axis`` can be moved."""
    step = operand.strides[axis]
    if step == 0:
        return "repeated"
    if all(stride % width == 0 for other, stride in enumerate(operand.strides) if other != axis):
        if step == 1 and operand.misalignment is not None and operand.misalignment % width == 0:
            return "packed"
        if (
            step == -1
            and operand.misalignment is not None
            and (operand.misalignment + 1) % width == 0
        ):
            return "reversed"
    return "stepped"


def _flat_access(operand: _Operand, extents: list[int], width: int) -> str:
    """How a pack of consecutive loop positions can be moved."""
    if not operand.itemsize:
        return "scattered"
    if math.prod(extents) < width:
        return "dense"  # No whole pack exists, so the most common kernel will do.
    is_aligned = operand.misalignment is not None and operand.misalignment % width == 0
    if is_aligned and operand.strides == [math.prod(extents[:k]) for k in range(len(extents))]:
        return "dense"
    if len(extents) == 1 or extents[0] % width == 0 or not any(operand.strides):
        return _row_access(operand, width)
    return "scattered"


def _plan_elementwise(
    base: Variant, extents: list[int], operands: list[_Operand], code_size: int
) -> tuple[Variant, int, bytes]:
    width, packs = base.width, 2 if code_size >= limits.SECOND_PACK_CODE_SIZE else 1
    access = [_flat_access(each, extents, width) for each in operands]
    if not {*access[-len(base.program.outputs) :]} <= {"dense", "packed"}:
        width, packs = 1, limits.SINGLES_PER_THREAD
        access = ["scattered"] * len(operands)
    packs = min(packs, _unroll_limit(code_size) // width)
    variant = base._replace(width=width, packs=packs, access=tuple(access))
    warps = -(-math.prod(extents) // (limits.WARP_THREADS * width * packs))
    geometry = _pack_geometry(variant, extents, [each.strides for each in operands])
    return variant, warps * limits.WARP_THREADS, geometry


def _faster_axis(operand: _Operand, extents: list[int]) -> int | None:
    """The operand's own fastest axis, if walking the loop's instead would waste its reads."""
    step, axis = min(
        ((abs(stride), axis) for axis, stride in enumerate(operand.strides) if stride),
        default=(0, 0),
    )
    is_wasteful = 0 < step < abs(operand.strides[0])
    return (
        axis if is_wasteful and min(extents[0], extents[axis]) >= limits.TILE_MIN_EXTENT else None
    )


def _plan_tiled(
    base: Variant, extents: list[int], operands: list[_Operand]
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
        _row_access(each, width, rows if is_tiled else 0)
        for each, is_tiled in zip(operands, transposed)
    ]
    if extents[0] % width or extents[rows] % width or {*access[-output_count:]} != {"packed"}:
        width, access = 1, ["stepped"] * len(operands)
    variant = base._replace(
        width=width, access=tuple(access), tile_side=side, transposed=transposed
    )

    order = [0, rows, *(axis for axis in range(1, len(extents)) if axis != rows)]
    plane = [extents[0], extents[rows]]
    tiles = [-(-extent // side) for extent in plane] + [extents[axis] for axis in order[2:]]
    strides = [[each.strides[axis] for axis in order] for each in operands]
    geometry = _pack_geometry(variant, tiles, strides, plane)
    return variant, math.prod(tiles) * limits.BLOCK_THREADS, geometry


def _pack_geometry(
    variant: Variant, extents: list[int], strides: list[list[int]], plane: Sequence[int] = ()
) -> bytes:
    """A gp::Grid, then each operand's strides, then a tiled kernel's plane."""
    bits = 8 * variant.index_bytes
    padding = variant.rank - len(extents)
    numbers = [math.prod(extents)]
    for extent in extents + [1] * padding:
        # Granlund and Montgomery's division by an invariant integer.
        shift = (extent - 1).bit_length()
        numbers += [extent, (((1 << shift) - extent) << bits) // extent + 1, shift]
    for each in strides:
        numbers += each + [0] * padding
    numbers += plane
    return b"".join((n % (1 << bits)).to_bytes(variant.index_bytes, "little") for n in numbers)
