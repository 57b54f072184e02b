"""Counts integer keys, and combines the values that share one. Every run gives the same bits."""

from functools import partial

from gparray._core import dtypes
from gparray._core.shapes import check_size
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import statistical
from gparray._functions.standard.manipulation import in_c_order, reshape
from gparray._functions.standard.searching import searchsorted
from gparray._functions.standard.sorting import sort
from gparray._ops import elementwise as ops
from gparray._ops.library import COUNT, SCATTER_ADD, SCATTER_EXTREME
from gparray._runtime import Array, Fused, Iota, Operand, Table, apply, remembered, write

# Beyond this many bins for each key, and a few more, sorting the keys costs less than the bins do.
_BINS_PER_KEY = 4
_FREE_BINS = 1 << 12


def key_range(keys: Array) -> tuple[int, int]:
    """The least and the greatest integer. It waits for the device, once until they change."""
    return remembered(keys, "range", partial(statistical.integer_range, keys), 0)


def is_sparse(keys: int, bins: int) -> bool:
    return bins > _BINS_PER_KEY * keys + _FREE_BINS


def _as_keys(keys: Array) -> Array:
    return in_c_order(reshape(keys, keys.size), dtypes.UINT8 if keys.dtype == dtypes.BOOL else None)


def count_keys(keys: Array, bins: int, lowest: int = 0) -> Array:
    """How often each of ``bins`` integers from ``lowest`` occurs. There must be some keys."""
    check_size("bincount", (bins,), dtypes.INT64.itemsize)
    return apply(COUNT, _as_keys(keys), bins, lowest)[0]


def sum_by_key(keys: Array, values: Array, bins: int, start: float = -0.0) -> Array:
    """For each bin, ``start`` plus the rows of ``values`` that have its number as their key.

    The sums have 64 bits, or 128 if they are complex. A start of -0 changes nothing that it is
    added to. There must be some values.
    """
    if values.dtype in dtypes.COMPLEX:
        sums = convert(sum_by_key(keys, values.real, bins, start), dtypes.COMPLEX128)
        sums.imag = sum_by_key(keys, values.imag, bins, start)
        return sums
    shape = (bins, *values.shape[1:])
    if not values.strides[0]:  # One row for all the keys, such as the 1 of a count.
        counts = reshape(count_keys(keys, bins), (bins, *[1] * (values.ndim - 1)))
        if values.dtype in dtypes.EXACT:
            return counts * convert(values[0], dtypes.INT64)
        products = counts * convert(values[0], dtypes.FLOAT64)
        return apply(ops.WHERE, counts > 0, products + start, start)
    dtype = dtypes.UINT8 if values.dtype == dtypes.BOOL else dtypes.widened(values.dtype)
    rows = reshape(in_c_order(values, dtype), (len(values), -1))
    return reshape(apply(SCATTER_ADD, _as_keys(keys), rows, bins, start)[0], shape)


def combine_by_key(operation: ops.Elementwise, keys: Array, values: Array, bins: int) -> Array:
    """Each bin's maximum or minimum for those operations, and its sum for any other.

    An empty bin holds the value that changes nothing. A negative key counts from the end.
    """
    if operation not in (ops.MAXIMUM, ops.MINIMUM):
        return sum_by_key(keys, values, bins)
    rows = reshape(in_c_order(values), (len(values), -1))
    (found,) = apply(SCATTER_EXTREME, _as_keys(keys), rows, bins, operation is ops.MAXIMUM)
    return reshape(found, (bins, *values.shape[1:]))


def beside(target: Array, totals: Array) -> Array:
    """The totals in a dtype that combines with the target's without a loss."""
    if target.dtype in dtypes.EXACT:
        return convert(totals, target.dtype)
    return totals


def update_sparsely(
    target: Array, operation: ops.Elementwise, keys: Array, offsets: Operand, values: Array
) -> None:
    """Combines each row of ``values`` with the elements of ``target`` at its offsets.

    Rows have equal keys if they have equal offsets, and share no element otherwise. Time and
    memory follow the values, however large the target is.
    """
    bins = searchsorted(sort(keys), keys)
    totals = in_c_order(beside(target, combine_by_key(operation, bins, values, keys.size)))
    places: Operand = bins
    if values.ndim > 1:
        steps = [stride // totals.itemsize for stride in totals.strides]
        starts = reshape(bins * steps[0], (keys.size, *[1] * (values.ndim - 1)))
        places = Fused(ops.ADD, Iota((0, *steps[1:]), values.shape), starts)
    old, total = Fused(ops.GATHER, Table(target), offsets), Fused(ops.GATHER, Table(totals), places)
    updated = apply(ops.CAST_TO[target.dtype], Fused(operation, old, total))
    write(target, ops.SCATTER, offsets, updated, True)  # Equal keys write equal numbers.
