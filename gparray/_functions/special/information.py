"""Logistic functions, entropies, losses and power transforms."""

import math
from collections.abc import Callable

from gparray._core import dtypes
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.special.evaluating import (
    Arguments,
    fused,
    in_library,
    is_complex,
)
from gparray._functions.standard import elementwise
from gparray._functions.standard.elementwise import where
from gparray._ops import special
from gparray._runtime import Array


def expit(x: ArrayLike, /) -> Array:
    """The logistic function ``1 / (1 + exp(-x))``."""
    return fused(special.EXPIT, x)


def logit(p: ArrayLike, /) -> Array:
    """``log(p / (1 - p))``, the inverse of ``expit``."""
    return fused(special.LOGIT, p)


def _complex_product(name: str, log: Callable[[Array], Array], x: ArrayLike, y: ArrayLike) -> Array:
    arguments = Arguments(name, (x, y), takes_complex=True)
    factor, value = (convert(each, dtypes.COMPLEX128) for each in arguments.arrays)
    return arguments.result(where((factor == 0) & (value == value), 0, factor * log(value)))


def xlogy(x: ArrayLike, y: ArrayLike, /) -> Array:
    """``x * log(y)``, and 0 where ``x`` is 0."""
    if is_complex("xlogy", x, y):
        return _complex_product("xlogy", elementwise.log, x, y)
    return fused(special.XLOGY, x, y)


def xlog1py(x: ArrayLike, y: ArrayLike, /) -> Array:
    """``x * log1p(y)``, and 0 where ``x`` is 0."""
    if is_complex("xlog1py", x, y):
        return _complex_product("xlog1py", elementwise.log1p, x, y)
    return fused(special.XLOG1PY, x, y)


def entr(x: ArrayLike, /) -> Array:
    """``-x * log(x)``, which is 0 at 0 and -inf for negative ``x``."""
    return fused(special.ENTR, x)


def rel_entr(x: ArrayLike, y: ArrayLike, /) -> Array:
    """``x * log(x / y)``: 0 where ``x`` is 0, and inf outside the domain."""
    return fused(special.REL_ENTR, x, y)


def kl_div(x: ArrayLike, y: ArrayLike, /) -> Array:
    """``rel_entr(x, y) - x + y``."""
    return in_library("kl_div", x, y)


def huber(delta: ArrayLike, r: ArrayLike, /) -> Array:
    """The Huber loss: ``r**2 / 2`` while ``abs(r) <= delta``, and linear beyond."""
    return in_library("huber", delta, r)


def pseudo_huber(delta: ArrayLike, r: ArrayLike, /) -> Array:
    """``delta**2 * (sqrt(1 + (r / delta)**2) - 1)``, a smooth ``huber``."""
    arguments = Arguments("pseudo_huber", (delta, r))
    width, residual = arguments.arrays
    # CuPy's version subtracts, and gives 0 for small residuals.
    loss = width * width * elementwise.expm1(0.5 * elementwise.log1p((residual / width) ** 2))
    is_zero = (width == 0) | ((residual == 0) & ~elementwise.isfinite(width * width))
    return arguments.result(where(width < 0, math.inf, where(is_zero, 0, loss)))


def boxcox(x: ArrayLike, lmbda: ArrayLike, /) -> Array:
    """The Box-Cox transform ``(x**lmbda - 1) / lmbda``, or ``log(x)`` if ``lmbda`` is 0."""
    return in_library("boxcox", x, lmbda)


def boxcox1p(x: ArrayLike, lmbda: ArrayLike, /) -> Array:
    """``boxcox(1 + x, lmbda)``, accurate near zero."""
    return in_library("boxcox1p", x, lmbda)


def inv_boxcox(y: ArrayLike, lmbda: ArrayLike, /) -> Array:
    """The inverse of ``boxcox``."""
    return in_library("inv_boxcox", y, lmbda)


def inv_boxcox1p(y: ArrayLike, lmbda: ArrayLike, /) -> Array:
    """The inverse of ``boxcox1p``."""
    return in_library("inv_boxcox1p", y, lmbda)
