"""Walks a tape back, and adds up each value's cotangent from those of its views."""

from collections.abc import Collection, Iterable
from functools import partial

from gparray._autodiff.adding import add_at
from gparray._autodiff.cotangents import MASKED, Cotangent
from gparray._autodiff.regions import Region
from gparray._autodiff.tape import Mark, Tape, TapeEntry, Traced
from gparray._core.dtypes import widened
from gparray._functions.standard import creation
from gparray._runtime import Array, new_dense, storage_bytes


def _relaid(source: Region, target: Region, x: Array) -> Array:
    """Both places cover a whole value, and ``x`` has the shape of the first."""
    if Region.of(x) != source or storage_bytes(x) != x.nbytes:
        laid = source.within(new_dense(x._backend, (source.size,), x.dtype))
        laid[...] = x
        x = laid
    return target.within(x)


class Total:
    """The cotangent of one value: a sum that stays deferred, plus a buffer for partial views."""

    __slots__ = ("_buffer", "_is_input", "_node", "_whole", "dtype")

    def __init__(self, node: Mark, is_input: bool) -> None:
        self._node, self.dtype = node, widened(node.dtype)
        # No slope follows an input, so its buffer starts from plain zeros and keeps no mask.
        self._is_input = is_input
        self._whole: Cotangent | None = None
        self._buffer: Array | None = None  # Flat and packed, and no other array shares it.

    def add(self, place: Region, cotangent: Cotangent) -> None:
        home = self._node.home
        if place == home:
            return self._add_whole(cotangent.fitted(home.shape, self.dtype))
        if not place.size:
            return
        place = place.unbroadcast()
        cotangent = cotangent.fitted(place.shape, self.dtype)
        if place.may_overlap:
            add_at(self.view(place), place.steps, None, cotangent.packed())
        elif place.size < home.size:
            view = self.view(place)
            view += cotangent.packed()
        else:
            self._add_whole(cotangent.arranged(partial(_relaid, place, home)))

    def _add_whole(self, cotangent: Cotangent) -> None:
        self._whole = cotangent if self._whole is None else self._whole.plus(cotangent)

    def view(self, place: Region) -> Array:
        """A packed cotangent that is added to this array is added to the sum."""
        if self._buffer is None:
            device, zero = self._node.backend.device, 0.0 if self._is_input else MASKED
            self._buffer = creation.full(
                self._node.home.size, zero, dtype=self.dtype, device=device
            )
        return place.within(self._buffer)

    def settled(self, place: Region) -> Array:
        """A view of the whole packed sum, through which it can be changed."""
        if self._whole is not None:
            values = self.cotangent().packed()
            self._whole = self._buffer = None
            self.view(self._node.home)[...] = values
        return self.view(place)

    def pass_on(self, earlier: "Total") -> None:
        """Gives a settled sum to the value that a partial write replaced, without a copy."""
        assert self._buffer is not None
        if earlier._buffer is not None:
            earlier._buffer += self._buffer
        else:
            earlier._buffer = self._buffer + 0.0 if earlier._is_input else self._buffer

    def cotangent(self) -> Cotangent:
        """In the shape of the node's home."""
        if self._whole is not None and self._buffer is None:
            return self._whole
        packed = self.view(self._node.home)
        needs_mask = not self._is_input and (self._whole is None or self._whole.mask is not None)
        parts = Cotangent.unpacked(packed) if needs_mask else Cotangent(packed)
        return parts if self._whole is None else self._whole.plus(parts)


class Backward:
    def __init__(self, tape: Tape, inputs: Collection[Mark]) -> None:
        self._tape, self._inputs = tape, inputs
        self._totals: dict[Mark, Total] = {}

    def wants(self, source: Traced) -> bool:
        """Whether the array depends on this tape's inputs, and not just on another's."""
        is_wanted = self._tape in source.node.tapes
        if is_wanted and source.node.refusal:
            raise NotImplementedError(source.node.refusal)
        return is_wanted

    def total(self, node: Mark) -> Total:
        if node not in self._totals:
            self._totals[node] = Total(node, node in self._inputs)
        return self._totals[node]

    def add(self, source: Traced, cotangent: Cotangent) -> None:
        self.total(source.node).add(source.place, cotangent)

    def walk(self, last_first: Iterable[TapeEntry]) -> None:
        for result, pull in last_first:
            if (total := self._totals.pop(result, None)) is not None:
                pull(total, self)
