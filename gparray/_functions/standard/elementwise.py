"""The standard's elementwise functions, and where, rsqrt and erf.

As in NumPy, ``out`` takes the result, and keeps its old values where the mask ``where`` is false.
"""

from typing import Any, overload

from gparray._core.dtypes import BOOL, COMPLEX
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    as_result,
    convert,
    to_operands,
)
from gparray._functions.arguments.outputs import check_out, into, working_dtype
from gparray._functions.standard import operands, rounding
from gparray._functions.standard.binary import Out, Where, with_outer
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.searching import nonzero
from gparray._ops import elementwise as ops
from gparray._ops.views import COMPONENT
from gparray._runtime import Array, apply, apply_into, write


def apply_with_out(operation: ops.Elementwise, out: Out, mask: Where, *given: Any) -> Array:
    """Applies an operation that was given NumPy's ``out`` or ``where`` argument."""
    if out is None:
        raise TypeError(f"{operation.name}: where needs out, for the elements that it skips")
    target = check_out(out[0] if isinstance(out, tuple) and len(out) == 1 else out)
    if mask is True:
        write(target, operation, *given)
        return target
    mask = as_array_beside(operation.name, mask, target)
    if mask.dtype != BOOL:
        raise TypeError(f"{operation.name}: where must hold bools, not {mask.dtype}")
    _, (_, *ready) = to_operands(operation.name, (target, *given))
    result = apply(operation, *ready)
    result = convert(result, check_out(target, result.dtype).dtype, target._backend)
    write(target, ops.WHERE, mask, result, target)
    return target


def abs(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The magnitude. Integers wrap: the most negative one stays as it is."""
    return apply_into(ops.ABS, out, where, x)


def acos(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse cosine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ACOS, out, where, x)


def acosh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse hyperbolic cosine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ACOSH, out, where, x)


@with_outer
def add(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 + x2``."""
    return apply_into(ops.ADD, out, where, x1, x2)


def asin(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse sine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ASIN, out, where, x)


def asinh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse hyperbolic sine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ASINH, out, where, x)


def atan(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse tangent. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ATAN, out, where, x)


