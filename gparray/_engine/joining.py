"""Joins arrays along an axis."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, compress
from operator import not_
from typing import Any

from gparray._backends.base import Pieces
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype
from gparray._core.shapes import check_size, with_extent
from gparray._core.strides import (
    Layout,
    broadcast_strides,
    dense_strides,
    lies_in_order,
    memory_order,
)
from gparray._engine import profiling
from gparray._engine.execute import ArrayT, update
from gparray._engine.forms import ArrayForm
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._engine.values import Value
from gparray._ops.elementwise import copy_or_cast

# A smaller array takes less time to copy than its own kernel would take to launch.
_SMALL_BYTES = 1 << 25


def join(array_class: type[ArrayT], name: str, arrays: Sequence[Strided], axis: int) -> ArrayT:
    """The arrays are on one device."""
    # There may be thousands of arrays, so whatever can be is done once for each distinct form.
    forms, kinds = _distinct_forms(arrays)
    dtype, order, is_small = _plan(name, forms, axis)
    extents = [form[0][axis] for form in forms]
    shape = with_extent(forms[0][0], axis, sum(map(extents.__getitem__, kinds)))
    check_size(name, shape, dtype.itemsize)
    backend, strides = arrays[0]._storage.backend, dense_strides(shape, dtype.itemsize, order)
    storage = Storage(backend, Value(math.prod(shape) * dtype.itemsize, None))

    lengths = list(map([extent * strides[axis] for extent in extents].__getitem__, kinds))
    *starts, pitch = accumulate(lengths, initial=0)
    buffers: list[Any] = [x._storage.value.buffer for x in arrays]
    if not all(is_small) or None in buffers:
        # A pending array is computed straight into its place.
        is_piece = [is_small[kind] and each is not None for kind, each in zip(kinds, buffers)]
        for x, start in compress(zip(arrays, starts), map(not_, is_piece)):
            target = Strided._over(storage, Layout(x._shape, strides, start, dtype))
            update(target, copy_or_cast(x._dtype, dtype), [x])
        arrays, buffers = list(compress(arrays, is_piece)), list(compress(buffers, is_piece))
        starts, lengths = (list(compress(each, is_piece)) for each in (starts, lengths))
    if arrays:
        rows = math.prod(shape[each] for each in order[: order.index(axis)])
        pieces = Pieces(buffers, [x._offset for x in arrays], starts, lengths)
        backend.copy_pieces(storage.for_writing(), pitch, rows, pieces)
        if profiling.active:
            nbytes, shared = rows * sum(lengths), any(x._storage.is_shared for x in arrays)
            profiling.record(backend.device, (name,), nbytes, nbytes, shared)
    return array_class._over(storage, Layout(shape, strides, 0, dtype))


def _distinct_forms(arrays: Sequence[Strided]) -> tuple[tuple[ArrayForm, ...], list[int]]:
    """The forms, and each array's number among them."""
    numbers: dict[ArrayForm, int] = {}
    kinds, kind, shape, strides, dtype = [], 0, None, None, None
    for x in arrays:
        # Neighbours tend to be alike, and comparing is quicker than hashing.
        if x._shape != shape or x._strides != strides or x._dtype is not dtype:
            form = shape, strides, dtype = x._shape, x._strides, x._dtype
            kind = numbers.setdefault(form, len(numbers))
        kinds.append(kind)
    return tuple(numbers), kinds


@lru_cache(maxsize=256)
def _plan(
    name: str, forms: tuple[ArrayForm, ...], axis: int
) -> tuple[DType, list[int], list[bool]]:
    """The result's dtype and order of axes, and which forms are small and lie in that order."""
    first = forms[0][0]
    for other, _, _ in forms:
        if len(other) != len(first) or with_extent(other, axis, 0) != with_extent(first, axis, 0):
            raise ValueError(f"{name}: shapes {first} and {other} differ outside axis {axis}")
    dtype = common_dtype({form[2] for form in forms})
    moving = [broadcast_strides(shape, strides, shape) for shape, strides, _ in forms]
    order = memory_order(with_extent(first, axis, 2), moving)
    is_small = [
        own == dtype
        and 0 < math.prod(shape) * dtype.itemsize < _SMALL_BYTES
        and lies_in_order(shape, strides, dtype.itemsize, order)
        for shape, strides, own in forms
    ]
    return dtype, order, is_small
