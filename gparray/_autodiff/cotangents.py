"""A cotangent, with the elements that ``where`` has cut off from the result."""

from collections.abc import Callable
from typing import NamedTuple

import gparray as xp
from gparray._api.array import Array
from gparray._api.conversion import convert
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape


class Cotangent(NamedTuple):
    """Outside the mask it is zero, whatever ``values`` holds.

    A plain zero would turn into NaN at an infinite slope in a branch that was not chosen.
    """

    values: Array
    mask: Array | None = None

    def resolved(self) -> Array:
        return self.values if self.mask is None else xp.where(self.mask, self.values, 0.0)

    def arranged(self, arrange: Callable[[Array], Array]) -> "Cotangent":
        return Cotangent(arrange(self.values), None if self.mask is None else arrange(self.mask))

    def only_where(self, condition: Array) -> "Cotangent":
        mask = condition if self.mask is None else self.mask & condition
        return Cotangent(self.values, xp.broadcast_to(mask, self.values.shape))

    def plus(self, other: "Cotangent") -> "Cotangent":
        mask = None if self.mask is None or other.mask is None else self.mask | other.mask
        return Cotangent(self.resolved() + other.resolved(), mask)

    def fitted(self, shape: Shape, dtype: DType) -> "Cotangent":
        """Summed over the axes along which an array of this shape was broadcast."""
        values, mask = self
        if values.shape == shape:
            return self if values.dtype == dtype else Cotangent(convert(values, dtype), mask)
        padded = (1,) * (values.ndim - len(shape)) + shape
        if axes := tuple([a for a, n in enumerate(values.shape) if n != padded[a]]):
            values = xp.sum(self.resolved(), axis=axes)
            mask = None if mask is None else xp.any(mask, axis=axes)
        return Cotangent(convert(values, dtype), mask).arranged(lambda x: xp.reshape(x, shape))
