"""A fusion group: the calls that one kernel computes, along one loop."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Self

from gparray._backends.lowering import count_state_bytes
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._scheduler import limits
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import Call, KeyNode


def call_at(access: Access) -> tuple[KeyNode, Call]:
    assert access.node is not None and access.node.call is not None
    return access.node, access.node.call


@dataclass(eq=False, slots=True)
class FusionGroup:
    shape: Shape
    swept: tuple[int, ...] | None  # None if nothing is reduced.
    # Each view of a node that the group computes, and the views of the operands that it takes.
    calls: dict[Access, list[Access]]
    # The calls that compute all of their node, which can therefore be stored.
    results: list[Access]
    _inputs: list[Access] | None = field(default=None, init=False)

    def inputs(self) -> list[Access]:
        if self._inputs is None:
            self._inputs = self._outside([], self.calls)
        return self._inputs

    def _outside(self, accesses: list[Access], calls: dict[Access, list[Access]]) -> list[Access]:
        """Those of the accesses, and of the calls' operands, that this group does not compute."""
        distinct = dict.fromkeys(chain(accesses, *calls.values()))
        return [access for access in distinct if access not in self.calls]

    def with_calls(self, added: dict[Access, list[Access]]) -> "FusionGroup":
        """The group with more calls. Its inputs are updated, which is quicker than finding them."""
        group = FusionGroup(self.shape, self.swept, self.calls | added, self.results)
        group._inputs = group._outside(self.inputs(), added)
        return group

    def nodes_read(self) -> set[KeyNode]:
        return {access.node for access in self.inputs() if access.node}

    @property
    def mixes_orders(self) -> bool:
        """Whether it reduces large inputs whose fastest axes differ, which wastes most reads."""
        arrays = (access for access in self.inputs() if access.node and self.swept is not None)
        large = (
            access for access in arrays if access.count(self.shape) >= limits.UNCACHED_ELEMENTS
        )
        return len({access.fastest_axis for access in large}) > 1

    def can_overwrite(self, donor: KeyNode, result: Access) -> bool:
        """Whether each element of the donor is read only by the thread that overwrites it."""
        form = (result.strides, result.dtype.itemsize)
        reads = (access for access in self.inputs() if access.node is donor)
        return donor.nbytes == call_at(result)[0].nbytes and all(
            (access.strides, access.dtype.itemsize) == form for access in reads
        )

    def moved(self, shape: Shape, move: Callable[[Strides], Strides]) -> Self:
        """The same group along other axes. ``swept`` is left for the caller."""
        calls = {
            access.moved(move): [operand.moved(move) for operand in operands]
            for access, operands in self.calls.items()
        }
        results = [access.moved(move) for access in self.results]
        return replace(self, shape=shape, calls=calls, results=results)

    def split(self, axis: int, inner: int) -> Self:
        """The same group with one axis split in two, of which the faster has extent ``inner``."""
        before, extent, after = self.shape[:axis], self.shape[axis], self.shape[axis + 1 :]
        group = self.moved(
            (*before, extent // inner, inner, *after), lambda each: split(each, axis, inner)
        )
        if self.swept is not None:
            old_axes = [*range(axis + 1), *range(axis, len(self.shape))]
            group.swept = tuple(new for new, old in enumerate(old_axes) if old in self.swept)
        return group

    def fits_a_kernel(self) -> bool:
        nodes = {access.node for access in self.calls}
        calls = [node.call for node in nodes if node and node.call]
        arrays = len(self.inputs()) + len(self.results)
        scalars = sum([call.scalar_count for call in calls])
        state_bytes = sum(count_state_bytes(each.program) for each in calls if each.reduction)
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
