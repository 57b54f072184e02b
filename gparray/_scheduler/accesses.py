"""Describes how a loop reads or writes a node, and pushes a view down to a node's operands."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache
from operator import mul
from typing import NamedTuple, Self

from gparray._core.dtypes import DType
from gparray._core.loop import Loop
from gparray._core.loop_nest import simplify_loop
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._scheduler.graph_key import Call, KeyNode

# The slot of a move's iotas. It keeps them apart from equal iotas that other steps compute with.
MOVE_SLOT = -1


class Access(NamedTuple):
    """A view, along a loop's axes, of the buffer that a node has or would have."""

    node: KeyNode | None  # None for an iota.
    strides: Strides | None  # None for a table.
    offset: int
    slot: int
    dtype: DType

    def count(self, shape: Shape) -> int:
        """How many distinct elements it reaches in a loop of this shape."""
        return math.prod(extent for extent, stride in zip(shape, self.strides or ()) if stride)

    @property
    def walks_memory(self) -> bool:
        """Whether its strides are those of an array, or of the table that a move reads."""
        return self.strides is not None and (self.node is not None or self.slot == MOVE_SLOT)

    @property
    def fastest_axis(self) -> int | None:
        moving = [(abs(stride), axis) for axis, stride in enumerate(self.strides or ()) if stride]
        return min(moving)[1] if moving else None

    def moved(self, move: Callable[[Strides], Strides]) -> Self:
        return self if self.strides is None else self._replace(strides=move(self.strides))


def own_access(node: KeyNode, call: Call) -> Access:
    """Where the node's result goes, along the axes of its own call."""
    slot = node.edges[-1].slot if call.is_in_place else 0
    return Access(node, call.output_strides, call.offset, slot, call.dtype)


def own_operands(node: KeyNode, call: Call) -> list[Access]:
    return _operands(node, call, call.input_strides, (0,) * len(call.input_strides))


def can_push_down(call: Call, access: Access) -> bool:
    """Whether the access reads whole elements of an elementwise call, in the call's own dtype."""
    is_aligned = access.offset % call.dtype.itemsize == 0
    return access.strides is not None and access.dtype == call.dtype and is_aligned


def push_down_by_matching(
    node: KeyNode, call: Call, access: Access, shape: Shape
) -> list[Access] | None:
    """The views of the node's operands that give this view of it, in the two simple cases.

    This only compares and copies extents, strides and offsets, so its answer holds at any size.
    """
    assert access.strides is not None and call.output_strides is not None
    # The view's axes are some of the node's own, in any order, and others that it broadcasts along.
    own = {pair: axis for axis, pair in enumerate(zip(call.shape, call.output_strides))}
    axes = [own.pop(pair, None) if pair[1] else -1 for pair in zip(shape, access.strides)]
    if access.offset == call.offset and None not in axes:
        strides = [
            tuple([0 if axis is None or axis < 0 else each[axis] for axis in axes])
            for each in call.input_strides
        ]
        return _operands(node, call, strides, (0,) * len(strides))
    # Each operand is one element, or lies as the node does and so takes the same view.
    is_alike = all(each == call.output_strides or not any(each) for each in call.input_strides)
    has_one_offset = not (access.offset and any(edge.offset for edge in node.edges))
    if is_alike and has_one_offset and not call.offset:
        moves = [any(each) for each in call.input_strides]
        strides = [access.strides if each else (0,) * len(shape) for each in moves]
        return _operands(node, call, strides, [access.offset * each for each in moves])
    return None


def push_down_by_indices(
    node: KeyNode, call: Call, access: Access, shape: Shape
) -> list[Access] | None:
    """The views of the node's operands that give this view of it, if any strides can."""
    assert access.strides is not None
    loop = _own_loop(call)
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
    return _operands(node, call, strides, shifts)


def find_split(call: Call, access: Access, shape: Shape) -> tuple[int, int] | None:
    """An axis of the view that spans whole rows of the node, and its elements in each row."""
    loop = _own_loop(call)
    for axis, (extent, stride) in enumerate(zip(shape, access.strides or ())):
        for row_stride in loop.strides[-1][:-1]:
            inner, rest = divmod(row_stride, abs(stride) or row_stride)
            if not rest and 1 < inner < extent and extent % inner == 0:
                return axis, inner
    return None


@lru_cache(maxsize=1024)
def _own_loop(call: Call) -> Loop:
    """The loop that walks the node's buffer from its start, with as few axes as possible."""
    assert call.output_strides is not None
    return simplify_loop(call.shape, [*call.input_strides, call.output_strides])


def _index_at(offset: int, loop: Loop) -> list[int]:
    index = []
    for stride in loop.strides[-1]:
        entry, offset = divmod(offset, stride or 1)
        index.append(entry)
    return index


def _operands(
    node: KeyNode, call: Call, strides: Sequence[Strides], shifts: Sequence[int]
) -> list[Access]:
    """An access for each input but the scalars."""
    edges, strided = iter(node.edges), zip(strides, shifts)
    accesses, iota = [], (None, 0, MOVE_SLOT if call.is_move else 0)
    for kind, dtype in call.program.inputs:
        if kind != "scalar":
            operand, offset, slot = iota if kind == "iota" else next(edges)
            each, shift = (None, 0) if kind == "table" else next(strided)
            accesses.append(Access(operand, each, offset + shift, slot, dtype))
    return accesses
