"""Arithmetic on vectors of coefficients, which run from the highest power down."""

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._core.shapes import to_int
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert
from gparray._functions.linalg.decompositions import eigvals
from gparray._functions.numpy.convolution import convolve
from gparray._functions.standard import utility
from gparray._functions.standard.creation import eye, zeros
from gparray._functions.standard.elementwise import conj
from gparray._functions.standard.joining import concat
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.reducing import floating_dtype
from gparray._functions.standard.searching import argmax
from gparray._functions.standard.sorting import sort
from gparray._runtime import Array

# NumPy drops the leading coefficients of a remainder up to this size.
_NEGLIGIBLE = 1e-8


def _count_leading(is_true: Array) -> int:
    """How many elements come before the first false one. Waits for the device."""
    return int(argmax(concat([~is_true, ~zeros(1, dtypes.BOOL, device=is_true.device)])))


def trimmed(p: Array) -> Array:
    """A view without the leading zeros, or a single zero if nothing else is left."""
    rest = p[_count_leading(p == 0) :]
    return rest if rest.size else zeros(1, p.dtype, device=p.device)


def widened(p: Array, length: int) -> Array:
    """The same polynomial with at least this many coefficients."""
    if len(p) >= length:
        return p
    return concat([zeros(length - len(p), p.dtype, device=p.device), p])


def _order(caller: str, m: int) -> int:
    if (count := to_int(caller, "m", m)) < 0:
        raise ValueError(f"{caller}: m must not be negative, but is {count}")
    return count


def derivative(p: Array, m: int) -> Array:
    for _ in range(_order("polyder", m)):
        p = p[:-1] * arange(len(p) - 1, 0, -1, device=p.device)
    return p


def integral(p: Array, m: int, k: ArrayLike | None) -> Array:
    count, constants = _order("polyint", m), as_array_beside("polyint", 0.0 if k is None else k, p)
    if constants.ndim > 1 or (constants.size != 1 and constants.size < count):
        raise ValueError(f"polyint: k must hold 1 or {count} numbers, not shape {constants.shape}")
    for step in range(count):
        constant = constants.reshape(-1)[step % constants.size, None]
        p = concat([p / arange(len(p), 0, -1, device=p.device), constant])
    return p


def divided(u: Array, v: Array) -> tuple[Array, Array]:
    """The quotient and the remainder."""
    if not (u.size and v.size):
        raise IndexError(f"polydiv needs coefficients, not shapes {u.shape} and {v.shape}")
    divisor = convert(v, floating_dtype(v.dtype))
    rest = convert(u, promote(floating_dtype(u.dtype), divisor.dtype), copy=True)
    steps, scale = len(u) - len(v) + 1, 1.0 / divisor[0]
    quotient = zeros(max(steps, 1), rest.dtype, device=u.device)
    for k in range(steps):
        quotient[k] = scale * rest[k]
        rest[k : k + len(v)] -= quotient[k] * divisor
    return quotient, rest[_count_leading(abs(rest[:-1]) <= _NEGLIGIBLE) :]


def from_roots(roots: Array) -> Array:
    """The coefficients, which are real if the roots come in conjugate pairs."""
    is_kept = roots.dtype in dtypes.COMPLEX or roots.dtype == dtypes.FLOAT32
    roots = convert(roots, roots.dtype if is_kept else dtypes.FLOAT64)
    factors = zeros((len(roots), 2), roots.dtype, device=roots.device)
    factors[:, 0], factors[:, 1] = 1, -roots
    product = factors[0]
    for factor in factors[1:]:
        product = convolve(product, factor)
    is_real = roots.dtype in dtypes.COMPLEX and utility.all(sort(roots) == sort(conj(roots)))
    return convert(product.real if is_real else product, copy=True)


def roots_of(p: Array) -> Array:
    """The eigenvalues of the companion matrix, which are real if they all can be."""
    leading, trailing = _count_leading(p == 0), _count_leading(p[::-1] == 0)
    rest = convert(p[leading : len(p) - trailing], floating_dtype(p.dtype))
    if len(rest) < 2:
        return zeros(trailing if rest.size else 0, device=p.device)
    companion = eye(len(rest) - 1, k=-1, dtype=rest.dtype, device=p.device)
    companion[0] = -rest[1:] / rest[0]
    found = eigvals(companion)
    if rest.dtype not in dtypes.COMPLEX and not utility.any(found.imag):
        found = found.real
    return concat([found, zeros(trailing, found.dtype, device=p.device)])
