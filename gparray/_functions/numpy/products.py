"""NumPy's products, running totals and norm."""

import warnings
from typing import Literal

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.shapes import IntsLike, to_axes, to_axis
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    to_arrays,
    unscalar,
)
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.linalg.norms import matrix_norm, vector_norm
from gparray._functions.standard import linear_algebra
from gparray._functions.standard.elementwise import conj, multiply
from gparray._functions.standard.joining import stack
from gparray._functions.standard.manipulation import (
    expand_dims,
    moveaxis,
    reshape,
    with_leading_axes,
)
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


def inner(a: ArrayLike, b: ArrayLike, /) -> Array:
    """Sums products over the last axis of each array. If either is 0-d, it multiplies them."""
    _, (first, second) = to_arrays("inner", [a, b])
    if not (first.ndim and second.ndim):
        return first.dot(second)
    if first.shape[-1] != second.shape[-1]:
        raise ValueError(f"inner: shapes {first.shape} and {second.shape} differ in the last axis")
    return first.dot(second.mT if second.ndim > 1 else second)


def vdot(a: ArrayLike, b: ArrayLike, /) -> Array:
    """The sum of ``conj(a) * b``, over the flattened arrays."""
    _, (first, second) = to_arrays("vdot", [a, b])
    if first.size != second.size:
        raise ValueError(f"vdot: shapes {first.shape} and {second.shape} differ in size")
    return linear_algebra.vecdot(reshape(first, first.size), reshape(second, second.size))


def _check_extents(caller: str, vector: Array, matrix: Array, axis: int) -> None:
    if vector.ndim < 1 or matrix.ndim < 2 or vector.shape[-1] != matrix.shape[axis]:
        raise ValueError(
            f"{caller}: vectors of shape {vector.shape} do not fit matrices of shape {matrix.shape}"
        )


def matvec(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The product of each matrix in the last two axes of ``x1`` with a vector of ``x2``."""
    matrix, vector = linear_algebra.factors("matvec", x1, x2, out, dtype)
    _check_extents("matvec", vector, matrix, -1)
    product = matrix @ vector if vector.ndim == 1 else (matrix @ vector[..., None])[..., 0]
    return linear_algebra.into_stack("matvec", out, product, 1)


def vecmat(
    x1: ArrayLike, x2: ArrayLike, /, out: Array | None = None, *, dtype: DTypeLike | None = None
) -> Array:
    """The product of each conjugated vector of ``x1`` with a matrix of ``x2``."""
    vector, matrix = linear_algebra.factors("vecmat", x1, x2, out, dtype)
    _check_extents("vecmat", vector, matrix, -2)
    vector = conj(vector) if vector.dtype in dtypes.COMPLEX else vector
    product = vector @ matrix if vector.ndim == 1 else (vector[..., None, :] @ matrix)[..., 0, :]
    return linear_algebra.into_stack("vecmat", out, product, 1)


def kron(a: ArrayLike, b: ArrayLike) -> Array:
    """The Kronecker product: a block for each element of ``a``, which is ``b`` times it."""
    _, (first, second) = to_arrays("kron", [a, b])
    if not (first.ndim and second.ndim):
        return multiply(first, second)
    ndim = max(first.ndim, second.ndim)
    first, second = (with_leading_axes(x, ndim) for x in (first, second))
    blocks = multiply(
        expand_dims(first, tuple(range(1, 2 * ndim, 2))),
        expand_dims(second, tuple(range(0, 2 * ndim, 2))),
    )
    return reshape(ordered_like(blocks), [m * n for m, n in zip(first.shape, second.shape)])


def cross(
    a: ArrayLike,
    b: ArrayLike,
    axisa: int = -1,
    axisb: int = -1,
    axisc: int = -1,
    axis: int | None = None,
) -> Array:
    """The cross product of the vectors along ``axisa`` and ``axisb``, which lies along ``axisc``.

    ``axis`` sets all three. A vector of two elements, which NumPy deprecates, lies in the plane
    z = 0, and the product of two such vectors is only the z component.
    """
    if axis is not None:
        axisa = axisb = axisc = axis
    _, given = to_arrays("cross", [a, b])
    u, v = (moveaxis(x, to_axis("cross", k, x.ndim), -1) for x, k in zip(given, (axisa, axisb)))
    sizes = {u.shape[-1], v.shape[-1]}
    if not sizes <= {2, 3}:
        raise ValueError(
            f"cross needs vectors of 2 or 3 elements, not {u.shape[-1]} and {v.shape[-1]}"
        )
    if sizes == {3}:
        return moveaxis(linear_algebra.cross(u, v), -1, axisc)
    warnings.warn("cross: NumPy deprecates vectors of 2 elements", DeprecationWarning, stacklevel=2)
    z = u[..., 0] * v[..., 1] - u[..., 1] * v[..., 0]
    if sizes == {2}:
        return unscalar(ordered_like(z))
    if u.shape[-1] == 2:
        x, y = u[..., 1] * v[..., 2], -(u[..., 0] * v[..., 2])
    else:
        x, y = -(u[..., 2] * v[..., 1]), u[..., 2] * v[..., 0]
    return moveaxis(ordered_like(stack([x, y, z], axis=-1)), -1, axisc)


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
