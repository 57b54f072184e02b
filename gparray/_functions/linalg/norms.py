"""Norms, diagonals and traces."""

import math
from typing import Literal

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_int
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.linalg.decompositions import scaled_svd
from gparray._functions.linalg.matrices import as_matrices, unscaled
from gparray._functions.standard import statistical
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import Axes, cast, floating_dtype, reduction
from gparray._ops import elementwise as ops
from gparray._ops.reductions import MAX, MIN, SUM
from gparray._ops.views import DIAGONAL
from gparray._runtime import Array, Fused, Operand, apply, apply_reduction


def _norm_steps(x: Array, axes: Axes, order: float) -> Fused:
    dtype = floating_dtype(x.dtype)
    # In double precision, the powers of a float32 neither overflow nor vanish.
    wide = cast(x, promote(dtype, dtypes.FLOAT64))
    size = Fused(ops.ABS, cast(x, dtypes.widened(dtype)))
    norm: Operand
    if order == 2:
        norm = Fused(ops.NORM_SQRT, axes.reduce(SUM, Fused(ops.SQUARED_MAGNITUDE, wide), 0.0))
    elif order == 1:
        norm = axes.reduce(SUM, size, 0.0)
    elif order == 0:
        norm = axes.reduce(SUM, cast(cast(x, dtypes.BOOL), dtypes.INT64), 0)
    elif math.isinf(order):
        norm = axes.reduce(MAX, size, 0.0) if order > 0 else axes.reduce(MIN, size, None)
    else:
        powers = Fused(ops.NORM_POW, Fused(ops.ABS, wide), order)
        norm = Fused(ops.NORM_POW, axes.reduce(SUM, powers, 0.0), 1 / order)
    return cast(norm, dtypes.component_dtype(dtype))


_VECTOR_NORM = reduction("vector_norm", _norm_steps)
_MATRIX_NORM = reduction("matrix_norm", _norm_steps)
_TRACE = reduction("trace", statistical.total_steps, SUM)


def vector_norm(
    x: ArrayLike, /, *, axis: IntsLike | None = None, keepdims: bool = False, ord: float = 2
) -> Array:
    """The norm ``sum(abs(x) ** ord) ** (1 / ord)`` along the axes.

    An ``ord`` of inf or -inf gives the largest or smallest magnitude, and 0 counts the nonzero
    elements.
    """
    return apply_reduction(
        _VECTOR_NORM, x, axis, keepdims, None, float(to_real("vector_norm", "ord", ord))
    )


def matrix_norm(
    x: ArrayLike, /, *, keepdims: bool = False, ord: float | Literal["fro", "nuc"] | None = "fro"
) -> Array:
    """The norm of each matrix. ``ord`` is "fro", "nuc", or plus or minus 1, 2 or infinity."""
    caller = "matrix_norm"
    array = as_matrices(caller, x)
    if ord in ("fro", None):
        return apply_reduction(_MATRIX_NORM, array, (-2, -1), keepdims, None, 2)
    if ord in ("nuc", 2, -2):
        (values,), factor = scaled_svd(caller, array, None)
        lines = unscaled(values, factor)
    elif ord in (1, -1, math.inf, -math.inf):
        lines = apply_reduction(_MATRIX_NORM, array, -2 if ord in (1, -1) else -1, False, None, 1)
    else:
        raise ValueError(f"{caller}: ord must be 'fro', 'nuc', or ±1, ±2 or ±inf, not {ord!r}")
    order = 1 if isinstance(ord, str) or ord is None else math.copysign(math.inf, ord)
    norm = apply_reduction(_MATRIX_NORM, lines, -1, False, None, order)
    norm = convert(norm, dtypes.component_dtype(floating_dtype(array.dtype)))
    return norm[..., None, None] if keepdims else norm


def _diagonal(caller: str, x: ArrayLike, offset: int) -> Array:
    return apply(DIAGONAL, as_matrices(caller, x), to_int(caller, "offset", offset))


def diagonal(x: ArrayLike, /, *, offset: int = 0) -> Array:
    """A diagonal of each matrix, above the main one if ``offset`` is positive.

    It is a view that can be written to, where NumPy's is read-only.
    """
    return _diagonal("diagonal", x, offset)


def trace(x: ArrayLike, /, *, offset: int = 0, dtype: DTypeLike | None = None) -> Array:
    """The sum of a diagonal of each matrix, in the dtype that ``sum`` gives."""
    return apply_reduction(
        _TRACE, _diagonal("trace", x, offset), -1, False, None, dtypes.optional_dtype(dtype)
    )
