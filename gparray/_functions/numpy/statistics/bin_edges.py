"""The edges of a histogram's bins, from their number, a rule for it, or the edges themselves."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, HostArray
from gparray._core.promotion import promote
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import convert, to_arrays
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.numpy.quantiles import quantile
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.joining import stack
from gparray._functions.standard.manipulation import in_c_order
from gparray._ops.library import HISTOGRAM
from gparray._runtime import Array, apply

_Ends = tuple[float, float]


def count_between(x: Array, edges: Array) -> Array:
    """How many elements of a vector lie in each bin. Only the last includes its upper edge."""
    if not x.size or edges.size < 2:
        return zeros(max(edges.size - 1, 0), dtype=dtypes.INT64, device=x.device)
    common = dtypes.widened(promote(x.dtype, edges.dtype))
    return apply(HISTOGRAM, in_c_order(x, dtypes.widened(x.dtype)), in_c_order(edges, common))[0]


def _interquartile_width(x: Array, spread: float, _: _Ends) -> float:
    first, third = quantile(x, [0.25, 0.75]).tolist()
    return float(2 * (third - first) * x.size ** (-1 / 3))


def _automatic_width(x: Array, spread: float, ends: _Ends) -> float:
    robust = max(_interquartile_width(x, spread, ends), WIDTHS["sqrt"](x, spread, ends) / 2)
    return min(robust, WIDTHS["sturges"](x, spread, ends))


def _scotts_width(x: Array, spread: float, _: _Ends) -> float:
    return float((24 * math.sqrt(math.pi) / x.size) ** (1 / 3) * float(statistical.std(x)))


def _doanes_width(x: Array, spread: float, _: _Ends) -> float:
    """Sturges's rule, with more bins for skewed data."""
    if (n := x.size) <= 2:
        return 0
    wide = convert(x, FLOAT64)
    skew = float(statistical.mean(((wide - statistical.mean(wide)) / statistical.std(wide)) ** 3))
    error = math.sqrt(6 * (n - 2) / ((n + 1) * (n + 3)))
    return spread / (1 + math.log2(n) + math.log2(1 + abs(skew) / error))


def _stones_width(x: Array, spread: float, ends: _Ends) -> float:
    """The width with the least squared error, as estimated by leaving out each element."""
    risks, dense = [], in_c_order(x)
    for bins in range(1, max(100, math.isqrt(x.size)) + 1):
        edges = np.histogram_bin_edges(np.empty(0, x.dtype), bins, ends)
        shares = count_between(dense, convert(edges, backend=x._backend)) / x.size
        risks.append((2 - (x.size + 1) * statistical.sum(shares * shares)) / (spread / bins))
    return spread / (int(stack(risks).argmin()) + 1)


# The rules for a bin's width. Each takes the data, their maximum minus their minimum, and the
# outermost edges.
WIDTHS: dict[str, Callable[[Array, float, _Ends], float]] = {
    "auto": _automatic_width,
    "doane": _doanes_width,
    "fd": _interquartile_width,
    "rice": lambda x, spread, _: spread / (2 * x.size ** (1 / 3)),
    "scott": _scotts_width,
    "sqrt": lambda x, spread, _: spread / math.sqrt(x.size),
    "stone": _stones_width,
    "sturges": lambda x, spread, _: spread / (math.log2(x.size) + 1),
}


def _extremes(x: Array) -> HostArray:
    if not x.size:
        return np.empty(0, x.dtype)
    lowest, highest = statistical.min(x), statistical.max(x)  # They share a pass.
    return np.array([lowest.item(), highest.item()], x.dtype)


def extremes_and_bounds(x: Array, bounds: Any) -> tuple[HostArray, Any]:
    """What NumPy needs on the host to space the edges. Only without bounds does that wait."""
    if bounds is None:
        return _extremes(x), None
    return np.empty(0, x.dtype), [to_numpy(b)[()] if isinstance(b, Array) else b for b in bounds]


def _even_edges(caller: str, x: Array, bins: Any, given_bounds: Any) -> HostArray:
    extremes, bounds = extremes_and_bounds(x, given_bounds)
    if isinstance(bins, str):
        first, last = np.histogram_bin_edges(extremes, 1, bounds).tolist()
        inside = x if bounds is None else x[(x >= first) & (x <= last)]
        least, most = (extremes if bounds is None else _extremes(inside)).tolist() or (0, 0)
        width = WIDTHS[bins](inside, most - least, (first, last)) if most > least else 0
        least_width = 1 if x.dtype in dtypes.EXACT else 0
        bins = math.ceil((last - first) / max(width, least_width)) if width else 1
    return np.histogram_bin_edges(extremes, to_int(caller, "bins", bins), bounds)


def given_edges(caller: str, x: Array, bins: Any) -> Array:
    """Checked edges on the device of ``x``. Those from the host are checked there, with no wait."""
    _, (_, edges) = to_arrays(caller, [x, bins])
    if edges.ndim != 1 or not edges.size:
        raise ValueError(f"{caller}: bins must be a vector of edges, not of shape {edges.shape}")
    if edges.dtype in dtypes.COMPLEX:
        raise TypeError(f"{caller}: bins must be real, not {edges.dtype}")
    if type(bins) is np.ndarray:
        is_falling: Any = np.any(bins[:-1] > bins[1:])
    else:
        is_falling = utility.any(edges[:-1] > edges[1:])
    if is_falling:
        raise ValueError(f"{caller}: bins must not decrease")
    return edges


def find_edges(caller: str, x: Array, bins: Any, bounds: Sequence[Any] | None) -> Array:
    if isinstance(bins, str) and bins not in WIDTHS:
        raise ValueError(f"{caller}: the rules for bins are {', '.join(WIDTHS)}, not {bins!r}")
    if is_count(bins):
        return convert(_even_edges(caller, x, bins, bounds), backend=x._backend, copy=True)
    return given_edges(caller, x, bins)


def is_count(bins: Any) -> bool:
    """Whether ``bins`` is a single number or name, and not a sequence."""
    return not isinstance(bins, (list, tuple)) and np.ndim(bins) == 0
