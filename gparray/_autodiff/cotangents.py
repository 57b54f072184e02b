"""A cotangent, with a mask of the elements that no selection has cut off from the result."""

from collections.abc import Callable
from typing import NamedTuple

from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import creation, elementwise, manipulation, statistical, utility
from gparray._runtime import Array

# Stands for a masked element in a packed cotangent. A sum is -0 only if all its terms are, so
# adding, slicing and indexing packed cotangents carries their masks with no kernel of their own.
MASKED = -0.0


class Cotangent(NamedTuple):
    """Outside the mask it is zero, whatever ``values`` holds.

    A plain zero would turn into NaN at the infinite slope of an element that was left out.
    """

    values: Array
    mask: Array | None = None
    is_resolved: bool = False  # Whether the values are known to be zero outside the mask.

    @staticmethod
    def unpacked(packed: Array) -> "Cotangent":
        return Cotangent(packed, (packed != 0) | ~elementwise.signbit(packed))

    def packed(self) -> Array:
        """The values and the mask as one array, in which only masked elements are ``MASKED``."""
        values = self.values + 0.0  # This turns -0 into 0.
        return values if self.mask is None else elementwise.where(self.mask, values, MASKED)

    def resolved(self) -> Array:
        if self.mask is None or self.is_resolved:
            return self.values
        return elementwise.where(self.mask, self.values, 0.0)

    def arranged(self, arrange: Callable[[Array], Array]) -> "Cotangent":
        mask = None if self.mask is None else arrange(self.mask)
        return Cotangent(arrange(self.values), mask, self.is_resolved)

    def only_where(self, condition: Array | bool) -> "Cotangent":
        mask = creation.asarray(condition, device=self.values.device)
        mask = mask if self.mask is None else self.mask & mask
        return Cotangent(self.values, manipulation.broadcast_to(mask, self.values.shape))

    def plus(self, other: "Cotangent") -> "Cotangent":
        mask = None if self.mask is None or other.mask is None else self.mask | other.mask
        return Cotangent(self.resolved() + other.resolved(), mask, is_resolved=True)

    def fitted(self, shape: Shape, dtype: DType) -> "Cotangent":
        """Summed over the axes along which an array of this shape was broadcast."""
        values, mask, is_resolved = self
        if values.shape == shape:
            return self if values.dtype == dtype else self._replace(values=convert(values, dtype))
        padded = (1,) * (values.ndim - len(shape)) + shape
        if axes := tuple([a for a, n in enumerate(values.shape) if n != padded[a]]):
            values, is_resolved = statistical.sum(self.resolved(), axis=axes), True
            mask = None if mask is None else utility.any(mask, axis=axes)
        summed = Cotangent(convert(values, dtype), mask, is_resolved)
        return summed.arranged(lambda x: manipulation.reshape(x, shape))
