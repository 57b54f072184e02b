"""The standard's searching functions. ``where`` is among the elementwise ones."""

from typing import Literal

from gparray._core import dtypes
from gparray._core.dtypes import BOOL, INT64
from gparray._core.promotion import common_dtype
from gparray._core.shapes import IntsLike, to_axis
from gparray._core.strides import dense_strides, memory_order
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.keys import Key, to_indices
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import into
from gparray._functions.execution import evaluate
from gparray._functions.standard import indexing, operands
from gparray._functions.standard.compaction import Compaction
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.manipulation import in_c_order
from gparray._functions.standard.reducing import Axes, cast, is_complex_extreme, reduction
from gparray._ops import reductions
from gparray._ops.elementwise import FLOOR_DIVIDE, REMAINDER, SEARCH_LEFT, SEARCH_RIGHT
from gparray._ops.reductions import Reduction
from gparray._runtime import Array, Composite, Fused, Iota, Table, apply, apply_reduction


def _arg_extreme_steps(operation: Reduction, x: Array, axes: Axes) -> Fused:
    return cast(axes.reduce(operation, x, None), INT64)


def _count_steps(x: Array, axes: Axes) -> Fused:
    return cast(axes.reduce(reductions.SUM, cast(cast(x, BOOL), INT64), 0), INT64)


_ARGMAX = reduction("argmax", _arg_extreme_steps, reductions.ARGMAX)
_ARGMIN = reduction("argmin", _arg_extreme_steps, reductions.ARGMIN)
_COUNT_NONZERO = reduction("count_nonzero", _count_steps)


def _arg_extreme(operation: Composite, x: ArrayLike, axis: int | None, keepdims: bool) -> Array:
    """The common part of ``argmax`` and ``argmin``."""
    caller, array = operation.name, as_array(x)
    axis = None if axis is None else to_axis(caller, axis, array.ndim)
    if array.dtype in dtypes.COMPLEX and array.size:
        axes = Axes(caller, array.shape, axis, keepdims)
        operation, array = _ARGMAX, is_complex_extreme(array, axes, operation is _ARGMAX)
    elif array.dtype in dtypes.COMPLEX:
        array = array.real
    is_flattened = axis is None and array.ndim > 1
    if is_flattened and memory_order(array.shape, [array.strides])[-1] != array.ndim - 1:
        array = in_c_order(array)  # The search reads in C order, which is slow on these strides.
        evaluate(array)
    return ordered_like(apply_reduction(operation, array, axis, keepdims, None))


def argmax(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first largest value."""
    return into(out, _arg_extreme(_ARGMAX, x, axis, keepdims))


def argmin(
    x: ArrayLike, /, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first NaN, or else of the first smallest value."""
    return into(out, _arg_extreme(_ARGMIN, x, axis, keepdims))


def count_nonzero(
    x: ArrayLike, /, axis: IntsLike | None = None, *, keepdims: bool = False
) -> Array:
    """How many elements are not zero."""
    return apply_reduction(_COUNT_NONZERO, x, axis, keepdims, None)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """For each axis, the indices of the elements that are not zero, in C order."""
    array = as_array(x)
    if not array.ndim:
        raise ValueError("nonzero needs one axis or more, not a 0-d array")
    steps = dense_strides(array.shape, 1)
    flat = Compaction(convert(array, BOOL)).select(Iota(steps))
    if array.ndim == 1:
        return (flat,)
    return tuple(
        apply(REMAINDER, Fused(FLOOR_DIVIDE, flat, step), extent)
        for step, extent in zip(steps, array.shape)
    )


def searchsorted(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    side: Literal["left", "right"] = "left",
    sorter: ArrayLike | None = None,
) -> Array:
    """The indices at which inserting ``x2`` would keep the sorted vector ``x1`` in order.

    ``side`` says whether an index lies before or after the values that are equal.
    """
    if side not in ("left", "right"):
        raise ValueError(f"searchsorted: side must be 'left' or 'right', not {side!r}")
    _, (ordered, values) = conversion.to_operands("searchsorted", [x1, x2])
    if getattr(ordered, "ndim", 0) != 1:
        shape = getattr(ordered, "shape", ())
        raise ValueError(f"searchsorted: x1 must have one axis, not shape {shape}")
    if sorter is not None:
        try:
            order = to_indices("searchsorted", ordered, sorter, dtypes.INTEGRAL)
        except IndexError as error:
            raise TypeError(str(error)) from None
        if order.shape != ordered.shape:
            raise ValueError(f"searchsorted: sorter has shape {order.shape}, not {ordered.shape}")
        ordered = indexing.gather("searchsorted", Key(ordered, 0, (order,), (0,)))
    values = operands.comparable(operands.for_search(values, ordered), ordered)
    dtype = common_dtype([ordered.dtype, operand_type(values)])
    table = Table(in_c_order(ordered, dtypes.widened(dtype)))
    wanted = cast(cast(values, dtype), dtypes.widened(dtype))
    search = SEARCH_LEFT if side == "left" else SEARCH_RIGHT
    return ordered_like(apply(search, table, ordered.size, wanted))
