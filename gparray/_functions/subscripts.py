"""The cases of ``x[key]`` and ``x[key] = value`` that the runtime does not handle by itself."""

from typing import Any

import numpy as np

from gparray._core.casting import SCALAR_DTYPES, cast_scalar, check_cast
from gparray._functions import selections
from gparray._functions.arguments import conversion
from gparray._functions.arguments.foreign import as_plain_number
from gparray._functions.arguments.keys import read_key
from gparray._functions.standard import indexing
from gparray._ops.elementwise import COPY, copy_or_cast
from gparray._runtime import Array, apply, basic_view, write


def get_item(x: Array, key: Any) -> Array:
    if x._is_scalar:
        x = conversion.unscalar(x)
    entries = key if isinstance(key, tuple) else (key,)
    if (view := basic_view(x, entries)) is not None:
        return view if view.shape or Ellipsis in entries else apply(COPY, view)
    read = read_key(x, entries)
    if read.indices:
        selected = selections.try_select(read)
        return indexing.gather("indexing", read) if selected is None else selected
    # NumPy copies too: it gives a scalar for one element, and treats a 0-d array as an index array.
    is_element = not read.view.shape and not any(entry is Ellipsis for entry in entries)
    if is_element:
        return apply(COPY, read.view)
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
        if not (isinstance(source, Array) and selections.try_assign(read, source)):
            indexing.scatter(read, source)
    else:
        _write(view, source)


def _as_source(x: Array, value: Any) -> Array | np.generic:
    """The value to assign, as an Array on the device of ``x`` or a scalar of its dtype."""
    if isinstance(value, Array) and value._backend is x._backend:
        return value
    scalar = as_plain_number(value)
    if scalar is None:
        return conversion.to_arrays("assignment", [x, value], x.dtype)[1][1]
    check_cast(SCALAR_DTYPES[type(scalar)], x.dtype)
    return cast_scalar(scalar, x.dtype)


def _write(view: Array, source: Array | np.generic) -> None:
    if isinstance(source, Array) and len(source.shape) > len(view.shape):
        source = indexing.without_leading_ones(source, len(view.shape))
    write(view, copy_or_cast(source.dtype, view.dtype), source)
