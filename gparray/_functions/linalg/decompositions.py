"""Matrix decompositions. Each takes a stack of matrices in the last two axes."""

from typing import Literal, NamedTuple, overload

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.linalg.matrices import (
    as_matrices,
    identities,
    in_working_dtype,
    restored,
    run,
    scaled,
    scaled_if_finite,
    unscaled,
)
from gparray._functions.standard.creation import empty, tril, triu
from gparray._functions.standard.elementwise import conj, sqrt
from gparray._ops import library
from gparray._ops.elementwise import CONJ, EQUAL, LESS, WHERE
from gparray._ops.library import Library
from gparray._runtime import Array, Fused, Iota, apply

_TALL_ROWS, _TALL_RATIO = 16384, 8
# The largest condition number for _tall_svd. Its square times float64's eps is far below float32's.
_MOST_CONDITION = 2.0**11


class EigResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class EighResult(NamedTuple):
    eigenvalues: Array
    eigenvectors: Array


class QRResult(NamedTuple):
    Q: Array
    R: Array


class SVDResult(NamedTuple):
    U: Array
    S: Array
    Vh: Array


def cholesky(x: ArrayLike, /, *, upper: bool = False) -> Array:
    """The lower Cholesky factor, or the upper one. Only that triangle of ``x`` is read."""
    array = as_matrices("cholesky", x, square=True)
    working = in_working_dtype(array.mT if upper else array)
    if working.size:
        (factor,) = run("cholesky", library.CHOLESKY, working)
    else:
        factor = identities(working.shape, working)
    return restored(factor.mT if upper else factor, array.dtype)


@overload
def qr(a: ArrayLike, mode: Literal["reduced", "complete"] = ...) -> QRResult: ...
@overload
def qr(a: ArrayLike, mode: Literal["r"]) -> Array: ...
@overload
def qr(a: ArrayLike, mode: Literal["raw"]) -> tuple[Array, Array]: ...
def qr(a: ArrayLike, mode: str = "reduced") -> QRResult | Array | tuple[Array, Array]:
    """The QR decomposition: ``Q`` has orthonormal columns, and ``R`` is upper triangular.

    The mode "complete" makes ``Q`` square, and "r" gives ``R`` alone. "raw" gives LAPACK's form:
    the transpose of a matrix with ``R`` above the Householder vectors, and those vectors' factors.
    """
    if mode not in ("reduced", "complete", "r", "raw"):
        raise ValueError(f"qr: mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    array = as_matrices("qr", a)
    working = in_working_dtype(array)
    *batch, rows, columns = array.shape
    if working.size:
        working, factor = scaled(working)
        results, factor = run("qr", library.QR, working, mode), factor[..., None]
        if mode == "raw":  # The vectors do not depend on the scale.
            results[0] = tril(unscaled(results[0], factor)) + triu(results[0], k=1)
        else:
            results[-1] = unscaled(results[-1], factor)
    elif mode == "raw":
        results = [
            working.mT,
            empty((*batch, min(rows, columns)), working.dtype, device=array.device),
        ]
    else:
        inner = rows if mode == "complete" else min(rows, columns)
        results = [identities((*batch, *n), working) for n in ((rows, inner), (inner, columns))]
    if mode == "r":
        return restored(results[-1], array.dtype)
    first, second = (restored(each, array.dtype) for each in results)
    return (first, second) if mode == "raw" else QRResult(first, second)


def from_lower_triangle(caller: str, x: ArrayLike) -> Array:
    """The Hermitian matrices that have the same lower triangles."""
    array = as_matrices(caller, x, square=True)
    side = Iota((-1, 1))
    upper = Fused(WHERE, Fused(EQUAL, side, 0), array.real, Fused(CONJ, array.mT))
    return apply(WHERE, Fused(LESS, side, 0), array, upper)


def _tall_svd(caller: str, x: Array, is_values_only: bool) -> list[Array] | None:
    """The SVD of a tall single-precision matrix, from the eigenvectors of ``x.T @ x``.

    cuSOLVER takes ten times as long for such a matrix. Forming ``x.T @ x`` loses digits, so it is
    done in double precision. Returns None if the matrix is too ill-conditioned for that, or not of
    this kind.
    """
    rows, columns = x.shape[-2:]
    is_single = dtypes.component_dtype(x.dtype) == dtypes.FLOAT32
    if not is_single or x.ndim > 2 or rows < max(_TALL_ROWS, _TALL_RATIO * columns):
        return None
    wide = convert(x, promote(x.dtype, dtypes.FLOAT64))
    gram = (conj(wide) if x.dtype in dtypes.COMPLEX else wide).T @ wide
    squares, vectors = (each[..., ::-1] for each in run(caller, library.EIGH, gram))
    if not squares[-1] > squares[0] / _MOST_CONDITION**2:
        return None
    values = sqrt(squares)
    singular = convert(values, dtypes.FLOAT32)
    if is_values_only:
        return [singular]
    return [
        convert(wide @ (vectors / values), x.dtype),
        singular,
        convert(conj(vectors).T, x.dtype),
    ]


def scaled_svd(caller: str, x: Array, full_matrices: bool | None) -> tuple[list[Array], Array]:
    """The SVD of ``x`` after scaling, in the working dtype, and the factor to multiply S by.

    The list holds U, S and Vh, or only S if ``full_matrices`` is None.
    """
    working = in_working_dtype(x)
    if working.size:
        working, factor = scaled_if_finite(caller, working)
        if not full_matrices and (results := _tall_svd(caller, working, full_matrices is None)):
            return results, factor
        if full_matrices is None:
            return run(caller, library.SVDVALS, working), factor
        return run(caller, library.SVD, working, full_matrices), factor
    *batch, rows, columns = x.shape
    count, real = min(rows, columns), dtypes.component_dtype(working.dtype)
    values, factor = (empty((*batch, n), dtype=real, device=x.device) for n in (count, 1))
    factor[...] = 1
    if full_matrices is None:
        return [values], factor
    u = identities((*batch, rows, rows if full_matrices else count), working)
    vh = identities((*batch, columns if full_matrices else count, columns), working)
    return [u, values, vh], factor


@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., compute_uv: Literal[True] = ..., hermitian: bool = ...
) -> SVDResult: ...
@overload
def svd(
    a: ArrayLike, full_matrices: bool = ..., *, compute_uv: Literal[False], hermitian: bool = ...
) -> Array: ...
def svd(
    a: ArrayLike, full_matrices: bool = True, compute_uv: bool = True, hermitian: bool = False
) -> SVDResult | Array:
    """The singular value decomposition ``U, S, Vh``, or only ``S`` unless ``compute_uv``.

    The singular values are in descending order. With ``hermitian``, only the lower triangle is
    read.
    """
    array = from_lower_triangle("svd", a) if hermitian else as_matrices("svd", a)
    if not compute_uv:
        return svdvals(array)
    (u, values, vh), factor = scaled_svd("svd", array, bool(full_matrices))
    return SVDResult(*(restored(each, array.dtype) for each in (u, unscaled(values, factor), vh)))


