"""``mgrid`` and ``ogrid``, which turn slices into arrays of coordinates."""

import math
from typing import Any, NamedTuple, overload

import numpy as np

from gparray._core.dtypes import DType
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.standard.creation import empty
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.ranges import arange, to_real
from gparray._runtime import Array


class _Axis(NamedTuple):
    """The points ``start + i * step``. NumPy's scalars are kept, since they decide the dtype."""

    start: Any
    step: Any
    length: int
    numbers: tuple[Any, Any, Any]  # The slice's start, stop and step, the last made real.
    is_counted: bool  # Whether an imaginary step gave the number of points.

    def points(self, dtype: DType) -> Array:
        points: Array = arange(self.length, dtype=dtype) * self.step + self.start
        return points.astype(dtype, copy=False)


def _read_slice(caller: str, key: object) -> _Axis:
    if not isinstance(key, slice):
        raise TypeError(f"{caller} takes slices, as in {caller}[0:3, 0:1:5j], not {key!r}")
    start, stop, step = (
        to_numpy(each)[()] if isinstance(each, Array) else each
        for each in (key.start, key.stop, key.step)
    )
    start, step = 0 if start is None else start, 1 if step is None else step
    is_counted = isinstance(step, (complex, np.complexfloating))
    numbers = (start, stop, abs(step) if is_counted else step)
    for what, number in zip(("start", "stop", "step"), numbers):
        to_real(caller, what, number)
    if is_counted:
        length = int(abs(step))
        step = 1 if length == 1 else (stop - start) / float(length - 1)
    elif step == 0:
        raise ValueError(f"{caller}: step must not be zero")
    else:
        length = math.ceil((stop - start) / step)
    return _Axis(start, step, length, numbers, is_counted)


def _vector(caller: str, key: object) -> Array:
    if isinstance(key, slice) and key.stop is None and not isinstance(key.step, complex):
        key = slice(0, key.start or 0, key.step)  # As in ``arange``, a lone bound is the end.
    axis = _read_slice(caller, key)
    return axis.points(np.result_type(*axis.numbers)) if axis.is_counted else arange(*axis.numbers)


def _open_grid(caller: str, keys: tuple[slice, ...]) -> tuple[Array, ...]:
    axes = [_read_slice(caller, key) for key in keys]
    dtype = np.result_type(0, *(number for axis in axes for number in axis.numbers))
    return tuple(
        reshape(axis.points(dtype), [max(axis.length, 0) if each is axis else 1 for each in axes])
        for axis in axes
    )


class DenseGrid:
    """``mgrid[a:b:step, ...]`` stacks the coordinates of every point of a grid, axis by axis.

    An imaginary step, such as ``5j``, is a number of points that includes the end. One slice gives
    a vector. The result is on the default device.

    >>> import gparray as xp
    >>> xp.mgrid[:2, 0:1:3j].tolist()
    [[[0.0, 0.0, 0.0], [1.0, 1.0, 1.0]], [[0.0, 0.5, 1.0], [0.0, 0.5, 1.0]]]
    """

    def __getitem__(self, key: slice | tuple[slice, ...]) -> Array:
        if not isinstance(key, tuple):
            return _vector("mgrid", key)
        vectors = _open_grid("mgrid", key)
        shape = (len(vectors), *(vector.size for vector in vectors))
        grid = empty(shape, vectors[0].dtype if vectors else int)
        for place, vector in enumerate(vectors):
            grid[place] = vector
        return grid


class OpenGrid:
    """``ogrid`` is like ``mgrid``, but gives a tuple of arrays that broadcast to the grid.

    >>> import gparray as xp
    >>> [each.tolist() for each in xp.ogrid[:2, :3]]
    [[[0], [1]], [[0, 1, 2]]]
    """

    @overload
    def __getitem__(self, key: slice) -> Array: ...
    @overload
    def __getitem__(self, key: tuple[slice, ...]) -> tuple[Array, ...]: ...
    def __getitem__(self, key: slice | tuple[slice, ...]) -> Array | tuple[Array, ...]:
        return _open_grid("ogrid", key) if isinstance(key, tuple) else _vector("ogrid", key)


mgrid = DenseGrid()
ogrid = OpenGrid()
