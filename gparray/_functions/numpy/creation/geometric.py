"""Geometric progressions."""

from numpy.typing import DTypeLike

from gparray._core.dtypes import optional_dtype
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.standard import utility
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.elementwise import log10, sign
from gparray._functions.standard.manipulation import moveaxis
from gparray._functions.standard.ranges import linspace
from gparray._runtime import Array


def geomspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    dtype: DTypeLike | None = None,
    axis: int = 0,
) -> Array:
    """``num`` values from ``start`` to ``stop``, with one ratio between all neighbours.

    It waits for the device, since an end of zero is a ValueError.
    """
    _, ends = to_arrays("geomspace", [start, stop])
    first, last = (convert(x, result_type(*ends, 1.0)) for x in ends)
    if utility.any((first == 0) | (last == 0)):
        raise ValueError("geomspace: a geometric progression cannot include zero")
    # Turning the start onto the positive real axis keeps the path clear of the logarithm's cut.
    direction = sign(first)
    low, high = log10(first / direction), log10(last / direction)
    values = 10.0 ** linspace(low, high, num, endpoint, device=first.device) * direction
    values[:1] = first
    if endpoint and len(values) > 1:
        values[-1] = last
    return convert(
        moveaxis(values, 0, to_axis("geomspace", axis, values.ndim)), optional_dtype(dtype)
    )
