"""The backward rules of Hermitian eigenvalues, singular values, and their vectors.

Vectors whose values are equal can rotate into each other, so they have no derivative. The masks of
the cotangents tell whether the output depends on any of those.
"""

from typing import NamedTuple

from gparray._autodiff.routines.matrices import (
    adjoint,
    any_in,
    by_triangle,
    depends_on_phase,
    nan_where,
    onto_lower_triangle,
    resolution,
    used_columns,
    without_completion,
)
from gparray._autodiff.routines.rules import Call, Weight
from gparray._core.dtypes import COMPLEX
from gparray._functions.linalg import decompositions
from gparray._functions.linalg.norms import diagonal
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.elementwise import where
from gparray._runtime import Array


def _of_values(
    left: Array, values: Array, right: Array, weight: Weight, *, has_corner: bool
) -> Array:
    """``left @ diag(g) @ adjoint(right)``, where equal values share their cotangents ``g``.

    With ``has_corner``, a value of zero has the derivative 0, as ``abs`` has there.
    """
    is_tied = values[..., None] == values[..., None, :]
    total = statistical.sum(where(is_tied, weight.values[..., None, :], 0.0), axis=-1)
    g = total / statistical.sum(is_tied, axis=-1, dtype=values.dtype)
    if has_corner:
        g = where(values == 0, 0.0, g)
    if weight.mask is not None:  # A second derivative then knows which vectors do not matter.
        is_used = utility.any(is_tied & weight.mask[..., None, :], axis=-1)[..., None, :]
        left, right = where(is_used, left, 0.0), where(is_used, right, 0.0)
    return (left * g[..., None, :]) @ adjoint(right)


class _Pairs(NamedTuple):
    """Describes the pairs of different vectors of which the output depends on at least one."""

    is_coupled: Array  # Which pairs those are, without the ones whose values are equal.
    gaps: Array  # The column's value minus the row's, or 1 for a pair that is not coupled.
    has_tie: Array  # Whether a matrix has such a pair with equal values.


def _pairs(values: Array, is_used: Array, noise: Array) -> _Pairs:
    gaps = values[..., None, :] - values[..., None]
    matters = is_used[..., None, :] | is_used[..., None]
    matters = by_triangle(matters, False, matters)
    is_tied = abs(gaps) <= noise[..., None]
    is_coupled = matters & ~is_tied
    return _Pairs(is_coupled, where(is_coupled, gaps, 1.0), any_in(matters & is_tied, 2))


def _noise(values: Array, vectors: Array) -> Array:
    """The difference between two values that rounding alone may cause."""
    return resolution(vectors) * statistical.max(abs(values), axis=-1, keepdims=True)


def eigvalsh(call: Call) -> list[Array]:
    vectors = decompositions.eigh(call.operands[0]).eigenvectors
    gradient = _of_values(vectors, call.results[0], vectors, call.weights[0], has_corner=False)
    return [onto_lower_triangle(gradient)]


def eigh(call: Call) -> list[Array]:
    (values, vectors), (of_values, of_vectors) = call.results, call.weights
    terms = []
    if of_values:
        terms.append(_of_values(vectors, values, vectors, of_values, has_corner=False))
    if of_vectors:
        pairs = _pairs(values, used_columns(of_vectors), _noise(values, vectors))
        turns, is_undefined = adjoint(vectors) @ of_vectors.values, pairs.has_tie
        if vectors.dtype in COMPLEX:
            is_undefined = is_undefined | depends_on_phase(diagonal(turns).imag, of_vectors.values)
        middle = where(pairs.is_coupled, 0.5 * (turns - adjoint(turns)) / pairs.gaps, 0.0)
        terms.append(nan_where(is_undefined, vectors @ middle @ adjoint(vectors)))
    return [onto_lower_triangle(sum(terms[1:], terms[0]))]


def svdvals(call: Call) -> list[Array]:
    u, _, vh = decompositions.svd(call.operands[0], full_matrices=False)
    return [_of_values(u, call.results[0], adjoint(vh), call.weights[0], has_corner=True)]


def svd(call: Call) -> list[Array]:
    (u, values, vh), (of_u, of_values, of_vh) = call.results, call.weights
    v, count, terms = adjoint(vh), values.shape[-1], []
    if of_values:
        terms.append(_of_values(u[..., :count], values, v[..., :count], of_values, has_corner=True))
    if of_u or of_vh:
        of_v = of_vh and Weight(
            adjoint(of_vh.values), None if of_vh.mask is None else of_vh.mask.mT
        )
        if call.shape[-2] >= call.shape[-1]:
            terms.append(_of_singular_vectors(u, values, v, of_u, of_v))
        else:
            terms.append(adjoint(_of_singular_vectors(v, values, u, of_v, of_u)))
    return [sum(terms[1:], terms[0])]


def _of_singular_vectors(
    u: Array, values: Array, v: Array, of_u: Weight | None, of_v: Weight | None
) -> Array:
    """The gradient of a square or tall matrix ``u @ diag(values) @ adjoint(v)``."""
    count, noise = values.shape[-1], _noise(values, v)
    is_zero = values <= noise
    unused = zeros_like(is_zero)
    used_u, used_v = (used_columns(each)[..., :count] if each else unused for each in (of_u, of_v))
    pairs = _pairs(values, used_u | used_v, noise)
    # As a value passes through zero, one of its vectors changes sign. Further rows let u turn too.
    is_square = u.shape[-2] == count
    is_lost = is_zero & ((used_u & used_v) if is_square else used_u)
    is_undefined = pairs.has_tie | any_in(is_lost)
    g_u = of_u.values if of_u else zeros_like(u[..., :count])
    g_v = of_v.values if of_v else zeros_like(v)
    if of_u and u.shape[-1] > count:
        g_u, is_used, is_free = without_completion(u, of_u, count)
        is_undefined = is_undefined | is_free | (is_used & any_in(is_zero))
    u = u[..., :count]

    turns_u, turns_v = adjoint(u) @ g_u, adjoint(v) @ g_v
    of_row, of_column = values[..., None], values[..., None, :]
    middle = (turns_u - adjoint(turns_u)) * of_column + of_row * (turns_v - adjoint(turns_v))
    sums = where(pairs.is_coupled, of_row + of_column, 1.0)
    middle = where(pairs.is_coupled, middle / pairs.gaps / sums, 0.0)
    divisors = where(is_zero, 1.0, values)[..., None, :]
    if u.dtype in COMPLEX:  # Each pair of vectors shares one free phase.
        phases = (diagonal(turns_u) + diagonal(turns_v)).imag
        is_undefined = is_undefined | depends_on_phase(phases, g_u, g_v)
        middle = by_triangle(middle, 1j * turns_u.imag / divisors, middle)
    left = u @ middle
    if of_u and not is_square:
        left = left + (g_u - u @ turns_u) / divisors
    return nan_where(is_undefined, left @ adjoint(v))
