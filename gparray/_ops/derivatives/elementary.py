"""Derivatives of the standard's elementwise functions, in forms that avoid cancellation."""

import math
from typing import Any

from gparray._ops.derivatives import Derivative, Selected, like, ratio, zero

# The reciprocal of a larger number is finite in float32.
_TINY = 1e-38


def logistic_slope(xp: Any, x: Any) -> Any:
    """The derivative of ``expit``. ``y * (1 - y)`` would be 0 for large ``x``."""
    # With abs in place of where, some higher derivatives at 0 would be wrong.
    small = xp.exp(xp.where(x < 0, x, -x))
    return small * xp.square(xp.reciprocal(1 + small))


def _same(xp: Any, g: Any) -> Any:
    return g


def _negated(xp: Any, g: Any) -> Any:
    return -g


def _pow_base(xp: Any, g: Any, x1: Any, x2: Any) -> Any:
    if isinstance(x2, float) and x2:
        return g * (x2 * x1 ** (x2 - 1))
    # The derivative of x**0 is 0 even at x = 0, where the general formula gives 0 * inf.
    lowered = xp.where((x2 == 0) & ~(abs(x1) > _TINY), 0.0, like(xp, x2 - 1, g))
    return g * (x2 * x1**lowered)


def _pow_exponent(xp: Any, g: Any, x1: Any, x2: Any, y: Any) -> Any:
    return g * xp.where((x1 == 0) & (x2 >= 0), 0.0, y * xp.log(like(xp, x1, g)))


def _asinh(xp: Any, g: Any, x: Any) -> Any:
    """Uses ``1 / abs(x)`` for large ``x``, whose square would overflow. ``hypot`` is slower."""
    size = abs(x)
    return g * xp.where(size > 1e9, xp.reciprocal(size), xp.rsqrt(1 + x * x))


def _atan2(xp: Any, g: Any, other: Any, radius: Any) -> Any:
    return g * ratio(xp, ratio(xp, other, radius), radius)


def _logaddexp(xp: Any, g: Any, own: Any, other: Any) -> Any:
    return g * xp.special.expit(xp.where((own == other) & xp.isinf(own), 0.0, own - other))


def _share(xp: Any, g: Any, is_tied: Any, is_beaten: Any) -> Selected:
    """The gradient for one operand of ``maximum`` or ``minimum``. A tie gives each one half."""
    return Selected(xp.where(is_tied, 0.5 * g, g), ~is_beaten)


def _unchosen(xp: Any, g: Any, x1: Any) -> Selected:
    return Selected(g, ~xp.asarray(x1, device=g.device))


IDENTITY: Derivative = (_same,)
FLAT: Derivative = (zero,)

# Selections
WHERE: Derivative = (zero, lambda xp, g, x1: Selected(g, x1), _unchosen)
KEEP_LOWER: Derivative = (zero, zero, lambda xp, g, x1, x2: Selected(g, x1 <= x2))
MAXIMUM: Derivative = (
    lambda xp, g, x1, x2: _share(xp, g, x1 == x2, x1 < x2),
    lambda xp, g, x1, x2: _share(xp, g, x1 == x2, x1 > x2),
)
MINIMUM: Derivative = (
    lambda xp, g, x1, x2: _share(xp, g, x1 == x2, x1 > x2),
    lambda xp, g, x1, x2: _share(xp, g, x1 == x2, x1 < x2),
)
CLIP: Derivative = (
    lambda xp, g, x1, x2, x3: Selected(g, (x2 <= x1) & (x1 <= x3)),
    lambda xp, g, x1, x2, x3: Selected(g, (x1 < x2) & (x2 <= x3)),
    lambda xp, g, x1, x2, x3: Selected(g, (x3 < x1) | (x3 < x2)),
)

# Signs
ABS: Derivative = (lambda xp, g, x: g * xp.sign(x),)
NEGATIVE: Derivative = (_negated,)
COPYSIGN: Derivative = (lambda xp, g, x1, y: g * (xp.sign(x1) * xp.sign(y)), zero)

