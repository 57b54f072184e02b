"""The way back through operations that only move elements: copies, joins, gathers and writes."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

import gparray as xp
from gparray._api.array import Array
from gparray._api.conversion import convert
from gparray._api.dispatch import apply, write
from gparray._api.gathering import is_last_of_its_value
from gparray._api.manipulation import sliced
from gparray._autodiff.adding import add_at
from gparray._autodiff.backward import Backward, Total
from gparray._autodiff.cotangents import MASKED, Cotangent
from gparray._autodiff.places import Place
from gparray._autodiff.tape import Source, Sources
from gparray._core.strides import Strides
from gparray._engine.operands import Table
from gparray._ops.elementwise import GATHER, SCATTER


def pull_copy(source: Source, total: Total, backward: Backward) -> None:
    """For a write to a whole value, and for a copy to another device."""
    if backward.wants(source):
        to_source = partial(convert, backend=source.node.backend)
        backward.add(source, total.cotangent().arranged(to_source))


def pull_join(
    sources: Sources, extents: Sequence[int], axis: int, total: Total, backward: Backward
) -> None:
    g = total.cotangent()
    for source, extent, end in zip(sources, extents, accumulate(extents)):
        if source and backward.wants(source):
            part = slice(end - extent, end)
            backward.add(source, g.arranged(partial(sliced, axis=axis, part=part)))


def pull_gather(
    source: Source, weights: Strides, picked: Array, total: Total, backward: Backward
) -> None:
    if backward.wants(source):
        target = backward.total(source.node).view(source.place)
        add_at(target, weights, picked, total.cotangent().packed())


def pull_write(
    old: Source | None, source: Source | None, place: Place, total: Total, backward: Backward
) -> None:
    """For a write to part of a value."""
    written = total.settled(place)
    share = xp.asarray(written, copy=True) if source and backward.wants(source) else None
    if old and backward.wants(old):
        written[...] = MASKED
        total.pass_on(backward.total(old.node))
    if source and share is not None:
        backward.add(source, Cotangent.unpacked(share))


def pull_scatter(
    offsets: Array,
    is_wanted: Array | bool,
    old: Source | None,
    source: Source | None,
    place: Place,
    total: Total,
    backward: Backward,
) -> None:
    table, share = total.settled(place), None
    if source and backward.wants(source) and offsets.size:
        # Without a condition offsets may repeat, and the last value is the one that stays.
        stays = is_last_of_its_value(offsets, table) if is_wanted is True else is_wanted
        found = apply(GATHER, Table(table), xp.where(stays, offsets, 0))
        share = Cotangent.unpacked(found).only_where(stays)
    if old and backward.wants(old):
        write(table, SCATTER, offsets, table.dtype.type(MASKED), is_wanted)
        total.pass_on(backward.total(old.node))
    if source and share is not None:
        backward.add(source, share)
