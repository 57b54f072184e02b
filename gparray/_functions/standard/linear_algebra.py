"""Products of vectors, matrices and tensors."""

import math
from collections.abc import Sequence
from typing import SupportsIndex

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import promote
from gparray._core.shapes import (
    IntsLike,
    broadcast_shapes,
    check_size,
    to_axes,
    to_axis,
    to_int,
    to_ints,
)
from gparray._core.strides import blas_can_read, reshaped_strides
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import Casting, check_casting, check_out, into, into_where
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.manipulation import (
    broadcast_to,
    in_c_order,
    moveaxis,
    permute_dims,
    reshape,
)
from gparray._functions.standard.reducing import Axes, cast, result
from gparray._ops.elementwise import ADD, CONJ, MULTIPLY, SUBTRACT
from gparray._ops.library import MATMUL
from gparray._ops.reductions import SUM
from gparray._runtime import Array, Fused, Operand, apply, quick_product, write

_MANY_ELEMENTS = 1 << 20
# cuBLAS gives each matrix of a stack a whole tile. From this many matrices with sides up to this
# long, a fused kernel does better.
_LONG_STACK, _TINY_SIDE = 4096, 8


def _sum_of_products(caller: str, a: Array, b: Array, *, conjugate: bool = False) -> Array:
    """Sums ``a * b`` along the last axis in one fused reduction, with no temporary array."""
    dtype = promote(a.dtype, b.dtype)
    first, second = (cast(x, dtypes.widened(dtype)) for x in (a, b))
    if conjugate and a.dtype in dtypes.COMPLEX:
        first = Fused(CONJ, first)
    axes = Axes(caller, broadcast_shapes(caller, [a.shape, b.shape]), -1, False)
    return result(axes.reduce(SUM, Fused(MULTIPLY, first, second), 0), dtype)


def _multiply_tiny(a: Array, b: Array, dtype: DType) -> Array:
    """Multiplies two stacks as a sum of outer products, which is one elementwise kernel."""
    working = dtypes.widened(dtype)
    total: Operand = 0
    for k in range(a.shape[-1]):
        column, row = cast(a[..., k, None], working), cast(b[..., None, k, :], working)
        total = Fused(ADD, total, Fused(MULTIPLY, column, row))
    return ordered_like(result(total, dtype))


def _for_library(x: Array, batch: tuple[int, ...], dtype: DType) -> Array:
    """``x`` as a matrix or a 3-d stack for BLAS, copied only if its layout requires it."""
    x, itemsize = convert(x, dtype), dtype.itemsize
    if not blas_can_read(x.shape, x.strides, itemsize) or x._address % itemsize:
        x = in_c_order(x)
    if x.shape[:-2] != batch:
        x = broadcast_to(x, batch + x.shape[-2:])
    return reshape(x, (math.prod(batch), *x.shape[-2:])) if len(batch) > 1 else x


def _multiply_stacks(a: Array, b: Array, batch: tuple[int, ...]) -> Array:
    (rows, inner), columns = a.shape[-2:], b.shape[-1]
    dtype, count = promote(a.dtype, b.dtype), math.prod(batch)
    shape = (*batch, rows, columns)
    check_size("matmul", shape, dtype.itemsize)
    suits_library = 0 not in (count, rows, inner, columns) and (rows, columns) != (1, 1)
    tall = (count * rows, inner)
    if suits_library and batch and b.size == inner * columns and reshaped_strides(a._layout, tall):
        return reshape(_multiply_stacks(reshape(a, tall), reshape(b, b.shape[-2:]), ()), shape)
    is_tiny = count >= _LONG_STACK and max(rows, inner, columns) <= _TINY_SIDE
    if suits_library and is_tiny and a._backend.fused_products and dtype != dtypes.BOOL:
        return _multiply_tiny(a, b, dtype)
    if not (suits_library and a._backend.can_multiply(dtype, count, rows, inner, columns)):
        return _sum_of_products("matmul", a[..., None, :], b.mT[..., None, :, :])
    working = dtypes.FLOAT32 if dtype in dtypes.FLOAT8 else dtype
    (product,) = apply(MATMUL, _for_library(a, batch, working), _for_library(b, batch, working))
    product = convert(product, dtype)
    return reshape(product, shape) if len(batch) > 1 else product


