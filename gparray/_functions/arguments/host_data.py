"""Reads arrays that live on the host: NumPy's, and whatever NumPy can read."""

from typing import Any

import numpy as np

from gparray._backends.registry import HOST
from gparray._core.dtypes import HostArray, supported_dtype, to_dtype
from gparray._core.strides import Layout
from gparray._runtime import Array
from gparray._runtime import adopt as adopt_memory


class NotNumbersError(TypeError):
    """The data has no gparray dtype: strings, objects, dates or masked entries."""


def read(obj: Any, *, may_copy: bool = True) -> HostArray:
    """The object as NumPy sees it, in any dtype."""
    if isinstance(obj, np.ma.MaskedArray) and np.ma.is_masked(obj):
        raise NotNumbersError(
            "gparray has no masked arrays; fill the masked entries with x.filled(value)"
        )
    return np.asarray(obj, copy=None if may_copy else False)


def refusal(obj: object, data: HostArray) -> TypeError:
    """The error to raise for data that has no gparray dtype."""
    if data.dtype.kind in "SUT":
        return NotNumbersError("arrays hold numbers, not strings; parse the text first")
    if data.ndim == 0 and not isinstance(obj, (np.ndarray, np.generic)):
        return NotNumbersError(
            f"an object of type {type(obj).__name__} is not a number or an array"
        )
    return NotNumbersError(
        f"gparray has no dtype for {data.dtype} data; convert it to numbers first"
    )


def addressable(obj: object, data: HostArray) -> HostArray:
    """``data`` itself if kernels can read it in place, and otherwise a copy that they can."""
    dtype = supported_dtype(data.dtype)
    if dtype is None:
        raise refusal(obj, data)
    is_regular = data.flags.aligned and not any(stride % data.itemsize for stride in data.strides)
    return data if data.dtype.isnative and is_regular else data.astype(dtype)


def adopt(data: HostArray, *, is_shared: bool) -> Array:
    """An array on the cpu device that shares the memory of a result of ``addressable``."""
    layout = Layout(data.shape, data.strides, data.ctypes.data, to_dtype(data.dtype))
    is_read_only = not data.flags.writeable
    return adopt_memory(HOST, layout, data, is_read_only=is_read_only, is_shared=is_shared)
