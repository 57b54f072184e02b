"""Roots, powers, trigonometry in degrees, and integrals of elementary functions."""

import math

from gparray._functions.arguments.conversion import ArrayLike, as_array, as_result, convert
from gparray._functions.special.evaluating import (
    Arguments,
    call,
    in_library,
    is_complex,
    on_host,
    with_counts,
)
from gparray._functions.standard import elementwise
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.reducing import floating_dtype
from gparray._runtime import Array


def cbrt(x: ArrayLike, /) -> Array:
    """The cube root."""
    return in_library("cbrt", x)


def exp2(x: ArrayLike, /) -> Array:
    """``2**x``."""
    return in_library("exp2", x)


def exp10(x: ArrayLike, /) -> Array:
    """``10**x``."""
    return in_library("exp10", x)


def exprel(x: ArrayLike, /) -> Array:
    """``(exp(x) - 1) / x``, accurate near zero."""
    return _unbounded("exprel", x)


def _unbounded(name: str, x: ArrayLike) -> Array:
    """Calls a function whose value at infinity is infinity, where CuPy's gives NaN."""
    arguments = Arguments(name, (x,))
    (value,) = arguments.arrays
    return arguments.result(where(value == math.inf, value, call(name, value)))


def cosm1(x: ArrayLike, /) -> Array:
    """``cos(x) - 1``, accurate near zero."""
    return in_library("cosm1", x)


def sinc(x: ArrayLike, /) -> Array:
    """``sin(pi * x) / (pi * x)``, and 1 at 0."""
    array = as_array(x)
    angle = math.pi * convert(array, floating_dtype(array.dtype))
    # Near 0 the derivatives of the quotient lose their digits to cancellation, so use a series.
    square = angle * angle
    series = 1 - square / 6 * (1 - square / 20)
    return as_result(where(abs(angle) < 0.005, series, elementwise.sin(angle) / angle))


def radian(d: ArrayLike, m: ArrayLike, s: ArrayLike, /) -> Array:
    """Converts an angle in degrees, minutes and seconds to radians."""
    return in_library("radian", d, m, s)


def _sine_of_degrees(name: str, x: ArrayLike, quarter_turns: int) -> Array:
    """The sine of ``x + 90 * quarter_turns`` degrees.

    CuPy converts to radians before reducing the angle, and so misses the exact zeros.
    """
    arguments = Arguments(name, (x,))
    (degrees,) = arguments.arrays
    within_turn = degrees % elementwise.copysign(360, degrees)
    quarters = elementwise.round(within_turn / 90)
    rest, quadrant = (within_turn - 90 * quarters) * (math.pi / 180), (quarters + quarter_turns) % 4
    size = where(quadrant % 2 == 0, elementwise.sin(rest), elementwise.cos(rest))
    return arguments.result(where(quadrant < 2, size, -size))


def sindg(x: ArrayLike, /) -> Array:
    """The sine of an angle in degrees."""
    return _sine_of_degrees("sindg", x, 0)


def cosdg(x: ArrayLike, /) -> Array:
    """The cosine of an angle in degrees."""
    return _sine_of_degrees("cosdg", x, 1)


def tandg(x: ArrayLike, /) -> Array:
    """The tangent of an angle in degrees."""
    return in_library("tandg", x)


def cotdg(x: ArrayLike, /) -> Array:
    """The cotangent of an angle in degrees."""
    return in_library("cotdg", x)


def exp1(z: ArrayLike, /) -> Array:
    """The exponential integral E1."""
    if is_complex("exp1", z):
        return on_host("exp1", "for complex input", z)
    return in_library("exp1", z)


def expi(x: ArrayLike, /) -> Array:
    """The exponential integral Ei."""
    if is_complex("expi", x):
        return on_host("expi", "for complex input", x)
    return _unbounded("expi", x)


def expn(n: ArrayLike, x: ArrayLike, /) -> Array:
    """The generalised exponential integral of order ``n``."""
    return with_counts("expn", (0,), n, x)


def ellipk(m: ArrayLike, /) -> Array:
    """The complete elliptic integral of the first kind."""
    return in_library("ellipk", m)


def ellipkm1(p: ArrayLike, /) -> Array:
    """``ellipk(1 - p)``, accurate for small ``p``."""
    return in_library("ellipkm1", p)


def spence(z: ArrayLike, /) -> Array:
    """The dilogarithm of ``1 - z``. Runs on the host."""
    return on_host("spence", "since CuPy lacks it", z)
