"""Adding and removing elements."""

import math
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import BOOL, INT64
from gparray._core.shapes import IntsLike, to_axes, to_axis, to_shape, with_extent
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    convert,
)
from gparray._functions.arguments.keys import to_indices
from gparray._functions.arguments.memory_order import in_order, resolve_order
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import empty, ones, zeros
from gparray._functions.standard.elementwise import clip, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.joining import concat, stack, tile
from gparray._functions.standard.manipulation import moveaxis, reshape, sliced, with_leading_axes
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.searching import nonzero
from gparray._functions.standard.sorting import argsort
from gparray._runtime import Array


def _with_axis(caller: str, x: Array, axis: int | None) -> tuple[Array, int]:
    return (reshape(x, x.size), 0) if axis is None else (x, to_axis(caller, axis, x.ndim))


def _is_integer(obj: object) -> bool:
    return isinstance(obj, (int, np.integer)) and not isinstance(obj, bool)


def _without(x: Array, axis: int, dropped: range) -> Array:
    """``x`` without an ascending range of indices."""
    if len(dropped) < 2 or dropped.step == 1:
        start = dropped.start if dropped else 0
        parts = slice(start), slice(start + len(dropped), None)
        return concat([sliced(x, axis, part) for part in parts], axis)
    kept = arange(x.shape[axis] - len(dropped), device=x.device)
    skipped = clip((kept - dropped.start) // (dropped.step - 1) + 1, 0, len(dropped))
    return take(x, kept + skipped, axis)


def delete(arr: ArrayLike, obj: ArrayLike, axis: int | None = None) -> Array:
    """A copy without the positions along an axis that an index, a slice, indices or a mask name.

    The array is flattened if ``axis`` is None. Indices and masks make this wait for the device.
    """
    x, axis = _with_axis("delete", as_array_beside("delete", arr, obj), axis)
    extent = x.shape[axis]
    if _is_integer(obj):
        if not -extent <= obj < extent:
            raise IndexError(f"delete: index {obj} is out of range for an axis of size {extent}")
        obj = slice(int(obj) % extent, int(obj) % extent + 1)
    if isinstance(obj, slice):
        dropped = range(extent)[obj]
        result = _without(x, axis, dropped if dropped.step > 0 else dropped[::-1])
    else:
        chosen = to_indices("delete", x, obj, dtypes.EXACT)
        if chosen.dtype != BOOL:
            is_kept = ones(extent, BOOL, device=x.device)
            is_kept[chosen] = False
        elif chosen.shape == (extent,):
            is_kept = ~chosen
        else:
            raise ValueError(f"delete: the mask has shape {chosen.shape}, not {(extent,)}")
        result = x[(slice(None),) * axis + (is_kept,)]
    return in_order(result, resolve_order("A", x))


def _insertion_points(x: Array, obj: ArrayLike, extent: int) -> Array:
    if isinstance(obj, slice):
        return arange(*obj.indices(extent), device=x.device)
    points = to_indices("insert", x, obj, dtypes.EXACT)
    if points.ndim > 1 or (points.dtype == BOOL and not points.ndim):
        raise ValueError(f"insert needs an index or a vector, not {points.dtype} {points.shape}")
    return nonzero(points)[0] if points.dtype == BOOL else points


def _check_points(extent: int, *points: int) -> None:
    for point in points:
        if abs(point) > extent:
            raise IndexError(f"insert: index {point} is out of range for an axis of size {extent}")


def _insert_once(x: Array, axis: int, point: int, values: Array) -> Array:
    _check_points(x.shape[axis], point)
    middle = empty(with_extent(x.shape, axis, values.shape[axis]), x.dtype, device=x.device)
    middle[...] = values
    return concat(
        [sliced(x, axis, slice(point)), middle, sliced(x, axis, slice(point, None))], axis
    )


def _insert_each(x: Array, axis: int, points: Array, values: Array) -> Array:
    extent, before = x.shape[axis], (slice(None),) * axis
    _check_points(extent, *statistical.integer_range(points) if points.size else ())
    places = convert(points, INT64)
    places = where(places < 0, places + extent, places)
    # Each new element moves on by the number of those that are inserted before it.
    places[argsort(places)] += arange(places.size, device=x.device)
    is_old = ones(extent + places.size, BOOL, device=x.device)
    is_old[places] = False
    result = empty(with_extent(x.shape, axis, is_old.size), x.dtype, device=x.device)
    result[(*before, places)] = values
    result[(*before, is_old)] = x
    return result


def insert(arr: ArrayLike, obj: ArrayLike, values: ArrayLike, axis: int | None = None) -> Array:
    """A copy with ``values`` before the positions that an index, a slice, indices or a mask name.

    The array is flattened if ``axis`` is None. All but an index make this wait for the device.
    """
    x, axis = _with_axis("insert", as_array_beside("insert", arr, obj, values), axis)
    new = convert(values, x.dtype, None if isinstance(values, Array) else x._backend)
    points = obj if _is_integer(obj) else _insertion_points(x, obj, x.shape[axis])
    if getattr(points, "size", 1) != 1:
        result = _insert_each(x, axis, points, new)
    elif getattr(points, "ndim", 0):
        result = _insert_once(x, axis, int(points[0]), with_leading_axes(new, x.ndim))
    else:  # As when a scalar index drops an axis, the values run along the other axes.
        result = _insert_once(
            x, axis, int(points), moveaxis(with_leading_axes(new, x.ndim), 0, axis)
        )
    return in_order(result, resolve_order("A", x))


def cycled(values: Array, count: int) -> Array:
    """A vector of ``count`` elements that repeats the flattened values, which are not empty."""
    flat = reshape(values, values.size)
    return (flat if flat.size >= count else tile(flat, -(-count // flat.size)))[:count]


def resize(a: ArrayLike, new_shape: IntsLike) -> Array:
    """The flattened ``a`` in a new array, cut short or repeated. Empty input gives zeros."""
    x, shape = as_array(a), to_shape("resize", new_shape)
    if not x.size:
        return zeros(shape, x.dtype, device=x.device)
    count = math.prod(shape)
    return reshape(cycled(x, count), shape, copy=count <= x.size or None)


def trim_zeros(filt: ArrayLike, trim: str = "fb", axis: IntsLike | None = None) -> Any:
    """A view without the slices of zeros at the front ("f") or the back ("b") of the given axes.

    It waits for the device. As in NumPy, a flat list or tuple gives a slice of itself.
    """
    x, sides = as_array(filt), trim.lower()
    if sides not in ("fb", "bf", "f", "b"):
        raise ValueError(f"trim_zeros: trim must be 'f', 'b' or both, not {trim!r}")
    axes = range(x.ndim) if axis is None else to_axes("trim_zeros", axis, x.ndim)
    if not axes:
        return filt
    key = [slice(0, 0) if each in axes else slice(None) for each in range(x.ndim)]
    if x.size:
        ends = []
        for each in axes:
            others = [other for other in range(x.ndim) if other != each]
            is_used = utility.any(x, others) if others else x != 0
            counts = arange(1, is_used.size + 1, device=x.device)
            ends += [statistical.max(where(is_used, order, 0)) for order in (counts[::-1], counts)]
        found = stack(ends).tolist()
        for each, from_first, stop in zip(axes, found[::2], found[1::2]):
            if stop:
                start = x.shape[each] - from_first
                key[each] = slice(start if "f" in sides else None, stop if "b" in sides else None)
    return filt[key[0]] if x.ndim == 1 and isinstance(filt, (list, tuple)) else x[tuple(key)]
