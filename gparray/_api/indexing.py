"""Basic indexing: integers, slices, None and the ellipsis."""

import operator
from typing import Any

import numpy as np

from gparray._api import conversion, dispatch, nested
from gparray._api.array import Array
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, as_scalar, cast_scalar, check_cast
from gparray._core.shapes import MAX_DIMENSIONS, Shape
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.views import SELECT, Selection


def get_item(x: Array, key: Any) -> Array:
    entries = key if isinstance(key, tuple) else (key,)
    view = dispatch.apply(SELECT, x, _selection(x.shape, entries))
    # NumPy copies too: it gives a scalar for one element, and treats a 0-d index as an array.
    is_element = not view.shape and not any(entry is Ellipsis for entry in entries)
    if is_element or any(isinstance(entry, (Array, np.ndarray)) for entry in entries):
        return dispatch.apply(COPY, view)
    return view


def set_item(x: Array, key: Any, value: Any) -> None:
    entries = key if isinstance(key, tuple) else (key,)
    target = dispatch.apply(SELECT, x, _selection(x.shape, entries))
    scalar = as_scalar(value)
    if scalar is not None:
        check_cast(SCALAR_DTYPES[type(scalar)], x.dtype)
        dispatch.write(target, COPY, cast_scalar(scalar, x.dtype))
        return
    _, (_, source) = conversion.to_arrays("assignment", [x, value], x.dtype)
    extra = source.ndim - target.ndim
    if extra > 0 and set(source.shape[:extra]) == {1}:
        source = source[(0,) * extra + (...,)]
    dispatch.write(target, COPY if source.dtype == x.dtype else CAST_TO[x.dtype], source)


def _selection(shape: Shape, entries: tuple[Any, ...]) -> Selection:
    entries = tuple(map(_basic_entry, entries))
    ellipses = entries.count(Ellipsis)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    indexed = len(entries) - ellipses - entries.count(None)
    if indexed > len(shape):
        raise IndexError(f"too many indices: {indexed} for an array of shape {shape}")

    selection: list[int | range | None] = []
    axis = 0
    for entry in entries if ellipses else (*entries, Ellipsis):
        if entry is None:
            selection.append(None)
        elif entry is Ellipsis:
            skipped = len(shape) - indexed
            selection += map(range, shape[axis : axis + skipped])
            axis += skipped
        else:
            extent = shape[axis]
            if isinstance(entry, int) and not -extent <= entry < extent:
                raise IndexError(f"index {entry} is out of range for axis {axis} of size {extent}")
            selection.append(range(extent)[entry])
            axis += 1
    if sum(not isinstance(entry, int) for entry in selection) > MAX_DIMENSIONS:
        raise IndexError(f"the result would exceed the limit of {MAX_DIMENSIONS} dimensions")
    return tuple(selection)


def _basic_entry(entry: Any) -> Any:
    if entry is None or entry is Ellipsis or type(entry) in (int, slice):
        return entry
    is_array = isinstance(entry, (Array, np.ndarray))
    if is_array and entry.dtype.kind not in "biu":
        raise IndexError(f"an index array must hold integers or bools, not {entry.dtype}")
    is_advanced = is_array and (entry.ndim or entry.dtype == dtypes.BOOL)
    if is_advanced or isinstance(entry, (bool, np.bool_, *nested.SEQUENCES)):
        raise NotImplementedError("gparray cannot index with masks or integer arrays yet")
    try:
        return operator.index(entry)
    except TypeError:
        raise IndexError(
            f"an index is an integer, a slice, None or an ellipsis, not {entry!r}"
        ) from None
