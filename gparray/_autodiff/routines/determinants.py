"""The backward rules of determinants."""

from collections.abc import Callable

from numpy.linalg import LinAlgError

from gparray._autodiff.routines.matrices import adjoint, any_in, conjugate, nan_where
from gparray._autodiff.routines.rules import Call
from gparray._autodiff.routines.structure import solve_or_invert
from gparray._functions.linalg import solving
from gparray._functions.linalg.decompositions import svd
from gparray._functions.linalg.matrices import identities
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import exp, isfinite, log, where
from gparray._functions.standard.joining import stack
from gparray._ops.elementwise import COPY
from gparray._runtime import Array, apply_unrecorded

# The largest condition number of a determinant at which it and the inverse keep ten digits.
_MOST_CONDITION = 1e6


def _inverse_or_identity(a: Array, is_singular: Array) -> Array:
    # where would select, and turn a second derivative that should be NaN into 0.
    return solve_or_invert(a * ~is_singular + identities(a.shape, a) * is_singular)


def slogdet(call: Call) -> list[Array]:
    (a,), (sign, _), (of_sign, of_logarithm) = call.operands, call.results, call.weights
    scale = of_logarithm.values if of_logarithm else zeros_like(sign)
    if of_sign:
        scale = scale + 1j * (conjugate(sign) * of_sign.values).imag
    is_singular = (sign == 0)[..., None, None]
    return [
        nan_where(is_singular, scale[..., None, None])
        * adjoint(_inverse_or_identity(a, is_singular))
    ]


def det(call: Call) -> list[Array]:
    """The derivative is the matrix of cofactors, which a singular matrix has too."""
    cofactors = _cofactors(call.operands[0], call.results[0], _cofactors_by_shifting)
    return [call.weights[0].values[..., None, None] * conjugate(cofactors)]


def _cofactors(a: Array, determinant: Array, fallback: Callable[[Array], Array]) -> Array:
    """The determinant times the inverse's transpose, or ``fallback`` where that is inaccurate."""
    determinant = determinant[..., None, None]
    is_singular = abs(determinant) < finfo(a.dtype).smallest_normal
    try:
        inverse = _inverse_or_identity(a, is_singular)
    except LinAlgError:  # Routines may round differently, and disagree about a zero pivot.
        inverse, is_singular = identities(a.shape, a), is_singular | True
    # Scaling a row or a column does not change this condition number.
    condition = statistical.sum(abs(a * inverse.mT), axis=(-2, -1), keepdims=True)
    is_inaccurate = is_singular | ~isfinite(determinant) | ~(condition <= _MOST_CONDITION)
    is_inaccurate &= ~any_in(~isfinite(a), 2)
    cofactors = determinant * inverse.mT
    if not utility.any(is_inaccurate):
        return cofactors
    replaced = where(is_inaccurate, a, identities(a.shape, a))
    return where(is_inaccurate, fallback(replaced), cofactors)


def _cofactors_by_shifting(a: Array) -> Array:
    """The mean of the cofactors on either side of ``a``, along its last pair of singular vectors.

    That is exact, since cofactors are linear along any change of rank one. It keeps the higher
    derivatives of a matrix that lacks one rank, whose SVD has none.
    """
    u, values, vh = svd(apply_unrecorded(COPY, (a,)))
    size = values[..., -2, None, None] / 2 if a.shape[-1] > 1 else 1.0
    shift = size * u[..., -1:] * vh[..., -1:, :]
    sides = stack([a + shift, a - shift])
    return statistical.mean(_cofactors(sides, solving.det(sides), _cofactors_by_svd), axis=0)


def _cofactors_by_svd(a: Array) -> Array:
    u, values, vh = svd(a)
    # Each value gives way to the product of the others. Logarithms keep that within range.
    before, after = (
        statistical.cumulative_sum(log(each), axis=-1, include_initial=True)[..., :-1]
        for each in (values, values[..., ::-1])
    )
    sign = solving.slogdet(u @ vh).sign[..., None, None]
    return sign * conjugate((u * exp(before + after[..., ::-1])[..., None, :]) @ vh)
