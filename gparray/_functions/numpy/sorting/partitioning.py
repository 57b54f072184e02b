"""``partition`` and ``argpartition``, and the selection by rank that they and the quantiles use."""

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import INT64, UINT32, HostArray
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard.creation import empty
from gparray._functions.standard.elementwise import isnan, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.manipulation import broadcast_to, in_c_order, moveaxis, reshape
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.sorting import argsort, sort, sort_lines
from gparray._functions.standard.statistical import cumulative_sum
from gparray._ops.elementwise import ADD, GATHER, SCATTER
from gparray._ops.library import SELECT
from gparray._runtime import Array, Fused, Iota, Table, apply, is_traced, write

# Shorter rows sort in a single kernel, and more ranks take more passes than a sort does.
_SHORT_ROW = 2048
_MOST_RANKS = 25


def _can_select(x: Array, length: int, ranks: int) -> bool:
    is_cheaper = _SHORT_ROW < length < 2**32 and ranks <= _MOST_RANKS
    return is_cheaper and x.dtype in dtypes.ORDERED and not is_traced(x)


def select(rows: Array, ranks: HostArray | Array) -> Array:
    """The elements that sorting each row would put at these ranks, which must be in range.

    The ranks are a vector on the host, or a matrix on the device with a row for each row.
    """
    (count, length), wanted = rows.shape, ranks.shape[-1]
    if _can_select(rows, length, wanted):
        keys = in_c_order(rows, dtypes.UINT8 if rows.dtype == bool else dtypes.widened(rows.dtype))
        each = broadcast_to(convert(ranks, INT64, rows._backend), (count, wanted))
        return convert(apply(SELECT, keys, in_c_order(each))[0], rows.dtype)
    ordered = sort_lines(rows, 1, stable=False)
    if not isinstance(ranks, Array):
        return take(ordered, ranks, axis=1)
    starts = Iota((length, 0), ranks.shape)
    return apply(GATHER, Table(in_c_order(ordered)), Fused(ADD, starts, ranks))


def _read(
    caller: str, a: ArrayLike, kth: ArrayLike, axis: int | None, kind: str, order: None
) -> tuple[Array, int, list[int]]:
    """The array, the axis, and the distinct ranks counted from the start."""
    if kind != "introselect":
        raise ValueError(f"{caller}: kind must be 'introselect', not {kind!r}")
    if order is not None:
        raise ValueError(f"{caller}: order names fields, which no gparray dtype has")
    x = as_array(a)
    if axis is None or (caller == "argpartition" and not x.ndim):
        x, axis = reshape(x, x.size), 0
    axis, given = to_axis(caller, axis, x.ndim), to_numpy(kth)
    if given.dtype not in dtypes.INTEGRAL or given.ndim > 1:
        error = TypeError if given.dtype in dtypes.FLOATING else ValueError
        raise error(f"{caller}: kth must be an integer or a vector of integers, not {kth!r}")
    length, ranks = x.shape[axis], given.ravel().tolist() if x.size else []
    for rank in ranks:
        if not -length <= rank < length:
            raise ValueError(f"{caller}: kth {rank} is out of range for an axis of size {length}")
    return x, axis, sorted({rank % length for rank in ranks})


def _partitioned(x: Array, axis: int, rank: int, *, gives_indices: bool) -> Array:
    """Moves lesser elements to the front and greater ones to the back, around those that tie."""
    lines = moveaxis(x, axis, -1)
    rows = in_c_order(reshape(lines, (-1, length := x.shape[axis])))
    pivot = select(rows, np.array([rank]))
    is_less, is_greater = rows < pivot, rows > pivot
    if x.dtype in dtypes.FLOATING:  # NaN sorts last.
        is_less = is_less | (isnan(pivot) & ~isnan(rows))
        is_greater = is_greater | (isnan(rows) & ~isnan(pivot))
    lesser, greater = (cumulative_sum(m, axis=1, dtype=UINT32) for m in (is_less, is_greater))
    columns = arange(length, device=x.device)
    tied = columns + lesser[:, -1:] - lesser - greater
    places = where(is_less, lesser - 1, where(is_greater, length - greater, tied))
    values = columns if gives_indices else rows
    result = empty(lines.shape, values.dtype, device=x.device)
    write(result, SCATTER, Fused(ADD, Iota((length, 0), rows.shape), places), values, True)
    return moveaxis(result, -1, axis)


def partition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """A copy in which the elements at ``kth`` are where a sort would put them.

    None before them is greater, and none after them is less. The order is otherwise open.
    """
    x, axis, ranks = _read("partition", a, kth, axis, kind, order)
    if len(ranks) != 1 or not _can_select(x, x.shape[axis], 1):
        return sort(x, axis)
    return ordered_like(_partitioned(x, axis, ranks[0], gives_indices=False), x)


def argpartition(
    a: ArrayLike,
    kth: ArrayLike,
    axis: int | None = -1,
    kind: str = "introselect",
    order: None = None,
) -> Array:
    """The indices that would ``partition`` the array."""
    x, axis, ranks = _read("argpartition", a, kth, axis, kind, order)
    if len(ranks) != 1 or not _can_select(x, x.shape[axis], 1):
        return argsort(x, axis)
    return ordered_like(_partitioned(x, axis, ranks[0], gives_indices=True))