def _has_short_rows(x: Array) -> bool:
    """Whether a fused sum beats the library at multiplying this large matrix by a vector."""
    limits = x._backend.fused_products
    is_dense = x.strides[-1] == x.dtype.itemsize
    return bool(limits and is_dense and x.shape[-1] <= limits.row and x.size >= _MANY_ELEMENTS)


def matmul(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axes: Sequence[IntsLike] | None = None,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """The matrix product ``x1 @ x2``. Integers wrap, and float32 never drops to TF32.

    ``axes`` names the axes that hold the matrices, for each operand and then for the result.
    """
    if out is not None or axes is not None or dtype is not None:
        a, b = factors("matmul", x1, x2, out, dtype, casting)
        return _matmul_with_options(a, b, out, axes, casting)
    if (product := quick_product(x1, x2)) is not None:
        return product
    _, (a, b) = conversion.to_arrays("matmul", [x1, x2])
    first, second = a.shape, b.shape
    if not (first and second) or first[-1] != second[-2:][0]:
        raise ValueError(f"matmul: cannot multiply shapes {first} and {second}")
    if len(second) == 1 and _has_short_rows(a):
        return _sum_of_products("matmul", a, b)
    try:
        batch = broadcast_shapes("matmul", [first[:-2], second[:-2]])
    except ValueError:
        raise ValueError(
            f"matmul: the stacks of shapes {a.shape} and {b.shape} could not be broadcast together"
        ) from None
    if len(first) > 1 and len(second) > 1:
        return _multiply_stacks(a, b, batch)
    left, right = a if len(first) > 1 else a[None], b if len(second) > 1 else b[:, None]
    shape = batch + first[-2:-1] + (second[-1:] if len(second) > 1 else ())
    return as_result(reshape(_multiply_stacks(left, right, batch), shape))


def _matmul_with_options(
    a: Array, b: Array, out: Array | None, axes: Sequence[IntsLike] | None, casting: Casting
) -> Array:
    counts = [min(a.ndim, 2), min(b.ndim, 2), (a.ndim > 1) + (b.ndim > 1)]
    last = [tuple(range(-count, 0)) for count in counts]
    named = last if axes is None else [to_ints("matmul", "axes", each) for each in axes]
    named = [*named, ()] if len(named) == 2 else named  # A result with no axes may be left out.
    if list(map(len, named)) != counts:
        raise ValueError(f"matmul: axes must be three tuples of {counts} axes, not {axes!r}")
    product = matmul(moveaxis(a, named[0], last[0]), moveaxis(b, named[1], last[1]))
    if out is None:
        return as_result(moveaxis(product, last[2], named[2]))
    check_casting("matmul", product.dtype, check_out(out).dtype, casting)
    into_stack("matmul", moveaxis(out, named[2], last[2]), convert(product, out.dtype), counts[2])
    return out


def factors(
    caller: str,
    x1: ArrayLike,
    x2: ArrayLike,
    out: Array | None,
    dtype: DTypeLike | None,
    casting: Casting = "same_kind",
) -> list[Array]:
    """The operands of a product, on the device of any ``out``, and cast to any ``dtype``."""
    beside = [out] if isinstance(out, Array) else []
    given = conversion.to_arrays(caller, [x1, x2, *beside])[1][:2]
    if (wanted := dtypes.optional_dtype(dtype)) is None:
        return given
    for x in given:
        check_casting(caller, x.dtype, wanted, casting)
    return [convert(x, wanted) for x in given]


def into_stack(caller: str, out: Array | None, product: Array, core_ndim: int) -> Array:
    """Stores a product in ``out``, if given. All but its last ``core_ndim`` axes may broadcast."""
    if out is None or check_out(out).shape[::-1][:core_ndim] != product.shape[::-1][:core_ndim]:
        return into(out, product)
    return into_where(caller, out, True, product)


def tensordot(x1: ArrayLike, x2: ArrayLike, /, axes: int | Sequence[IntsLike] = 2) -> Array:
    """Sums products over pairs of axes.

    ``axes`` lists the axes of each array, or is a count n: the last n axes of ``x1`` and the first
    n of ``x2``.
    """
    _, (a, b) = conversion.to_arrays("tensordot", [x1, x2])
    if isinstance(axes, SupportsIndex):
        count = to_int("tensordot", "axes", axes)
        if not 0 <= count <= min(a.ndim, b.ndim):
            raise ValueError(
                f"tensordot: cannot sum {count} axes of shapes {a.shape} and {b.shape}"
            )
        axes = (range(a.ndim - count, a.ndim), range(count))
    if not isinstance(axes, Sequence) or len(axes) != 2:
        raise ValueError(f"tensordot: axes must be an integer or two sequences, not {axes!r}")
    a_summed, b_summed = (
        to_axes("tensordot", axes[0], a.ndim),
        to_axes("tensordot", axes[1], b.ndim),
    )
    extents = [a.shape[axis] for axis in a_summed]
    if extents != [b.shape[axis] for axis in b_summed]:
        raise ValueError(
            f"tensordot: axes {a_summed} of shape {a.shape} do not match "
            f"axes {b_summed} of shape {b.shape}"
        )
    a = permute_dims(a, [*(axis for axis in range(a.ndim) if axis not in a_summed), *a_summed])
    b = permute_dims(b, [*b_summed, *(axis for axis in range(b.ndim) if axis not in b_summed)])
    rows, columns = a.shape[: a.ndim - len(extents)], b.shape[len(extents) :]
    inner = math.prod(extents)
    a, b = reshape(a, (math.prod(rows), inner)), reshape(b, (inner, math.prod(columns)))
    return reshape(_multiply_stacks(a, b, ()), rows + columns)


def _vectors_last(caller: str, x1: ArrayLike, x2: ArrayLike, axis: int) -> tuple[Array, Array]:
    _, given = conversion.to_arrays(caller, [x1, x2])
    a, b = (moveaxis(x, to_axis(caller, axis, x.ndim), -1) for x in given)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(
            f"{caller}: shapes {given[0].shape} and {given[1].shape} differ along axis {axis}"
        )
    return a, b


def vecdot(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    out: Array | None = None,
    *,
    axis: int = -1,
    dtype: DTypeLike | None = None,
) -> Array:
    """The sum of ``conj(x1) * x2`` along an axis."""
    a, b = factors("vecdot", x1, x2, out, dtype)
    a, b = _vectors_last("vecdot", a, b, axis)
    return into_stack("vecdot", out, _sum_of_products("vecdot", a, b, conjugate=True), 0)


def cross(x1: ArrayLike, x2: ArrayLike, /, *, axis: int = -1) -> Array:
    """The cross product of the 3-vectors along an axis."""
    a, b = _vectors_last("cross", x1, x2, axis)
    dtype = promote(a.dtype, b.dtype)
    if a.shape[-1] != 3:
        raise ValueError(f"cross: axis {axis} has size {a.shape[-1]}, not 3")
    if dtype == dtypes.BOOL:
        raise TypeError("cross needs numeric input, not bool")
    out = allocate("cross", broadcast_shapes("cross", [a.shape, b.shape]), dtype, a._backend)
    for i, j, k in ((0, 1, 2), (1, 2, 0), (2, 0, 1)):
        forward, backward = (Fused(MULTIPLY, a[..., m], b[..., n]) for m, n in ((j, k), (k, j)))
        write(out[..., i], SUBTRACT, forward, backward)
    return moveaxis(out, -1, axis)


def outer(x1: ArrayLike, x2: ArrayLike, /) -> Array:
    """The matrix of ``x1[i] * x2[j]``."""
    _, (a, b) = conversion.to_arrays("outer", [x1, x2])
    if a.ndim != 1 or b.ndim != 1:
        raise ValueError(f"outer needs two vectors, not shapes {a.shape} and {b.shape}")
    return apply(MULTIPLY, a[:, None], b)
