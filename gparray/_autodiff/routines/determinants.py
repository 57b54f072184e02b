"""The backward rules of determinants."""

from numpy.linalg import LinAlgError

from gparray._autodiff.routines.matrices import adjoint, any_in, conjugate, nan_where
from gparray._autodiff.routines.rules import Call
from gparray._functions.linalg import solving
from gparray._functions.linalg.decompositions import svd
from gparray._functions.linalg.matrices import identities
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.elementwise import isfinite, where
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array

# The largest condition number of a determinant at which it and the inverse keep ten digits.
_MOST_CONDITION = 1e6


def _inverse_or_identity(a: Array, is_singular: Array) -> Array:
    return solving.inv(where(is_singular, identities(a.shape, a), a))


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
    a, determinant = call.operands[0], call.results[0][..., None, None]
    is_singular = determinant == 0
    try:
        inverse = _inverse_or_identity(a, is_singular)
    except LinAlgError:  # Routines may round differently, and disagree about a zero pivot.
        inverse, is_singular = identities(a.shape, a), is_singular | True
    # Scaling a row or a column does not change this condition number.
    condition = statistical.sum(abs(a * inverse.mT), axis=(-2, -1), keepdims=True)
    is_inaccurate = is_singular | ~isfinite(determinant) | ~(condition <= _MOST_CONDITION)
    needs_svd = is_inaccurate & ~any_in(~isfinite(a), 2)
    cofactors = determinant * inverse.mT
    if utility.any(needs_svd):
        # The other matrices give way to one whose SVD has a derivative.
        harmless = identities(a.shape, a) * arange(1, a.shape[-1] + 1, device=a.device)
        cofactors = where(needs_svd, _cofactors_by_svd(where(needs_svd, a, harmless)), cofactors)
    return [call.weights[0].values[..., None, None] * conjugate(cofactors)]


def _cofactors_by_svd(a: Array) -> Array:
    u, values, vh = svd(a)
    before, after = (
        statistical.cumulative_prod(each, axis=-1, include_initial=True)[..., :-1]
        for each in (values, values[..., ::-1])
    )
    sign = solving.slogdet(u @ vh).sign[..., None, None]
    return sign * conjugate((u * (before * after[..., ::-1])[..., None, :]) @ vh)
