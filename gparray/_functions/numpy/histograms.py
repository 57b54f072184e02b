"""Histograms in one or more dimensions, and ``digitize``."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64
from gparray._core.promotion import common_dtype
from gparray._core.shapes import check_size, to_int
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array_beside,
    as_result,
    convert,
    to_arrays,
)
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.numpy.counting import tally
from gparray._functions.numpy.statistics import bin_edges
from gparray._functions.numpy.statistics.bin_edges import WIDTHS as WIDTHS
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.reducing import require_real
from gparray._functions.standard.searching import searchsorted
from gparray._runtime import Array, remembered


def _as_data(caller: str, x: Array) -> Array:
    require_real(caller, x)
    if x.dtype in (dtypes.BOOL, dtypes.BFLOAT16, *dtypes.FLOAT8):  # NumPy cannot space these.
        x = convert(x, dtypes.UINT8 if x.dtype == dtypes.BOOL else dtypes.FLOAT32)
    return reshape(x, x.size)


def _read_weights(caller: str, x: Array, weights: ArrayLike | None) -> Array | None:
    if weights is None:
        return None
    _, (_, given) = to_arrays(caller, [x, weights])
    if given.shape != x.shape:
        raise ValueError(f"{caller}: weights have shape {given.shape}, not {x.shape}")
    return reshape(given, x.size)


def _read(
    caller: str, a: ArrayLike, bins: Any, bounds: Any, weights: ArrayLike | None
) -> tuple[Array, Array, Array | None]:
    """The data as a vector, the edges, and the weights."""
    array = as_array_beside(caller, a, bins, weights)
    x, given = _as_data(caller, array), _read_weights(caller, array, weights)
    if given is not None and isinstance(bins, str):
        raise TypeError(f"{caller}: a rule for the number of bins cannot take weights")
    return x, bin_edges.find_edges(caller, x, bins, bounds), given


def _totals(columns: Sequence[Array], edges: Sequence[Array], weights: Array | None) -> Array:
    """The count or weight in each cell of a grid. Each axis has an extra bin at either end."""
    shape = tuple(each.size + 1 for each in edges)
    check_size("histogram", shape, FLOAT64.itemsize)
    keys: Any = 0
    for x, each in zip(columns, edges):
        places = where(x == each[-1], each.size - 1, searchsorted(each, x, side="right"))
        keys = keys * (each.size + 1) + places
    cells = math.prod(shape)
    keys = convert(keys, dtypes.INT32) if cells < 2**31 else keys
    return reshape(tally(keys, weights, cells), shape)[(slice(1, -1),) * len(shape)]


def histogram_bin_edges(
    a: ArrayLike,
    bins: ArrayLike | str = 10,
    range: Sequence[Any] | None = None,
    weights: ArrayLike | None = None,
) -> Array:
    """The edges that ``histogram`` would use."""
    return _read("histogram_bin_edges", a, bins, range, weights)[1]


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
    x, edges, given = _read("histogram", a, bins, range, weights)
    if given is None:
        totals = bin_edges.count_between(x, edges)
    else:
        totals = convert(_totals([x], [edges], given), given.dtype, copy=True)
    if density:
        totals = totals / convert(utility.diff(edges), FLOAT64) / statistical.sum(totals)
    return totals, edges


def _columns(caller: str, sample: ArrayLike, *others: Any) -> list[Array]:
    """The coordinates along each axis, from a matrix of points or from a sequence of vectors."""
    if getattr(sample, "ndim", None) == 2:
        return list(as_array_beside(caller, sample, *others).T)
    is_nested = isinstance(sample, (list, tuple)) and sample and not bin_edges.is_count(sample[0])
    given = sample if is_nested else [sample]
    _, arrays = to_arrays(caller, [*given, *(each for each in others if isinstance(each, Array))])
    dtype = common_dtype([each.dtype for each in arrays[: len(given)]])
    columns = [convert(each, dtype) for each in arrays[: len(given)]]
    if {each.shape for each in columns} != {(columns[0].size,)}:
        shapes = ", ".join(str(each.shape) for each in columns)
        raise ValueError(f"{caller}: the coordinates must be vectors of one length, not {shapes}")
    return columns


def _edges_of_axis(caller: str, x: Array, bins: Any, bounds: Any) -> Array:
    if not bin_edges.is_count(bins):
        return bin_edges.given_edges(caller, x, bins)
    extremes, bounds = bin_edges.extremes_and_bounds(x, bounds)
    _, (edges,) = np.histogramdd(extremes[:, None], [to_int(caller, "bins", bins)], [bounds])
    return convert(edges, backend=x._backend, copy=True)


def _histogram_of(
    caller: str, columns: list[Array], bins: Any, bounds: Any, density: Any, weights: Any
) -> tuple[Array, list[Array]]:
    count = len(columns)
    bins = [bins] * count if bin_edges.is_count(bins) else bins
    bounds = [None] * count if bounds is None else bounds
    if not count or len(bins) != count or len(bounds) != count:
        raise ValueError(f"{caller}: bins and range need an entry for each of {count} dimensions")
    columns = [_as_data(caller, x) for x in columns]
    edges = [_edges_of_axis(caller, *each) for each in zip(columns, bins, bounds)]
    given = _read_weights(caller, columns[0], weights)
    if given is not None:
        require_real(caller, given)
        given = convert(given, FLOAT64) if given.dtype in dtypes.EXACT else given
    totals = convert(_totals(columns, edges, given), FLOAT64, copy=True)
    if density:
        whole = statistical.sum(totals)
        for axis, each in enumerate(edges):
            totals = totals / reshape(utility.diff(each), (-1, *[1] * (count - 1 - axis)))
        totals = totals / whole
    return totals, edges


def histogramdd(
    sample: ArrayLike,
    bins: Any = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, list[Array]]:
    """The histogram of points, in float64, and a list of the edges along each axis.

    ``sample`` is a matrix with a row for each point, or a sequence with a vector for each axis.
    """
    columns = _columns("histogramdd", sample, bins, weights)
    return _histogram_of("histogramdd", columns, bins, range, density, weights)


def histogram2d(
    x: ArrayLike,
    y: ArrayLike,
    bins: Any = 10,
    range: Sequence[Any] | None = None,
    density: bool | None = None,
    weights: ArrayLike | None = None,
) -> tuple[Array, Array, Array]:
    """The histogram of the points ``(x, y)``, in float64, and the edges along each axis."""
    columns = _columns("histogram2d", [x, y], bins, weights)
    if not bin_edges.is_count(bins) and len(bins) > 2:  # One vector of edges for both axes.
        bins = [bins, bins]
    totals, (x_edges, y_edges) = _histogram_of(
        "histogram2d", columns, bins, range, density, weights
    )
    return totals, x_edges, y_edges


def _is_falling(edges: Any) -> bool:
    """As in NumPy, the first edge that differs decides, and no NaN breaks the order."""
    differs = edges != edges[0]
    is_falling = bool(differs.any() & ~(edges[0] < edges[differs.argmax()]))
    if (edges[:-1] < edges[1:] if is_falling else edges[:-1] > edges[1:]).any():
        raise ValueError("digitize: bins must all rise or all fall")
    return is_falling


def digitize(x: ArrayLike, bins: ArrayLike, right: bool = False) -> Array:
    """The number of the bin that holds each value, where the edges all rise or all fall.

    A bin includes its greater edge if ``right`` is true, and otherwise its lesser one.
    """
    _, (values, edges) = to_arrays("digitize", [x, bins])
    for each in (values, edges):
        require_real("digitize", each)
    if edges.ndim != 1:
        raise ValueError(f"digitize: bins must be a vector of edges, not of shape {edges.shape}")
    if bins is edges and edges.size > 1:
        is_falling = remembered(edges, "is falling", partial(_is_falling, edges), 0)
    else:
        is_falling = edges.size > 1 and _is_falling(to_numpy(bins))
    edges = edges[::-1] if is_falling else edges
    places = searchsorted(edges, values, side="left" if right else "right")
    return as_result(edges.size - places if is_falling else places)
