"""Medians and quantiles, which select the few elements that they need."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, INT64, HostArray, widened
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, Shape, to_axes
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    as_result,
    convert,
    to_arrays,
)
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import into
from gparray._functions.numpy.sorting.partitioning import select
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import full
from gparray._functions.standard.elementwise import isfinite, isinf, isnan, maximum, where
from gparray._functions.standard.indexing import take_along_axis
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import broadcast_to, moveaxis, reshape
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._functions.standard.searching import count_nonzero
from gparray._functions.standard.sorting import argsort
from gparray._runtime import Array


def _ceil(x: Any) -> Any:
    return -(-x // 1)


def _continuous(alpha: float, beta: float, n: Any, q: Any) -> Any:
    return n * q + (alpha + q * (1 - alpha - beta)) - 1


def _closest(n: Any, q: Any) -> Any:
    rank = n * q - 1 - 0.5
    return rank // 1 + (rank % 2 != 1)


# The rank of quantile q among n elements, which may lie between two or beyond the ends. The
# arguments are on the host, or on the device if n differs from row to row.
METHODS: dict[str, Callable[[Any, Any], Any]] = {
    "linear": lambda n, q: (n - 1) * q,
    "midpoint": lambda n, q: ((n - 1) * q // 1 + _ceil((n - 1) * q)) / 2,
    "lower": lambda n, q: (n - 1) * q // 1,
    "higher": lambda n, q: _ceil((n - 1) * q),
    "nearest": lambda n, q: ((n - 1) * q).round(),
    "inverted_cdf": lambda n, q: _ceil(n * q - 1),
    "averaged_inverted_cdf": lambda n, q: ((n * q - 1) // 1 + 1 + _ceil(n * q - 1)) / 2,
    "closest_observation": _closest,
    "interpolated_inverted_cdf": partial(_continuous, 0, 1),
    "hazen": partial(_continuous, 0.5, 0.5),
    "weibull": partial(_continuous, 0, 0),
    "median_unbiased": partial(_continuous, 1 / 3, 1 / 3),
    "normal_unbiased": partial(_continuous, 3 / 8, 3 / 8),
}
# These give an element of the data, in its own dtype.
_DISCRETE = ("lower", "higher", "nearest", "inverted_cdf", "closest_observation")


class _Rows(NamedTuple):
    """The data with a row for each result, and whether their NaNs are left out."""

    values: Array
    axes: tuple[int, ...]
    result_shape: Shape
    skips_nan: bool

    @staticmethod
    def of(caller: str, x: Array, axis: IntsLike | None, keepdims: bool) -> "_Rows":
        axes = tuple(range(x.ndim)) if axis is None else to_axes(caller, axis, x.ndim)
        shape = [1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes]
        skips_nan = caller.startswith("nan") and x.dtype in dtypes.FLOATING
        return _Rows(_as_rows(x, axes), axes, tuple(shape), skips_nan)

    def lengths(self) -> Any:
        """How many elements count: a number, or a column with 1 for a row that is all NaN."""
        if not self.skips_nan:
            return self.values.shape[1]
        return maximum(count_nonzero(~isnan(self.values), axis=1, keepdims=True), 1)

    def at(self, *ranks: Any) -> list[Array]:
        """The elements at each set of ranks. They are NaN for a row with a NaN that counts."""
        values, count = self.values, ranks[0].shape[-1]
        checks_nan = values.dtype in dtypes.FLOATING and not self.skips_nan
        if self.skips_nan:
            found = select(values, convert(concat(ranks, axis=1), INT64))
        else:
            last = [values.shape[1] - 1] * checks_nan  # NaN sorts last.
            found = select(values, np.concatenate([*ranks, last]).astype(np.int64))
        if checks_nan:
            found = where(isnan(found[:, -1:]), found[:, -1:], found)
        return [found[:, k * count : (k + 1) * count] for k in range(len(ranks))]


def _as_rows(x: Array, axes: tuple[int, ...]) -> Array:
    count = math.prod(extent for axis, extent in enumerate(x.shape) if axis not in axes)
    moved = moveaxis(x, axes, range(-len(axes), 0))
    return reshape(moved, (count, math.prod(x.shape[axis] for axis in axes)))


def _median(caller: str, a: ArrayLike, axis: IntsLike | None, keepdims: bool) -> Array:
    rows = _Rows.of(caller, as_array(a), axis, keepdims)
    dtype, device = floating_dtype(rows.values.dtype), rows.values.device
    if not rows.values.size:
        return as_result(full(rows.result_shape, math.nan, dtype=dtype, device=device))
    n = rows.lengths() if rows.skips_nan else np.array([rows.lengths()])
    low, high = (convert(each, widened(dtype)) for each in rows.at((n - 1) // 2, n // 2))
    total = low + high
    middle = where(isinf(total), low / 2 + high / 2, total / 2)
    return as_result(reshape(convert(middle, dtype), rows.result_shape))


def median(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median, or NaN if the data hold a NaN. Integers give float64.

    The input is never overwritten.
    """
    return into(out, _median("median", a, axis, keepdims))


def nanmedian(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    keepdims: bool = False,
) -> Array:
    """The median of the values that are not NaN."""
    return into(out, _median("nanmedian", a, axis, keepdims))


