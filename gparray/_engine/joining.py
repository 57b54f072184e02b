"""Joins arrays along an axis."""

import math
from collections.abc import Sequence
from functools import lru_cache

from gparray._backends.base import Piece
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype
from gparray._core.shapes import Shape, check_size, with_extent
from gparray._core.strides import Layout, broadcast_strides, dense_strides, memory_order
from gparray._engine import profiling
from gparray._engine.execute import ArrayT, update
from gparray._engine.operands import ArrayForm
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._ops.elementwise import CAST_TO, COPY

# A smaller array takes less time to copy than its own kernel would take to launch.
_SMALL_BYTES = 1 << 25


def join(array_class: type[ArrayT], name: str, arrays: Sequence[Strided], axis: int) -> ArrayT:
    """The arrays are on one device."""
    forms = [(x._shape, x._strides, x._dtype) for x in arrays]
    extent = sum([x._shape[axis] for x in arrays if len(x._shape) > axis])
    layout, rows, dense = _plan(name, tuple(dict.fromkeys(forms)), axis, extent)
    backend, (shape, strides, _, dtype) = arrays[0]._storage.backend, layout
    storage = Storage(backend, backend.allocate(math.prod(shape) * dtype.itemsize))
    out = array_class._over(storage, layout)

    pieces, start = [], 0
    for x, form in zip(arrays, forms):
        length = x._shape[axis] * strides[axis]
        if 0 < rows * length < _SMALL_BYTES and form in dense:
            pieces.append(Piece(x._storage.buffer, x._offset, start, length))
        else:
            target = Strided._over(storage, Layout(x._shape, strides, start, dtype))
            update(target, COPY if x._dtype == dtype else CAST_TO[dtype], [x], any_cast=False)
        start += length
    if pieces:
        backend.copy_pieces(storage.buffer, start, rows, pieces)
        if profiling.active:
            moved = rows * sum(piece.length for piece in pieces)
            profiling.record((name,), moved, moved, arrays)
    return out


@lru_cache(maxsize=256)
def _plan(
    name: str, forms: tuple[ArrayForm, ...], axis: int, extent: int
) -> tuple[Layout, int, set[ArrayForm]]:
    """The result's layout; its rows, which the axis cuts; and the forms that lie as it does."""
    first = forms[0][0]
    for other, _, _ in forms:
        if len(other) != len(first) or with_extent(other, axis, 0) != with_extent(first, axis, 0):
            raise ValueError(f"{name}: shapes {first} and {other} differ outside axis {axis}")
    shape, dtype = with_extent(first, axis, extent), common_dtype({form[2] for form in forms})
    check_size(name, shape, dtype.itemsize)
    order = memory_order(shape, [broadcast_strides(*form[:2], form[0]) for form in forms])
    layout = Layout(shape, dense_strides(shape, dtype.itemsize, order), 0, dtype)
    rows = math.prod(shape[each] for each in order[: order.index(axis)]) if all(shape) else 0
    dense = {form for form in forms if form[2] == dtype and _lies_in_order(*form, order)}
    return layout, rows, dense


def _lies_in_order(shape: Shape, strides: Shape, dtype: DType, order: list[int]) -> bool:
    wanted = dense_strides(shape, dtype.itemsize, order)
    return all(extent == 1 or a == b for extent, a, b in zip(shape, strides, wanted))
