"""The layout of a view in its storage, independent of the dtype.

A cotangent may have a wider dtype than its array, and the same region addresses both.
"""

import math
from functools import lru_cache
from typing import NamedTuple, Self

from gparray._core.dtypes import BOOL, COMPLEX, COMPLEX64, DType, component_dtype
from gparray._core.promotion import promote
from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides, may_overlap_itself
from gparray._runtime import Array, new_dense, view_at


class Region(NamedTuple):
    """A shape, with strides and an offset in elements. An axis of size 1 has stride 0."""

    shape: Shape
    strides: Strides
    offset: int
    # Whether its elements are complex. ``z`` and ``z.real`` share a storage, but differ in this.
    is_complex: bool = False

    @staticmethod
    def of(x: Array) -> "Region":
        return region_at(x.shape, x.strides, x._offset, x.dtype)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def may_overlap(self) -> bool:
        return may_overlap_itself(self.shape, self.strides, 1)

    def unbroadcast(self) -> Self:
        """The region with each broadcast axis cut to size 1."""
        return self._replace(shape=tuple([n if s else 1 for n, s in zip(self.shape, self.strides)]))

    def dtype_in(self, stored: DType) -> DType:
        """The dtype of this region's elements in a storage of that dtype."""
        if self.is_complex == (stored in COMPLEX) or stored == BOOL:  # A mask has no parts.
            return stored
        return promote(stored, COMPLEX64) if self.is_complex else component_dtype(stored)

    def view_in(self, x: Array) -> Array:
        """A view of this region in the storage of ``x``."""
        dtype = self.dtype_in(x.dtype)
        itemsize = dtype.itemsize
        strides = tuple([stride * itemsize for stride in self.strides])
        return view_at(x, Layout(self.shape, strides, self.offset * itemsize, dtype))

    def copy_of(self, values: Array, dtype: DType) -> Array:
        """A copy of ``values`` with this layout, which must cover a whole storage."""
        copy = self.view_in(new_dense(values._backend, (self.size,), dtype))
        copy[...] = values
        return copy


@lru_cache(maxsize=1024)
def region_at(shape: Shape, strides: Strides, offset: int, dtype: DType) -> Region:
    """The region of a layout whose strides and offset are in bytes."""
    itemsize = dtype.itemsize
    in_elements = [0 if n == 1 else stride // itemsize for n, stride in zip(shape, strides)]
    return Region(shape, tuple(in_elements), offset // itemsize, dtype in COMPLEX)
