"""Tests of the values in arrays."""

from gparray._core.dtypes import BOOL, COMPLEX
from gparray._core.shapes import broadcast_shapes
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    as_result,
    to_arrays,
)
from gparray._functions.standard import utility
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.elementwise import isinf, logical_and
from gparray._functions.standard.reducing import require_real
from gparray._runtime import Array


def isneginf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is negative infinity."""
    array = as_array_beside("isneginf", x, out)
    require_real("isneginf", array)
    return logical_and(isinf(array), array < 0, out)


def isposinf(x: ArrayLike, out: Array | None = None) -> Array:
    """Whether each element is positive infinity."""
    array = as_array_beside("isposinf", x, out)
    require_real("isposinf", array)
    return logical_and(isinf(array), array > 0, out)


def iscomplex(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part that is not zero."""
    array = as_array(x)
    if array.dtype in COMPLEX:
        is_complex: Array = array.imag != 0
        return is_complex
    return as_result(zeros(array.shape, BOOL, device=array.device))


def isreal(x: ArrayLike) -> Array:
    """Whether each element has an imaginary part of zero."""
    return ~iscomplex(x)


def array_equiv(a1: ArrayLike, a2: ArrayLike) -> bool:
    """Whether the arrays broadcast together, and are then equal. Waits for the device."""
    _, (x, y) = to_arrays("array_equiv", [a1, a2])
    try:
        broadcast_shapes("array_equiv", [x.shape, y.shape])
    except ValueError:
        return False
    return bool(utility.all(x == y))
