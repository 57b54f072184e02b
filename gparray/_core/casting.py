"""Casts of host values, with the same results as ``kernels/cast.cuh``."""

import math
from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import DType, HostArray
from gparray._core.promotion import DEFAULT_DTYPES

Scalar: TypeAlias = bool | int | float | complex | np.generic

SCALAR_DTYPES: dict[type, DType] = {
    **DEFAULT_DTYPES,
    **{dtype.type: dtype for dtype in dtypes.ALL_DTYPES},
    np.longlong: dtypes.INT64,
    np.ulonglong: dtypes.UINT64,
}

# Some releases of ml_dtypes round twice on the way to these.
_ML_DTYPES = dtypes.NARROW - {dtypes.FLOAT16}

_IEEE = frozenset({dtypes.FLOAT16, dtypes.FLOAT32, dtypes.FLOAT64})

# Python numbers in these ranges convert with no overflow and no warning.
_PLAIN_RANGES: dict[DType, tuple[float, float]] = {
    **dtypes.INTEGER_RANGES,
    dtypes.FLOAT16: (-65504, 65504),
    dtypes.FLOAT32: (-3e38, 3e38),
    dtypes.FLOAT64: (-1e308, 1e308),
}


def as_scalar(value: Any) -> Scalar | None:
    """Converts a number, even an IntEnum, to a class in SCALAR_DTYPES. Gives None for others."""
    number: Scalar = value
    if type(value) in SCALAR_DTYPES:
        return number
    if isinstance(value, int):
        return int(value)
    if isinstance(value, float):
        return float(value)
    return complex(value) if isinstance(value, complex) else None


def check_cast(source: DType, target: DType, caller: str = "") -> None:
    if source in dtypes.COMPLEX and target not in dtypes.COMPLEX and target != dtypes.BOOL:
        raise TypeError(
            f"{caller and caller + ': '}casting {source} to {target} would drop the imaginary "
            "part; take real(x), imag(x) or abs(x) first"
        )


def cast_into(source: HostArray, out: HostArray) -> None:
    """Casts ``source`` into ``out``. The caller silences floating-point warnings."""
    if source.dtype == out.dtype:
        out[...] = source
        return
    if source.dtype in dtypes.NARROW and out.dtype != dtypes.FLOAT32:
        source = source.astype(np.float32)
    if out.dtype in dtypes.INTEGRAL and source.dtype in dtypes.REAL_FLOATING:
        _saturate(source, out)
    elif out.dtype in _ML_DTYPES:
        out[...] = _to_odd_float32(source)
    else:
        out[...] = source


def cast(source: HostArray, dtype: DType) -> HostArray:
    check_cast(source.dtype, dtype)
    out = np.empty_like(source, dtype=dtype)
    with np.errstate(all="ignore"):
        cast_into(source, out)
    return out


def cast_scalar(value: Any, dtype: DType) -> np.generic:
    """Converts a Python or NumPy number to ``dtype``. Raises if an integer dtype cannot hold it."""
    scalar_type: Callable[[Any], np.generic] = dtype.type
    kind = type(value)
    if kind is scalar_type or kind is bool:
        return scalar_type(value)
    if kind is float or kind is int or kind is np.float64:
        low, high = _PLAIN_RANGES.get(dtype, (1, 0))
        if kind is np.float64:
            value = float(value)
        if low <= value <= high or (
            dtype in _IEEE and kind is not int and not math.isfinite(value)
        ):
            return scalar_type(value)
    if dtype in dtypes.INTEGRAL and not isinstance(value, (complex, np.complexfloating)):
        low, high = dtypes.INTEGER_RANGES[dtype]
        if value != value:
            raise ValueError(f"NaN cannot be stored in {dtype}")
        if value in (math.inf, -math.inf) or not low <= int(value) <= high:
            raise OverflowError(f"{value} is outside the range of {dtype}, {low} to {high}")
        return scalar_type(int(value))
    if type(value) is int and not -(2**63) <= value < 2**64:
        value = bool(value) if dtype == dtypes.BOOL else float(value)
    return scalar_type(cast(np.array([value]), dtype)[0])


def _saturate(source: HostArray, out: HostArray) -> None:
    """Casts floats to integers, clamping to the range and giving 0 for NaN on any processor."""
    low, high = dtypes.INTEGER_RANGES[out.dtype]
    out[...] = source
    if not ((source >= float(low)) & (source < float(high))).all():
        np.copyto(out, low, where=source < float(low))
        np.copyto(out, high, where=source >= float(high))
        np.copyto(out, 0, where=np.isnan(source))


def _to_odd_float32(source: HostArray) -> HostArray:
    """Rounds to odd, after which a second rounding to a narrow float is the correct one."""
    if source.dtype == dtypes.FLOAT32 or source.itemsize <= 2:
        return source.astype(np.float32, copy=False)
    if source.dtype in (dtypes.INT64, dtypes.UINT64):
        low_bits = source & 0x7FF
        inexact = (np.abs(source.astype(np.float64)) >= 2.0**53) & (low_bits != 0)
        source = np.where(inexact, (source - low_bits) | 0x800, source)
    exact = source.astype(np.float64, copy=False)
    nearest = exact.astype(np.float32)
    bits = nearest.view(np.uint32)
    inexact = (nearest < exact) | (nearest > exact)
    bits -= np.abs(nearest) > np.abs(exact)
    bits |= inexact
    return nearest
