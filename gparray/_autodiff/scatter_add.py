"""Scatter-add for cotangents. It sorts the offsets, since atomic additions are not repeatable."""

from gparray._autodiff.cotangents import MASKED
from gparray._autodiff.regions import Region
from gparray._core.dtypes import BOOL, INT64
from gparray._core.strides import Strides
from gparray._functions.keyed_sums import running_sums
from gparray._functions.standard.creation import ones_like, zeros
from gparray._functions.standard.manipulation import moveaxis, reshape
from gparray._ops.elementwise import ADD, GATHER, SCATTER
from gparray._runtime import Array, Fused, Iota, Table, apply, write


def add_at(target: Array, weights: Strides, indices: Array | None, values: Array) -> None:
    """Adds a packed cotangent into ``target``, at offsets that may repeat.

    The offset of an element of ``values`` is its entry in ``indices``, plus the dot product of its
    coordinates and ``weights``. Offsets count elements from the first one of ``target``.
    """
    if not values.size:
        return
    shape, ndim = values.shape, values.ndim
    if indices is None:
        indices = zeros((), dtype=INT64, device=values.device)
    extents = (1,) * (ndim - indices.ndim) + indices.shape
    weights = (0,) * (ndim - len(weights)) + weights
    # If the indices select whole rows, only the offset of each row's start needs sorting.
    can_add_rows = not Region.of(target).may_overlap
    row_axes = [a for a in range(ndim) if can_add_rows and extents[a] == 1 and weights[a]]
    row = tuple([shape[a] for a in row_axes])
    row_starts = Iota(weights, tuple([1 if a in row_axes else n for a, n in enumerate(shape)]))
    keys = reshape(apply(ADD, row_starts, indices), -1)
    rows = moveaxis(values, row_axes, range(-len(row), 0))
    keys, sums = running_sums(keys, reshape(rows, (keys.size, *row)), MASKED)

    keys = reshape(keys, keys.shape + (1,) * len(row))
    # The running sum at the last of each group of equal keys is that group's total.
    is_last = ones_like(keys, dtype=BOOL)
    is_last[:-1] = keys[:-1] != keys[1:]
    offsets = Fused(ADD, Iota(tuple([weights[a] for a in row_axes]), sums.shape), keys)
    write(target, SCATTER, offsets, apply(GATHER, Table(target), offsets) + sums, is_last)
