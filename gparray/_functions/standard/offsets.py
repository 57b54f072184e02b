"""Turns index arrays into offsets, and checks their bounds on the way."""

from collections import defaultdict

from gparray._backends.base import Backend
from gparray._core.dtypes import BOOL
from gparray._core.shapes import Shape, broadcast_shapes
from gparray._functions.arguments.keys import SAFE_EXTENT, Key, check_rank
from gparray._functions.standard import statistical
from gparray._functions.standard.compaction import Compaction
from gparray._functions.standard.creation import zeros
from gparray._ops.elementwise import ADD, COPY, LOCATE
from gparray._ops.moves import LOCATE_UNCHECKED
from gparray._runtime import Array, Fused, Iota, Operand, Table, apply, recall, remember

# Flags known to be false, so that a check needs no kernel to clear one.
_lowered_flags: dict[Backend, list[Array]] = defaultdict(list)


def element_steps(x: Array) -> tuple[int, ...]:
    """The strides in elements rather than bytes."""
    itemsize = x.dtype.itemsize
    return tuple([stride // itemsize for stride in x.strides])


def _padded(x: Array, count: int) -> Array:
    return x[(..., *[None] * count)] if count else x


def are_known_good(indices: Array, extent: int) -> bool:
    """Whether these indices have been found to fit an axis that is no longer than this."""
    safe_extent = recall(indices, SAFE_EXTENT)
    return safe_extent is not None and safe_extent <= extent


class BoundsCheck:
    """Checks indices on the device: kernels set a flag if one is out of range.

    Indices that are known to be in range need no look at the flag, and so no wait.
    """

    def __init__(self, caller: str, x: Array) -> None:
        self._caller, self._backend = caller, x._backend
        self._flag: Array | None = None
        self._located: list[tuple[Array, int, int]] = []

    def locate(self, indices: Array, extent: int, step: int, axis: int, padding: int = 0) -> Fused:
        """The element offsets of indices along one axis. Computing them checks their bounds.

        ``padding`` appends axes of size 1, so that they broadcast against the result.
        """
        if self._flag is None:
            try:
                self._flag = _lowered_flags[self._backend].pop()
            except IndexError:
                self._flag = zeros((), dtype=BOOL, device=self._backend.device)
        if not are_known_good(indices, extent):
            self._located.append((indices, extent, axis))
        return Fused(LOCATE, Table(self._flag), _padded(indices, padding), extent, step)

    def locate_to_read(
        self, indices: Array, extent: int, step: int, axis: int, padding: int = 0
    ) -> Fused:
        """As ``locate``, for a gather's only indices. If they need no check, it is deferred."""
        if are_known_good(indices, extent):
            return Fused(LOCATE_UNCHECKED, _padded(indices, padding), extent, step)
        return self.locate(indices, extent, step, axis, padding)

    def finish(self, result: Array) -> None:
        """Raises IndexError if an index that was used for the result is out of range."""
        if self._flag is None:
            return
        if not (self._located and self._flag):
            _lowered_flags[self._backend].append(self._flag)
            # An empty result ran no kernel, which proves nothing.
            for indices, extent, _ in self._located if result.size else ():
                remember(indices, SAFE_EXTENT, extent)
            return
        for indices, extent, axis in self._located:
            for index in statistical.integer_range(indices):
                if not -extent <= index < extent:
                    raise IndexError(
                        f"{self._caller}: index {index} is out of range "
                        f"for axis {axis} of size {extent}"
                    )


class Picks:
    """Computes the shape of the selection that a Key makes, and its elements' offsets."""

    def __init__(self, caller: str, key: Key) -> None:
        self.bounds = BoundsCheck(caller, key.view)
        view, axis = key.view, key.place
        steps = element_steps(view)
        # An index array with its axis's extent, step and number, or the offsets of a mask.
        self._terms: list[tuple[Array, tuple[int, int, int] | None]] = []
        for indices, number in zip(key.indices, key.axes):
            if indices.dtype == BOOL:
                weights = Iota(steps[axis : axis + indices.ndim])
                self._terms.append((Compaction(indices).select(weights), None))
                axis += indices.ndim
            else:
                self._terms.append((indices, (view.shape[axis], steps[axis], number)))
                axis += 1
        try:
            self.index_shape = broadcast_shapes(caller, [term.shape for term, _ in self._terms])
        except ValueError as error:
            raise IndexError(str(error)) from None
        self._trailing = view.ndim - axis
        self.shape: Shape = view.shape[: key.place] + self.index_shape + view.shape[axis:]
        check_rank(len(self.shape))
        self._weights = steps[: key.place] + (0,) * len(self.index_shape) + steps[axis:]

    def index_offsets(self) -> Operand:
        """The part of each offset that comes from the index arrays.

        Evaluate it before calling ``bounds.finish``.
        """
        total: Operand | None = None
        for term, axis in self._terms:
            offsets: Operand
            if axis:
                offsets = self.bounds.locate(term, *axis, self._trailing)
            else:
                offsets = _padded(term, self._trailing)
            total = offsets if total is None else apply(ADD, total, offsets)
        assert total is not None
        return total

    def offsets_to_read(self) -> Operand:
        """The offset of every element of the result, for a gather."""
        (term, axis), *others = self._terms
        if others or not axis:
            return self.offsets(self.index_offsets())
        return self.offsets(self.bounds.locate_to_read(term, *axis, self._trailing))

    def checked_offsets(self) -> Array:
        """``index_offsets`` as an array, after the bounds check has passed."""
        offsets = self.index_offsets()
        stored = offsets if isinstance(offsets, Array) else apply(COPY, offsets)
        self.bounds.finish(stored)
        return stored

    def offsets(self, index_offsets: Operand) -> Operand:
        """The offset of every element of the result."""
        if self.shape == self.index_shape:
            return index_offsets
        return Fused(ADD, Iota(self._weights, self.shape), index_offsets)
