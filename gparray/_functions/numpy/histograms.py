"""Histograms, by sorting. Atomic additions of weights would not be repeatable."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, HostArray
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert, to_arrays
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.numpy.counting import bincount
from gparray._functions.numpy.quantiles import quantile
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.joining import concat, stack
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.reducing import require_real
from gparray._functions.standard.searching import searchsorted
from gparray._functions.standard.sorting import sort
from gparray._runtime import Array


def _interquartile_width(x: Array, _: float) -> float:
    first, third = quantile(x, [0.25, 0.75]).tolist()
    return float(2 * (third - first) * x.size ** (-1 / 3))


def _automatic_width(x: Array, spread: float) -> float:
    robust = max(_interquartile_width(x, spread), WIDTHS["sqrt"](x, spread) / 2)
    return min(robust, WIDTHS["sturges"](x, spread))


# The rules for a bin's width. Each takes the data, and their maximum minus their minimum.
WIDTHS: dict[str, Callable[[Array, float], float]] = {
    "auto": _automatic_width,
    "fd": _interquartile_width,
    "rice": lambda x, spread: spread / (2 * x.size ** (1 / 3)),
    "scott": lambda x, _: (24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(statistical.std(x)),
    "sqrt": lambda x, spread: spread / math.sqrt(x.size),
    "sturges": lambda x, spread: spread / (math.log2(x.size) + 1),
}


def _extremes(x: Array) -> HostArray:
    return to_numpy(stack([statistical.min(x), statistical.max(x)]) if x.size else x)


def _even_edges(x: Array, bins: Any, bounds: Any) -> HostArray:
    """Equally spaced edges, which NumPy computes from the data's minimum and maximum alone."""
    if bounds is None:
        extremes = _extremes(x)
    else:
        extremes = np.empty(0, x.dtype)
        bounds = [to_numpy(each)[()] if isinstance(each, Array) else each for each in bounds]
    if isinstance(bins, str):
        first, last = np.histogram_bin_edges(extremes, 1, bounds).tolist()
        inside = x if bounds is None else x[(x >= first) & (x <= last)]
        least, most = (extremes if bounds is None else _extremes(inside)).tolist() or (0, 0)
        width = WIDTHS[bins](inside, most - least) if most > least else 0
        least_width = 1 if x.dtype in dtypes.EXACT else 0
        bins = math.ceil((last - first) / max(width, least_width)) if width else 1
    return np.histogram_bin_edges(extremes, to_int("histogram", "bins", bins), bounds)


def _edges(x: Array, bins: Any, bounds: Sequence[Any] | None) -> Array:
    if isinstance(bins, str) and bins not in WIDTHS:
        raise ValueError(f"histogram: the rules for bins are {', '.join(WIDTHS)}, not {bins!r}")
    if np.ndim(bins) == 0:
        return convert(_even_edges(x, bins, bounds), backend=x._backend, copy=True)
    _, (_, edges) = to_arrays("histogram", [x, bins])
    if edges.ndim != 1 or not edges.size:
        raise ValueError(f"histogram: bins must be a vector of edges, not of shape {edges.shape}")
    if utility.any(edges[:-1] > edges[1:]):
        raise ValueError("histogram: bins must not decrease")
    return edges


def _weighted_counts(x: Array, edges: Array, weights: Array) -> Array:
    """Sums the weights in each bin. Values outside the edges go to two extra, discarded bins."""
    count = edges.size
    bin_indices = where(x == edges[-1], count - 1, searchsorted(edges, x, side="right"))

    def add(part: Array) -> Array:
        return bincount(bin_indices, part, count + 1)[1:count]

    if weights.dtype not in dtypes.COMPLEX:
        totals = add(weights)
        if weights.dtype in dtypes.INTEGRAL and weights.itemsize < 8:  # They wrap, as NumPy's do.
            totals = convert(totals, dtypes.INT64)
        return convert(totals, weights.dtype, copy=True)
    totals = convert(add(weights.real), weights.dtype)
    totals.imag = add(weights.imag)
    return totals


def histogram(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array]:
    """The count or total weight in each bin, and the bins' edges.

    ``bins`` is a number of equal bins over ``range``, the name of a rule for that number, or the
    edges. Only the last bin includes its upper edge.
    """
    x = as_array_beside("histogram", a, bins, weights)
    require_real("histogram", x)
    if weights is not None:
        _, (_, weights) = to_arrays("histogram", [x, weights])
        if weights.shape != x.shape:
            raise ValueError(f"histogram: weights have shape {weights.shape}, not {x.shape}")
        if isinstance(bins, str):
            raise TypeError("histogram: a rule for the number of bins cannot take weights")
    if x.dtype in (dtypes.BOOL, dtypes.BFLOAT16, *dtypes.FLOAT8):  # NumPy cannot space these.
        x = convert(x, dtypes.UINT8 if x.dtype == dtypes.BOOL else dtypes.FLOAT32)
    x = reshape(x, x.size)
    edges = _edges(x, bins, range)
    if weights is None:
        ordered = sort(x, stable=False)
        starts = searchsorted(ordered, edges[:-1])
        totals = utility.diff(concat([starts, searchsorted(ordered, edges[-1:], side="right")]))
    else:
        totals = _weighted_counts(x, edges, reshape(weights, x.size))
    if density:
        totals = totals / convert(utility.diff(edges), FLOAT64) / statistical.sum(totals)
    return totals, edges
