"""Linear systems, inverses, determinants and ranks."""

import math
from dataclasses import replace
from typing import NamedTuple, cast

from gparray._core import dtypes
from gparray._core.promotion import common_dtype, promote
from gparray._core.shapes import broadcast_shapes, to_int
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.linalg.decompositions import from_lower_triangle, scaled_svd
from gparray._functions.linalg.matrices import (
    as_matrices,
    identities,
    in_working_dtype,
    peaks,
    restored,
    run,
    scaled_down,
    unscaled,
    with_derivative,
)
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import full
from gparray._functions.standard.data_types import finfo, operand_type
from gparray._functions.standard.linear_algebra import matmul
from gparray._functions.standard.manipulation import broadcast_to, moveaxis, reshape
from gparray._functions.standard.reducing import floating_dtype
from gparray._functions.standard.searching import count_nonzero
from gparray._ops import elementwise as ops
from gparray._ops import library
from gparray._ops.derivatives import DETERMINANT, PSEUDO_INVERSE, zero
from gparray._runtime import Array, Fused, Iota, apply, is_traced

# With a true condition, this has its second operand's value and its third one's derivative.
_STANDING_IN = replace(ops.WHERE, derivative=(zero, zero, lambda xp, g: g))


class SlogdetResult(NamedTuple):
    sign: Array
    logabsdet: Array


def _balanced(a: Array) -> tuple[Array, Array, Array]:
    """The matrices with their columns and then their rows scaled down, and those divisors.

    cuBLAS takes a complex pivot for zero if its square underflows.
    """
    a, columns = scaled_down(a, peaks(a, -2))
    a, rows = scaled_down(a, peaks(a, -1))
    return a, rows, columns


def _solve(caller: str, a: Array, b: Array | None) -> Array:
    """Solves ``a @ x = b``, or inverts ``a`` if ``b`` is None.

    A matrix that holds NaN or infinity gives NaN throughout, where cuSOLVER gives arbitrary values.
    """
    is_bad = Fused(ops.ISINF, peaks(a, (-2, -1)))
    a = apply(ops.WHERE, is_bad, Fused(ops.EQUAL, Iota((-1, 1)), 0), a)
    if a.dtype in dtypes.COMPLEX:
        a, rows, columns = _balanced(a)
        b = apply(ops.DIVIDE_PARTS, identities(a.shape, a) if b is None else b, rows)
        x = Fused(ops.DIVIDE_PARTS, *run(caller, library.SOLVE, a, b), columns.mT)
        return apply(ops.WHERE, is_bad, complex(math.nan, math.nan), x)
    results = run(caller, library.INV, a) if b is None else run(caller, library.SOLVE, a, b)
    return apply(ops.WHERE, is_bad, math.nan, *results)


def _inverse(caller: str, x: Array) -> Array:
    working = in_working_dtype(x)
    return _solve(caller, working, None) if x.size else identities(x.shape, working)


def inv(a: ArrayLike) -> Array:
    """The inverse. A singular matrix is a LinAlgError."""
    array = as_matrices("inv", a, square=True)
    return restored(_inverse("inv", array), array.dtype)


def solve(a: ArrayLike, b: ArrayLike) -> Array:
    """The ``x`` for which ``a @ x`` is ``b``. A singular matrix is a LinAlgError."""
    _, (a, given) = conversion.to_arrays("solve", [a, b])
    size = as_matrices("solve", a, square=True).shape[-1]
    b = given[:, None] if given.ndim == 1 else given
    if b.ndim < 2 or b.shape[-2] != size:
        raise ValueError(f"solve: shape {given.shape} does not fit matrices of shape {a.shape}")
    dtype = promote(floating_dtype(a.dtype), floating_dtype(b.dtype))
    batch = broadcast_shapes("solve", [a.shape[:-2], b.shape[:-2]])
    a, b = (convert(x, dtypes.widened(dtype)) for x in (a, b))
    b = broadcast_to(b, batch + b.shape[-2:])
    if not b.size:
        if math.prod(batch):
            _inverse("solve", a)  # It may be singular.
        x = apply(ops.COPY, b)
    elif batch and a.size == size * size:  # One factorisation serves all the columns.
        columns = moveaxis(b, -2, 0)
        x = _solve("solve", reshape(a, (size, size)), reshape(columns, (size, -1)))
        x = moveaxis(reshape(x, columns.shape), 0, -2)
    else:
        x = _solve("solve", broadcast_to(a, (*batch, size, size)), b)
    return restored(x[..., 0] if given.ndim == 1 else x, dtype)


def _log_determinant(caller: str, x: Array) -> list[Array]:
    """The determinant's sign and the logarithm of its magnitude.

    It uses double precision, since the logarithm's absolute error becomes the determinant's
    relative error.
    """
    dtype = promote(floating_dtype(x.dtype), dtypes.FLOAT64)
    if not x.size:
        return [full(x.shape[:-2], value, device=x.device) for value in (1.0, 0.0)]
    if dtype not in dtypes.COMPLEX:
        return run(caller, library.SLOGDET, convert(x, dtype))
    balanced, rows, columns = _balanced(convert(x, dtype))
    sign, logarithm = run(caller, library.SLOGDET, balanced)
    lost = apply(ops.ADD, Fused(ops.LOG, rows), Fused(ops.LOG, columns.mT))
    return [sign, logarithm + statistical.sum(lost, axis=(-2, -1))]


def slogdet(a: ArrayLike) -> SlogdetResult:
    """The determinant's sign and the logarithm of its magnitude: 0 and -inf if it is singular."""
    array = as_matrices("slogdet", a, square=True)
    dtype, (sign, logarithm) = floating_dtype(array.dtype), _log_determinant("slogdet", array)
    return SlogdetResult(convert(sign, dtype), convert(logarithm, dtypes.component_dtype(dtype)))


