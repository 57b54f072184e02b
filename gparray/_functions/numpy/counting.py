"""Counting integers, and turning flat indices into coordinates."""

import math

from gparray._core import dtypes
from gparray._core.dtypes import FLOAT64, INT64
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_int, to_shape
from gparray._core.strides import dense_strides
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    convert,
    to_arrays,
)
from gparray._functions.arguments.memory_order import Order, to_order
from gparray._functions.standard import scattering
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.reducing import require_real
from gparray._ops.elementwise import ADD
from gparray._runtime import Array


def _range_of(caller: str, x: Array) -> tuple[int, int]:
    if x.dtype not in dtypes.EXACT:
        raise TypeError(f"{caller} needs integers, not {x.dtype}")
    return scattering.key_range(x)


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
    if not array.size and (array.dtype in dtypes.EXACT or not hasattr(x, "dtype")):
        return zeros(bins, dtype=INT64, device=array.device)  # As in NumPy, even with weights.
    lowest, highest = _range_of("bincount", array)
    if lowest < 0:
        raise ValueError(f"bincount cannot count the negative value {lowest}")
    if weights is not None and weights.dtype in dtypes.EXACT:
        weights = convert(weights, FLOAT64)
    return tally(array, weights, max(bins, highest + 1))


def tally(keys: Array, weights: Array | None, bins: int) -> Array:
    """The count or the total weight of each key below ``bins``, in 64 bits."""
    if weights is None and keys.size:
        return scattering.count_keys(keys, bins)
    if weights is None:
        return zeros(bins, dtype=INT64, device=keys.device)
    if keys.size and not scattering.is_sparse(keys.size, bins):
        return scattering.sum_by_key(keys, weights, bins, start=0.0)
    dtype = INT64 if weights.dtype in dtypes.EXACT else promote(weights.dtype, FLOAT64)
    sums, keys = zeros(bins, dtype=dtype, device=keys.device), convert(keys, INT64)
    if keys.size:
        scattering.update_sparsely(sums, ADD, keys, keys, weights)
    return sums


def unravel_index(indices: ArrayLike, shape: IntsLike, order: Order = "C") -> tuple[Array, ...]:
    """Converts flat indices into coordinates in ``shape``, with one array for each axis."""
    flat, extents = as_array(indices), to_shape("unravel_index", shape)
    is_c_order = to_order("unravel_index", order, "C", "CF") == "C"
    for index in _range_of("unravel_index", flat) if flat.size else ():
        if not 0 <= index < math.prod(extents):
            raise ValueError(f"unravel_index: index {index} is out of range for shape {extents}")
    strides = dense_strides(extents, 1, range(len(extents))[:: 1 if is_c_order else -1])
    return tuple(
        convert(flat, INT64) // stride % extent for stride, extent in zip(strides, extents)
    )
