"""Solves large triangular and positive definite systems without an LU factorisation.

A gradient would need two of those, one in each pass, and on a GPU each costs several times as much
as Cholesky's. The functions that look for such a structure give None if a matrix lacks it.
"""

from numpy.linalg import LinAlgError

from gparray._autodiff.routines.matrices import adjoint, resolution, solve_triangular
from gparray._functions.linalg import solving
from gparray._functions.linalg.decompositions import cholesky
from gparray._functions.linalg.matrices import identities
from gparray._functions.linalg.norms import diagonal
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import ones, tril, triu
from gparray._functions.standard.elementwise import isfinite, log
from gparray._runtime import Array, is_traced

# Below this many rows, looking for a structure costs about as much as it saves.
_LEAST_ROWS = 128


def solve_if_triangular(a: Array, b: Array) -> Array | None:
    if a.shape[-1] < _LEAST_ROWS:
        return None
    is_nonzero, is_regular = a != 0, utility.all(diagonal(a) != 0)
    for is_lower in (True, False):
        outside = triu(is_nonzero, k=1) if is_lower else tril(is_nonzero, k=-1)
        if is_regular & ~utility.any(outside):
            return solve_triangular(a, b, is_lower=is_lower)
    return None


def _factor_if_positive(a: Array) -> Array | None:
    """The Cholesky factor. It leaves the LU factorisation to decide what is singular."""
    if a.shape[-1] < _LEAST_ROWS or not utility.all((a == adjoint(a)) & isfinite(a)):
        return None
    try:
        factor = cholesky(a)
    except LinAlgError:
        return None
    pivots = diagonal(factor).real ** 2
    return factor if utility.all(pivots > resolution(a) * diagonal(a).real) else None


def solve_if_positive(a: Array, b: Array | None) -> list[Array] | None:
    """The result of ``SOLVE``, or the inverse if ``b`` is None. Its history is no derivative."""
    if (factor := _factor_if_positive(a)) is None:
        return None
    if b is None:
        half = solve_triangular(factor, identities(a.shape, a).mT, is_lower=True)
        return [adjoint(half) @ half]
    half = solve_triangular(factor, b, is_lower=True)
    return [solve_triangular(adjoint(factor), half, is_lower=False)]


def slogdet_if_positive(a: Array) -> list[Array] | None:
    """The results of ``SLOGDET``. Their history is no derivative."""
    if (factor := _factor_if_positive(a)) is None:
        return None
    logarithm = 2 * statistical.sum(log(diagonal(factor).real), axis=-1)
    return [ones(a.shape[:-2], dtype=a.dtype, device=a.device), logarithm]


def solve_or_invert(a: Array, b: Array | None = None) -> Array:
    """``solve`` or ``inv`` for a backward pass, which an outer tape may differentiate."""
    if not is_traced(a) and (results := solve_if_positive(a, b)):
        return results[0]
    return solving.inv(a) if b is None else solving.solve(a, b)
