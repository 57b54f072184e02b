"""NumPy's ``out`` argument."""

from typing import Any

from gparray._core.dtypes import DType
from gparray._core.promotion import is_same_kind_cast, promote
from gparray._runtime import Array


def check_out(out: Any, dtype: DType | None = None) -> Array:
    """``out``, if it is an Array that can hold a result of this dtype."""
    if not isinstance(out, Array):
        raise TypeError(f"out must be a gparray array, not a {type(out).__name__}")
    if dtype is not None and not is_same_kind_cast(dtype, out.dtype):
        raise TypeError(f"out has dtype {out.dtype}, which cannot hold a result of {dtype}")
    return out


def working_dtype(dtype: DType, out: Array | None) -> DType:
    """The dtype in which to accumulate input of this dtype. As in NumPy, ``out`` may widen it."""
    if out is None:
        return dtype
    wide = promote(dtype, check_out(out).dtype)
    return wide if is_same_kind_cast(wide, out.dtype) else dtype


def into(out: Array | None, result: Array) -> Array:
    """Returns ``result``, or copies it into ``out`` and returns that."""
    if out is None:
        return result
    if check_out(out, result.dtype).shape != result.shape:
        raise ValueError(f"out has shape {out.shape}, but the result has shape {result.shape}")
    out[...] = result
    return out
