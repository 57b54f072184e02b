"""Where an array's elements lie in its value. Cotangents are laid out alike, in any dtype."""

import math
from functools import lru_cache
from typing import NamedTuple, Self

from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides, may_overlap_itself
from gparray._runtime import Array, view_at


class Region(NamedTuple):
    """In elements. An axis of one element has no step."""

    shape: Shape
    steps: Strides
    start: int

    @staticmethod
    def of(x: Array) -> "Region":
        return _place(x.shape, x.strides, x._offset, x.dtype.itemsize)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def may_overlap(self) -> bool:
        return may_overlap_itself(self.shape, self.steps, 1)

    def unbroadcast(self) -> Self:
        return self._replace(shape=tuple([n if s else 1 for n, s in zip(self.shape, self.steps)]))

    def within(self, x: Array) -> Array:
        """A view of this place in the storage of ``x``."""
        itemsize = x.dtype.itemsize
        strides = tuple([step * itemsize for step in self.steps])
        return view_at(x, Layout(self.shape, strides, self.start * itemsize, x.dtype))


@lru_cache(maxsize=1024)
def _place(shape: Shape, strides: Strides, offset: int, itemsize: int) -> Region:
    steps = [0 if n == 1 else stride // itemsize for n, stride in zip(shape, strides)]
    return Region(shape, tuple(steps), offset // itemsize)
