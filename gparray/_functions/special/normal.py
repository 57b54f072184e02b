"""The error function and the normal distribution."""

from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.special.evaluating import (
    fused,
    fused_if_real,
    in_library,
    is_complex,
    on_host,
)
from gparray._ops import special
from gparray._runtime import Array


def erf(x: ArrayLike, /) -> Array:
    """The error function."""
    return fused_if_real(special.ERF, x)


def erfc(x: ArrayLike, /) -> Array:
    """``1 - erf(x)``, accurate for large ``x``."""
    return fused_if_real(special.ERFC, x)


def erfcx(x: ArrayLike, /) -> Array:
    """``exp(x**2) * erfc(x)``, with no overflow on the way."""
    if is_complex("erfcx", x):
        return on_host("erfcx", "for complex input", x)
    return in_library("erfcx", x)


def erfinv(y: ArrayLike, /) -> Array:
    """The inverse of ``erf``."""
    return fused(special.ERFINV, y)


def ndtr(x: ArrayLike, /) -> Array:
    """The standard normal distribution function."""
    return fused_if_real(special.NDTR, x)


def log_ndtr(x: ArrayLike, /) -> Array:
    """``log(ndtr(x))``, accurate in both tails."""
    return fused_if_real(special.LOG_NDTR, x)


def ndtri(p: ArrayLike, /) -> Array:
    """The inverse of ``ndtr``."""
    return fused(special.NDTRI, p)
