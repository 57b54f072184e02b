"""Counting integers, and turning flat indices into coordinates."""

import math
from typing import Literal

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, INT64
from gparray._core.shapes import IntsLike, to_int, to_shape
from gparray._core.strides import dense_strides
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    convert,
    to_arrays,
)
from gparray._functions.keyed_sums import running_sums
from gparray._functions.standard import statistical
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.elementwise import maximum, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.reducing import require_real
from gparray._functions.standard.searching import count_nonzero, searchsorted
from gparray._functions.standard.sorting import sort
from gparray._functions.standard.utility import diff
from gparray._runtime import Array

# Comparing every element with every bin beats sorting, up to about this many bins.
_FEW_BINS = 32


def _range_of(caller: str, x: Array) -> tuple[int, int]:
    if x.dtype not in dtypes.EXACT:
        raise TypeError(f"{caller} needs integers, not {x.dtype}")
    return statistical.integer_range(x)


def bincount(x: ArrayLike, /, weights: ArrayLike | None = None, minlength: int = 0) -> Array:
    """Counts how often each of 0, 1, 2 ... occurs, or sums its ``weights`` in float64.

    It waits for the device, since the largest value decides the result's length.
    """
    array = as_array_beside("bincount", x, weights)
    bins = to_int("bincount", "minlength", minlength)
    if array.ndim != 1:
        raise ValueError(f"bincount needs a vector, not shape {array.shape}")
    if bins < 0:
        raise ValueError(f"bincount: minlength must not be negative, but is {bins}")
    if weights is not None:
        _, (_, weights) = to_arrays("bincount", [array, weights])
        require_real("bincount", weights)
        if weights.shape != array.shape:
            raise ValueError(f"bincount: weights have shape {weights.shape}, not {array.shape}")
    if not array.size:
        return zeros(bins, dtype=INT64 if weights is None else FLOAT64, device=array.device)
    lowest, highest = _range_of("bincount", array)
    if lowest < 0:
        raise ValueError(f"bincount cannot count the negative value {lowest}")
    edges = arange(max(bins, highest + 1) + 1, device=array.device)
    keys = convert(array, INT64)
    if edges.size <= _FEW_BINS:
        is_member = keys[:, None] == edges[:-1]
        if weights is None:
            return count_nonzero(is_member, axis=0)
        return statistical.sum(where(is_member, weights[:, None], 0), axis=0, dtype=FLOAT64)
    if weights is None:
        return diff(searchsorted(sort(keys), edges))
    return _sum_by_key(keys, convert(weights, FLOAT64), edges)


def _sum_by_key(keys: Array, weights: Array, edges: Array) -> Array:
    keys, sums = running_sums(keys, weights)
    bounds = searchsorted(keys, edges)
    return where(diff(bounds) > 0, take(sums, maximum(bounds[1:] - 1, 0)), 0)


def unravel_index(
    indices: ArrayLike, shape: IntsLike, order: Literal["C", "F"] = "C"
) -> tuple[Array, ...]:
    """Converts flat indices into coordinates in ``shape``, with one array for each axis."""
    flat, extents = as_array(indices), to_shape("unravel_index", shape)
    if order not in ("C", "F"):
        raise ValueError(f"unravel_index: order must be 'C' or 'F', not {order!r}")
    for index in _range_of("unravel_index", flat) if flat.size else ():
        if not 0 <= index < math.prod(extents):
            raise ValueError(f"unravel_index: index {index} is out of range for shape {extents}")
    strides = dense_strides(extents, 1, range(len(extents))[:: 1 if order == "C" else -1])
    return tuple(
        convert(flat, INT64) // stride % extent for stride, extent in zip(strides, extents)
    )