# Arithmetic
ADD: Derivative = (_same, _same)
SUBTRACT: Derivative = (_same, _negated)
MULTIPLY: Derivative = (lambda xp, g, x2: g * x2, lambda xp, g, x1: g * x1)
DIVIDE: Derivative = (lambda xp, g, x2: g / x2, lambda xp, g, x2, y: -g * (y / x2))
FLOOR_DIVIDE: Derivative = (zero, zero)
ROUND_TO_SCALE: Derivative = (zero, None)
REMAINDER: Derivative = (_same, lambda xp, g, x1, x2: -g * (x1 // x2))
SQUARE: Derivative = (lambda xp, g, x: g * (2 * x),)
RECIPROCAL: Derivative = (lambda xp, g, y: -g * (y * y),)
NEXTAFTER: Derivative = (_same, zero)

# Powers and logarithms
POW: Derivative = (_pow_base, _pow_exponent)
SQRT: Derivative = (lambda xp, g, y: g * (0.5 * xp.reciprocal(y)),)
RSQRT: Derivative = (lambda xp, g, y: g * (-0.5 * y * y * y),)
HYPOT: Derivative = (
    lambda xp, g, x1, y: g * ratio(xp, x1, y),
    lambda xp, g, x2, y: g * ratio(xp, x2, y),
)
# A norm or a standard deviation has a corner at 0. Its derivative there is 0, as for abs.
NORM_SQRT: Derivative = (lambda xp, g, y: xp.where(y == 0, 0.0, 0.5 * g / y),)
NORM_POW: Derivative = (
    lambda xp, g, x1, x2: xp.where(x1 == 0, 0.0, _pow_base(xp, g, x1, x2)),
    None,
)
EXP: Derivative = (lambda xp, g, y: g * y,)
EXPM1: Derivative = (lambda xp, g, x: g * xp.exp(x),)
LOG: Derivative = (lambda xp, g, x: g / x,)
LOG1P: Derivative = (lambda xp, g, x: g / (1 + x),)
LOG2: Derivative = (lambda xp, g, x: g / (math.log(2) * x),)
LOG10: Derivative = (lambda xp, g, x: g / (math.log(10) * x),)
LOGADDEXP: Derivative = (
    lambda xp, g, x1, x2: _logaddexp(xp, g, x1, x2),
    lambda xp, g, x1, x2: _logaddexp(xp, g, x2, x1),
)
ERF: Derivative = (lambda xp, g, x: g * (2 / math.sqrt(math.pi) * xp.exp(-x * x)),)

# Trigonometric and hyperbolic functions
SIN: Derivative = (lambda xp, g, x: g * xp.cos(x),)
COS: Derivative = (lambda xp, g, x: -g * xp.sin(x),)
TAN: Derivative = (lambda xp, g, y: g * (1 + y * y),)
ASIN: Derivative = (lambda xp, g, x: g * xp.rsqrt((1 - x) * (1 + x)),)
ACOS: Derivative = (lambda xp, g, x: -g * xp.rsqrt((1 - x) * (1 + x)),)
ATAN: Derivative = (lambda xp, g, x: g / (1 + x * x),)
ATAN2: Derivative = (
    lambda xp, g, x1, x2: _atan2(xp, g, x2, xp.hypot(x1, x2)),
    lambda xp, g, x1, x2: _atan2(xp, -g, x1, xp.hypot(x1, x2)),
)
SINH: Derivative = (lambda xp, g, x: g * xp.cosh(x),)
COSH: Derivative = (lambda xp, g, x: g * xp.sinh(x),)
TANH: Derivative = (lambda xp, g, x: g * (4 * logistic_slope(xp, 2 * x)),)
ASINH: Derivative = (_asinh,)
ACOSH: Derivative = (lambda xp, g, x: g * (xp.rsqrt(x - 1) * xp.rsqrt(x + 1)),)
ATANH: Derivative = (lambda xp, g, x: g / ((1 - x) * (1 + x)),)
