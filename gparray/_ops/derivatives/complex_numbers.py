"""Derivatives for calls with complex operands or a complex result, by the operation's name.

A complex cotangent is the gradient of the real part plus i times that of the imaginary part. So an
analytic function multiplies it by the conjugate of its derivative.
"""

from functools import cache, wraps
from typing import Any

from gparray._ops.derivatives import Derivative, Partial, like, ratio


def _conjugated(partial: Partial) -> Partial:
    """Turns a formula for ``g`` times a derivative into one for ``g`` times its conjugate."""

    @wraps(partial)
    def conjugated(xp: Any, g: Any, *given: Any) -> Any:
        return xp.conj(partial(xp, xp.conj(g), *given))

    return conjugated


def _analytic(*partials: Partial | None) -> Derivative:
    return tuple([each and _conjugated(each) for each in partials])


def _pow_exponent(xp: Any, g: Any, x1: Any, y: Any) -> Any:
    return g * xp.where(y == 0, 0.0, y * xp.log(like(xp, x1, g)))


def _pow_base(xp: Any, g: Any, x1: Any, x2: Any) -> Any:
    # The derivative of x**0 is 0 even at x = 0, where the general formula gives 0 * inf.
    lowered = xp.where((x2 == 0) & (x1 == 0), 0.0, like(xp, x2 - 1, g))
    return g * (x2 * x1**lowered)


def _tanh(xp: Any, g: Any, x: Any) -> Any:
    small = xp.exp(xp.where(x.real < 0, 2 * x, -2 * x))
    return g * (4 * small / xp.square(1 + small))


def _sign(xp: Any, g: Any, x: Any, y: Any) -> Any:
    """Only the part of ``g`` that turns the result counts, since its length is fixed."""
    return 1j * y * ratio(xp, (xp.conj(y) * g).imag, abs(x))


# The real formulas of these hold as they are: they have no complex factor, or need no conjugate.
_UNCHANGED = frozenset(
    {"astype", "copy", "positive", "negative", "add", "subtract", "sum", "cumulative_sum"}
    | {"where", "keep_lower", "maximum", "minimum", "clip", "max", "min"}
    | {"abs", "squared_magnitude", "spread", "binade"}
    | {"round", "round_to_fraction", "round_to_multiple"}
)
# These are analytic, and their real formulas give the complex derivative.
_ANALYTIC = frozenset(
    {"multiply", "divide", "divide_parts", "square", "reciprocal", "sqrt", "rsqrt"}
    | {"exp", "expm1", "log", "log1p", "log2", "log10"}
    | {"sin", "cos", "tan", "atan", "sinh", "cosh", "atanh"}
    | {"prod", "cumulative_prod", "convolve"}
)
_OWN: dict[str, Derivative] = {
    "conj": (lambda xp, g: xp.conj(g),),
    "sign": (_sign,),
    "pow": _analytic(_pow_base, _pow_exponent),
    "tanh": _analytic(_tanh),
    # The result says which side of a branch cut the operand is on.
    "asin": _analytic(lambda xp, g, y: g / xp.cos(y)),
    "acos": _analytic(lambda xp, g, y: -g / xp.sin(y)),
    "asinh": _analytic(lambda xp, g, y: g / xp.cosh(y)),
    "acosh": _analytic(lambda xp, g, y: g / xp.sinh(y)),
    "matmul": (lambda xp, g, x2: g @ xp.conj(x2).mT, lambda xp, g, x1: xp.conj(x1).mT @ g),
}


@cache
def for_complex(name: str, real: Derivative) -> Derivative:
    """The derivative of an operation on complex numbers, given the one for real numbers."""
    if real and name in _ANALYTIC:
        return _analytic(*real)
    return real if name in _UNCHANGED else _OWN.get(name)
