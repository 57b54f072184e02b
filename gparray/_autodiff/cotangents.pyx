"""Cotangents with masks, so that elements that do not affect the result get a zero gradient."""

cimport cython

from functools import partial

from gparray._core.dtypes import COMPLEX
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import asarray
from gparray._functions.standard.elementwise import signbit, where
from gparray._functions.standard.manipulation import broadcast_to, reshape

# A packed cotangent is one array, in which this value stands for an element outside the mask. A sum
# is -0 only if all its terms are, so adding, slicing and indexing carry the mask at no extra cost.
MASKED = -0.0


def masked(dtype):
    """``MASKED`` for this dtype. A complex number has it in both parts."""
    return complex(MASKED, MASKED) if dtype in COMPLEX else MASKED


@cython.final
cdef class Cotangent:
    """The gradient of the output with respect to one array.

    The mask is False for elements that a selection, such as ``where`` or a slice, left out. There
    the cotangent counts as zero, whatever ``values`` holds. Storing a plain zero would not do,
    since zero times an infinite derivative is NaN.

    For a complex array, each part of ``values`` is the gradient with respect to that part.
    """

    def __cinit__(self, values, mask=None, bint is_zeroed=False):
        self.values, self.mask, self.is_zeroed = values, mask, is_zeroed

    @staticmethod
    def unpacked(packed):
        """The inverse of ``packed``."""
        if packed.dtype in COMPLEX:
            return Cotangent(packed, (packed != 0) | ~(signbit(packed.real) & signbit(packed.imag)))
        return Cotangent(packed, (packed != 0) | ~signbit(packed))

    def packed(self):
        """The values and the mask as one array, in which only masked elements are ``MASKED``."""
        values = self.values + 0.0  # This turns -0 into 0.
        return values if self.mask is None else where(self.mask, values, masked(values.dtype))

    cpdef zeroed(self):
        """The values, with zeros outside the mask."""
        if self.mask is None or self.is_zeroed:
            return self.values
        return where(self.mask, self.values, 0.0)

    def rearranged(self, arrange):
        """Applies a function that only moves elements to both the values and the mask."""
        mask = None if self.mask is None else arrange(self.mask)
        return Cotangent(arrange(self.values), mask, self.is_zeroed)

    def only_where(self, condition):
        """Narrows the mask to the elements where the condition holds."""
        mask = asarray(condition, device=self.values.device)
        mask = mask if self.mask is None else self.mask & mask
        return Cotangent(self.values, broadcast_to(mask, self.values.shape))

    cdef Cotangent plus(self, Cotangent other):
        mask = None if self.mask is None or other.mask is None else self.mask | other.mask
        return Cotangent(self.zeroed() + other.zeroed(), mask, True)

    cpdef Cotangent summed_to(self, tuple shape, dtype):
        """Undoes broadcasting: sums down to this shape, and converts to this dtype."""
        values, mask, is_zeroed = self.values, self.mask, self.is_zeroed
        if values.dtype is dtype and values.shape == shape:
            return self
        if values.dtype in COMPLEX and dtype not in COMPLEX:
            return Cotangent(values.real, mask, is_zeroed).summed_to(shape, dtype)
        if values.shape == shape:
            return Cotangent(convert(values, dtype), mask, is_zeroed)
        padded = (1,) * (values.ndim - len(shape)) + shape
        axes = tuple([a for a, n in enumerate(values.shape) if n != padded[a]])
        if axes:
            values, is_zeroed = statistical.sum(self.zeroed(), axis=axes), True
            mask = None if mask is None else utility.any(mask, axis=axes)
        summed = Cotangent(convert(values, dtype), mask, is_zeroed)
        return summed.rearranged(partial(reshape, shape=shape))
