"""NumPy versions of the complex operations where the ufunc departs from the standard.

Most call the ufunc, and then correct the few elements that need it.
"""

from collections.abc import Callable

import numpy as np

from gparray._core.dtypes import HostArray

_NAN = complex(np.nan, np.nan)


def _parts(z: HostArray) -> HostArray:
    return z.view(z.real.dtype)


def _join(real: HostArray, imag: HostArray, dtype: np.dtype[np.generic]) -> HostArray:
    """Unlike ``real + 1j * imag``, this keeps infinities and signed zeros."""
    z: HostArray = np.empty(len(real), dtype)
    z.real[...], z.imag[...] = real, imag
    return z


def by_parts(function: Callable[..., object]) -> Callable[..., None]:
    """Extends a real function to the real and imaginary parts. Further operands are real."""

    def complex_function(z: HostArray, *others: HostArray, out: HostArray) -> None:
        function(_parts(z), *(np.repeat(other, 2) for other in others), out=_parts(out))

    return complex_function


def reciprocal(z: HostArray, out: HostArray) -> None:
    np.divide(1, z, out=out)


def sign(z: HostArray, out: HostArray) -> None:
    length = np.abs(z)
    np.divide(z.real, length, out=out.real)
    np.divide(z.imag, length, out=out.imag)
    limits = np.finfo(length.dtype)
    extreme = ~((length >= limits.smallest_normal) & (length <= limits.max))
    if extreme.any():
        w = z[extreme]
        scale = np.where(length[extreme] < 1, 2.0**60, 0.5)
        mended = np.sign(_join(w.real * scale, w.imag * scale, z.dtype))
        out[extreme] = np.where(np.isnan(w), _NAN, np.where(w == 0, 0, mended))


def expm1(z: HostArray, out: HostArray) -> None:
    np.expm1(z, out=out)
    out.real[...] += 0  # Makes expm1(-0 + 0j) positive.
    extreme = ~(np.isfinite(out) & np.isfinite(z))
    if extreme.any():
        out[extreme] = np.exp(z[extreme]) - 1


def log1p(z: HostArray, out: HostArray) -> None:
    x, y = np.ascontiguousarray(z.real), np.ascontiguousarray(z.imag)
    np.arctan2(y, 1 + x, out=out.imag)
    excess = x * (2 + x) + y * y  # |1 + z|^2 - 1
    out.real[...] = np.log1p(excess) / 2
    far = ~((excess > -0.5) & (excess < np.inf))
    if far.any():
        length = np.hypot(1 + x[far], y[far])
        logarithm = np.log(length)
        limits = np.finfo(length.dtype)
        extreme = (length < limits.smallest_normal) | (length > limits.max)
        logarithm[extreme] = np.log(z[far][extreme] + 1).real
        out.real[far] = logarithm


def _mend_tangent(along: HostArray, across: HostArray, out_across: HostArray) -> None:
    """Gives the zero at infinity the sign of ``across``, where C uses that of sin(2 * across)."""
    infinite = np.isinf(along)
    if infinite.any():
        out_across[infinite] = np.copysign(0, across[infinite])


def tanh(z: HostArray, out: HostArray) -> None:
    np.tanh(z, out=out)
    _mend_tangent(z.real, z.imag, out.imag)


def tan(z: HostArray, out: HostArray) -> None:
    np.tan(z, out=out)
    _mend_tangent(z.imag, z.real, out.real)


def power(z: HostArray, w: HostArray, out: HostArray) -> None:
    """Computes in complex128, since the exponent magnifies the logarithm's error."""
    z, w = z.astype(np.complex128), w.astype(np.complex128)
    result = np.power(z, w)
    multiplied = (w.imag == 0) & (w.real == np.rint(w.real)) & (np.abs(w.real) < 100)
    extreme = ~(np.isfinite(z) & np.isfinite(w)) & ~multiplied & (z != 0)
    if extreme.any():
        result[extreme] = np.exp(w[extreme] * np.log(z[extreme]))
    result[(result == 0) & ~multiplied] = 0  # Its signs could come from a NaN angle.
    out[...] = result
