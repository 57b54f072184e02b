"""Least squares, through the singular value decomposition."""

from typing import NamedTuple

from numpy.linalg import LinAlgError

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.linalg.decompositions import svd
from gparray._functions.linalg.solving import with_least_squares_derivative
from gparray._functions.standard import statistical
from gparray._functions.standard.creation import empty
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import conj, where
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import floating_dtype
from gparray._functions.standard.searching import count_nonzero
from gparray._ops.elementwise import DIVIDE_PARTS, SQUARED_MAGNITUDE
from gparray._runtime import Array, apply


class LstsqResult(NamedTuple):
    solution: Array
    residuals: Array
    rank: Array
    singular_values: Array


def lstsq(a: ArrayLike, b: ArrayLike, rcond: float | None = None) -> LstsqResult:
    """The ``x`` of least norm that minimises ``|a @ x - b|``.

    It also returns the residuals, and the rank and singular values of ``a``. Singular values up to
    ``rcond`` times the largest count as zero. The residuals are empty unless ``a`` has full rank
    and more rows than columns.
    """
    _, (matrix, given) = to_arrays("lstsq", [a, b])
    if matrix.ndim != 2 or given.ndim not in (1, 2) or len(matrix) != len(given):
        raise LinAlgError(
            f"lstsq needs a matrix, and a vector or a matrix with as many rows, "
            f"not shapes {matrix.shape} and {given.shape}"
        )
    dtype = promote(floating_dtype(matrix.dtype), floating_dtype(given.dtype))
    # NumPy solves in double precision too, and takes its cut-off from that.
    working, real = promote(dtype, dtypes.FLOAT64), dtypes.component_dtype(dtype)
    matrix, targets = convert(matrix, working), convert(given, working)
    targets = targets[:, None] if given.ndim == 1 else targets
    (rows, columns), eps = matrix.shape, finfo(working).eps
    cutoff = eps * max(rows, columns) if rcond is None else to_real("lstsq", "rcond", rcond)
    cutoff = eps / 2 if cutoff < 0 else cutoff

    u, values, vh = svd(matrix, full_matrices=False)
    is_kept = values > values[:1] * cutoff
    along = apply(DIVIDE_PARTS, _adjoint(u) @ targets, values[:, None])
    solution, rank = _adjoint(vh) @ where(is_kept[:, None], along, 0), count_nonzero(is_kept)
    solution = with_least_squares_derivative(solution, matrix, targets, cutoff)
    if rows > columns and int(rank) == columns:
        residuals = statistical.sum(apply(SQUARED_MAGNITUDE, targets - matrix @ solution), axis=0)
    else:
        residuals = empty(0, device=matrix.device)
    solution = convert(solution[:, 0] if given.ndim == 1 else solution, dtype)
    return LstsqResult(
        solution, convert(residuals, real), convert(rank, dtypes.INT32), convert(values, real)
    )


def _adjoint(x: Array) -> Array:
    return (conj(x) if x.dtype in dtypes.COMPLEX else x).T
