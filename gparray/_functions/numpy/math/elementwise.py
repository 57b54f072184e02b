"""NumPy's ufuncs that the standard lacks. Those that need floats promote integers as NumPy does."""

import math

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, on_one_device
from gparray._functions.standard.creation import full
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.elementwise import (
    copysign,
    exp,
    floor_divide,
    isinf,
    isnan,
    log1p,
    maximum,
    minimum,
    nextafter,
    remainder,
    trunc,
    where,
)
from gparray._functions.standard.ufuncs.objects import as_ufunc, from_operation
from gparray._ops import numpy_math as ops
from gparray._ops import rules
from gparray._ops.elementwise import DIVIDE_PARTS
from gparray._runtime import Array, apply

_LOG2_E = 1 / math.log(2)

cbrt = from_operation(ops.CBRT, "The real cube root.")
fmod = from_operation(
    ops.FMOD, "The remainder of a division that truncates, so it has the sign of ``x1``."
)
ldexp = from_operation(ops.LDEXP, "``x1 * 2**x2`` for integer ``x2``, with no overflow on the way.")
gcd = from_operation(
    ops.GCD,
    "The greatest common divisor of two integers' magnitudes.",
    identity=0,
    is_reorderable=True,
)
lcm = from_operation(ops.LCM, "The least common multiple of two integers' magnitudes.")
bitwise_count = from_operation(
    ops.BITWISE_COUNT, "The number of ones among the bits of an integer's magnitude, as uint8."
)


def promoted(caller: str, rule: rules.Rule, *given: ArrayLike) -> tuple[DType, list[Array]]:
    """The dtype that a rule gives a result, and the operands as arrays in which to compute it.

    Narrow floats are widened, so that a composition rounds to them only once.
    """
    backend, operands = on_one_device(caller, given)
    dtype = rule(caller, list(map(operand_type, operands))).output
    return dtype, [
        convert(
            x if isinstance(x, Array) else full((), x, dtype, device=backend.device),
            dtypes.widened(dtype),
        )
        for x in operands
    ]


def rounded(result: Array, dtype: DType) -> Array:
    """A new elementwise result in its final dtype. It is a scalar if it has no axes."""
    return as_result(convert(result, dtype))


@as_ufunc()
def fabs(x: ArrayLike, /) -> Array:
    """The magnitude of a real number, as a float."""
    return apply(ops.FABS, x)


@as_ufunc()
def rint(x: ArrayLike, /) -> Array:
    """The nearest whole number, as a float. Ties go to the even one."""
    return apply(ops.RINT, x)


@as_ufunc()
def conjugate(x: ArrayLike, /) -> Array:
    """The complex conjugate. It differs from ``conj`` only in that bools give int8."""
    return apply(ops.CONJUGATE, x)


@as_ufunc()
def exp2(x: ArrayLike, /) -> Array:
    """``2 ** x``."""
    dtype, (exponent,) = promoted("exp2", ops.TO_FLOAT, x)
    if dtype in dtypes.COMPLEX:
        return exp(apply(DIVIDE_PARTS, exponent, _LOG2_E))
    return rounded(apply(ops.REAL_EXP2, exponent), dtype)


@as_ufunc(identity=-math.inf, is_reorderable=True)
def logaddexp2(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``log2(2**x1 + 2**x2)``, with no overflow on the way."""
    dtype, (a, b) = promoted("logaddexp2", ops.TO_REAL_FLOAT, x1, x2)
    gap = where(isinf(a) & (a == b), 0, abs(a - b))
    return rounded(maximum(a, b) + _LOG2_E * log1p(apply(ops.REAL_EXP2, -gap)), dtype)


@as_ufunc()
def float_power(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """``x1 ** x2`` in double precision."""
    return apply(ops.FLOAT_POWER, x1, x2)


def _scaled(caller: str, x: ArrayLike, numerator: float, denominator: float) -> Array:
    dtype, (angle,) = promoted(caller, ops.TO_REAL_FLOAT, x)
    number = angle.dtype.type  # Dividing in the angle's precision makes pi exactly 180 degrees.
    return rounded(angle * (number(numerator) / number(denominator)), dtype)


@as_ufunc()
def deg2rad(x: ArrayLike, /) -> Array:
    """Converts degrees to radians."""
    return _scaled("deg2rad", x, math.pi, 180)


@as_ufunc()
def rad2deg(x: ArrayLike, /) -> Array:
    """Converts radians to degrees."""
    return _scaled("rad2deg", x, 180, math.pi)


def _skipping_nan(caller: str, x1: ArrayLike, x2: ArrayLike, *, is_greatest: bool) -> Array:
    dtype, (a, b) = promoted(caller, rules.ANY, x1, x2)
    if dtype in dtypes.COMPLEX:  # NumPy orders them by real part, and then by imaginary part.
        is_above = (a.real > b.real) | (a.real == b.real) & (a.imag > b.imag)
        extreme = where(is_above, a, b) if is_greatest else where(is_above, b, a)
    else:
        extreme = maximum(a, b) if is_greatest else minimum(a, b)
    return rounded(where(isnan(b), a, where(isnan(a), b, extreme)), dtype)


@as_ufunc(is_reorderable=True)
def fmax(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The greater of each pair of elements. It is NaN only if both are."""
    return _skipping_nan("fmax", x1, x2, is_greatest=True)


@as_ufunc(is_reorderable=True)
def fmin(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The lesser of each pair of elements. It is NaN only if both are."""
    return _skipping_nan("fmin", x1, x2, is_greatest=False)


@as_ufunc()
def heaviside(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The step function: 0 where ``x1`` is negative, 1 where it is positive, and ``x2`` at zero."""
    dtype, (x, middle) = promoted("heaviside", ops.TO_REAL_FLOAT, x1, x2)
    return rounded(where(x == 0, middle, where(isnan(x), x, x > 0)), dtype)


@as_ufunc(nout=2)
def divmod(x1: ArrayLike, x2: ArrayLike, /) -> tuple[Array, Array]:
    """``x1 // x2`` and ``x1 % x2``."""
    _, operands = on_one_device("divmod", (x1, x2))
    return floor_divide(*operands), remainder(*operands)


@as_ufunc(nout=2)
def modf(x: ArrayLike, /) -> tuple[Array, Array]:
    """The fractional part and the whole part, each with the sign of ``x``."""
    dtype, (value,) = promoted("modf", ops.TO_REAL_FLOAT, x)
    whole = trunc(value)
    fraction = copysign(where(isinf(value), 0, value - whole), value)
    return rounded(fraction, dtype), rounded(whole, dtype)


@as_ufunc(nout=2)
def frexp(x: ArrayLike, /) -> tuple[Array, Array]:
    """The mantissa, whose magnitude is from 0.5 up to 1, and the power of two that scales it."""
    _, (value,) = on_one_device("frexp", (x,))
    return apply(ops.FREXP_MANTISSA, value), apply(ops.FREXP_EXPONENT, value)


@as_ufunc()
def spacing(x: ArrayLike, /) -> Array:
    """The step from ``x`` to the next float away from zero.

    As in NumPy, a negative float16 steps toward zero.
    """
    dtype, (wide,) = promoted("spacing", ops.TO_REAL_FLOAT, x)
    value = convert(wide, dtype)
    goal = math.inf if dtype == dtypes.FLOAT16 else where(value < 0, -math.inf, math.inf)
    step = nextafter(value, convert(goal, dtype, value._backend)) - value
    return rounded(where(isinf(value), math.nan, step), dtype)
