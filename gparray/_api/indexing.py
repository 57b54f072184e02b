"""``x[key]`` and ``x[key] = value``."""

from typing import Any

import numpy as np

from gparray._api import conversion, dispatch, gathering
from gparray._api.array import Array
from gparray._api.keys import read_key
from gparray._core.casting import SCALAR_DTYPES, as_scalar, cast_scalar, check_cast
from gparray._ops.elementwise import COPY, copy_or_cast


def get_item(x: Array, key: Any) -> Array:
    entries = key if isinstance(key, tuple) else (key,)
    read = read_key(x, entries)
    if read.indices:
        return gathering.gather("indexing", read)
    # NumPy copies too: it gives a scalar for one element, and treats a 0-d index as an array.
    is_element = not read.view.shape and not any(entry is Ellipsis for entry in entries)
    if is_element or any(isinstance(entry, (Array, np.ndarray)) for entry in entries):
        return dispatch.apply(COPY, read.view)
    return read.view


def set_item(x: Array, key: Any, value: Any) -> None:
    read = read_key(x, key if isinstance(key, tuple) else (key,))
    scalar = as_scalar(value)
    source: Array | np.generic
    if scalar is None:
        _, (_, source) = conversion.to_arrays("assignment", [x, value], x.dtype)
    else:
        check_cast(SCALAR_DTYPES[type(scalar)], x.dtype)
        source = cast_scalar(scalar, x.dtype)
    if read.indices:
        gathering.scatter(read, source)
        return
    if isinstance(source, Array):
        source = gathering.without_leading_ones(source, read.view.ndim)
    dispatch.write(read.view, copy_or_cast(source.dtype, x.dtype), source)
