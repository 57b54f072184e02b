"""The weighted mean, and the range of values."""

from typing import Any

from gparray._core import dtypes
from gparray._core.shapes import IntsLike, to_axes
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, as_result, convert
from gparray._functions.arguments.outputs import into
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import full_like
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.elementwise import subtract
from gparray._functions.standard.manipulation import moveaxis
from gparray._functions.standard.reducing import Axes
from gparray._runtime import Array


def _aligned(weights: Array, x: Array, axes: tuple[int, ...] | None) -> Array:
    """Weights that broadcast against ``x``, from those for all of it or for the given axes."""
    if weights.shape == x.shape:
        return weights
    if axes is None:
        raise TypeError(f"average: weights of shape {weights.shape} for {x.shape} need an axis")
    if weights.shape != tuple(x.shape[each] for each in axes):
        raise ValueError(
            f"average: weights of shape {weights.shape} do not fit axes {axes} of shape {x.shape}"
        )
    return moveaxis(weights[(..., *[None] * (x.ndim - len(axes)))], range(len(axes)), axes)


def average(
    a: ArrayLike,
    axis: IntsLike | None = None,
    weights: ArrayLike | None = None,
    returned: bool = False,
    *,
    keepdims: bool = False,
) -> Any:
    """The weighted mean, and if ``returned`` also the sum of the weights.

    With weights it waits for the device, since a sum of zero is a ZeroDivisionError.
    """
    x = as_array_beside("average", a, weights)
    total: Array | int
    axis = None if axis is None else to_axes("average", axis, x.ndim)
    if weights is None:
        mean = statistical.mean(x, axis, keepdims=keepdims)
        total = Axes("average", x.shape, axis, keepdims).count
    else:
        shares = _aligned(as_array_beside("average", weights, x), x, axis)
        dtype = result_type(x, shares, *[dtypes.FLOAT64] * (x.dtype in dtypes.EXACT))
        total = statistical.sum(shares, axis, dtype, keepdims=keepdims)
        mean = statistical.sum(convert(x, dtype) * shares, axis, keepdims=keepdims) / total
        if not utility.all(total):
            raise ZeroDivisionError("average: the weights add up to zero")
    return (mean, as_result(full_like(mean, total))) if returned else mean


def ptp(
    a: ArrayLike, axis: IntsLike | None = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The range from peak to peak: the largest value minus the smallest. Integers may wrap."""
    x = as_array_beside("ptp", a, out)
    axis = None if axis is None else to_axes("ptp", axis, x.ndim)
    highest, lowest = (f(x, axis, keepdims=keepdims) for f in (statistical.max, statistical.min))
    return into(out, subtract(highest, lowest))
