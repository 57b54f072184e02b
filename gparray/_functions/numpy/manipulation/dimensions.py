"""Views with more axes, or with their axes moved or reversed."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from gparray._core.shapes import IntsLike, broadcast_shapes, to_axes, to_axis, to_int
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    to_arrays,
)
from gparray._functions.numpy.arranging import swapaxes
from gparray._functions.standard.manipulation import (
    broadcast_to,
    flip,
    moveaxis,
    with_leading_axes,
)
from gparray._runtime import Array


def with_three_axes(x: Array) -> Array:
    return x if x.ndim >= 3 else with_leading_axes(x, 2)[..., None]


def _each(caller: str, arrays: tuple[ArrayLike, ...]) -> list[Array]:
    return [as_array_beside(caller, each, *arrays) for each in arrays]


def _one_or_all(results: list[Array]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def atleast_1d(*arys: ArrayLike) -> Any:
    """Each array with one axis or more. Several arrays give a tuple."""
    return _one_or_all([with_leading_axes(x, 1) for x in _each("atleast_1d", arys)])


def atleast_2d(*arys: ArrayLike) -> Any:
    """Each array with two axes or more, so a vector becomes a row. Several give a tuple."""
    return _one_or_all([with_leading_axes(x, 2) for x in _each("atleast_2d", arys)])


def atleast_3d(*arys: ArrayLike) -> Any:
    """Each array with three axes or more: (N,) becomes (1, N, 1), and (M, N) becomes (M, N, 1)."""
    return _one_or_all(list(map(with_three_axes, _each("atleast_3d", arys))))


def rollaxis(a: ArrayLike, axis: int, start: int = 0) -> Array:
    """A view with ``axis`` moved to just before the axis that was at ``start``."""
    x, start = as_array(a), to_int("rollaxis", "start", start)
    axis = to_axis("rollaxis", axis, x.ndim)
    if not -x.ndim <= start <= x.ndim:
        raise AxisError(f"rollaxis: start {start} is out of range for {x.ndim} dimensions")
    start += x.ndim if start < 0 else 0
    return moveaxis(x, axis, start - (axis < start))


def flipud(m: ArrayLike) -> Array:
    """A view with the first axis reversed."""
    x = as_array(m)
    return flip(x, to_axis("flipud", 0, x.ndim))


def fliplr(m: ArrayLike) -> Array:
    """A view with the second axis reversed."""
    x = as_array(m)
    return flip(x, to_axis("fliplr", 1, x.ndim))


def rot90(m: ArrayLike, k: int = 1, axes: IntsLike = (0, 1)) -> Array:
    """A view that is turned ``k`` times by 90 degrees, from the first of ``axes`` to the second."""
    x, turns = as_array(m), to_int("rot90", "k", k) % 4
    plane = to_axes("rot90", axes, x.ndim)
    if len(plane) != 2:
        raise ValueError(f"rot90 needs two axes, not {plane}")
    flipped = flip(x, ((), plane[1], plane, plane[0])[turns])
    return swapaxes(flipped, *plane) if turns % 2 else flipped


class broadcast:
    """The shape that arrays broadcast to, and an iterator over tuples of their elements."""

    def __init__(self, *arrays: ArrayLike) -> None:
        _, given = to_arrays("broadcast", arrays)
        self.shape = broadcast_shapes("broadcast", [x.shape for x in given])
        self.values = tuple(broadcast_to(x, self.shape) for x in given)
        self.ndim = self.nd = len(self.shape)
        self.size, self.numiter = math.prod(self.shape), len(given)
        self.index = 0

    @property
    def iters(self) -> tuple[Any, ...]:
        """A flat iterator over each array, in the common shape."""
        return tuple(x.flat for x in self.values)

    def reset(self) -> None:
        """Starts the iteration again."""
        self.index = 0

    def __iter__(self) -> Iterator[tuple[Array, ...]]:
        return self

    def __next__(self) -> tuple[Array, ...]:
        if self.index == self.size:
            raise StopIteration
        place = tuple(map(int, np.unravel_index(self.index, self.shape)))
        self.index += 1
        return tuple(x[place] for x in self.values)
