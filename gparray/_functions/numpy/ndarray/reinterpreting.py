"""The methods that work on the bytes of an array's elements."""

from contextlib import suppress
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._functions.arguments.conversion import alias
from gparray._functions.arguments.memory_order import in_order
from gparray._functions.standard.manipulation import reshape
from gparray._ops.views import REINTERPRET
from gparray._runtime import Array, apply


def view(x: Array, dtype: Any) -> Any:
    try:
        wanted = dtypes.to_dtype(dtype)
    except TypeError:
        if not _is_void(dtype):
            raise
        return np.asarray(x).view(dtype)
    return apply(REINTERPRET, x, wanted)


def _is_void(dtype: Any) -> bool:
    with suppress(TypeError, ValueError):
        return issubclass(np.dtype(dtype).type, np.void)
    return False


def byteswap(x: Array, inplace: bool) -> Array:
    result = x if inplace else in_order(x, "A", copy=True)
    width = dtypes.component_dtype(x.dtype).itemsize
    raw = alias(result)[..., None].view(dtypes.UINT8)
    parts = reshape(raw, (*x.shape, x.itemsize // width, width), copy=False)
    parts[...] = parts[..., ::-1]
    return result
