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
from gparray._engine.planner.outline import Node
from gparray._engine.recipes import Recipe


class Place(NamedTuple):
    """A view, along a loop's axes, of the buffer that a node has or would have."""

    node: Node | None  # None for a position.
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


def own_place(node: Node, recipe: Recipe) -> Place:
    """Where the node's result goes, along its own work."""
    slot = node.edges[-1].slot if recipe.is_in_place else 0
    return Place(node, recipe.output_strides, recipe.layout.offset, slot, recipe.layout.dtype)


def own_operands(node: Node, recipe: Recipe) -> list[Place]:
    return _operands(node, recipe, recipe.input_strides, (0,) * len(recipe.input_strides))


def push_down(node: Node, recipe: Recipe, place: Place, shape: Shape) -> list[Place] | None:
    """The views of an elementwise node's operands that give this view of it, if strides can."""
    if place.strides is None or place.dtype != recipe.layout.dtype:
        return None
    if shape == recipe.shape and place == own_place(node, recipe):
        return own_operands(node, recipe)
    loop = _own_loop(recipe)
    first = _index_at(place.offset, loop)
    moves = [
        [b - a for a, b in zip(first, _index_at(place.offset + stride, loop))]
        for stride in place.strides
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
    return _operands(node, recipe, strides, shifts)


def splitting(recipe: Recipe, place: Place, shape: Shape) -> tuple[int, int] | None:
    """An axis of the view that spans whole rows of the node, and its elements in each row."""
    loop = _own_loop(recipe)
    for axis, (extent, stride) in enumerate(zip(shape, place.strides or ())):
        for row_stride in loop.strides[-1][:-1]:
            inner, rest = divmod(row_stride, abs(stride) or row_stride)
            if not rest and 1 < inner < extent and extent % inner == 0:
                return axis, inner
    return None


@lru_cache(maxsize=1024)
def _own_loop(recipe: Recipe) -> Loop:
    """It walks the node's buffer from the start, with as few axes as the operands allow."""
    assert recipe.output_strides is not None
    return simplify_loop(recipe.shape, [*recipe.input_strides, recipe.output_strides])


def _index_at(offset: int, loop: Loop) -> list[int]:
    index = []
    for stride in loop.strides[-1]:
        entry, offset = divmod(offset, stride or 1)
        index.append(entry)
    return index


def _operands(
    node: Node, recipe: Recipe, strides: Sequence[Strides], shifts: Sequence[int]
) -> list[Place]:
    """A place for each input but the scalars."""
    edges, strided = iter(node.edges), zip(strides, shifts)
    places = []
    for kind, dtype in recipe.program.inputs:
        if kind != "scalar":
            operand, offset, slot = (None, 0, 0) if kind == "position" else next(edges)
            each, shift = (None, 0) if kind == "table" else next(strided)
            places.append(Place(operand, each, offset + shift, slot, dtype))
    return places
