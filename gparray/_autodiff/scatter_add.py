"""Scatter-add for cotangents."""

from gparray._autodiff.regions import Region
from gparray._core.dtypes import INT64
from gparray._core.strides import Strides, byte_span
from gparray._functions.standard import scattering
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.manipulation import moveaxis, reshape
from gparray._ops.elementwise import ADD
from gparray._runtime import Array, Fused, Iota, apply, write


def add_at(target: Array, weights: Strides, indices: Array | None, values: Array) -> None:
    """Adds a packed cotangent into ``target``, at offsets that may repeat.

    The offset of an element of ``values`` is its entry in ``indices``, plus the dot product of its
    coordinates and ``weights``. Offsets count elements from the first one of ``target``.
    """
    if not values.size:
        return
    shape, ndim, region = values.shape, values.ndim, Region.of(target)
    if indices is None:
        indices = zeros((), dtype=INT64, device=values.device)
    weights = (0,) * (ndim - len(weights)) + weights
    low, high = byte_span(region.shape, region.strides, 1)
    if not scattering.is_sparse(values.size, high - low):
        # Each element from the target's lowest to its highest is a bin, and the gaps gain -0.
        span = Region((high - low,), (1,), region.offset + low, region.is_complex).view_in(target)
        keys = apply(ADD, Iota(weights, shape), indices - low if low else indices)
        sums = scattering.sum_by_key(keys, reshape(values, values.size), span.size)
        write(span, ADD, span, sums)
        return

    # If the indices select whole rows, only the offset of each row's start needs sorting.
    extents = (1,) * (ndim - indices.ndim) + indices.shape
    row_axes = [a for a in range(ndim) if not region.may_overlap and extents[a] == 1 and weights[a]]
    row = tuple([shape[a] for a in row_axes])
    row_starts = Iota(weights, tuple([1 if a in row_axes else n for a, n in enumerate(shape)]))
    keys = reshape(apply(ADD, row_starts, indices), -1)
    rows = reshape(moveaxis(values, row_axes, range(-len(row), 0)), (keys.size, *row))
    within = Iota(tuple([weights[a] for a in row_axes]), rows.shape)
    offsets = Fused(ADD, within, reshape(keys, keys.shape + (1,) * len(row)))
    scattering.update_sparsely(target, ADD, keys, offsets, rows)
