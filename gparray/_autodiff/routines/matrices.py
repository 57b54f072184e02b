"""The steps that the rules of solvers and decompositions share."""

import math

from gparray._autodiff.routines.rules import Weight
from gparray._core.dtypes import BOOL, COMPLEX, component_dtype
from gparray._functions.linalg.matrices import run
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import full
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import conj, where
from gparray._functions.standard.manipulation import broadcast_to
from gparray._ops.elementwise import EQUAL, LESS, WHERE
from gparray._ops.library import SOLVE_TRIANGULAR
from gparray._runtime import Array, Fused, Iota, Operand, apply

_COLUMN_MINUS_ROW = Iota((-1, 1))


def conjugate(x: Array) -> Array:
    """As ``conj``, but real input is not copied."""
    return conj(x) if x.dtype in COMPLEX else x


def adjoint(x: Array) -> Array:
    return conjugate(x).mT


def by_triangle(below: Operand, diagonal: Operand, above: Operand) -> Array:
    """Matrices that take these values below, on and above their diagonals."""
    rest = Fused(WHERE, Fused(EQUAL, _COLUMN_MINUS_ROW, 0), diagonal, above)
    return apply(WHERE, Fused(LESS, _COLUMN_MINUS_ROW, 0), below, rest)


def hermitian_from_lower(x: Array) -> Array:
    return by_triangle(x, x.real, adjoint(x))


def onto_lower_triangle(gradient: Array) -> Array:
    """Turns a Hermitian gradient into that of a routine which reads only the lower triangle."""
    return by_triangle(2 * gradient, gradient.real, 0.0)


def solve_triangular(a: Array, b: Array, *, is_lower: bool) -> Array:
    """Solves ``a @ x = b``. The other triangle of ``a`` must hold zeros."""
    is_transposed = a.strides[-2] < a.strides[-1]  # This saves a transposing copy.
    stored = a.mT if is_transposed else a
    (rows,) = run("solve", SOLVE_TRIANGULAR, stored, b.mT, is_lower != is_transposed, is_transposed)
    return rows.mT


def resolution(x: Array) -> float:
    """The share of a matrix's size that a decomposition of it may lose to rounding."""
    return 8 * math.sqrt(min(x.shape[-2:])) * float(finfo(x.dtype).eps)


def any_in(condition: Array, axis_count: int = 1) -> Array:
    """Whether the condition holds anywhere in its last axes, with two axes of size 1 for them."""
    return utility.any(condition, axis=tuple(range(-axis_count, 0)))[..., None, None]


def nan_where(is_undefined: Array, gradient: Array) -> Array:
    """Makes the gradient NaN. ``where`` would select, and make its own derivative 0 there."""
    nan = full((), math.nan, dtype=component_dtype(gradient.dtype), device=gradient.device)
    return gradient * where(is_undefined, nan, 1.0)


def used_columns(weight: Weight) -> Array:
    """Whether the output depends on each column of a result."""
    if weight.mask is not None:
        return utility.any(weight.mask, axis=-2)
    *batch, _, columns = weight.values.shape
    return broadcast_to(full((), True, dtype=BOOL, device=weight.values.device), (*batch, columns))


def depends_on_phase(turns: Array, *gradients: Array) -> Array:
    """Whether the output changes with the phases of complex vectors, which are arbitrary.

    ``turns`` holds its derivative in each phase, and ``gradients`` those in the vectors.
    """
    limit = math.sqrt(finfo(turns.dtype).eps)
    size = sum(statistical.max(abs(each), axis=(-2, -1))[..., None] for each in gradients)
    return any_in(abs(turns) > limit * size)


def without_completion(basis: Array, weight: Weight, count: int) -> tuple[Array, Array, Array]:
    """Moves the cotangent of the columns that complete an orthonormal basis to its first ``count``.

    Also returns whether the output depends on those further columns, and whether it then has no
    derivative. One such column is fixed up to its sign or phase, but several can rotate freely.
    """
    first, g_first = basis[..., :count], weight.values[..., :count]
    further, g_further = basis[..., count:], weight.values[..., count:]
    is_used = any_in(used_columns(weight)[..., count:])
    if further.shape[-1] > 1:
        return g_first, is_used, is_used
    is_undefined = is_used & False
    if basis.dtype in COMPLEX:
        turns = statistical.sum(conj(further) * g_further, axis=-2).imag
        is_undefined = depends_on_phase(turns, weight.values)
    return g_first - further @ (adjoint(g_further) @ first), is_used, is_undefined
