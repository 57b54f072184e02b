"""Bessel and Legendre functions."""

import math
from typing import Any

from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.special.evaluating import (
    Arguments,
    call,
    in_library,
    on_host,
)
from gparray._functions.standard import elementwise, utility
from gparray._functions.standard.elementwise import where
from gparray._runtime import Array

# CuPy scales the modified functions after computing them, which overflows from about 700. So large
# arguments use an asymptotic series.
_SERIES_FROM = 500
_SERIES_TERMS = 6


def _scaled(name: str, x: ArrayLike, order: int, *, grows: bool) -> Array:
    """An exponentially scaled modified Bessel function: I if it ``grows``, and otherwise K."""
    arguments = Arguments(name, (x,))
    (value,) = arguments.arrays
    size = abs(value) if grows else value
    step = (-0.125 if grows else 0.125) / size
    series: Any = 1
    for k in range(_SERIES_TERMS, 0, -1):  # Hankel's expansion.
        series = 1 + series * step * ((4 * order**2 - (2 * k - 1) ** 2) / k)
    far = series * math.sqrt(1 / (2 * math.pi) if grows else math.pi / 2) / elementwise.sqrt(size)
    if order:
        far = elementwise.copysign(far, value)
    return arguments.result(where(size > _SERIES_FROM, far, call(name, value)))


def j0(x: ArrayLike, /) -> Array:
    """The Bessel function of the first kind and order 0."""
    return in_library("j0", x)


def j1(x: ArrayLike, /) -> Array:
    """The Bessel function of the first kind and order 1."""
    return in_library("j1", x)


def y0(x: ArrayLike, /) -> Array:
    """The Bessel function of the second kind and order 0."""
    return in_library("y0", x)


def y1(x: ArrayLike, /) -> Array:
    """The Bessel function of the second kind and order 1."""
    return in_library("y1", x)


def yn(n: ArrayLike, x: ArrayLike, /) -> Array:
    """The Bessel function of the second kind and integer order ``n``."""
    arguments = Arguments("yn", (n, x))
    order, value = arguments.arrays
    # CUDA gives NaN for negative orders.
    size = call("yn", abs(order), value, counts=(0,))
    return arguments.result_of_counts(
        where(order < 0, 1 - 2 * (elementwise.trunc(order) % 2), 1) * size, (0,)
    )


def i0(x: ArrayLike, /) -> Array:
    """The modified Bessel function of the first kind and order 0."""
    return in_library("i0", x)


def i0e(x: ArrayLike, /) -> Array:
    """The scaled Bessel function ``exp(-abs(x)) * i0(x)``."""
    return _scaled("i0e", x, 0, grows=True)


def i1(x: ArrayLike, /) -> Array:
    """The modified Bessel function of the first kind and order 1."""
    return in_library("i1", x)


def i1e(x: ArrayLike, /) -> Array:
    """The scaled Bessel function ``exp(-abs(x)) * i1(x)``."""
    return _scaled("i1e", x, 1, grows=True)


def k0(x: ArrayLike, /) -> Array:
    """The modified Bessel function of the second kind and order 0."""
    return in_library("k0", x)


def k0e(x: ArrayLike, /) -> Array:
    """The scaled Bessel function ``exp(x) * k0(x)``."""
    return _scaled("k0e", x, 0, grows=False)


def k1(x: ArrayLike, /) -> Array:
    """The modified Bessel function of the second kind and order 1."""
    return in_library("k1", x)


def k1e(x: ArrayLike, /) -> Array:
    """The scaled Bessel function ``exp(x) * k1(x)``."""
    return _scaled("k1e", x, 1, grows=False)


def lpmv(m: ArrayLike, v: ArrayLike, x: ArrayLike, /) -> Array:
    """The associated Legendre function of order ``m`` and degree ``v``.

    It waits for the device to check ``v``, since fractional degrees run on the host.
    """
    arguments = Arguments("lpmv", (m, v, x))
    order, degree, point = arguments.arrays
    if utility.any(degree % 1 > 0):
        return on_host("lpmv", "for fractional degrees, which CuPy gets wrong", m, v, x)
    result = call("lpmv", order, degree, point, counts=(0, 1))
    return arguments.result(where(order % 1 == 0, result, math.nan))
