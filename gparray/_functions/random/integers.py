"""Samples of integers. All dtypes draw 64 bits, so a seed gives the same values in each."""

import math
from typing import Any

from numpy.typing import DTypeLike

from gparray._backends.base import Backend
from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.dtypes import INT64, UINT64, DType
from gparray._core.shapes import IntsLike, Shape
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.random.parameters import holds_anywhere, read_request
from gparray._functions.random.stream import Draw, Stream
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.statistical import integer_range
from gparray._ops.random import INTEGER
from gparray._runtime import Array


def below(draw: Draw, count: int | Array, shape: Shape, backend: Backend) -> Array:
    """int64 samples from 0 up to, but not including, a positive count."""
    return convert(draw.samples(INTEGER, shape, backend, count - 1), INT64)


def between(
    caller: str,
    stream: Stream,
    low: ArrayLike,
    high: ArrayLike | None,
    size: IntsLike | None,
    dtype: DTypeLike | None,
    endpoint: bool,
    device: DeviceLike | None,
) -> Array:
    """Implements ``integers`` and ``randint``."""
    wanted = dtype_or(INT64, dtype)
    if wanted not in dtypes.EXACT:
        raise TypeError(f"{caller} draws integers or bools, not {wanted}")
    bounds = [0, low] if high is None else [low, high]
    shape, backend, parameters = read_request(caller, size, device, bounds)
    first, last = (whole(caller, each) for each in parameters)
    excess = 0 if endpoint else 1
    if math.prod(shape):
        _check_bounds(caller, first, last, excess, wanted)
    # Unsigned arithmetic wraps, and so is exact for every dtype.
    largest = _wrapped(_wrapped(last) - _wrapped(first) - excess)
    return convert(
        stream.take().samples(INTEGER, shape, backend, largest) + _wrapped(first), wanted
    )


def whole(caller: str, bound: Any) -> Any:
    """A parameter as an integer. A fraction is truncated, as in NumPy."""
    if not isinstance(bound, Array):
        return int(bound)
    if bound.dtype in dtypes.REAL_FLOATING:
        if holds_anywhere(~(abs(convert(bound, dtypes.FLOAT64)) < 2.0**63)):
            raise ValueError(f"{caller}: a parameter is NaN, or out of bounds for int64")
        return convert(bound, INT64)
    return bound


def _wrapped(bound: Any) -> Any:
    return convert(bound, UINT64) if isinstance(bound, Array) else bound % 2**64


def _check_bounds(caller: str, low: Any, high: Any, excess: int, dtype: DType) -> None:
    least, most = dtypes.INTEGER_RANGES.get(dtype, (0, 1))
    if (integer_range(low)[0] if isinstance(low, Array) else low) < least:
        raise ValueError(f"{caller}: low is out of bounds for {dtype}")
    if (integer_range(high)[1] if isinstance(high, Array) else high) - excess > most:
        raise ValueError(f"{caller}: high is out of bounds for {dtype}")
    if holds_anywhere(low >= high if excess else low > high):
        raise ValueError(f"{caller}: low {'>=' if excess else '>'} high")
