"""Cumulative distribution functions.

In the names, a final ``c`` marks the upper tail, and a final ``i`` or ``inv`` the inverse.
"""

from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.special.evaluating import (
    fused,
    in_library,
    with_counts,
)
from gparray._ops import special
from gparray._runtime import Array


def betainc(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """The regularised incomplete beta function."""
    return fused(special.BETAINC, a, b, x)


def betaincc(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """``1 - betainc(a, b, x)``, accurate where that is small."""
    return fused(special.BETAINCC, a, b, x)


def betaincinv(a: ArrayLike, b: ArrayLike, y: ArrayLike, /) -> Array:
    """The ``x`` at which ``betainc`` is ``y``."""
    return fused(special.BETAINCINV, a, b, y)


def stdtr(df: ArrayLike, t: ArrayLike, /) -> Array:
    """Student's t distribution function."""
    return fused(special.STDTR, df, t)


def stdtrit(df: ArrayLike, p: ArrayLike, /) -> Array:
    """The ``t`` at which ``stdtr`` is ``p``."""
    return fused(special.STDTRIT, df, p)


def fdtr(dfn: ArrayLike, dfd: ArrayLike, x: ArrayLike, /) -> Array:
    """The F distribution function."""
    return fused(special.FDTR, dfn, dfd, x)


def fdtrc(dfn: ArrayLike, dfd: ArrayLike, x: ArrayLike, /) -> Array:
    """The upper tail of the F distribution."""
    return fused(special.FDTRC, dfn, dfd, x)


def fdtri(dfn: ArrayLike, dfd: ArrayLike, p: ArrayLike, /) -> Array:
    """The ``x`` at which ``fdtr`` is ``p``."""
    return fused(special.FDTRI, dfn, dfd, p)


def gammainc(a: ArrayLike, x: ArrayLike, /) -> Array:
    """The regularised lower incomplete gamma function."""
    return in_library("gammainc", a, x)


def gammaincc(a: ArrayLike, x: ArrayLike, /) -> Array:
    """The regularised upper incomplete gamma function."""
    return in_library("gammaincc", a, x)


def gammaincinv(a: ArrayLike, y: ArrayLike, /) -> Array:
    """The ``x`` at which ``gammainc`` is ``y``."""
    return in_library("gammaincinv", a, y)


def gammainccinv(a: ArrayLike, y: ArrayLike, /) -> Array:
    """The ``x`` at which ``gammaincc`` is ``y``."""
    return in_library("gammainccinv", a, y)


def chdtr(v: ArrayLike, x: ArrayLike, /) -> Array:
    """The chi-squared distribution function."""
    return in_library("chdtr", v, x)


def chdtrc(v: ArrayLike, x: ArrayLike, /) -> Array:
    """The upper tail of the chi-squared distribution."""
    return in_library("chdtrc", v, x)


def chdtri(v: ArrayLike, p: ArrayLike, /) -> Array:
    """The ``x`` at which ``chdtrc`` is ``p``."""
    return in_library("chdtri", v, p)


def gdtr(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """The gamma distribution function, for rate ``a`` and shape ``b``."""
    return in_library("gdtr", a, b, x)


def gdtrc(a: ArrayLike, b: ArrayLike, x: ArrayLike, /) -> Array:
    """The upper tail of the gamma distribution."""
    return in_library("gdtrc", a, b, x)


def bdtr(k: ArrayLike, n: ArrayLike, p: ArrayLike, /) -> Array:
    """The chance of at most ``k`` successes in ``n`` trials."""
    return in_library("bdtr", k, n, p, counts=(1,))


def bdtrc(k: ArrayLike, n: ArrayLike, p: ArrayLike, /) -> Array:
    """The chance of more than ``k`` successes in ``n`` trials."""
    return in_library("bdtrc", k, n, p, counts=(1,))


def bdtri(k: ArrayLike, n: ArrayLike, y: ArrayLike, /) -> Array:
    """The ``p`` at which ``bdtr`` is ``y``."""
    return in_library("bdtri", k, n, y, counts=(1,))


def nbdtr(k: ArrayLike, n: ArrayLike, p: ArrayLike, /) -> Array:
    """The chance of at most ``k`` failures before ``n`` successes."""
    return with_counts("nbdtr", (0, 1), k, n, p)


def nbdtrc(k: ArrayLike, n: ArrayLike, p: ArrayLike, /) -> Array:
    """The chance of more than ``k`` failures before ``n`` successes."""
    return with_counts("nbdtrc", (0, 1), k, n, p)


def nbdtri(k: ArrayLike, n: ArrayLike, y: ArrayLike, /) -> Array:
    """The ``p`` at which ``nbdtr`` is ``y``."""
    return with_counts("nbdtri", (0, 1), k, n, y)


def pdtr(k: ArrayLike, m: ArrayLike, /) -> Array:
    """The chance of at most ``k`` Poisson events, for the mean ``m``."""
    return in_library("pdtr", k, m)


def pdtrc(k: ArrayLike, m: ArrayLike, /) -> Array:
    """The chance of more than ``k`` Poisson events."""
    return in_library("pdtrc", k, m)


def pdtri(k: ArrayLike, y: ArrayLike, /) -> Array:
    """The mean at which ``pdtr`` is ``y``."""
    return with_counts("pdtri", (0,), k, y)
