"""Stride arithmetic. Strides and offsets are in bytes."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from gparray._core.dtypes import DType
from gparray._core.loop_nest import memory_order as memory_order
from gparray._core.shapes import Shape

Strides: TypeAlias = tuple[int, ...]


class Layout(NamedTuple):
    """Where an array's elements lie in its storage."""

    shape: Shape
    strides: Strides
    offset: int
    dtype: DType


def dense_strides(shape: Shape, itemsize: int, order: Sequence[int] | None = None) -> Strides:
    """Strides with no gaps. ``order`` lists the axes from slowest to fastest; C by default."""
    strides = [0] * len(shape)
    for axis in reversed(range(len(shape)) if order is None else order):
        strides[axis] = itemsize
        itemsize *= shape[axis] or 1
    return tuple(strides)


def broadcast_strides(shape: Shape, strides: Strides, target: Shape) -> Strides:
    kept = tuple(0 if extent == 1 else stride for extent, stride in zip(shape, strides))
    return (0,) * (len(target) - len(shape)) + kept


@lru_cache(maxsize=1024)
def dense_layout(shape: Shape, dtype: DType, like: Strides | None = None) -> tuple[Layout, int]:
    """With its axes in the order of the strides ``like``, or in C order; and its size in bytes."""
    order = None if like is None else memory_order(shape, [like])
    layout = Layout(shape, dense_strides(shape, dtype.itemsize, order), 0, dtype)
    return layout, math.prod(shape) * dtype.itemsize


@lru_cache(maxsize=1024)
def byte_span(shape: Shape, strides: Strides, itemsize: int) -> tuple[int, int]:
    """The half-open range of bytes that an array touches, relative to its first element."""
    if 0 in shape:
        return 0, 0
    low, high = 0, itemsize
    for extent, stride in zip(shape, strides):
        if stride < 0:
            low += (extent - 1) * stride
        else:
            high += (extent - 1) * stride
    return low, high


def distinct_bytes(shape: Shape, strides: Strides, itemsize: int) -> int:
    """The bytes in an array, counting a broadcast element once."""
    return itemsize * math.prod(extent for extent, stride in zip(shape, strides) if stride)


def _ascending(shape: Shape, strides: Strides) -> list[tuple[int, int]]:
    return sorted((abs(stride), extent) for extent, stride in zip(shape, strides) if extent > 1)


@lru_cache(maxsize=1024)
def is_dense(shape: Shape, strides: Strides, itemsize: int) -> bool:
    """Whether the elements fill their span exactly, in any order and direction."""
    for stride, extent in _ascending(shape, strides):
        if stride != itemsize:
            return False
        itemsize *= extent
    return True


@lru_cache(maxsize=1024)
def lies_in_order(
    shape: Shape, strides: Strides, itemsize: int, order: tuple[int, ...] | None = None
) -> bool:
    """Whether the array is dense, with its axes in this order; C by default."""
    wanted = dense_strides(shape, itemsize, order)
    return all(extent == 1 or a == b for extent, a, b in zip(shape, strides, wanted))


@lru_cache(maxsize=1024)
def may_overlap_itself(shape: Shape, strides: Strides, itemsize: int) -> bool:
    """False when each axis steps over all the faster ones, as in any slice of a dense array."""
    reach = itemsize
    for stride, extent in _ascending(shape, strides):
        if stride < reach:
            return 0 not in shape
        reach += (extent - 1) * stride
    return False


def reshaped_strides(layout: Layout, shape: Shape) -> Strides | None:
    """Strides that show the same elements in another shape of equal size, if any do."""
    if 0 in shape:
        return dense_strides(shape, layout.dtype.itemsize)
    remaining = [axis for axis in zip(layout.shape, layout.strides) if axis[0] != 1]
    # A run is evenly spaced elements that the new axes have yet to take.
    run, stride = 1, layout.dtype.itemsize
    strides = []
    for extent in reversed(shape):
        while run % extent:
            old_extent, old_stride = remaining.pop()
            if run == 1:
                stride = old_stride
            elif old_stride != stride * run:
                return None
            run *= old_extent
        strides.append(stride)
        run //= extent
        stride *= extent
    return tuple(reversed(strides))


@lru_cache(maxsize=1024)
def leading_dimension(shape: Shape, strides: Strides, itemsize: int) -> tuple[bool, int] | None:
    """Whether the last two axes lie by columns, and BLAS's step between columns or rows."""
    extents, steps = shape[-2:], [stride // itemsize for stride in strides[-2:]]
    for slow, fast in ((0, 1), (1, 0)):
        leading = steps[slow] if extents[slow] > 1 else extents[fast]
        if (steps[fast] == 1 or extents[fast] == 1) and extents[fast] <= leading < 2**31:
            return bool(slow), leading
    return None


def blas_can_read(shape: Shape, strides: Strides, itemsize: int) -> bool:
    """Whether BLAS takes a matrix, or a stack of them, with these strides."""
    return min(strides) >= 0 and leading_dimension(shape, strides, itemsize) is not None
