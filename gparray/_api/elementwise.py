"""The standard's elementwise functions, and where, rsqrt and erf."""

from gparray._api import operands, rounding
from gparray._api.array import Array
from gparray._api.conversion import ArrayLike, as_array
from gparray._api.creation import zeros_like
from gparray._api.dispatch import apply
from gparray._core.dtypes import COMPLEX
from gparray._core.shapes import to_int
from gparray._ops import elementwise as ops
from gparray._ops.views import COMPONENT


def abs(x: ArrayLike, /) -> Array:
    """The magnitude. Integers wrap: the most negative one stays as it is."""
    return apply(ops.ABS, x)


def acos(x: ArrayLike, /) -> Array:
    """The inverse cosine."""
    return apply(ops.ACOS, x)


def acosh(x: ArrayLike, /) -> Array:
    """The inverse hyperbolic cosine."""
    return apply(ops.ACOSH, x)


def add(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 + x2``."""
    return apply(ops.ADD, x1, x2)


def asin(x: ArrayLike, /) -> Array:
    """The inverse sine."""
    return apply(ops.ASIN, x)


def asinh(x: ArrayLike, /) -> Array:
    """The inverse hyperbolic sine."""
    return apply(ops.ASINH, x)


def atan(x: ArrayLike, /) -> Array:
    """The inverse tangent."""
    return apply(ops.ATAN, x)


def atan2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The angle of the point ``(x2, x1)``, from -pi to pi."""
    return apply(ops.ATAN2, x1, x2)


def atanh(x: ArrayLike, /) -> Array:
    """The inverse hyperbolic tangent."""
    return apply(ops.ATANH, x)


def bitwise_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 & x2``."""
    return apply(ops.BITWISE_AND, x1, x2)


def bitwise_invert(x: ArrayLike, /) -> Array:
    """``~x``: each bit flipped."""
    return apply(ops.BITWISE_INVERT, x)


def bitwise_left_shift(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 << x2``. A shift past the width gives 0."""
    return apply(ops.BITWISE_LEFT_SHIFT, x1, x2)


def bitwise_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 | x2``."""
    return apply(ops.BITWISE_OR, x1, x2)


def bitwise_right_shift(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 >> x2``. A shift past the width gives 0 or -1."""
    return apply(ops.BITWISE_RIGHT_SHIFT, x1, x2)


def bitwise_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 ^ x2``."""
    return apply(ops.BITWISE_XOR, x1, x2)


def ceil(x: ArrayLike, /) -> Array:
    """The least whole number not below ``x``."""
    return apply(ops.CEIL, x)


def clip(x: ArrayLike, /, min: ArrayLike | None = None, max: ArrayLike | None = None) -> Array:
    """``x`` brought within the bounds, in its own dtype. NaN in any of the three gives NaN."""
    return apply(ops.CLIP, *operands.for_clip(x, min, max))


def conj(x: ArrayLike, /) -> Array:
    """The complex conjugate; a copy of real input."""
    return apply(ops.CONJ, x)


def copysign(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The magnitude of ``x1`` with the sign of ``x2``."""
    return apply(ops.COPYSIGN, x1, x2)


def cos(x: ArrayLike, /) -> Array:
    """The cosine."""
    return apply(ops.COS, x)


def cosh(x: ArrayLike, /) -> Array:
    """The hyperbolic cosine."""
    return apply(ops.COSH, x)


def divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 / x2``. Integers give float64."""
    return apply(ops.DIVIDE, x1, x2)


def equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 == x2``."""
    return operands.compare(ops.EQUAL, x1, x2)


def erf(x: ArrayLike, /) -> Array:
    """The error function."""
    return apply(ops.ERF, x)


def exp(x: ArrayLike, /) -> Array:
    """``e ** x``."""
    return apply(ops.EXP, x)


def expm1(x: ArrayLike, /) -> Array:
    """``exp(x) - 1``, accurate near zero."""
    return apply(ops.EXPM1, x)


def floor(x: ArrayLike, /) -> Array:
    """The greatest whole number not above ``x``."""
    return apply(ops.FLOOR, x)


def floor_divide(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 // x2``. Integer division by zero gives 0."""
    return apply(ops.FLOOR_DIVIDE, x1, x2)


def greater(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 > x2``."""
    return operands.compare(ops.GREATER, x1, x2)


def greater_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 >= x2``."""
    return operands.compare(ops.GREATER_EQUAL, x1, x2)


def hypot(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``sqrt(x1**2 + x2**2)``, with no overflow on the way."""
    return apply(ops.HYPOT, x1, x2)


def imag(x: ArrayLike, /) -> Array:
    """A view of the imaginary parts; zeros for real input."""
    array = as_array(x)
    return apply(COMPONENT, array, 1) if array.dtype in COMPLEX else zeros_like(array)


def isfinite(x: ArrayLike, /) -> Array:
    """Whether ``x`` is neither infinite nor NaN."""
    return apply(ops.ISFINITE, x)


def isinf(x: ArrayLike, /) -> Array:
    """Whether ``x``, or a part of it, is infinite."""
    return apply(ops.ISINF, x)


def isnan(x: ArrayLike, /) -> Array:
    """Whether ``x``, or a part of it, is NaN."""
    return apply(ops.ISNAN, x)


def less(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 < x2``."""
    return operands.compare(ops.LESS, x1, x2)


def less_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 <= x2``."""
    return operands.compare(ops.LESS_EQUAL, x1, x2)


def log(x: ArrayLike, /) -> Array:
    """The natural logarithm."""
    return apply(ops.LOG, x)


def log10(x: ArrayLike, /) -> Array:
    """The logarithm to base 10."""
    return apply(ops.LOG10, x)


def log1p(x: ArrayLike, /) -> Array:
    """``log(1 + x)``, accurate near zero."""
    return apply(ops.LOG1P, x)


def log2(x: ArrayLike, /) -> Array:
    """The logarithm to base 2."""
    return apply(ops.LOG2, x)


def logaddexp(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``log(exp(x1) + exp(x2))``, with no overflow on the way."""
    return apply(ops.LOGADDEXP, x1, x2)


def logical_and(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether both are true."""
    return apply(ops.LOGICAL_AND, x1, x2)


def logical_not(x: ArrayLike, /) -> Array:
    """Whether ``x`` is zero or False."""
    return apply(ops.LOGICAL_NOT, x)


def logical_or(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether either is true."""
    return apply(ops.LOGICAL_OR, x1, x2)


def logical_xor(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """Whether exactly one is true."""
    return apply(ops.LOGICAL_XOR, x1, x2)


def maximum(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The greater one. NaN wins, and +0 is above -0."""
    return apply(ops.MAXIMUM, x1, x2)


def minimum(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The lesser one. NaN wins, and -0 is below +0."""
    return apply(ops.MINIMUM, x1, x2)


def multiply(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 * x2``."""
    return apply(ops.MULTIPLY, x1, x2)


def negative(x: ArrayLike, /) -> Array:
    """``-x``."""
    return apply(ops.NEGATIVE, x)


def nextafter(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The neighbour of ``x1`` in the direction of ``x2``."""
    return apply(ops.NEXTAFTER, x1, x2)


def not_equal(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 != x2``."""
    return operands.compare(ops.NOT_EQUAL, x1, x2)


def positive(x: ArrayLike, /) -> Array:
    """``+x``: a copy."""
    return apply(ops.POSITIVE, x)


def pow(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 ** x2``. Integers refuse negative integer exponents."""
    return apply(ops.POW, *operands.for_power(x1, x2))


def real(x: ArrayLike, /) -> Array:
    """A view of the real parts; a copy of real input."""
    array = as_array(x)
    return apply(COMPONENT, array, 0) if array.dtype in COMPLEX else apply(ops.COPY, array)


def reciprocal(x: ArrayLike, /) -> Array:
    """``1 / x``. Integers and bools give float32."""
    return apply(ops.RECIPROCAL, x)


def remainder(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 % x2``, with the sign of ``x2``."""
    return apply(ops.REMAINDER, x1, x2)


def round(x: ArrayLike, /, decimals: int = 0) -> Array:
    """``x`` to this many decimal places, with ties to even. Negative places round to tens."""
    places = to_int("round", "decimals", decimals)
    return rounding.to_places(as_array(x), places) if places else apply(ops.ROUND, x)


def rsqrt(x: ArrayLike, /) -> Array:
    """``1 / sqrt(x)``."""
    return apply(ops.RSQRT, x)


def sign(x: ArrayLike, /) -> Array:
    """-1, 0, 1 or NaN; ``x / abs(x)`` for complex input."""
    return apply(ops.SIGN, x)


def signbit(x: ArrayLike, /) -> Array:
    """Whether the sign bit is set, as it is in -0.0."""
    return apply(ops.SIGNBIT, x)


def sin(x: ArrayLike, /) -> Array:
    """The sine."""
    return apply(ops.SIN, x)


def sinh(x: ArrayLike, /) -> Array:
    """The hyperbolic sine."""
    return apply(ops.SINH, x)


def sqrt(x: ArrayLike, /) -> Array:
    """The principal square root."""
    return apply(ops.SQRT, x)


def square(x: ArrayLike, /) -> Array:
    """``x * x``."""
    return apply(ops.SQUARE, x)


def subtract(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 - x2``."""
    return apply(ops.SUBTRACT, x1, x2)


def tan(x: ArrayLike, /) -> Array:
    """The tangent."""
    return apply(ops.TAN, x)


def tanh(x: ArrayLike, /) -> Array:
    """The hyperbolic tangent."""
    return apply(ops.TANH, x)


def trunc(x: ArrayLike, /) -> Array:
    """``x`` rounded toward zero."""
    return apply(ops.TRUNC, x)


def where(condition: ArrayLike, x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1`` where the condition holds, and ``x2`` elsewhere."""
    return apply(ops.WHERE, condition, x1, x2)
