"""Medians and quantiles, by sorting."""

import math
from collections.abc import Callable

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, HostArray, widened
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, Shape, to_axes
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    as_result,
    convert,
)
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.outputs import into
from gparray._functions.standard.creation import full
from gparray._functions.standard.elementwise import isfinite, isinf, isnan, maximum, where
from gparray._functions.standard.indexing import take, take_along_axis
from gparray._functions.standard.manipulation import moveaxis, reshape
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._functions.standard.searching import count_nonzero
from gparray._functions.standard.sorting import sort_lines
from gparray._runtime import Array

# How each method rounds a rank, or index into the sorted data, that falls between two elements.
METHODS: dict[str, Callable[[HostArray], HostArray]] = {
    "linear": np.positive,
    "midpoint": lambda ranks: (np.floor(ranks) + np.ceil(ranks)) / 2,
    "lower": np.floor,
    "higher": np.ceil,
    "nearest": np.rint,
}


def _sorted_lines(
    caller: str, x: Array, axis: IntsLike | None, keepdims: bool
) -> tuple[Array, Shape]:
    """A matrix with a sorted row (NaN last) for each result, and the shape of the results."""
    require_real(caller, x)
    axes = tuple(range(x.ndim)) if axis is None else to_axes(caller, axis, x.ndim)
    shape = [1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes]
    extents = math.prod(shape), math.prod(x.shape[each] for each in axes)
    lines = reshape(moveaxis(x, axes, range(-len(axes), 0)), extents)
    return sort_lines(lines, 1, stable=False), tuple(shape)


def _median(caller: str, a: ArrayLike, axis: IntsLike | None, keepdims: bool) -> Array:
    ordered, shape = _sorted_lines(caller, as_array(a), axis, keepdims)
    dtype, count = floating_dtype(ordered.dtype), ordered.shape[1]
    if not ordered.size:
        return full(shape, math.nan, dtype=dtype, device=ordered.device)
    ordered = convert(ordered, widened(dtype))
    if caller == "median":
        low, high = ordered[:, (count - 1) // 2], ordered[:, count // 2]
        high = where(isnan(ordered[:, -1]), math.nan, high)
    else:
        counts = count_nonzero(~isnan(ordered), axis=1, keepdims=True)
        low, high = (take_along_axis(ordered, maximum(n // 2, 0)) for n in (counts - 1, counts))
    total = low + high
    return reshape(convert(where(isinf(total), low / 2 + high / 2, total / 2), dtype), shape)


def median(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The median, or NaN if the data hold a NaN. Integers give float64."""
    return as_result(_median("median", a, axis, keepdims))


def nanmedian(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The median of the values that are not NaN."""
    return as_result(_median("nanmedian", a, axis, keepdims))


def _interpolate(lines: Array, ranks: HostArray) -> Array:
    """The values at fractional ranks, in float64. Huge and infinite elements do not spoil them."""
    low, high = (
        convert(take(lines, rounding(ranks).astype(np.int64), axis=0), FLOAT64)
        for rounding in (np.floor, np.ceil)
    )
    weight = convert((ranks % 1)[:, None], backend=lines._backend)
    gap = high - low
    usual = where(weight < 0.5, low + gap * weight, high - gap * (1 - weight))
    return where(low == high, low, where(isfinite(gap), usual, low * (1 - weight) + high * weight))


def _quantile(
    caller: str, a: ArrayLike, q: ArrayLike, axis: IntsLike | None, method: str, keepdims: bool
) -> Array:
    whole, given = 100 if caller == "percentile" else 1, to_numpy(q)
    if given.dtype in dtypes.COMPLEX:
        raise TypeError(f"{caller}: q must be real, not {given.dtype}")
    fractions = given.astype(np.float64).ravel() / whole
    if not np.all((fractions >= 0) & (fractions <= 1)):
        raise ValueError(f"{caller}: q must lie between 0 and {whole}")
    if method not in METHODS:
        raise ValueError(f"{caller}: the methods are {', '.join(METHODS)}, not {method!r}")
    ordered, shape = _sorted_lines(caller, as_array_beside(caller, a, q), axis, keepdims)
    lines, shape = ordered.T, given.shape + shape
    dtype = floating_dtype(lines.dtype)
    if not lines.size:
        return full(shape, math.nan, dtype=dtype, device=lines.device)
    ranks = METHODS[method]((len(lines) - 1) * fractions)
    is_at_ends = caller == "quantile" and given.dtype in dtypes.EXACT  # Each q is 0 or 1.
    if method == "midpoint" or (method == "linear" and not is_at_ends):
        if type(q) not in (int, float):
            dtype = promote(lines.dtype, floating_dtype(given.dtype))
        result = convert(_interpolate(lines, ranks), dtype)
    else:
        result = take(lines, ranks.astype(np.int64), axis=0)
    if lines.dtype in dtypes.FLOATING:
        result = where(isnan(lines[-1]), math.nan, result)
    return reshape(result, shape)


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The quantiles ``q``, from 0 to 1, or NaN if the data hold a NaN.

    The axes of ``q`` come first in the result. The input is never overwritten.
    """
    return into(out, as_result(_quantile("quantile", a, q, axis, method, keepdims)))


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
) -> Array:
    """The same as ``quantile``, but with ``q`` from 0 to 100."""
    return into(out, as_result(_quantile("percentile", a, q, axis, method, keepdims)))
