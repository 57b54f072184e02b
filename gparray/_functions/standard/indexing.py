"""Reading and writing through index arrays and masks, and the standard's indexing functions."""

import math
from functools import partial

import numpy as np

from gparray._core.casting import check_cast
from gparray._core.dtypes import BOOL, INT32, INTEGRAL
from gparray._core.shapes import Shape, broadcast_shapes, broadcasts_to, to_axis, with_extent
from gparray._core.strides import broadcast_strides, byte_span
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, convert
from gparray._functions.arguments.keys import Key, to_indices
from gparray._functions.standard import sorting
from gparray._functions.standard.compaction import Compaction
from gparray._functions.standard.creation import allocate, ones
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.offsets import BoundsCheck, Picks, element_steps
from gparray._ops.elementwise import ADD, COPY, GATHER, NOT_EQUAL, SCATTER, WHERE
from gparray._runtime import (
    Array,
    Fused,
    Iota,
    Operand,
    Table,
    apply,
    check_writable,
    remembered,
    write,
)

# An index array up to this size remembers its offsets, which cost more to set up than to keep.
_FEW_INDICES = 1 << 16


def gather(caller: str, key: Key) -> Array:
    """Copies out the elements that a key with advanced indices selects."""
    view, (first, *others) = key.view, key.indices
    if first.dtype == BOOL and first.ndim == view.ndim and not others:
        return Compaction(first).select(view)
    if view.ndim == 1 and view.size:  # A fast path for the commonest case, a vector.
        bounds, step = BoundsCheck(caller, view), view.strides[0] // view.dtype.itemsize
        offsets = bounds.locate_to_read(first, view.size, step, key.axes[0])
        result = apply(GATHER, Table(view), offsets)
        bounds.finish(result)
        return result
    picks = Picks(caller, key)
    if 0 in view.shape:  # A gather kernel would read from an empty array.
        picks.checked_offsets()
        return allocate(caller, picks.shape, view.dtype, view._backend)
    result = apply(GATHER, Table(view), picks.offsets_to_read())
    picks.bounds.finish(result)
    return result


def scatter(key: Key, values: Array | np.generic) -> None:
    """Assigns to the elements that a key with advanced indices selects."""
    view = key.view
    check_writable(view)
    if isinstance(values, Array):
        check_cast(values.dtype, view.dtype, "assignment")
        values = convert(values, view.dtype)
    if _assign_under_mask(key, values):
        return
    work_out, first = partial(_plan_scatter, key, values), key.indices[0]
    if len(key.indices) == 1 and first.dtype != BOOL and first.size <= _FEW_INDICES:
        layout = (values.shape, values.strides) if isinstance(values, Array) else None
        topic = ("scatter", view.shape, element_steps(view), key.place, layout)
        shape, offsets, is_wanted = remembered(first, topic, work_out, 9 * first.size)
    else:
        shape, offsets, is_wanted = work_out()
    if isinstance(values, Array):
        values = without_leading_ones(values, len(shape))
    write(view, SCATTER, offsets, values, is_wanted)


def _plan_scatter(key: Key, values: Array | np.generic) -> tuple[Shape, Operand, Array | bool]:
    """The selection's shape, its elements' checked offsets, and which of them to write."""
    picks = Picks("assignment", key)
    if isinstance(values, Array):
        values = _fitted(values, picks.shape)
    offsets = picks.checked_offsets()
    is_wanted: Array | bool = True
    may_repeat = any(each.dtype != BOOL for each in key.indices)
    if isinstance(values, Array) and may_repeat and not key.view._backend.writes_in_order:
        strides = broadcast_strides(values.shape, values.strides, picks.shape)
        if any(strides[key.place : key.place + len(picks.index_shape)]):
            is_wanted = _last_indices(key, offsets)
    return picks.shape, picks.offsets(offsets), is_wanted


def _last_indices(key: Key, offsets: Array) -> Array:
    """Which of a key's indices are the last to name their element. A lone array remembers that."""
    work_out = partial(is_last_of_its_value, offsets, key.view)
    if len(key.indices) > 1:
        return work_out()
    topic = ("last", key.view.shape[key.place], offsets.shape)
    return remembered(key.indices[0], topic, work_out, offsets.size)


