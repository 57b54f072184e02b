"""Reading elements by a choice, a condition or a diagonal."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gparray._core.dtypes import BOOL
from gparray._core.shapes import broadcast_shapes, to_axis
from gparray._functions.arguments.conversion import (
    ArrayLike,
    alias,
    as_array,
    as_array_beside,
    as_result,
    convert,
    to_arrays,
    to_operands,
)
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import into
from gparray._functions.numpy.indexing.index_arrays import Mode, brought_in_range
from gparray._functions.standard import utility
from gparray._functions.standard.creation import full
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.indexing import take, take_along_axis
from gparray._functions.standard.manipulation import moveaxis, reshape, with_leading_axes
from gparray._functions.standard.searching import nonzero
from gparray._runtime import Array


def _first_that_holds(caller: str, conditions: list[Array], choices: list[Any]) -> Array:
    """The choice of the first true condition, or else the last choice, which has none."""
    backend, operands = to_operands(caller, [*conditions, *choices])
    *others, last = choices = operands[len(conditions) :]
    shape = broadcast_shapes(caller, [getattr(each, "shape", ()) for each in operands])
    result = full(shape, last, result_type(*choices), device=backend.device)
    for condition, choice in zip(conditions[::-1], others[::-1]):
        result = where(condition, convert(choice, result.dtype, backend), result)
    return ordered_like(result)


def select(
    condlist: Iterable[ArrayLike], choicelist: Iterable[ArrayLike], default: ArrayLike = 0
) -> Array:
    """Each element from the first choice whose condition holds, or else from ``default``."""
    masks, choices = list(condlist), list(choicelist)
    if not masks or len(masks) != len(choices):
        raise ValueError(f"select: {len(masks)} conditions for {len(choices)} choices")
    masks = [as_array_beside("select", mask, *masks, *choices) for mask in masks]
    for mask in masks:
        if mask.dtype != BOOL:
            raise TypeError(f"select: conditions must hold bools, not {mask.dtype}")
    return _first_that_holds("select", masks, [*choices, default])


def choose(
    a: ArrayLike, choices: ArrayLike, out: Array | None = None, mode: Mode = "raise"
) -> Array:
    """Each element from the choice that ``a`` numbers. "raise" makes this wait for the device."""
    if not (count := len(choices)):
        raise ValueError("choose needs at least one choice")
    is_stacked = hasattr(choices, "shape")
    numbers = as_array_beside("choose", a, out, *([choices] if is_stacked else choices))
    numbers = brought_in_range("choose", numbers, count, mode)
    if is_stacked:
        table = moveaxis(as_array_beside("choose", choices, numbers), 0, -1)
        ndim = len(broadcast_shapes("choose", [numbers.shape, table.shape[:-1]])) + 1
        safe = with_leading_axes(
            brought_in_range("choose", numbers, count, "clip")[..., None], ndim
        )
        result = ordered_like(take_along_axis(with_leading_axes(table, ndim), safe, -1)[..., 0])
    else:
        conditions = [numbers == number for number in range(count)]
        result = _first_that_holds("choose", conditions, [*choices, choices[-1]])
    if mode == "raise" and result.size and utility.any((numbers < 0) | (numbers >= count)):
        raise ValueError(f"choose: an index is out of range for {count} choices")
    return into(out, as_result(result))


def compress(
    condition: ArrayLike, a: ArrayLike, axis: int | None = None, out: Array | None = None
) -> Array:
    """The slices along an axis, or the elements, where a vector is true. Waits for the device."""
    _, (mask, x) = to_arrays("compress", [condition, a])
    if mask.ndim != 1:
        raise ValueError(f"compress: the condition must be a vector, not shape {mask.shape}")
    x = reshape(x, x.size) if axis is None or not x.ndim else x
    axis = to_axis("compress", axis or 0, x.ndim)
    if x.shape == mask.shape:
        return into(out, x[convert(mask, BOOL)])
    return into(out, take(x, nonzero(mask)[0], axis))


def extract(condition: ArrayLike, arr: ArrayLike) -> Array:
    """The elements where the condition is true, with both flattened. Waits for the device."""
    _, (mask, x) = to_arrays("extract", [condition, arr])
    return compress(reshape(mask, mask.size), x)


def diagonal(a: ArrayLike, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """A view of a diagonal of the matrices that two axes span, as the last axis."""
    return as_array(a).diagonal(offset, axis1, axis2)


def trace(
    a: ArrayLike,
    offset: int = 0,
    axis1: int = 0,
    axis2: int = 1,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The sum along a diagonal of the matrices that two axes span."""
    return as_array_beside("trace", a, out).trace(offset, axis1, axis2, dtype, out)


def ndenumerate(arr: ArrayLike) -> Iterator[tuple[tuple[int, ...], Array]]:
    """An iterator over each index in C order, paired with its element."""
    x = alias(as_array(arr))
    return ((index, x[index]) for index in np.ndindex(x.shape))
