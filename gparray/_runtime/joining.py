"""Joins arrays along an axis."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, compress, repeat
from operator import mul, not_, sub
from typing import Any

from gparray._backends.base import JoinParts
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
from gparray._ops.elementwise import copy_or_cast
from gparray._runtime import profiling
from gparray._runtime.calls import update
from gparray._runtime.nodes import Node
from gparray._runtime.storage import Storage
from gparray._runtime.strided import Array, Strided, over
from gparray._scheduler.forms import ArrayForm

# A smaller array takes less time to copy than its own kernel would take to launch.
_SMALL_BYTES = 1 << 25


def join(name: str, arrays: Sequence[Strided], axis: int) -> Array:
    """The arrays are on one device."""
    # There may be thousands of arrays, so whatever can be is done once for each form or run.
    forms, kinds, counts = _runs(arrays)
    dtype, order, is_small = _plan(name, forms, axis)
    extents = [forms[kind][0][axis] for kind in kinds]
    shape = with_extent(forms[0][0], axis, sum(map(mul, extents, counts)))
    check_size(name, shape, dtype.itemsize)
    backend, strides = arrays[0]._storage.backend, dense_strides(shape, dtype.itemsize, order)
    storage = Storage(backend, Node(math.prod(shape) * dtype.itemsize, None))

    lengths = [extent * strides[axis] for extent in extents]
    *starts, pitch = accumulate(map(mul, counts, lengths), initial=0)
    buffers: list[Any] = [x._storage.value.buffer for x in arrays]
    if not (all(is_small) and all(buffers)):
        # Each array becomes a run of its own. A pending one is computed straight into its place.
        if len(counts) < len(arrays):
            kinds, lengths = _repeated(kinds, counts), _repeated(lengths, counts)
            starts = list(accumulate(lengths[:-1], initial=0))
        is_part = [is_small[kind] and each is not None for kind, each in zip(kinds, buffers)]
        for x, start in compress(zip(arrays, starts), map(not_, is_part)):
            target = over(storage, Layout(x._shape, strides, start, dtype))
            update(target, copy_or_cast(x._dtype, dtype), [x])
        arrays, buffers = list(compress(arrays, is_part)), list(compress(buffers, is_part))
        starts, lengths = (list(compress(each, is_part)) for each in (starts, lengths))
        counts = [1] * len(arrays)
    if arrays:
        rows = math.prod(shape[each] for each in order[: order.index(axis)])
        parts = JoinParts(buffers, [x._offset for x in arrays], counts, starts, lengths)
        backend.copy_parts(storage.for_writing(), pitch, rows, parts)
        if profiling.active:
            nbytes = rows * sum(map(mul, counts, lengths))
            shared = any(x._storage.is_shared for x in arrays)
            profiling.record(backend.device, (name,), nbytes, nbytes, shared)
    return over(storage, Layout(shape, strides, 0, dtype))


def _runs(arrays: Sequence[Strided]) -> tuple[tuple[ArrayForm, ...], list[int], list[int]]:
    """The distinct forms, and for each run of like neighbours its form's number and its count."""
    numbers: dict[ArrayForm, int] = {}
    kinds, firsts, shape, strides, dtype = [], [], None, None, None
    for place, x in enumerate(arrays):
        if x._shape != shape or x._strides != strides or x._dtype is not dtype:
            form = shape, strides, dtype = x._shape, x._strides, x._dtype
            kinds.append(numbers.setdefault(form, len(numbers)))
            firsts.append(place)
    return tuple(numbers), kinds, list(map(sub, [*firsts[1:], len(arrays)], firsts))


def _repeated(values: list[int], counts: list[int]) -> list[int]:
    return list(chain.from_iterable(map(repeat, values, counts)))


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
