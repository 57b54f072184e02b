"""The backward rules of the Cholesky and QR decompositions."""

from gparray._autodiff.routines.matrices import (
    adjoint,
    any_in,
    by_triangle,
    conjugate,
    hermitian_from_lower,
    nan_where,
    resolution,
    solve_triangular,
    without_completion,
)
from gparray._autodiff.routines.rules import Call
from gparray._functions.linalg import decompositions
from gparray._functions.linalg.matrices import identities
from gparray._functions.linalg.norms import diagonal, vector_norm
from gparray._functions.standard.creation import tril, triu, zeros_like
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.joining import concat
from gparray._runtime import Array

# From this many rows, a product of triangles is cut into this many panels, which skip most zeros.
_PANEL_ROWS, _PANELS = 1024, 4


def _lower_product(upper: Array, lower: Array) -> Array:
    """Matrices whose lower triangles are those of ``upper @ lower``."""
    size = upper.shape[-1]
    if size < _PANEL_ROWS:
        return upper @ lower
    product, step = zeros_like(lower), -(-size // _PANELS)
    for start in range(0, size, step):
        stop = start + step
        product[..., start:stop, :stop] = upper[..., start:stop, start:] @ lower[..., start:, :stop]
    return product


def cholesky(call: Call) -> list[Array]:
    """Takes one product and two triangular solves."""
    upper = adjoint(call.results[0])
    middle = hermitian_from_lower(_lower_product(upper, tril(call.weights[0].values)))
    # The adjoint of a Hermitian matrix is itself, and has the layout that the solver reads.
    half = solve_triangular(upper, adjoint(middle), is_lower=False)
    twice = adjoint(solve_triangular(upper, adjoint(half), is_lower=False))
    return [by_triangle(twice, 0.5 * twice.real, 0.0)]


def qr(call: Call) -> list[Array]:
    (a, mode), (rows, columns) = call.operands, call.shape[-2:]
    count = min(rows, columns)
    q, r = decompositions.qr(a) if mode == "r" else call.results
    of_q, of_r = [None, *call.weights] if mode == "r" else call.weights
    g_r = triu(of_r.values[..., :count, :]) if of_r else zeros_like(r[..., :count, :])
    square = r[..., :count, :count]
    # A column that depends on those before it leaves the next columns of Q free.
    is_dependent = abs(diagonal(square)) <= resolution(a) * vector_norm(square, axis=-2)
    is_undefined = is_deficient = any_in(is_dependent)
    g_q = of_q.values if of_q else zeros_like(q[..., :count])
    if of_q and q.shape[-1] > count:
        g_q, _, is_free = without_completion(q, of_q, count)
        is_undefined = is_undefined | is_free
    q = q[..., :count]
    if columns > count:
        g_q = g_q + a[..., count:] @ adjoint(g_r[..., count:])
    middle = hermitian_from_lower(square @ adjoint(g_r[..., :count]) - adjoint(g_q) @ q)
    divisor = where(is_deficient, identities(square.shape, square), square)
    gradient = solve_triangular(conjugate(divisor), (g_q + q @ middle).mT, is_lower=False).mT
    if columns > count:
        gradient = concat([gradient, q @ g_r[..., count:]], axis=-1)
    return [nan_where(is_undefined, gradient)]
