"""The class ``poly1d``, and the functions that take one or a vector of coefficients."""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from gparray._core.dtypes import HostArray
from gparray._functions.arguments.conversion import ArrayLike, as_array, to_arrays
from gparray._functions.arguments.host_copies import array_protocol, to_numpy
from gparray._functions.linalg.decompositions import eigvals
from gparray._functions.numpy.convolution import convolve
from gparray._functions.numpy.logic.metadata import isscalar
from gparray._functions.numpy.polynomials import arithmetic
from gparray._functions.standard import utility
from gparray._functions.standard.creation import ones, zeros, zeros_like
from gparray._runtime import Array


class poly1d:
    """A polynomial, made from its coefficients or, with ``r``, from its roots.

    It can be called, and has Python's arithmetic. ``p[k]`` is the coefficient of ``x ** k``. Making
    one drops leading zeros, and so waits for the device.

    >>> import gparray as xp
    >>> p = xp.poly1d([1, -3, 2])
    >>> (p * p).deriv()(3).item()
    12
    """

    def __init__(self, c_or_r: ArrayLike, r: bool = False, variable: str | None = None) -> None:
        self._coefficients: Array
        self._variable: str
        if isinstance(c_or_r, poly1d):
            self._coefficients, self._variable = c_or_r.coeffs, variable or c_or_r.variable
        else:
            if isinstance(c_or_r, np.poly1d):
                variable = variable or c_or_r.variable
            (given,) = _vectors("poly1d", poly(c_or_r) if r else c_or_r)
            self._coefficients, self._variable = arithmetic.trimmed(given), variable or "x"

    @property
    def coeffs(self) -> Array:
        """The coefficients, from the highest power down. Writing to them changes the polynomial."""
        return self._coefficients

    @coeffs.setter
    def coeffs(self, value: Array) -> None:
        if value is not self._coefficients:  # `p.coeffs *= 2` assigns the same array.
            raise AttributeError("a poly1d's coeffs can be written to, but not replaced")

    @property
    def order(self) -> int:
        """The highest power."""
        return len(self.coeffs) - 1

    @property
    def roots(self) -> Array:
        """The values at which the polynomial is zero."""
        return roots(self)

    @property
    def variable(self) -> str:
        """The variable's name, for printing."""
        return self._variable

    c = coef = coefficients = coeffs
    o, r = order, roots

    def deriv(self, m: int = 1) -> "poly1d":
        """The derivative of order ``m``."""
        return poly1d(polyder(self.coeffs, m))

    def integ(self, m: int = 1, k: ArrayLike = 0) -> "poly1d":
        """The antiderivative of order ``m``, with the constants of integration ``k``."""
        return poly1d(polyint(self.coeffs, m, k))

    def __call__(self, val: ArrayLike) -> "Polynomial":
        return polyval(self, val)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return array_protocol(self.coeffs, dtype, copy)

    def __repr__(self) -> str:
        return repr(np.poly1d(to_numpy(self.coeffs)))

    def __str__(self) -> str:
        return str(np.poly1d(to_numpy(self.coeffs), variable=self.variable))

    def __len__(self) -> int:
        return self.order

    def __iter__(self) -> Iterator[Array]:
        return iter(self.coeffs)

    def __getitem__(self, power: int) -> Array:
        if 0 <= power <= self.order:
            return self.coeffs[self.order - power]
        return zeros((), self.coeffs.dtype, device=self.coeffs.device)[()]

    def __setitem__(self, power: int, value: ArrayLike) -> None:
        if power < 0:
            raise ValueError(f"a poly1d has no negative powers, such as {power}")
        longer = arithmetic.widened(self.coeffs, power + 1)
        longer[-1 - power] = value
        self._coefficients = longer

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, poly1d):
            return NotImplemented
        return self.order == other.order and bool(utility.all(self.coeffs == other.coeffs))

    __hash__ = None  # type: ignore[assignment]

    def __pos__(self) -> "poly1d":
        return self

    def __neg__(self) -> "poly1d":
        return poly1d(-self.coeffs)

    def __add__(self, other: ArrayLike) -> "Polynomial":
        return polyadd(self, other)

    def __sub__(self, other: ArrayLike) -> "Polynomial":
        return polysub(self, other)

    def __rsub__(self, other: ArrayLike) -> "Polynomial":
        return polysub(other, self)

    def __mul__(self, other: ArrayLike) -> "Polynomial":
        return poly1d(self.coeffs * other) if isscalar(other) else polymul(self, other)

    __radd__, __rmul__ = __add__, __mul__

    def __truediv__(self, other: ArrayLike) -> "poly1d | tuple[Polynomial, Polynomial]":
        return poly1d(self.coeffs / other) if isscalar(other) else polydiv(self, other)

    def __rtruediv__(self, other: ArrayLike) -> "poly1d | tuple[Polynomial, Polynomial]":
        return poly1d(other / self.coeffs) if isscalar(other) else polydiv(other, self)

    def __pow__(self, exponent: int) -> "poly1d":
        if not isscalar(exponent) or int(exponent) != exponent or exponent < 0:
            raise ValueError(f"a poly1d's exponent must be a whole number from 0, not {exponent!r}")
        power = ones(1, int, device=self.coeffs.device)
        for _ in range(exponent):
            power = convolve(self.coeffs, power)
        return poly1d(power)


