"""``partition`` and ``argpartition``, and the selection by rank that they and the quantiles use."""

from gparray._core import dtypes
from gparray._core.dtypes import INT64, HostArray
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard import statistical
from gparray._functions.standard.elementwise import isfinite, maximum, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.manipulation import broadcast_to, in_c_order, moveaxis, reshape
from gparray._functions.standard.searching import count_nonzero
from gparray._functions.standard.sorting import argsort, sort, sort_lines
from gparray._ops.elementwise import ADD, COPY, GATHER
from gparray._ops.library import PARTITION, SELECT
from gparray._runtime import Array, Fused, Iota, Table, apply, apply_unrecorded, is_traced

# Shorter rows sort in a single kernel, and more ranks take more passes than a sort does.
_SHORT_ROW = 2048
_MOST_RANKS = 25


def _can_select(x: Array, length: int, ranks: int) -> bool:
    is_cheaper = _SHORT_ROW < length < 2**32 and ranks <= _MOST_RANKS
    return is_cheaper and x.dtype in dtypes.ORDERED and not is_traced(x)


def _as_keys(x: Array) -> Array:
    return in_c_order(x, dtypes.UINT8 if x.dtype == dtypes.BOOL else dtypes.widened(x.dtype))


def select(rows: Array, ranks: HostArray | Array) -> Array:
    """The elements that sorting each row would put at these ranks, which must be in range.

    The ranks are a vector on the host, or a matrix on the device with a row for each row.
    """
    if is_traced(rows):
        return _with_gradient(rows, select(apply_unrecorded(COPY, (rows,)), ranks))
    (count, length), wanted = rows.shape, ranks.shape[-1]
    if _can_select(rows, length, wanted):
        each = broadcast_to(convert(ranks, INT64, rows._backend), (count, wanted))
        return convert(apply(SELECT, _as_keys(rows), in_c_order(each))[0], rows.dtype)
    ordered = sort_lines(rows, 1, stable=False)
    if not isinstance(ranks, Array):
        return take(ordered, ranks, axis=1)
    starts = Iota((length, 0), ranks.shape)
    return apply(GATHER, Table(in_c_order(ordered)), Fused(ADD, starts, ranks))


def _with_gradient(rows: Array, found: Array) -> Array:
    """The same values, less zeros that share each one's gradient among the elements equal to it."""
    each, lines = found[:, :, None], rows[:, None]
    is_tied = (lines == each) & isfinite(each)
    zeros = statistical.sum(where(is_tied, each - lines, 0), axis=2)
    return found - convert(zeros / maximum(count_nonzero(is_tied, axis=2), 1), found.dtype)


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
    lines = moveaxis(x, axis, -1)
    (rows,) = apply(PARTITION, reshape(_as_keys(lines), (-1, x.shape[axis])), rank, gives_indices)
    return moveaxis(reshape(rows, lines.shape), -1, axis)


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
    return ordered_like(convert(_partitioned(x, axis, ranks[0], gives_indices=False), x.dtype), x)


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
