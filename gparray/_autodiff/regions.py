"""The layout of a view in its storage, independent of the dtype.

A cotangent may have a wider dtype than its array, and the same region addresses both.
"""

import math
from functools import lru_cache
from typing import NamedTuple, Self

from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides, may_overlap_itself
from gparray._runtime import Array, new_dense, view_at


class Region(NamedTuple):
    """A shape, with strides and an offset in elements. An axis of size 1 has stride 0."""

    shape: Shape
    strides: Strides
    offset: int

    @staticmethod
    def of(x: Array) -> "Region":
        return _region(x.shape, x.strides, x._offset, x.dtype.itemsize)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def may_overlap(self) -> bool:
        return may_overlap_itself(self.shape, self.strides, 1)

    def unbroadcast(self) -> Self:
        """The region with each broadcast axis cut to size 1."""
        return self._replace(shape=tuple([n if s else 1 for n, s in zip(self.shape, self.strides)]))

    def view_in(self, x: Array) -> Array:
        """A view of this region in the storage of ``x``."""
        itemsize = x.dtype.itemsize
        strides = tuple([stride * itemsize for stride in self.strides])
        return view_at(x, Layout(self.shape, strides, self.offset * itemsize, x.dtype))

    def copy_of(self, values: Array, dtype: DType) -> Array:
        """A copy of ``values`` with this layout, which must cover a whole storage."""
        copy = self.view_in(new_dense(values._backend, (self.size,), dtype))
        copy[...] = values
        return copy


@lru_cache(maxsize=1024)
def _region(shape: Shape, strides: Strides, offset: int, itemsize: int) -> Region:
    in_elements = [0 if n == 1 else stride // itemsize for n, stride in zip(shape, strides)]
    return Region(shape, tuple(in_elements), offset // itemsize)