@with_outer
def atan2(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The angle of the point ``(x2, x1)``, from -pi to pi."""
    return apply_into(ops.ATAN2, out, where, x1, x2)


def atanh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The inverse hyperbolic tangent. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.ATANH, out, where, x)


@with_outer
def bitwise_and(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 & x2``."""
    return apply_into(ops.BITWISE_AND, out, where, x1, x2)


def bitwise_invert(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``~x``: each bit flipped."""
    return apply_into(ops.BITWISE_INVERT, out, where, x)


@with_outer
def bitwise_left_shift(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True
) -> Array:
    """``x1 << x2``. A shift past the width gives 0."""
    return apply_into(ops.BITWISE_LEFT_SHIFT, out, where, x1, x2)


@with_outer
def bitwise_or(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 | x2``."""
    return apply_into(ops.BITWISE_OR, out, where, x1, x2)


@with_outer
def bitwise_right_shift(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True
) -> Array:
    """``x1 >> x2``. A shift past the width gives 0 or -1."""
    return apply_into(ops.BITWISE_RIGHT_SHIFT, out, where, x1, x2)


@with_outer
def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 ^ x2``."""
    return apply_into(ops.BITWISE_XOR, out, where, x1, x2)


def ceil(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The least whole number not below ``x``."""
    return apply_into(ops.CEIL, out, where, x)


def clip(
    x: ArrayLike,
    /,
    min: ArrayLike | None = None,
    max: ArrayLike | None = None,
    out: Out = None,
    *,
    a_min: ArrayLike | None = None,
    a_max: ArrayLike | None = None,
    where: Where = True,
) -> Array:
    """``x`` limited to the bounds. The three promote together, and NaN in any of them gives NaN.

    ``a_min`` and ``a_max`` are NumPy's names for the bounds.
    """
    if not (min is None or a_min is None) or not (max is None or a_max is None):
        raise TypeError("clip: a bound was given under both of its names")
    low, high = min if a_min is None else a_min, max if a_max is None else a_max
    return apply_into(ops.CLIP, out, where, *operands.for_clip(x, low, high))


def conj(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The complex conjugate; a copy of real input."""
    return apply_into(ops.CONJ, out, where, x)


@with_outer
def copysign(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The magnitude of ``x1`` with the sign of ``x2``."""
    return apply_into(ops.COPYSIGN, out, where, x1, x2)


def cos(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The cosine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.COS, out, where, x)


def cosh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The hyperbolic cosine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.COSH, out, where, x)


@with_outer
def divide(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 / x2``. Integers give float64."""
    return apply_into(ops.DIVIDE, out, where, x1, x2)


@with_outer
def equal(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 == x2``."""
    return apply_into(ops.EQUAL, out, where, *operands.for_comparison(ops.EQUAL, x1, x2))


def erf(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The error function of each element.

    Args:
        x: A floating-point array. Integer input is a TypeError.
        out: An array to write the result into.
        where: A mask that needs ``out``, which keeps its old values where the mask is false.

    >>> import gparray as xp
    >>> print(xp.round(xp.erf(xp.asarray([-1.0, 0.0, 1.0])), 4))
    [-0.8427  0.      0.8427]
    """
    return apply_into(ops.ERF, out, where, x)


def exp(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``e ** x``. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.EXP, out, where, x)


def expm1(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``exp(x) - 1``, accurate near zero. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.EXPM1, out, where, x)


def floor(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The greatest whole number not above ``x``."""
    return apply_into(ops.FLOOR, out, where, x)


@with_outer
def floor_divide(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 // x2``. Integer division by zero gives 0."""
    return apply_into(ops.FLOOR_DIVIDE, out, where, x1, x2)


@with_outer
def greater(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 > x2``."""
    return apply_into(ops.GREATER, out, where, *operands.for_comparison(ops.GREATER, x1, x2))


@with_outer
def greater_equal(
    x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True
) -> Array:
    """``x1 >= x2``."""
    return apply_into(
        ops.GREATER_EQUAL, out, where, *operands.for_comparison(ops.GREATER_EQUAL, x1, x2)
    )


@with_outer
def hypot(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``sqrt(x1**2 + x2**2)``, with no overflow on the way."""
    return apply_into(ops.HYPOT, out, where, x1, x2)


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts; zeros for real input."""
    array = as_array(x)
    if array.dtype in COMPLEX:
        return apply(COMPONENT, array, 1)
    return as_result(zeros_like(array)) if array._is_scalar else zeros_like(array)


def isfinite(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether ``x`` is neither infinite nor NaN."""
    return apply_into(ops.ISFINITE, out, where, x)


def isinf(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether ``x`` is infinite. A complex number is if either part is."""
    return apply_into(ops.ISINF, out, where, x)


def isnan(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether ``x`` is NaN. A complex number is if either part is."""
    return apply_into(ops.ISNAN, out, where, x)


@with_outer
def less(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 < x2``."""
    return apply_into(ops.LESS, out, where, *operands.for_comparison(ops.LESS, x1, x2))


@with_outer
def less_equal(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 <= x2``."""
    return apply_into(ops.LESS_EQUAL, out, where, *operands.for_comparison(ops.LESS_EQUAL, x1, x2))


def log(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The natural logarithm. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.LOG, out, where, x)


def log10(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The logarithm to base 10. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.LOG10, out, where, x)


def log1p(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``log(1 + x)``, accurate near zero. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.LOG1P, out, where, x)


def log2(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The logarithm to base 2. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.LOG2, out, where, x)


@with_outer
def logaddexp(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``log(exp(x1) + exp(x2))``, with no overflow on the way."""
    return apply_into(ops.LOGADDEXP, out, where, x1, x2)


@with_outer
def logical_and(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether both are true."""
    return apply_into(ops.LOGICAL_AND, out, where, x1, x2)


def logical_not(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether ``x`` is zero or False."""
    return apply_into(ops.LOGICAL_NOT, out, where, x)


@with_outer
def logical_or(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether either is true."""
    return apply_into(ops.LOGICAL_OR, out, where, x1, x2)


@with_outer
def logical_xor(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether exactly one is true."""
    return apply_into(ops.LOGICAL_XOR, out, where, x1, x2)


@with_outer
def maximum(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The greater of each pair of elements. NaN propagates, and +0 is above -0."""
    return apply_into(ops.MAXIMUM, out, where, x1, x2)


@with_outer
def minimum(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The lesser of each pair of elements. NaN propagates, and -0 is below +0."""
    return apply_into(ops.MINIMUM, out, where, x1, x2)


@with_outer
def multiply(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 * x2``."""
    return apply_into(ops.MULTIPLY, out, where, x1, x2)


def negative(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``-x``."""
    return apply_into(ops.NEGATIVE, out, where, x)


@with_outer
def nextafter(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The next representable number after ``x1`` in the direction of ``x2``."""
    return apply_into(ops.NEXTAFTER, out, where, x1, x2)


@with_outer
def not_equal(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 != x2``."""
    return apply_into(ops.NOT_EQUAL, out, where, *operands.for_comparison(ops.NOT_EQUAL, x1, x2))


def positive(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``+x``: a copy."""
    return apply_into(ops.POSITIVE, out, where, x)


@with_outer
def pow(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 ** x2``. An integer to a negative integer power is a ValueError."""
    return apply_into(ops.POW, out, where, *operands.for_power(x1, x2))


def real(x: ArrayLike, /) -> Array:
    """A view of the real parts; real input as it is."""
    array = as_array(x)
    return apply(COMPONENT, array, 0) if array.dtype in COMPLEX else array


def reciprocal(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``1 / x``. Integers and bools give float32, where NumPy gives integers."""
    return apply_into(ops.RECIPROCAL, out, where, x)


@with_outer
def remainder(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 % x2``, with the sign of ``x2``."""
    return apply_into(ops.REMAINDER, out, where, x1, x2)


def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Array:
    """``x`` rounded to ``decimals`` places, with ties to even. -1 rounds to tens, and so on."""
    places = to_int("round", "decimals", decimals)
    if not places:
        return into(out, apply(ops.ROUND, x))
    array = as_array(x)
    return into(out, rounding.to_places(convert(array, working_dtype(array.dtype, out)), places))


def rsqrt(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The reciprocal square root of each element, ``1 / sqrt(x)``.

    Args:
        x: A floating-point array. Integer input is a TypeError.
        out: An array to write the result into.
        where: A mask that needs ``out``, which keeps its old values where the mask is false.

    >>> import gparray as xp
    >>> print(xp.rsqrt(xp.asarray([4.0, 16.0])))
    [0.5  0.25]
    """
    return apply_into(ops.RSQRT, out, where, x)


def sign(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The sign: -1, 0, 1 or NaN, and ``x / abs(x)`` for complex input."""
    return apply_into(ops.SIGN, out, where, x)


def signbit(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return apply_into(ops.SIGNBIT, out, where, x)


def sin(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The sine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.SIN, out, where, x)


def sinh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The hyperbolic sine. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.SINH, out, where, x)


def sqrt(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The principal square root. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.SQRT, out, where, x)


def square(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x * x``."""
    return apply_into(ops.SQUARE, out, where, x)


@with_outer
def subtract(x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x1 - x2``."""
    return apply_into(ops.SUBTRACT, out, where, x1, x2)


def tan(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The tangent. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.TAN, out, where, x)


def tanh(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """The hyperbolic tangent. Unlike in NumPy, integer input is a TypeError."""
    return apply_into(ops.TANH, out, where, x)


def trunc(x: ArrayLike, /, out: Out = None, *, where: Where = True) -> Array:
    """``x`` rounded toward zero."""
    return apply_into(ops.TRUNC, out, where, x)


@overload
def where(condition: ArrayLike, /) -> tuple[Array, ...]: ...
@overload
def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...
def where(
    condition: ArrayLike, x1: ArrayLike = ..., x2: ArrayLike = ..., /
) -> Array | tuple[Array, ...]:
    """``x1`` where the condition holds, and ``x2`` elsewhere. Without them, ``nonzero``."""
    if x1 is ... and x2 is ...:
        return nonzero(condition)
    if x1 is ... or x2 is ...:
        raise ValueError("where takes both x1 and x2, or neither")
    chosen = apply(ops.WHERE, condition, x1, x2)
    chosen._is_scalar = False  # NumPy's where gives a 0-d array, not a scalar.
    return chosen
