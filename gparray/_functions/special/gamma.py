"""The gamma and zeta functions, and their relatives."""

import math

from gparray._core import dtypes
from gparray._functions.arguments.conversion import ArrayLike, unscalar
from gparray._functions.special.elementary import sindg
from gparray._functions.special.evaluating import (
    Arguments,
    call,
    fused,
    in_library,
    is_complex,
    on_host,
)
from gparray._functions.standard import elementwise, utility
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.ranges import to_real
from gparray._ops import special
from gparray._runtime import Array


def gamma(z: ArrayLike, /) -> Array:
    """The gamma function."""
    return in_library("gamma", z, takes_complex=True)


def rgamma(z: ArrayLike, /) -> Array:
    """``1 / gamma(z)``."""
    return in_library("rgamma", z, takes_complex=True)


def gammaln(x: ArrayLike, /) -> Array:
    """``log(abs(gamma(x)))``."""
    return fused(special.GAMMALN, x)


def loggamma(z: ArrayLike, /) -> Array:
    """The principal branch of the logarithm of ``gamma``."""
    return in_library("loggamma", z, takes_complex=True)


def gammasgn(x: ArrayLike, /) -> Array:
    """The sign of ``gamma``, and NaN at the negative integers."""
    arguments = Arguments("gammasgn", (x,))
    (value,) = arguments.arrays
    below = elementwise.floor(value)
    sign = where(value >= 0, elementwise.copysign(1, value), 1 - 2 * (below % 2))
    return arguments.result(where((value < 0) & (value == below), math.nan, sign))


def psi(z: ArrayLike, /) -> Array:
    """The digamma function: the derivative of ``loggamma``."""
    if is_complex("psi", z):
        return in_library("psi", z, takes_complex=True)
    return fused(special.PSI, z)


def polygamma(n: ArrayLike, x: ArrayLike, /) -> Array:
    """The ``n``-th derivative of ``psi``."""
    arguments = Arguments("polygamma", (n, x))
    order, value = arguments.arrays
    higher = (-1.0) ** (order + 1) * call("gamma", order + 1) * call("zeta", order + 1, value)
    result = where(order == 0, psi(value), higher)
    if arguments.types[0] in dtypes.FLOATING:
        result = arguments.result(result)
    return unscalar(result)  # SciPy's is a 0-d array too.


def multigammaln(a: ArrayLike, d: int | Array, /) -> Array:
    """The logarithm of the multivariate gamma function of dimension ``d``.

    It waits for the device, to check that ``a`` is in the domain.
    """
    dimension = to_real("multigammaln", "d", d)
    if not (dimension >= 1 and float(dimension).is_integer()):
        raise ValueError(f"multigammaln: d must be a positive integer, not {dimension}")
    (value,) = Arguments("multigammaln", (a,)).arrays
    if utility.any(value <= (dimension - 1) / 2):
        raise ValueError(f"multigammaln: a must exceed (d - 1) / 2, which is {(dimension - 1) / 2}")
    total = gammaln(value) + dimension * (dimension - 1) / 4 * math.log(math.pi)
    for index in range(1, int(dimension)):
        total = total + gammaln(value - index / 2)
    return total


def betaln(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The logarithm of the magnitude of the beta function."""
    return in_library("betaln", a, b)


def binom(x: ArrayLike, y: ArrayLike, /) -> Array:
    """The binomial coefficient of two real numbers."""
    return in_library("binom", x, y)


def poch(z: ArrayLike, m: ArrayLike, /) -> Array:
    """The rising factorial, ``gamma(z + m) / gamma(z)``."""
    return in_library("poch", z, m)


def zeta(x: ArrayLike, /, q: ArrayLike | None = None) -> Array:
    """The Hurwitz zeta function, or Riemann's if ``q`` is None."""
    given = (x,) if q is None else (x, q)
    if is_complex("zeta", *given):
        return on_host("zeta", "for complex input", *given)
    if q is not None:
        return in_library("zeta", x, q)
    arguments = Arguments("zeta", given)
    (value,) = arguments.arrays
    # Below zero, adding 1 to zetac would lose the digits of a small result.
    mirrored = 1 - elementwise.minimum(value, 0)
    growth = elementwise.exp(gammaln(mirrored) - mirrored * math.log(2 * math.pi))
    base = 1 + call("zetac", where(value < -1, mirrored, value))
    sine = sindg(value % 4 * 90)
    reflected = where(sine == 0, 0, 2 * sine * growth * base)
    return arguments.result(where(value < -1, reflected, base))


def zetac(x: ArrayLike, /) -> Array:
    """Riemann's zeta function minus 1."""
    return in_library("zetac", x)


def hyp1f1(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """The confluent hypergeometric function. Runs on the host."""
    return on_host("hyp1f1", "since CuPy lacks it", a, b, x)