def _interpolate(rows: _Rows, ranks: Any) -> Array:
    """The values at fractional ranks, in float64. Huge and infinite elements do not spoil them."""
    low, high = (convert(each, FLOAT64) for each in rows.at(ranks // 1, _ceil(ranks)))
    weight, gap = convert(ranks % 1, backend=low._backend), high - low
    usual = where(weight < 0.5, low + gap * weight, high - gap * (1 - weight))
    return where(low == high, low, where(isfinite(gap), usual, low * (1 - weight) + high * weight))


def _fractions(caller: str, given: HostArray, method: str, length: int) -> HostArray:
    whole = 100 if caller.endswith("percentile") else 1
    if given.dtype in dtypes.COMPLEX:
        raise TypeError(f"{caller}: q must be real, not {given.dtype}")
    if given.ndim > 2:
        raise ValueError(f"{caller}: q must have two axes at most, not shape {given.shape}")
    # Where a rank is rounded, it must be in q's own precision to give NumPy's element.
    is_rounded = method in (*_DISCRETE, "midpoint", "averaged_inverted_cdf")
    is_single = is_rounded and given.dtype == dtypes.FLOAT32 and length < 2**22
    fractions: HostArray = given.astype(given.dtype if is_single else FLOAT64).ravel() / whole
    if not np.all((fractions >= 0) & (fractions <= 1)):
        raise ValueError(f"{caller}: q must lie between 0 and {whole}")
    return fractions


def _weights_for(caller: str, x: Array, weights: ArrayLike, axes: tuple[int, ...]) -> Array:
    """Weights for all of ``x``, or for its reduced axes alone, as rows."""
    _, (_, given) = to_arrays(caller, [x, weights])
    require_real(caller, given)
    extents = tuple(x.shape[axis] for axis in axes)
    if given.shape == x.shape:
        return _as_rows(given, axes)
    if given.shape != extents:
        raise ValueError(f"{caller}: weights have shape {given.shape}, not {x.shape} or {extents}")
    return reshape(given, (1, given.size))


def _weighted(caller: str, rows: _Rows, weights: Array, fractions: HostArray) -> Array:
    """For each fraction, the first element by which that much of the weight has accrued."""
    values, order = rows.values, argsort(rows.values)
    weights, ordered = broadcast_to(weights, values.shape), take_along_axis(values, order)
    kept = where(isnan(values), 0, weights) if rows.skips_nan else weights
    running = statistical.cumulative_sum(take_along_axis(kept, order), axis=1, dtype=FLOAT64)
    shares = convert(running / running[:, -1:], fractions.dtype)
    is_undefined = isnan(shares[:, -1]) & ~(isnan(ordered[:, 0]) & rows.skips_nan)
    if utility.any(weights < 0) | utility.any(is_undefined):
        raise ValueError(f"{caller}: weights must be finite and not negative, and not all zero")
    wanted = convert(fractions[:, None], backend=values._backend)
    is_short = (shares[:, None] < wanted) | (shares[:, None] == 0)
    found = take_along_axis(ordered, count_nonzero(is_short, axis=2))
    return found if rows.skips_nan else where(isnan(ordered[:, -1:]), ordered[:, -1:], found)


def _quantile(
    caller: str,
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None,
    method: str,
    keepdims: bool,
    weights: ArrayLike | None,
) -> Array:
    x, given = as_array_beside(caller, a, q, weights), to_numpy(q)
    require_real(caller, x)
    if method not in METHODS:
        raise ValueError(f"{caller}: the methods are {', '.join(METHODS)}, not {method!r}")
    if weights is not None and method != "inverted_cdf":
        raise ValueError(f"{caller}: only the method 'inverted_cdf' takes weights, not {method!r}")
    rows = _Rows.of(caller, x, axis, keepdims)
    fractions: Any = _fractions(caller, given, method, rows.values.shape[1])
    shape, dtype = given.shape + rows.result_shape, floating_dtype(x.dtype)
    if not (x.size and given.size):
        return as_result(full(shape, math.nan, dtype=dtype, device=x.device))
    if weights is not None:
        found = _weighted(caller, rows, _weights_for(caller, x, weights, rows.axes), fractions)
        return as_result(ordered_like(reshape(found.T, shape)))

    n = rows.lengths()
    if rows.skips_nan:
        n, fractions = convert(n, fractions.dtype), convert(fractions, backend=x._backend)
    ranks = METHODS[method](n, fractions).clip(0, n - 1)
    is_at_ends = caller.endswith("quantile") and given.dtype in dtypes.EXACT  # Each q is 0 or 1.
    if method in _DISCRETE or (method == "linear" and is_at_ends):
        (found,) = rows.at(ranks)
    else:
        if type(q) not in (int, float):
            dtype = promote(x.dtype, floating_dtype(given.dtype))
        found = convert(_interpolate(rows, ranks), dtype)
    return as_result(ordered_like(reshape(found.T, shape)))


def quantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The quantiles ``q``, from 0 to 1, or NaN if the data hold a NaN.

    The axes of ``q`` come first in the result. Only the method ``inverted_cdf`` takes ``weights``.
    The input is never overwritten.
    """
    return into(out, _quantile("quantile", a, q, axis, method, keepdims, weights))


def percentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The same as ``quantile``, but with ``q`` from 0 to 100."""
    return into(out, _quantile("percentile", a, q, axis, method, keepdims, weights))


def nanquantile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The quantiles of the values that are not NaN."""
    return into(out, _quantile("nanquantile", a, q, axis, method, keepdims, weights))


def nanpercentile(
    a: ArrayLike,
    q: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    overwrite_input: bool = False,
    method: str = "linear",
    keepdims: bool = False,
    *,
    weights: ArrayLike | None = None,
) -> Array:
    """The same as ``nanquantile``, but with ``q`` from 0 to 100."""
    return into(out, _quantile("nanpercentile", a, q, axis, method, keepdims, weights))