def without_leading_ones(values: Array, ndim: int) -> Array:
    """Drops extra leading axes of size 1, which NumPy allows in assigned values."""
    extra = values.ndim - ndim
    is_padded = extra > 0 and set(values.shape[:extra]) == {1}
    return reshape(values, values.shape[extra:]) if is_padded else values


def _fitted(values: Array, shape: Shape) -> Array:
    values = without_leading_ones(values, len(shape))
    if not broadcasts_to(values.shape, shape):
        raise ValueError(f"cannot write values of shape {values.shape} to a selection of {shape}")
    return values


def _assign_under_mask(key: Key, values: Array | np.generic) -> bool:
    """Assigns with ``where``, which needs no wait for the device, and returns whether it could.

    It can if the key is a single mask, and every selected position gets the same values.
    """
    view, place, mask = key.view, key.place, key.indices[0]
    if len(key.indices) > 1 or mask.dtype != BOOL:
        return False
    before, after = view.shape[:place], view.shape[place + mask.ndim :]
    if isinstance(values, Array):
        values = without_leading_ones(values, len(before) + 1 + len(after))
        if not broadcasts_to(values.shape, (*before, 1, *after)):
            return False
        shape = (1,) * (len(before) + 1 + len(after) - values.ndim) + values.shape
        values = reshape(values, shape[:place] + (1,) * mask.ndim + shape[place + 1 :])
    condition = reshape(mask, mask.shape + (1,) * len(after)) if after else mask
    write(view, WHERE, condition, values, view)
    return True


def is_last_of_its_value(offsets: Array, target: Array) -> Array:
    """A mask of the last occurrence of each offset.

    Where an index repeats, NumPy keeps the last value. Writing only that one avoids a race between
    threads.
    """
    keys = reshape(offsets, offsets.size)
    low, high = byte_span(target.shape, target.strides, target.dtype.itemsize)
    if (high - low) // target.dtype.itemsize < 2**31:  # Short keys sort in half the time.
        keys = convert(keys, INT32)
    order = sorting.argsort(keys)
    ordered = apply(GATHER, Table(keys), order)
    is_last = ones(offsets.shape, dtype=BOOL, device=offsets.device)
    write(is_last, SCATTER, order[:-1], Fused(NOT_EQUAL, ordered[:-1], ordered[1:]), True)
    return is_last


def take(x: ArrayLike, indices: ArrayLike, /, axis: int | None = None) -> Array:
    """The elements at these indices along an axis, or along the flattened array."""
    array = as_array_beside("take", x, indices)
    if axis is None:
        array, axis = reshape(array, array.size), 0
    axis = to_axis("take", axis, array.ndim)
    chosen = to_indices("take", array, indices, INTEGRAL)
    return gather("take", Key(array, axis, (chosen,), (axis,)))


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int = -1) -> Array:
    """The elements at ``indices`` along an axis, with separate indices for each 1-d slice."""
    caller = "take_along_axis"
    array = as_array_beside(caller, x, indices)
    chosen, axis = to_indices(caller, array, indices, INTEGRAL), to_axis(caller, axis, array.ndim)
    lines = with_extent(array.shape, axis, 1)
    if chosen.ndim != array.ndim or any(
        a != b and 1 not in (a, b) for a, b in zip(lines, chosen.shape)
    ):
        raise ValueError(
            f"{caller}: indices of shape {chosen.shape} do not fit shape {array.shape} "
            f"outside axis {axis}"
        )
    shape, steps = broadcast_shapes(caller, [lines, chosen.shape]), element_steps(array)
    bounds = BoundsCheck(caller, array)
    located = bounds.locate_to_read(chosen, array.shape[axis], steps[axis], axis)
    if math.prod(shape) and not array.size:  # Every index is out of range.
        result = apply(COPY, located)
    else:
        starts = Iota(broadcast_strides(lines, steps, shape), shape)
        result = apply(GATHER, Table(array), Fused(ADD, starts, located))
    bounds.finish(result)
    return result
