"""``x[key]`` and ``x[key] = value``."""

from typing import Any

import numpy as np

from gparray._api import conversion, dispatch, gathering
from gparray._api.array import Array
from gparray._api.foreign import as_plain_number
from gparray._api.keys import basic_view, read_key
from gparray._core.casting import SCALAR_DTYPES, cast_scalar, check_cast
from gparray._ops.elementwise import COPY, copy_or_cast


def get_item(x: Array, key: Any) -> Array:
    if x._is_scalar:
        x = conversion.unscalar(x)
    entries = key if isinstance(key, tuple) else (key,)
    if (view := basic_view(x, entries)) is not None:
        return view if view._shape or Ellipsis in entries else dispatch.apply(COPY, view)
    read = read_key(x, entries)
    if read.indices:
        return gathering.gather("indexing", read)
    # NumPy copies too: it gives a scalar for one element, and treats a 0-d array as an index array.
    is_element = not read.view.shape and not any(entry is Ellipsis for entry in entries)
    if is_element:
        return dispatch.apply(COPY, read.view)
    return conversion.convert(read.view, copy=any(map(_is_array_index, entries)) or None)


def _is_array_index(entry: Any) -> bool:
    return not entry._is_scalar if isinstance(entry, Array) else isinstance(entry, np.ndarray)


def set_item(x: Array, key: Any, value: Any) -> None:
    entries = key if isinstance(key, tuple) else (key,)
    view, read = basic_view(x, entries), None
    if view is None:
        read = read_key(x, entries)
        view = read.view
    source = _as_source(x, value)
    if read is not None and read.indices:
        gathering.scatter(read, source)
    else:
        _write(view, source)


def _as_source(x: Array, value: Any) -> Array | np.generic:
    if type(value) is Array and value._storage.backend is x._storage.backend:
        return value
    scalar = as_plain_number(value)
    if scalar is None:
        return conversion.to_arrays("assignment", [x, value], x._dtype)[1][1]
    check_cast(SCALAR_DTYPES[type(scalar)], x._dtype)
    return cast_scalar(scalar, x._dtype)


def _write(view: Array, source: Array | np.generic) -> None:
    if isinstance(source, Array) and len(source._shape) > len(view._shape):
        source = gathering.without_leading_ones(source, len(view._shape))
    dispatch.write(view, copy_or_cast(source.dtype, view._dtype), source)
