"""Adds a packed cotangent into an array, at offsets that may repeat."""

import gparray as xp
from gparray._api.array import Array
from gparray._api.dispatch import apply, write
from gparray._api.keyed_sums import running_sums
from gparray._autodiff.cotangents import MASKED
from gparray._autodiff.places import Place
from gparray._core.dtypes import INT64
from gparray._core.strides import Strides
from gparray._engine.forms import Position
from gparray._engine.operands import Fused, Table
from gparray._ops.elementwise import ADD, GATHER, SCATTER


def add_at(target: Array, weights: Strides, picked: Array | None, values: Array) -> None:
    """An element goes to ``picked`` plus its indices times ``weights``, from the first element."""
    if not values.size:
        return
    shape, ndim = values.shape, values.ndim
    if picked is None:
        picked = xp.zeros((), dtype=INT64, device=values.device)
    extents = (1,) * (ndim - picked.ndim) + picked.shape
    weights = (0,) * (ndim - len(weights)) + weights
    # Where whole rows were picked, only their first offsets need sorting.
    has_rows = not Place.of(target).may_overlap
    row_axes = [a for a in range(ndim) if has_rows and extents[a] == 1 and weights[a]]
    row = tuple([shape[a] for a in row_axes])
    firsts = Position(weights, tuple([1 if a in row_axes else n for a, n in enumerate(shape)]))
    keys = xp.reshape(apply(ADD, firsts, picked), -1)
    rows = xp.moveaxis(values, row_axes, range(-len(row), 0))
    keys, sums = running_sums(keys, xp.reshape(rows, (keys.size, *row)), MASKED)

    keys = xp.reshape(keys, keys.shape + (1,) * len(row))
    is_last = xp.ones_like(keys, dtype=xp.bool)
    is_last[:-1] = keys[:-1] != keys[1:]
    offsets = Fused(ADD, Position(tuple([weights[a] for a in row_axes]), sums.shape), keys)
    write(target, SCATTER, offsets, apply(GATHER, Table(target), offsets) + sums, is_last)