Polynomial: TypeAlias = Array | poly1d
_CLASSES = (poly1d, np.poly1d)


def _unwrapped(x: ArrayLike) -> ArrayLike:
    return x.coeffs if isinstance(x, _CLASSES) else x


def _vectors(caller: str, *given: ArrayLike) -> list[Array]:
    _, arrays = to_arrays(caller, list(map(_unwrapped, given)))
    for x in arrays:
        if x.ndim > 1:
            raise ValueError(f"{caller} needs a vector of coefficients, not shape {x.shape}")
    return [x if x.ndim else x[None] for x in arrays]


def _like(result: Array, *given: ArrayLike) -> Polynomial:
    """A poly1d if any of the arguments was one."""
    return poly1d(result) if any(isinstance(each, _CLASSES) for each in given) else result


def poly(seq_of_zeros: ArrayLike) -> Array:
    """The coefficients of the monic polynomial with these roots, or with a matrix's eigenvalues."""
    given = as_array(_unwrapped(seq_of_zeros))
    is_square = given.ndim == 2 and given.size and len(given) == given.shape[1]
    if given.ndim > 1 and not is_square:
        raise ValueError(f"poly needs a vector or a square matrix, not shape {given.shape}")
    if not given.size:
        return ones((), device=given.device)[()]
    return arithmetic.from_roots(eigvals(given) if is_square else given.reshape(-1))


def roots(p: ArrayLike) -> Array:
    """The roots of a polynomial. They are real if they all can be, so it waits for the device."""
    return arithmetic.roots_of(*_vectors("roots", p))


def polyval(p: ArrayLike, x: ArrayLike) -> Polynomial:
    """The polynomial's values at ``x``, by Horner's rule, or its composition with a poly1d."""
    _, (terms, points) = to_arrays("polyval", [_unwrapped(p), _unwrapped(x)])
    if not terms.ndim:
        raise TypeError("polyval needs a sequence of coefficients, not a number")
    if isinstance(x, _CLASSES):
        inner = poly1d(points)
        composed: Polynomial = poly1d(points * 0)
        for term in terms:
            composed = polyadd(polymul(composed, inner), term)
        return composed
    values = zeros_like(points)
    for k in range(len(terms)):
        values = values * points + terms[k, ...]  # A view, where an element would be a copy.
    return values


def polyadd(a1: ArrayLike, a2: ArrayLike) -> Polynomial:
    """The sum of two polynomials."""
    p, q = _vectors("polyadd", a1, a2)
    return _like(arithmetic.widened(p, len(q)) + arithmetic.widened(q, len(p)), a1, a2)


def polysub(a1: ArrayLike, a2: ArrayLike) -> Polynomial:
    """The difference of two polynomials."""
    p, q = _vectors("polysub", a1, a2)
    return _like(arithmetic.widened(p, len(q)) - arithmetic.widened(q, len(p)), a1, a2)


def polymul(a1: ArrayLike, a2: ArrayLike) -> Polynomial:
    """The product of two polynomials, without their leading zeros."""
    p, q = map(arithmetic.trimmed, _vectors("polymul", a1, a2))
    return _like(convolve(p, q), a1, a2)


def polydiv(u: ArrayLike, v: ArrayLike) -> tuple[Polynomial, Polynomial]:
    """The quotient and the remainder of two polynomials."""
    quotient, remainder = arithmetic.divided(*_vectors("polydiv", u, v))
    return _like(quotient, u, v), _like(remainder, u, v)


def polyder(p: ArrayLike, m: int = 1) -> Polynomial:
    """A polynomial's derivative of order ``m``."""
    return _like(arithmetic.derivative(_vectors("polyder", p)[0], m), p)


def polyint(p: ArrayLike, m: int = 1, k: ArrayLike | None = None) -> Polynomial:
    """A polynomial's antiderivative of order ``m``. ``k`` holds the constants of integration."""
    return _like(arithmetic.integral(_vectors("polyint", p)[0], m, k), p)