def svdvals(x: ArrayLike, /) -> Array:
    """The singular values, from the largest down."""
    array = as_matrices("svdvals", x)
    (values,), factor = scaled_svd("svdvals", array, None)
    return restored(unscaled(values, factor), array.dtype)


def _eigen(routine: Library, x: ArrayLike, *, is_hermitian: bool) -> list[Array]:
    """A list of the eigenvalues and then, if the routine computes them, the eigenvectors."""
    array = as_matrices(routine.name, x, square=True)
    working = in_working_dtype(array)
    if working.size:
        read = tril(working) if is_hermitian else working
        working, factor = scaled_if_finite(routine.name, read)
        values, *vectors = run(routine.name, routine, working)
        results = [unscaled(values, factor), *vectors]
    else:
        dtype = working.dtype if is_hermitian else promote(working.dtype, dtypes.COMPLEX64)
        value_dtype = dtypes.component_dtype(dtype) if is_hermitian else dtype
        results = [
            empty(array.shape[:-1], dtype=value_dtype, device=array.device),
            empty(array.shape, dtype=dtype, device=array.device),
        ]
    return [restored(each, array.dtype) for each in results]


def _as_lower(caller: str, a: ArrayLike, triangle: str) -> Array:
    """The matrices, with the triangle that ``UPLO`` names as their lower one."""
    if not isinstance(triangle, str) or triangle.upper() not in ("L", "U"):
        raise ValueError(f"{caller}: UPLO must be 'L' or 'U', not {triangle!r}")
    array = as_matrices(caller, a, square=True)
    return array if triangle.upper() == "L" else conj(array.mT)


def eigh(a: ArrayLike, UPLO: Literal["L", "U", "l", "u"] = "L") -> EighResult:
    """Ascending eigenvalues and eigenvectors, from a Hermitian matrix's lower or upper triangle."""
    return EighResult(*_eigen(library.EIGH, _as_lower("eigh", a, UPLO), is_hermitian=True))


def eigvalsh(a: ArrayLike, UPLO: Literal["L", "U", "l", "u"] = "L") -> Array:
    """Ascending eigenvalues, from a Hermitian matrix's lower or upper triangle."""
    return _eigen(library.EIGVALSH, _as_lower("eigvalsh", a, UPLO), is_hermitian=True)[0]


def eig(a: ArrayLike) -> EigResult:
    """The eigenvalues and right eigenvectors. Unlike NumPy's, they are always complex."""
    return EigResult(*_eigen(library.EIG, a, is_hermitian=False))


def eigvals(a: ArrayLike) -> Array:
    """The eigenvalues. Unlike NumPy's, they are always complex."""
    return _eigen(library.EIGVALS, a, is_hermitian=False)[0]
