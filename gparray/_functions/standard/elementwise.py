"""The standard's elementwise functions, and where, rsqrt and erf.

Most are ufunc objects. As in NumPy, ``out`` takes the result, and keeps its old values where the
mask ``where`` is false.
"""

import math
from functools import partial
from typing import Any, overload

from gparray._core.dtypes import COMPLEX
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_result,
    convert,
    to_operands,
)
from gparray._functions.arguments.outputs import (
    check_out,
    into,
    into_where,
    only_out,
    working_dtype,
)
from gparray._functions.standard import operands, rounding
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.searching import nonzero
from gparray._functions.standard.ufuncs.calling import Out, Where
from gparray._functions.standard.ufuncs.objects import from_operation, ufunc
from gparray._ops import elementwise as ops
from gparray._ops.views import COMPONENT
from gparray._runtime import Array, apply, apply_into, write


def apply_with_out(operation: ops.Elementwise, out: Out, mask: Where, *given: Any) -> Array:
    """Applies an operation that was given NumPy's ``out`` or ``where`` argument."""
    target = only_out(out)
    if target is None:
        return into_where(operation.name, None, mask, apply(operation, *given))
    target = check_out(target)
    if mask is True:
        write(target, operation, *given)
        return target
    _, (_, *ready) = to_operands(operation.name, (target, *given))
    return into_where(operation.name, target, mask, apply(operation, *ready))


def _comparison(operation: ops.Elementwise, doc: str) -> ufunc[Array]:
    return from_operation(operation, doc, prepare=partial(operands.for_comparison, operation))


