"""Prepares the operands of the functions whose rules depend on values, not only on dtypes."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import DEFAULT_DTYPES, common_dtype
from gparray._functions.arguments.conversion import ArrayLike, on_one_device
from gparray._functions.standard import statistical
from gparray._functions.standard.data_types import finfo, operand_type
from gparray._ops import elementwise as ops
from gparray._runtime import Array, apply, copy_to_numpy

# Up to this many exponents are checked on the host, which avoids compiling a reduction.
_READ_BACK_SIZE = 1 << 16


def compare(operation: ops.Elementwise, x1: ArrayLike, x2: ArrayLike) -> Array:
    if not isinstance(x1, Array) or x1.dtype not in dtypes.FLOATING:
        x1, x2 = for_comparison(operation, x1, x2)
    return apply(operation, x1, x2)


def for_comparison(operation: ops.Elementwise, x1: ArrayLike, x2: ArrayLike) -> Sequence[Any]:
    if type(x1) is not int and type(x2) is not int:
        return x1, x2
    _, (x1, x2) = on_one_device(operation.name, (x1, x2))
    return comparable(x1, x2), comparable(x2, x1)


def comparable(value: Any, other: Any) -> Any:
    """Replaces a Python int outside the range of the other operand's dtype with an infinity."""
    if type(value) is not int or getattr(other, "dtype", None) not in dtypes.EXACT:
        return value
    low, high = _value_range(other.dtype)
    return value if low <= value <= high else math.inf if value > 0 else -math.inf


def for_power(x1: ArrayLike, x2: ArrayLike) -> Sequence[Any]:
    """The operands of ``pow``, after refusing an integer to a negative integer power."""
    if isinstance(x1, Array) and x1.dtype in dtypes.FLOATING:
        return x1, x2
    _, (base, exponent) = on_one_device("pow", (x1, x2))
    types = [operand_type(base), operand_type(exponent)]
    is_empty = isinstance(base, Array) and not base.size
    if common_dtype(types) in dtypes.INTEGRAL and not is_empty and _has_negative(exponent):
        raise ValueError(
            "pow: an integer cannot take a negative integer exponent; "
            "convert it first with astype(x, float64)"
        )
    return base, exponent


def _has_negative(value: Any) -> bool:
    if not isinstance(value, Array):
        return bool(value < 0)
    if value.dtype not in dtypes.SIGNED:
        return False
    least = value if value.size <= _READ_BACK_SIZE else statistical.min(value)
    return bool((copy_to_numpy(least) < 0).any())


def for_clip(x: ArrayLike, low: ArrayLike | None, high: ArrayLike | None) -> Sequence[Any]:
    """The operands of ``clip``.

    A missing bound becomes the dtype's extreme, which clips nothing.
    """
    is_float = isinstance(x, Array) and x.dtype in (dtypes.FLOAT64, dtypes.FLOAT32)
    if is_float and type(low) in (int, float) and type(high) in (int, float):
        return x, low, high
    _, given = on_one_device("clip", [x, *(each for each in (low, high) if each is not None)])
    x, *bounds = given
    if type(x) in DEFAULT_DTYPES:  # As in NumPy, a number x takes its default dtype.
        x = DEFAULT_DTYPES[type(x)].type(x)
    dtype = ops.CLIP.rule("clip", [operand_type(each) for each in (x, *bounds)]).output
    is_bounded = dtype in dtypes.EXACT or dtype == dtypes.FLOAT8_E4M3FN
    least, most = _value_range(dtype) if is_bounded else (-math.inf, math.inf)
    low, high = least if low is None else bounds[0], most if high is None else bounds[-1]
    # A Python bound outside the dtype's range would overflow, so clamp it where it clips nothing.
    return (
        x,
        least if type(low) in (int, float) and low < least else low,
        most if type(high) in (int, float) and high > most else high,
    )


def for_search(value: Any, table: Any) -> Any:
    """Makes a Python number 64 bits wide if ``table`` holds floats, as NumPy's searches do."""
    if type(value) in (int, float, complex) and getattr(table, "dtype", None) in dtypes.FLOATING:
        return np.complex128(value) if type(value) is complex else np.float64(value)
    return value


def _value_range(dtype: DType) -> tuple[float, float]:
    if dtype in dtypes.EXACT:
        return dtypes.INTEGER_RANGES.get(dtype, (False, True))
    info = finfo(dtype)
    return info.min, info.max
