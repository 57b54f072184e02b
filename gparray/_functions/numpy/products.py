"""NumPy's products, running totals and norm."""

from typing import Literal

from numpy.typing import DTypeLike

from gparray._core.shapes import IntsLike, to_axes
from gparray._functions.arguments.conversion import ArrayLike, as_array, as_array_beside, to_arrays
from gparray._functions.linalg.norms import matrix_norm, vector_norm
from gparray._functions.standard.elementwise import multiply
from gparray._functions.standard.manipulation import expand_dims, moveaxis, reshape
from gparray._runtime import Array


def cumsum(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """The running sums along an axis, or along the flattened array."""
    return as_array_beside("cumsum", a, out).cumsum(axis, dtype, out)


def cumprod(
    a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None, out: Array | None = None
) -> Array:
    """The running products along an axis, or along the flattened array."""
    return as_array_beside("cumprod", a, out).cumprod(axis, dtype, out)


def dot(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The dot product over the last axis of ``a``, and the second-to-last or only axis of ``b``."""
    return as_array_beside("dot", a, b, out).dot(b, out)


def outer(a: ArrayLike, b: ArrayLike, out: Array | None = None) -> Array:
    """The matrix of ``a[i] * b[j]``, over the flattened arrays."""
    _, (rows, columns) = to_arrays("outer", [a, b])
    return multiply(reshape(rows, (rows.size, 1)), reshape(columns, columns.size), out)


def norm(
    x: ArrayLike,
    ord: float | Literal["fro", "nuc"] | None = None,
    axis: IntsLike | None = None,
    keepdims: bool = False,
) -> Array:
    """``vector_norm`` along one axis, or ``matrix_norm`` over two.

    Without ``ord`` and ``axis``, it is the Euclidean norm of the flattened array.
    """
    array = as_array(x)
    if ord is None and axis is None:
        return vector_norm(array, keepdims=keepdims)
    axes = tuple(range(array.ndim)) if axis is None else to_axes("norm", axis, array.ndim)
    if len(axes) == 2:
        norms = matrix_norm(moveaxis(array, axes, (-2, -1)), ord=ord)
        return expand_dims(norms, axes) if keepdims else norms
    if len(axes) != 1:
        raise ValueError(f"norm takes one axis or two, not {len(axes)} of shape {array.shape}")
    if isinstance(ord, str):
        raise ValueError(f"norm: ord {ord!r} is not a norm of vectors")
    return vector_norm(array, axis=axes, keepdims=keepdims, ord=2 if ord is None else ord)