def det(a: ArrayLike) -> Array:
    """The determinant."""
    array = as_matrices("det", a, square=True)
    sign, logarithm = _log_determinant("det", array)
    determinant: Array | Fused = Fused(ops.MULTIPLY, sign, Fused(ops.EXP, logarithm))
    if is_traced(array):  # The logarithm has no derivative at a singular matrix, but this has.
        wide = apply(ops.COPY, determinant)
        determinant = with_derivative(DETERMINANT, convert(array, wide.dtype), wide)
    return apply(ops.CAST_TO[floating_dtype(array.dtype)], determinant)


def matrix_power(a: ArrayLike, n: int) -> Array:
    """A square matrix multiplied by itself ``n`` times, or its inverse ``-n`` times."""
    array = as_matrices("matrix_power", a, square=True)
    exponent = to_int("matrix_power", "n", n)
    if exponent == 0:
        return identities(array.shape, array)
    if exponent == 1:  # NumPy also returns the input, and not a copy.
        return array
    base = (
        _inverse("matrix_power", array)
        if exponent < 0
        else convert(array, dtypes.widened(array.dtype))
    )
    power = base
    for bit in bin(abs(exponent))[3:]:
        power = matmul(power, power)
        power = matmul(power, base) if bit == "1" else power
    return restored(power, array.dtype)


def _to_tolerance(caller: str, x: Array, given: ArrayLike) -> Array | float:
    """A real number, or one for each matrix with a last axis of size 1."""
    _, (_, tolerance) = conversion.to_operands(caller, [x, given])
    if (dtype := common_dtype([operand_type(tolerance)])) in dtypes.COMPLEX:
        raise TypeError(f"{caller}: rtol must be real, not {dtype}")
    if isinstance(tolerance, Array):
        broadcast_shapes(caller, [x.shape[:-2], tolerance.shape])
        return tolerance[..., None]
    return cast(float, tolerance)


def _is_significant(caller: str, x: Array, values: Array, rtol: ArrayLike | None) -> Array:
    """Which singular values exceed ``rtol`` times the largest."""
    if rtol is None:
        rtol = max(x.shape[-2:]) * finfo(values.dtype).eps
    limit = Fused(ops.MULTIPLY, values[..., :1], _to_tolerance(caller, x, rtol))
    return apply(ops.GREATER, values, limit)


def matrix_rank(
    A: ArrayLike,
    tol: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """The number of singular values above ``tol``, or above ``rtol`` times the largest.

    ``rtol`` is ``max(M, N) * eps`` by default. With ``hermitian``, only the lower triangle is read.
    """
    if tol is not None and rtol is not None:
        raise ValueError("matrix_rank: give tol or rtol, not both")
    array = conversion.as_array(A)
    if array.ndim < 2:
        return convert(count_nonzero(array) > 0, dtypes.INT64)
    array = from_lower_triangle("matrix_rank", array) if hermitian else array
    (values,), factor = scaled_svd("matrix_rank", array, None)
    if tol is None:
        return count_nonzero(_is_significant("matrix_rank", array, values, rtol), axis=-1)
    limit = _to_tolerance("matrix_rank", array, tol)
    return count_nonzero(unscaled(values, factor) > limit, axis=-1)


def pinv(
    a: ArrayLike,
    rcond: ArrayLike | None = None,
    hermitian: bool = False,
    *,
    rtol: ArrayLike | None = None,
) -> Array:
    """The pseudo-inverse, ignoring singular values up to ``rtol`` times the largest.

    ``rtol`` is ``max(M, N) * eps`` by default, where NumPy's is 1e-15. ``rcond`` is NumPy's name
    for it. With ``hermitian``, only the lower triangle is read.
    """
    if rcond is not None and rtol is not None:
        raise ValueError("pinv: rcond is NumPy's name for rtol; give only one of them")
    array = from_lower_triangle("pinv", a) if hermitian else as_matrices("pinv", a)
    (u, values, vh), factor = scaled_svd("pinv", array, False)
    is_kept = _is_significant("pinv", array, values, rtol if rcond is None else rcond)
    inverses = apply(ops.WHERE, is_kept, Fused(ops.RECIPROCAL, values), 0)
    if is_traced(array):  # The vectors of ignored values may have no derivative.
        u = apply(ops.WHERE, is_kept[..., None, :], u, 0)
        vh = apply(ops.WHERE, is_kept[..., None], vh, 0)
    transposed = matmul(apply(ops.MULTIPLY, u, inverses[..., None, :]), vh).mT
    inverse = apply(ops.DIVIDE_PARTS, Fused(ops.CONJ, transposed), factor[..., None])
    if is_traced(array) and not _drops_significant_values(array, values, is_kept):
        # Unlike the SVD, the pseudo-inverse has a derivative where singular values are equal.
        matrices = broadcast_to(in_working_dtype(array), inverse.mT.shape)
        inverse = with_derivative(PSEUDO_INVERSE, matrices, inverse)
    return restored(inverse, array.dtype)


def _drops_significant_values(x: Array, values: Array, is_kept: Array) -> bool:
    return bool(utility.any(_is_significant("pinv", x, values, None) & ~is_kept))


def with_least_squares_derivative(solution: Array, a: Array, b: Array, rtol: float) -> Array:
    """A least-squares solution for the columns of ``b``, differentiated as ``pinv(a) @ b`` is."""
    if not is_traced(a):
        return solution
    return apply(_STANDING_IN, True, solution, matmul(pinv(a, rtol=rtol), b))
