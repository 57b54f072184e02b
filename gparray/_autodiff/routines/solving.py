"""The backward rules of linear systems and inverses."""

from gparray._autodiff.routines.matrices import adjoint, conjugate, solve_triangular
from gparray._autodiff.routines.rules import Call
from gparray._autodiff.routines.structure import solve_or_invert
from gparray._runtime import Array


def _outer(left: Array, right: Array) -> Array:
    """``left @ adjoint(right)``. For one column that is a product which can fuse."""
    return left * adjoint(right) if left.shape[-1] == 1 else left @ adjoint(right)


def solve(call: Call) -> list[Array | None]:
    (a, _), (x,), (g,) = call.operands, call.results, call.weights
    of_b = solve_or_invert(adjoint(a), g.values)
    return [_outer(-of_b, x) if call.wants_first else None, of_b]


def triangular(call: Call) -> list[Array | None]:
    """As ``solve``. The zeros of the matrix get a gradient too, since it may stand in for that."""
    (a, _, is_lower, is_transposed), (rows,), (g,) = call.operands, call.results, call.weights
    if is_transposed:
        of_b = solve_triangular(conjugate(a), g.values.mT, is_lower=is_lower)
    else:
        of_b = solve_triangular(adjoint(a), g.values.mT, is_lower=not is_lower)
    if not call.wants_first:
        return [None, of_b.mT]
    of_a = _outer(-of_b, rows.mT)
    return [of_a.mT if is_transposed else of_a, of_b.mT]


def inv(call: Call) -> list[Array]:
    inverse = adjoint(call.results[0])
    return [-(inverse @ call.weights[0].values @ inverse)]


def pinv(call: Call) -> list[Array]:
    """Golub and Pereyra's derivative, with the rank held fixed."""
    a, inverse, g = call.operands[0], call.results[0], call.weights[0].values
    if a.shape[-2] < a.shape[-1]:
        return [_of_tall(a.mT, inverse.mT, g.mT).mT]
    return [_of_tall(a, inverse, g)]


def _of_tall(a: Array, inverse: Array, g: Array) -> Array:
    """The gradient for ``pinv``, grouped so that no product is larger than the matrix."""
    across, projector, mixed = adjoint(inverse), inverse @ a, inverse @ adjoint(g)
    gram = inverse @ across
    # The part that the tolerance cuts off is negligible, but a second derivative needs its slope.
    dropped = a - a @ projector
    leaving_columns = adjoint(g) - a @ mixed + dropped @ adjoint(mixed)
    leaving_rows = mixed - mixed @ projector + gram @ (g @ dropped)
    return leaving_columns @ gram + across @ (leaving_rows - adjoint(mixed))
