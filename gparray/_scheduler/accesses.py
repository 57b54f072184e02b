"""Where a kernel's loop meets each value, and how a view passes down to a value's operands."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple, Self

from gparray._core.dtypes import DType
from gparray._core.loop import Loop, simplify_loop
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.specs import OpSpec


class Access(NamedTuple):
    """A view, along a loop's axes, of the buffer that a node has or would have."""

    node: KeyNode | None  # None for a position.
    strides: Strides | None  # None for a table.
    offset: int
    slot: int
    dtype: DType

    def count(self, shape: Shape) -> int:
        """How many distinct elements it has."""
        return math.prod(extent for extent, stride in zip(shape, self.strides or ()) if stride)

    @property
    def fastest_axis(self) -> int | None:
        moving = [(abs(stride), axis) for axis, stride in enumerate(self.strides or ()) if stride]
        return min(moving)[1] if moving else None

    def moved(self, move: Callable[[Strides], Strides]) -> Self:
        return self if self.strides is None else self._replace(strides=move(self.strides))


def own_access(node: KeyNode, spec: OpSpec) -> Access:
    """Where the node's result goes, along its own work."""
    slot = node.edges[-1].slot if spec.is_in_place else 0
    return Access(node, spec.output_strides, spec.layout.offset, slot, spec.layout.dtype)


def own_operands(node: KeyNode, spec: OpSpec) -> list[Access]:
    return _operands(node, spec, spec.input_strides, (0,) * len(spec.input_strides))


def push_down(node: KeyNode, spec: OpSpec, access: Access, shape: Shape) -> list[Access] | None:
    """The views of an elementwise node's operands that give this view of it, if strides can."""
    if access.strides is None or access.dtype != spec.layout.dtype:
        return None
    if shape == spec.shape and access == own_access(node, spec):
        return own_operands(node, spec)
    loop = _own_loop(spec)
    first = _index_at(access.offset, loop)
    moves = [
        [b - a for a, b in zip(first, _index_at(access.offset + stride, loop))]
        for stride in access.strides
    ]
    # A view that runs over the end of an axis into the next has no strides in the operands.
    for axis, (start, extent) in enumerate(zip(first, loop.shape)):
        reaches = [move[axis] * (count - 1) for move, count in zip(moves, shape)]
        low, high = sum(r for r in reaches if r < 0), sum(r for r in reaches if r > 0)
        if start + low < 0 or start + high >= extent:
            return None
    inputs = loop.strides[:-1]
    strides = [tuple([sum(map(mul, move, each)) for move in moves]) for each in inputs]
    shifts = [shift + sum(map(mul, first, each)) for shift, each in zip(loop.shifts, inputs)]
    return _operands(node, spec, strides, shifts)


def splitting(spec: OpSpec, access: Access, shape: Shape) -> tuple[int, int] | None:
    """An axis of the view that spans whole rows of the node, and its elements in each row."""
    loop = _own_loop(spec)
    for axis, (extent, stride) in enumerate(zip(shape, access.strides or ())):
        for row_stride in loop.strides[-1][:-1]:
            inner, rest = divmod(row_stride, abs(stride) or row_stride)
            if not rest and 1 < inner < extent and extent % inner == 0:
                return axis, inner
    return None


@lru_cache(maxsize=1024)
def _own_loop(spec: OpSpec) -> Loop:
    """It walks the node's buffer from the start, with as few axes as the operands allow."""
    assert spec.output_strides is not None
    return simplify_loop(spec.shape, [*spec.input_strides, spec.output_strides])


def _index_at(offset: int, loop: Loop) -> list[int]:
    index = []
    for stride in loop.strides[-1]:
        entry, offset = divmod(offset, stride or 1)
        index.append(entry)
    return index


def _operands(
    node: KeyNode, spec: OpSpec, strides: Sequence[Strides], shifts: Sequence[int]
) -> list[Access]:
    """A access for each input but the scalars."""
    edges, strided = iter(node.edges), zip(strides, shifts)
    accesses = []
    for kind, dtype in spec.program.inputs:
        if kind != "scalar":
            operand, offset, slot = (None, 0, 0) if kind == "iota" else next(edges)
            each, shift = (None, 0) if kind == "table" else next(strided)
            accesses.append(Access(operand, each, offset + shift, slot, dtype))
    return accesses
