"""Calls that are laid along one loop."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

from gparray._backends.lowering import count_state_bytes
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._scheduler import limits
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.specs import OpSpec


def call_at(access: Access) -> tuple[KeyNode, OpSpec]:
    assert access.node is not None and access.node.spec is not None
    return access.node, access.node.spec


@dataclass(eq=False, slots=True)
class FusionGroup:
    shape: Shape
    swept: tuple[int, ...] | None  # None if nothing is reduced.
    # Each access at which a node is computed, with its operands' accesses.
    calls: dict[Access, list[Access]]
    # The calls whose results are whole, and could be stored.
    results: list[Access]
    _inputs: list[Access] | None = field(default=None, init=False)

    def inputs(self) -> list[Access]:
        if self._inputs is None:
            self._inputs = self._outside([], self.calls)
        return self._inputs

    def _outside(self, accesses: list[Access], calls: dict[Access, list[Access]]) -> list[Access]:
        """Those of the accesses, and of the calls' operands, that this work does not compute."""
        distinct = dict.fromkeys(chain(accesses, *calls.values()))
        return [access for access in distinct if access not in self.calls]

    def with_calls(self, added: dict[Access, list[Access]]) -> "FusionGroup":
        """A work grows by one node at a time, so its inputs are not all looked for again."""
        work = FusionGroup(self.shape, self.swept, self.calls | added, self.results)
        work._inputs = work._outside(self.inputs(), added)
        return work

    def nodes_read(self) -> set[KeyNode]:
        return {access.node for access in self.inputs() if access.node}

    @property
    def is_tangled(self) -> bool:
        """Whether it reduces large inputs in two orders of axes, which only tiles read well."""
        arrays = (access for access in self.inputs() if access.node and self.swept is not None)
        large = (
            access for access in arrays if access.count(self.shape) >= limits.UNCACHED_ELEMENTS
        )
        return len({access.fastest_axis for access in large}) > 1

    def can_overwrite(self, donor: KeyNode, result: Access) -> bool:
        """Whether each of the donor's elements is read just where one of the result is written."""
        form = (result.strides, result.dtype.itemsize)
        reads = (access for access in self.inputs() if access.node is donor)
        return donor.nbytes == call_at(result)[0].nbytes and all(
            (access.strides, access.dtype.itemsize) == form for access in reads
        )

    def moved(self, shape: Shape, move: Callable[[Strides], Strides]) -> Self:
        """The same work along other axes. ``swept`` is left for the caller."""
        calls = {
            access.moved(move): [operand.moved(move) for operand in operands]
            for access, operands in self.calls.items()
        }
        results = [access.moved(move) for access in self.results]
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
        nodes = {access.node for access in self.calls}
        specs = [node.spec for node in nodes if node and node.spec]
        arrays = len(self.inputs()) + len(self.results)
        scalars = sum([spec.scalar_count for spec in specs])
        state_bytes = sum(count_state_bytes(each.program) for each in specs if each.reduction)
        # Ranks are padded, and the loop's extents take as much room as four operands' strides.
        argument_bytes = (arrays + 5) * 8 * (2 * len(self.shape) + 5) + 16 * scalars
        return (
            len(self.calls) <= limits.KERNEL_CALLS
            and arrays <= limits.KERNEL_ARRAYS
            and argument_bytes <= limits.KERNEL_ARGUMENT_BYTES
            and state_bytes <= limits.KERNEL_STATE_BYTES
        )


def split(strides: Strides, axis: int, inner: int) -> Strides:
    return (*strides[:axis], strides[axis] * inner, *strides[axis:])
