"""Adds a packed cotangent into an array, at offsets that may repeat."""

from gparray._autodiff.cotangents import MASKED
from gparray._autodiff.regions import Region
from gparray._core.dtypes import BOOL, INT64
from gparray._core.strides import Strides
from gparray._functions.keyed_sums import running_sums
from gparray._functions.standard import creation, manipulation
from gparray._ops.elementwise import ADD, GATHER, SCATTER
from gparray._runtime import Array, Fused, Iota, Table, apply, write


def add_at(target: Array, weights: Strides, picked: Array | None, values: Array) -> None:
    """An element goes to ``picked`` plus its indices times ``weights``, from the first element."""
    if not values.size:
        return
    shape, ndim = values.shape, values.ndim
    if picked is None:
        picked = creation.zeros((), dtype=INT64, device=values.device)
    extents = (1,) * (ndim - picked.ndim) + picked.shape
    weights = (0,) * (ndim - len(weights)) + weights
    # Where whole rows were picked, only their first offsets need sorting.
    has_rows = not Region.of(target).may_overlap
    row_axes = [a for a in range(ndim) if has_rows and extents[a] == 1 and weights[a]]
    row = tuple([shape[a] for a in row_axes])
    firsts = Iota(weights, tuple([1 if a in row_axes else n for a, n in enumerate(shape)]))
    keys = manipulation.reshape(apply(ADD, firsts, picked), -1)
    rows = manipulation.moveaxis(values, row_axes, range(-len(row), 0))
    keys, sums = running_sums(keys, manipulation.reshape(rows, (keys.size, *row)), MASKED)

    keys = manipulation.reshape(keys, keys.shape + (1,) * len(row))
    is_last = creation.ones_like(keys, dtype=BOOL)
    is_last[:-1] = keys[:-1] != keys[1:]
    offsets = Fused(ADD, Iota(tuple([weights[a] for a in row_axes]), sums.shape), keys)
    write(target, SCATTER, offsets, apply(GATHER, Table(target), offsets) + sums, is_last)
