"""What the launch plans share: operands in elements, code sizes, and the kernels' argument."""

import math
import struct
from collections.abc import Sequence
from typing import NamedTuple, Self

from gparray._backends.cuda import limits
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.strides import Strides


def divide_up(number: int, unit: int) -> int:
    return -(-number // unit)


def power_above(number: int) -> int:
    """The least power of two that is not below a positive number."""
    return 1 << (number - 1).bit_length()


class Operand(NamedTuple):
    strides: list[int]  # In elements, the fastest axis first.
    misalignment: int | None  # In elements; None where no pack can be aligned.
    itemsize: int  # Zero for a position.


class Arguments(NamedTuple):
    """Packs a kernel's ``Arguments`` struct: addresses, then the geometry, then scalars."""

    geometry: bytes
    layout: struct.Struct

    @classmethod
    def of(cls, program: Program, address_count: int, geometry: bytes) -> Self:
        scalars = [program.dtype_of(v).itemsize for v in program.inputs_of_kind("scalar")]
        fields = "".join(f"{divide_up(size, 8) * 8}s" for size in [len(geometry), *scalars])
        layout = struct.Struct(f"<{address_count}Q{fields}")
        if layout.size > limits.ARGUMENT_BYTES:
            raise ValueError(
                f"a kernel with {len(program.inputs)} inputs over so many axes needs "
                f"{layout.size} bytes of arguments; the limit is {limits.ARGUMENT_BYTES}"
            )
        return cls(geometry, layout)

    def pack(self, addresses: Sequence[int], scalars: Sequence[bytes]) -> bytes:
        return self.layout.pack(*addresses, self.geometry, *scalars)


def read_operands(
    program: Program, strides: Sequence[Strides], shifts: Sequence[int], addresses: Sequence[int]
) -> list[Operand]:
    """One for each of the Program's strided values."""
    kinds = [each.kind for each in program.inputs if each.kind in ("array", "table")]
    tables = {place for place, kind in enumerate(kinds) if kind == "table"}
    remaining = (address for place, address in enumerate(addresses) if place not in tables)
    positions = program.inputs_of_kind("iota")
    operands = []
    for value, each, shift in zip(program.strided_values(), strides, shifts):
        if value in positions:
            operands.append(Operand(list(each[::-1]), shift % limits.PACK_BYTES, 0))
        else:
            itemsize = program.dtype_of(value).itemsize
            elements, rest = divmod(next(remaining) % limits.PACK_BYTES, itemsize)
            in_elements = [stride // itemsize for stride in reversed(each)]
            operands.append(Operand(in_elements, None if rest else elements, itemsize))
    return operands


def index_size(extents: list[int], operands: list[Operand]) -> int:
    reaches = (sum((n - 1) * abs(s) for n, s in zip(extents, each.strides)) for each in operands)
    return 4 if max(math.prod(extents), *reaches) < limits.INDEX32_LIMIT else 8


def padded_rank(rank: int) -> int:
    return next(each for each in limits.RANKS if each >= rank)


def row_access(operand: Operand, width: int, axis: int = 0) -> str:
    """How a pack that lies within one row of ``axis`` can be moved."""
    step, misalignment = operand.strides[axis], operand.misalignment
    if step == 0:
        return "repeated"
    others = (stride for other, stride in enumerate(operand.strides) if other != axis)
    if misalignment is not None and all(stride % width == 0 for stride in others):
        if step == 1 and misalignment % width == 0:
            return "packed"
        if step == -1 and (misalignment + 1) % width == 0:
            return "reversed"
    return "stepped"


def grid_numbers(extents: list[int], rank: int, index_bytes: int) -> list[int]:
    """The fields of a gp::Grid."""
    numbers = [math.prod(extents)]
    for extent in extents + [1] * (rank - len(extents)):
        # Granlund and Montgomery's division by an invariant integer.
        shift = (extent - 1).bit_length()
        numbers += [extent, (((1 << shift) - extent) << 8 * index_bytes) // extent + 1, shift]
    return numbers


def pack_iotas(loop: Loop, operands: Sequence[Operand]) -> bytes:
    """Where each position starts. It has this in place of an address."""
    starts = [shift for shift, each in zip(loop.shifts, operands) if not each.itemsize]
    return struct.pack(f"<{len(starts)}q", *starts)


def pack_numbers(numbers: list[int], index_bytes: int) -> bytes:
    return b"".join((n % 256**index_bytes).to_bytes(index_bytes, "little") for n in numbers)
