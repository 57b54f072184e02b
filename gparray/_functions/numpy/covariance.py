"""Covariance and correlation."""

from numpy.typing import DTypeLike

from gparray._core.dtypes import COMPLEX, FLOAT64, FLOATING
from gparray._core.promotion import common_dtype
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, to_arrays
from gparray._functions.linalg.norms import diagonal
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import dtype_or, empty
from gparray._functions.standard.elementwise import clip, conj, maximum, round, sqrt
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import reshape, squeeze
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import require_real
from gparray._ops.elementwise import DIVIDE_PARTS
from gparray._runtime import Array, apply


def _variables(caller: str, given: list[Array], rowvar: bool, dtype: DTypeLike | None) -> Array:
    """The inputs as one floating-point matrix, with a row for each variable."""
    natural = common_dtype([FLOAT64, *(x.dtype for x in given)])
    wanted = dtype_or(natural, dtype)
    rows: list[Array] = []
    for x in given:
        if x.ndim > 2:
            raise ValueError(f"{caller} takes vectors and matrices, not shape {x.shape}")
        # As in NumPy, a second input with one row is one variable, whatever ``rowvar`` says.
        is_row = x.ndim < 2 or (len(rows) == 1 and len(x) == 1)
        rows.append(convert(reshape(x, (1, x.size)) if is_row else x if rowvar else x.T, wanted))
    if rows[0].shape[1] != rows[-1].shape[1]:
        counts = " and ".join(str(each.shape[1]) for each in rows)
        raise ValueError(f"{caller}: the two inputs have {counts} observations")
    if wanted not in FLOATING:
        raise TypeError(f"{caller} needs a floating-point dtype, not {wanted}")
    return concat(rows) if len(rows) > 1 else rows[0]


def _weights(name: str, given: ArrayLike, rows: Array) -> Array:
    _, (_, weights) = to_arrays("cov", [rows, given])
    require_real("cov", weights)
    weights = convert(weights, FLOAT64)
    if name == "fweights" and utility.any(weights != round(weights)):
        raise TypeError("cov: fweights must be whole numbers")
    if weights.shape != rows.shape[1:]:  # NumPy raises RuntimeError too.
        raise RuntimeError(f"cov: {name} have shape {weights.shape}, not {rows.shape[1:]}")
    if utility.any(weights < 0):
        raise ValueError(f"cov: {name} must not be negative")
    return weights


def _scatter_matrix(rows: Array, weights: Array | None = None) -> Array:
    if weights is None:
        weighted = deviations = rows - statistical.mean(rows, axis=1, keepdims=True)
    else:
        means = statistical.sum(rows * weights, axis=1, keepdims=True) / statistical.sum(weights)
        deviations = convert(rows - means, rows.dtype)
        weighted = deviations * weights
    return deviations @ (conj(weighted) if rows.dtype in COMPLEX else weighted).T


def _squeezed(matrix: Array) -> Array:
    return squeeze(matrix, (0, 1)) if matrix.size == 1 else matrix


def cov(
    m: ArrayLike,
    y: ArrayLike | None = None,
    rowvar: bool = True,
    bias: bool = False,
    ddof: int | None = None,
    fweights: ArrayLike | None = None,
    aweights: ArrayLike | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """The covariance matrix of the rows of ``m`` and ``y``, or of their columns unless ``rowvar``.

    It is computed in double precision unless ``dtype`` is given.
    """
    correction = int(not bias) if ddof is None else to_real("cov", "ddof", ddof)
    if correction % 1:
        raise ValueError(f"cov: ddof must be a whole number, not {ddof}")
    _, given = to_arrays("cov", [m] if y is None else [m, y])
    if given[0].ndim == 2 and not given[0].shape[0 if rowvar else 1]:
        return empty((0, 0), device=given[0].device)  # NumPy's result for no variables.
    rows = _variables("cov", given, rowvar, dtype)
    if fweights is None and aweights is None:
        degrees_of_freedom = float(max(rows.shape[1] - correction, 0))
        return _squeezed(apply(DIVIDE_PARTS, _scatter_matrix(rows), degrees_of_freedom))
    analytic = 1 if aweights is None else _weights("aweights", aweights, rows)
    weights = (1 if fweights is None else _weights("fweights", fweights, rows)) * analytic
    assert isinstance(weights, Array)
    total = statistical.sum(weights)
    divisor = maximum(total - correction * statistical.sum(weights * analytic) / total, 0)
    return _squeezed(apply(DIVIDE_PARTS, _scatter_matrix(rows, weights), divisor))


def corrcoef(
    x: ArrayLike, y: ArrayLike | None = None, rowvar: bool = True, *, dtype: DTypeLike | None = None
) -> Array:
    """Pearson's correlation coefficients, for the variables that ``cov`` takes."""
    _, given = to_arrays("corrcoef", [x] if y is None else [x, y])
    matrix = _scatter_matrix(_variables("corrcoef", given, rowvar, dtype))
    spreads = sqrt(diagonal(matrix).real)
    matrix = apply(DIVIDE_PARTS, apply(DIVIDE_PARTS, matrix, spreads[:, None]), spreads)
    for part in (matrix.real, matrix.imag) if matrix.dtype in COMPLEX else (matrix,):
        clip(part, -1, 1, out=part)
    return as_result(_squeezed(matrix))
