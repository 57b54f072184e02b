"""Calls that are laid along one loop."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

from gparray._backends.cuda.limits import ARGUMENT_BYTES
from gparray._backends.lowering import count_state_bytes
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._engine import limits
from gparray._engine.planner.outline import Node
from gparray._engine.planner.places import Place
from gparray._engine.recipes import Recipe


def call_at(place: Place) -> tuple[Node, Recipe]:
    assert place.node is not None and place.node.recipe is not None
    return place.node, place.node.recipe


@dataclass(eq=False, slots=True)
class Work:
    shape: Shape
    swept: tuple[int, ...] | None  # None if nothing is reduced.
    # Each place at which a node is computed, with its operands' places.
    calls: dict[Place, list[Place]]
    # The calls whose results are whole, and could be stored.
    results: list[Place]
    _inputs: list[Place] | None = field(default=None, init=False)

    def inputs(self) -> list[Place]:
        if self._inputs is None:
            self._inputs = self._outside([], self.calls)
        return self._inputs

    def _outside(self, places: list[Place], calls: dict[Place, list[Place]]) -> list[Place]:
        """Those of the places, and of the calls' operands, that this work does not compute."""
        distinct = dict.fromkeys(chain(places, *calls.values()))
        return [place for place in distinct if place not in self.calls]

    def with_calls(self, added: dict[Place, list[Place]]) -> "Work":
        """A work grows by one node at a time, so its inputs are not all looked for again."""
        work = Work(self.shape, self.swept, self.calls | added, self.results)
        work._inputs = work._outside(self.inputs(), added)
        return work

    def nodes_read(self) -> set[Node]:
        return {place.node for place in self.inputs() if place.node}

    @property
    def is_tangled(self) -> bool:
        """Whether it reduces large inputs in two orders of axes, which only tiles read well."""
        arrays = (place for place in self.inputs() if place.node and self.swept is not None)
        large = (place for place in arrays if place.count(self.shape) >= limits.UNCACHED_ELEMENTS)
        return len({place.fastest_axis for place in large}) > 1

    def can_overwrite(self, donor: Node, result: Place) -> bool:
        """Whether each of the donor's elements is read just where one of the result is written."""
        form = (result.strides, result.dtype.itemsize)
        reads = (place for place in self.inputs() if place.node is donor)
        return donor.nbytes == call_at(result)[0].nbytes and all(
            (place.strides, place.dtype.itemsize) == form for place in reads
        )

    def moved(self, shape: Shape, move: Callable[[Strides], Strides]) -> Self:
        """The same work along other axes. ``swept`` is left for the caller."""
        calls = {
            place.moved(move): [operand.moved(move) for operand in operands]
            for place, operands in self.calls.items()
        }
        results = [place.moved(move) for place in self.results]
        return replace(self, shape=shape, calls=calls, results=results)

    def split(self, axis: int, inner: int) -> Self:
        """With one axis as two."""
        before, extent, after = self.shape[:axis], self.shape[axis], self.shape[axis + 1 :]
        work = self.moved(
            (*before, extent // inner, inner, *after), lambda each: split(each, axis, inner)
        )
        if self.swept is not None:
            old_axes = [*range(axis + 1), *range(axis, len(self.shape))]
            work.swept = tuple(new for new, old in enumerate(old_axes) if old in self.swept)
        return work

    def fits_a_kernel(self) -> bool:
        nodes = {place.node for place in self.calls}
        recipes = [node.recipe for node in nodes if node and node.recipe]
        arrays = len(self.inputs()) + len(self.results)
        scalars = sum([recipe.scalar_count for recipe in recipes])
        state_bytes = sum(count_state_bytes(each.program) for each in recipes if each.reduction)
        # Ranks are padded, and the loop's extents take as much room as four operands' strides.
        argument_bytes = (arrays + 5) * 8 * (2 * len(self.shape) + 5) + 16 * scalars
        return (
            len(self.calls) <= limits.KERNEL_CALLS
            and arrays <= limits.KERNEL_ARRAYS
            and argument_bytes <= ARGUMENT_BYTES
            and state_bytes <= limits.KERNEL_STATE_BYTES
        )


def split(strides: Strides, axis: int, inner: int) -> Strides:
    return (*strides[:axis], strides[axis] * inner, *strides[axis:])
