"""Comparisons within a tolerance, and of whole arrays."""

from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array_beside,
    convert,
    to_arrays,
    to_operands,
)
from gparray._functions.standard import utility
from gparray._functions.standard.elementwise import isfinite, isnan
from gparray._functions.standard.reducing import floating_dtype
from gparray._runtime import Array


def isclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> Array:
    """Whether ``a`` is within ``atol + rtol * abs(b)`` of a finite ``b``, or equals it."""
    _, (x, y, rtol, atol) = to_operands("isclose", [a, b, rtol, atol])
    if isinstance(y, Array) or not isinstance(x, Array):
        y = as_array_beside("isclose", y, rtol, atol)
        y = convert(y, floating_dtype(y.dtype))
    elif isinstance(y, int):
        y = float(y)
    is_finite = isfinite(y) if isinstance(y, Array) else bool(abs(y) < float("inf"))
    is_close: Array = (abs(x - y) <= atol + rtol * abs(y)) & is_finite | (x == y)
    return is_close | (x != x) & (y != y) if equal_nan else is_close


def allclose(
    a: ArrayLike,
    b: ArrayLike,
    rtol: ArrayLike = 1e-5,
    atol: ArrayLike = 1e-8,
    equal_nan: bool = False,
) -> bool:
    """Whether ``isclose`` holds everywhere. Waits for the device."""
    return bool(utility.all(isclose(a, b, rtol, atol, equal_nan)))


def array_equal(a1: ArrayLike, a2: ArrayLike, equal_nan: bool = False) -> bool:
    """Whether the shapes and all the elements are equal. Waits for the device."""
    _, (x, y) = to_arrays("array_equal", [a1, a2])
    if x.shape != y.shape:
        return False
    return bool(utility.all((x == y) | isnan(x) & isnan(y) if equal_nan else x == y))