abs = from_operation(ops.ABS, "The magnitude. Integers wrap: the most negative one stays as it is.")
acos = from_operation(
    ops.ACOS, "The inverse cosine. Unlike in NumPy, integer input is a TypeError."
)
acosh = from_operation(
    ops.ACOSH, "The inverse hyperbolic cosine. Unlike in NumPy, integer input is a TypeError."
)
add = from_operation(ops.ADD, "``x1 + x2``.", identity=0, is_reorderable=True)
asin = from_operation(ops.ASIN, "The inverse sine. Unlike in NumPy, integer input is a TypeError.")
asinh = from_operation(
    ops.ASINH, "The inverse hyperbolic sine. Unlike in NumPy, integer input is a TypeError."
)
atan = from_operation(
    ops.ATAN, "The inverse tangent. Unlike in NumPy, integer input is a TypeError."
)
atan2 = from_operation(ops.ATAN2, "The angle of the point ``(x2, x1)``, from -pi to pi.")
atanh = from_operation(
    ops.ATANH, "The inverse hyperbolic tangent. Unlike in NumPy, integer input is a TypeError."
)
bitwise_and = from_operation(ops.BITWISE_AND, "``x1 & x2``.", identity=-1, is_reorderable=True)
bitwise_invert = from_operation(ops.BITWISE_INVERT, "``~x``: each bit flipped.")
bitwise_left_shift = from_operation(
    ops.BITWISE_LEFT_SHIFT, "``x1 << x2``. A shift past the width gives 0."
)
bitwise_or = from_operation(ops.BITWISE_OR, "``x1 | x2``.", identity=0, is_reorderable=True)
bitwise_right_shift = from_operation(
    ops.BITWISE_RIGHT_SHIFT, "``x1 >> x2``. A shift past the width gives 0 or -1."
)
bitwise_xor = from_operation(ops.BITWISE_XOR, "``x1 ^ x2``.", identity=0, is_reorderable=True)
ceil = from_operation(ops.CEIL, "The least whole number not below ``x``.")
conj = from_operation(ops.CONJ, "The complex conjugate; a copy of real input.")
copysign = from_operation(ops.COPYSIGN, "The magnitude of ``x1`` with the sign of ``x2``.")
cos = from_operation(ops.COS, "The cosine. Unlike in NumPy, integer input is a TypeError.")
cosh = from_operation(
    ops.COSH, "The hyperbolic cosine. Unlike in NumPy, integer input is a TypeError."
)
divide = from_operation(ops.DIVIDE, "``x1 / x2``. Integers give float64.")
equal = _comparison(ops.EQUAL, "``x1 == x2``.")
erf = from_operation(
    ops.ERF,
    """The error function of each element.

    Args:
        x: A floating-point array. Integer input is a TypeError.
        out: An array to write the result into.
        where: A mask that needs ``out``, which keeps its old values where the mask is false.

    >>> import gparray as xp
    >>> print(xp.round(xp.erf(xp.asarray([-1.0, 0.0, 1.0])), 4))
    [-0.8427  0.      0.8427]
    """,
)
exp = from_operation(ops.EXP, "``e ** x``. Unlike in NumPy, integer input is a TypeError.")
expm1 = from_operation(
    ops.EXPM1, "``exp(x) - 1``, accurate near zero. Unlike in NumPy, integer input is a TypeError."
)
floor = from_operation(ops.FLOOR, "The greatest whole number not above ``x``.")
floor_divide = from_operation(ops.FLOOR_DIVIDE, "``x1 // x2``. Integer division by zero gives 0.")
greater = _comparison(ops.GREATER, "``x1 > x2``.")
greater_equal = _comparison(ops.GREATER_EQUAL, "``x1 >= x2``.")
hypot = from_operation(
    ops.HYPOT,
    "``sqrt(x1**2 + x2**2)``, with no overflow on the way.",
    identity=0,
    is_reorderable=True,
)
isfinite = from_operation(ops.ISFINITE, "Whether ``x`` is neither infinite nor NaN.")
isinf = from_operation(
    ops.ISINF, "Whether ``x`` is infinite. A complex number is if either part is."
)
isnan = from_operation(ops.ISNAN, "Whether ``x`` is NaN. A complex number is if either part is.")
less = _comparison(ops.LESS, "``x1 < x2``.")
less_equal = _comparison(ops.LESS_EQUAL, "``x1 <= x2``.")
log = from_operation(
    ops.LOG, "The natural logarithm. Unlike in NumPy, integer input is a TypeError."
)
log10 = from_operation(
    ops.LOG10, "The logarithm to base 10. Unlike in NumPy, integer input is a TypeError."
)
log1p = from_operation(
    ops.LOG1P, "``log(1 + x)``, accurate near zero. Unlike in NumPy, integer input is a TypeError."
)
log2 = from_operation(
    ops.LOG2, "The logarithm to base 2. Unlike in NumPy, integer input is a TypeError."
)
logaddexp = from_operation(
    ops.LOGADDEXP,
    "``log(exp(x1) + exp(x2))``, with no overflow on the way.",
    identity=-math.inf,
    is_reorderable=True,
)
logical_and = from_operation(
    ops.LOGICAL_AND, "Whether both are true.", identity=True, is_reorderable=True
)
logical_not = from_operation(ops.LOGICAL_NOT, "Whether ``x`` is zero or False.")
logical_or = from_operation(
    ops.LOGICAL_OR, "Whether either is true.", identity=False, is_reorderable=True
)
logical_xor = from_operation(
    ops.LOGICAL_XOR, "Whether exactly one is true.", identity=False, is_reorderable=True
)
maximum = from_operation(
    ops.MAXIMUM,
    "The greater of each pair of elements. NaN propagates, and +0 is above -0.",
    is_reorderable=True,
)
minimum = from_operation(
    ops.MINIMUM,
    "The lesser of each pair of elements. NaN propagates, and -0 is below +0.",
    is_reorderable=True,
)
multiply = from_operation(ops.MULTIPLY, "``x1 * x2``.", identity=1, is_reorderable=True)
negative = from_operation(ops.NEGATIVE, "``-x``.")
nextafter = from_operation(
    ops.NEXTAFTER, "The next representable number after ``x1`` in the direction of ``x2``."
)
not_equal = _comparison(ops.NOT_EQUAL, "``x1 != x2``.")
positive = from_operation(ops.POSITIVE, "``+x``: a copy.")
pow = from_operation(
    ops.POW,
    "``x1 ** x2``. An integer to a negative integer power is a ValueError.",
    prepare=operands.for_power,
)
reciprocal = from_operation(
    ops.RECIPROCAL, "``1 / x``. Integers and bools give float32, where NumPy gives integers."
)
remainder = from_operation(ops.REMAINDER, "``x1 % x2``, with the sign of ``x2``.")
rsqrt = from_operation(
    ops.RSQRT,
    """The reciprocal square root of each element, ``1 / sqrt(x)``.

    Args:
        x: A floating-point array. Integer input is a TypeError.
        out: An array to write the result into.
        where: A mask that needs ``out``, which keeps its old values where the mask is false.

    >>> import gparray as xp
    >>> print(xp.rsqrt(xp.asarray([4.0, 16.0])))
    [0.5  0.25]
    """,
)
sign = from_operation(ops.SIGN, "The sign: -1, 0, 1 or NaN, and ``x / abs(x)`` for complex input.")
signbit = from_operation(ops.SIGNBIT, "Whether the sign bit is set, as it is in -0.0.")
sin = from_operation(ops.SIN, "The sine. Unlike in NumPy, integer input is a TypeError.")
sinh = from_operation(
    ops.SINH, "The hyperbolic sine. Unlike in NumPy, integer input is a TypeError."
)
sqrt = from_operation(
    ops.SQRT, "The principal square root. Unlike in NumPy, integer input is a TypeError."
)
square = from_operation(ops.SQUARE, "``x * x``.")
subtract = from_operation(ops.SUBTRACT, "``x1 - x2``.")
tan = from_operation(ops.TAN, "The tangent. Unlike in NumPy, integer input is a TypeError.")
tanh = from_operation(
    ops.TANH, "The hyperbolic tangent. Unlike in NumPy, integer input is a TypeError."
)
trunc = from_operation(ops.TRUNC, "``x`` rounded toward zero.")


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


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts; zeros for real input."""
    array = as_array(x)
    if array.dtype in COMPLEX:
        return apply(COMPONENT, array, 1)
    return as_result(zeros_like(array)) if array._is_scalar else zeros_like(array)


def real(x: ArrayLike, /) -> Array:
    """A view of the real parts; real input as it is."""
    array = as_array(x)
    return apply(COMPONENT, array, 0) if array.dtype in COMPLEX else array


def round(x: ArrayLike, /, decimals: int = 0, out: Array | None = None) -> Array:
    """``x`` rounded to ``decimals`` places, with ties to even. -1 rounds to tens, and so on."""
    places = to_int("round", "decimals", decimals)
    if not places:
        return into(out, apply(ops.ROUND, x))
    array = as_array(x)
    return into(out, rounding.to_places(convert(array, working_dtype(array.dtype, out)), places))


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
