"""Real operations for which NumPy has no ufunc, or one that departs from the standard."""

import math
from functools import cache

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import HostArray


def _bits(x: HostArray) -> HostArray:
    return x.view(f"u{x.itemsize}")


def copy(x: HostArray, out: HostArray) -> None:
    out[...] = x


def where(condition: HostArray, a: HostArray, b: HostArray, out: HostArray) -> None:
    out[...] = np.where(condition, a, b)


def keep_lower(diagonal: HostArray, limit: HostArray, x: HostArray, out: HostArray) -> None:
    """Keeps the elements on and below a diagonal, and zeroes the others."""
    where(diagonal <= limit, x, np.zeros(1, x.dtype), out)


def ramp(position: HostArray, start: HostArray, step: HostArray, out: HostArray) -> None:
    """Computes ``start + position * step``, and exactly ``start`` for the first element."""
    np.add(start, position * step, out=out)
    np.copyto(out, start, where=position == 0)


def sort_key(x: HostArray, out: HostArray) -> None:
    """Replaces every NaN with the positive one, which sorts last."""
    out[...] = x
    np.copyto(out, np.nan, where=np.isnan(x))


def binade(x: HostArray, out: HostArray) -> None:
    """Computes the power of two at or below the magnitude of the larger component."""
    size = np.maximum(np.abs(x.real), np.abs(x.imag))
    _bits(out)[...] = _bits(size) & _bits(np.array([np.inf], out.dtype))


def rsqrt(x: HostArray, out: HostArray) -> None:
    np.divide(1, np.sqrt(x, out=out), out=out)


def is_negative(x: HostArray, out: HostArray) -> None:
    np.less(x, 0, out=out)


def maximum(a: HostArray, b: HostArray, out: HostArray) -> None:
    np.maximum(a, b, out=out)
    _settle_ties(np.bitwise_and, a, b, out)


def minimum(a: HostArray, b: HostArray, out: HostArray) -> None:
    np.minimum(a, b, out=out)
    _settle_ties(np.bitwise_or, a, b, out)


def _settle_ties(combine: np.ufunc, a: HostArray, b: HostArray, out: HostArray) -> None:
    """Orders -0 before +0, since NumPy's choice between them depends on the processor."""
    if a.dtype in dtypes.REAL_FLOATING and (tied := a == b).any():
        where(tied, combine(_bits(a), _bits(b)), _bits(out), _bits(out))


def clip(x: HostArray, low: HostArray, high: HostArray, out: HostArray) -> None:
    raised = np.empty_like(out)
    maximum(x, low, raised)
    minimum(raised, high, out)


def nextafter(a: HostArray, b: HostArray, out: HostArray) -> None:
    np.nextafter(a, b, out=out)
    np.copyto(out, b, where=a == b)


def floor_divide(a: HostArray, b: HostArray, out: HostArray) -> None:
    np.floor_divide(a, b, out=out)
    if a.dtype in dtypes.REAL_FLOATING:
        np.divide(a, b, out=out, where=np.isinf(a) | np.isinf(b))


def power(x: HostArray, y: HostArray, out: HostArray) -> None:
    if x.dtype in dtypes.INTEGRAL:
        np.power(x, y, out=out)
        return
    small = (y == 2) | (y == 3) | (y == 4)
    if not small.all():
        # One element alone would reach NumPy's shortcuts for scalar exponents, such as sqrt.
        if len(x) == 1:
            out[...] = np.power(np.repeat(x, 2), np.repeat(y, 2))[0]
        else:
            np.power(x, y, out=out)
    if small.any():
        squared = x * x
        np.copyto(out, squared, where=y == 2)
        np.multiply(squared, x, out=out, where=y == 3)
        np.multiply(squared, squared, out=out, where=y == 4)


def round_to_fraction(x: HostArray, parts: HostArray, out: HostArray) -> None:
    scaled = x * parts
    where(np.isfinite(scaled), np.rint(scaled) / parts, x, out)


def round_to_multiple(x: HostArray, unit: HostArray, out: HostArray) -> None:
    if x.dtype in dtypes.INTEGRAL:
        size = np.where(x < 0, -x.astype(np.uint64), x.astype(np.uint64))
        count, rest = np.divmod(size, unit)
        rounded = (count + (rest + (count & 1) > unit // 2)) * unit
        where(x < 0, -rounded, rounded, out)
    else:
        count = np.rint(x / unit)
        where(np.isfinite(x), np.where(count == 0, count, count * unit), x, out)


_ERF_NODES_PER_UNIT = 128
_ERF_SATURATION = 6  # erf(6) rounds to 1.


@cache
def _erf_taylor_tables() -> list[HostArray]:
    """Taylor coefficients at evenly spaced nodes; the derivatives are Hermite polynomials."""
    nodes = np.arange(_ERF_SATURATION * _ERF_NODES_PER_UNIT + 1) / _ERF_NODES_PER_UNIT
    tables = [np.array([math.erf(node) for node in nodes])]
    previous, derivative = np.zeros_like(nodes), 2 / math.sqrt(math.pi) * np.exp(-nodes * nodes)
    for order in range(1, 8):
        tables.append(derivative / math.factorial(order))
        previous, derivative = derivative, -2 * (nodes * derivative + (order - 1) * previous)
    return tables


def erf(x: HostArray, out: HostArray) -> None:
    """Sums a Taylor series about the nearest node. NumPy has no erf, and SciPy is optional."""
    size = np.minimum(np.abs(x, dtype=np.float64), _ERF_SATURATION)
    node = np.rint(size * _ERF_NODES_PER_UNIT)
    distance = size - node / _ERF_NODES_PER_UNIT
    index = node.astype(np.intp)
    total = np.zeros_like(size)
    for table in reversed(_erf_taylor_tables()):
        total *= distance
        total += table.take(index, mode="clip")  # NaN has an arbitrary index.
    np.copysign(total, x, out=out)
