"""The way back through operations that only move elements: copies, joins, gathers and writes."""

from collections.abc import Sequence
from functools import partial
from itertools import accumulate

from gparray._autodiff.adding import add_at
from gparray._autodiff.backward import Backward, Total
from gparray._autodiff.cotangents import MASKED, Cotangent
from gparray._autodiff.regions import Region
from gparray._autodiff.tape import Traced, TracedOperands
from gparray._core.strides import Strides
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import creation, elementwise
from gparray._functions.standard.indexing import is_last_of_its_value
from gparray._functions.standard.manipulation import sliced
from gparray._ops.elementwise import GATHER, SCATTER
from gparray._runtime import Array, Table, apply, write


def pull_copy(source: Traced, total: Total, backward: Backward) -> None:
    """For a write to a whole value, and for a copy to another device."""
    if backward.wants(source):
        to_source = partial(convert, backend=source.node.backend)
        backward.add(source, total.cotangent().arranged(to_source))


def pull_join(
    sources: TracedOperands, extents: Sequence[int], axis: int, total: Total, backward: Backward
) -> None:
    g = total.cotangent()
    for source, extent, end in zip(sources, extents, accumulate(extents)):
        if source and backward.wants(source):
            part = slice(end - extent, end)
            backward.add(source, g.arranged(partial(sliced, axis=axis, part=part)))


def pull_gather(
    source: Traced, weights: Strides, picked: Array, total: Total, backward: Backward
) -> None:
    if backward.wants(source):
        target = backward.total(source.node).view(source.place)
        add_at(target, weights, picked, total.cotangent().packed())


def pull_write(
    old: Traced | None, source: Traced | None, place: Region, total: Total, backward: Backward
) -> None:
    """For a write to part of a value."""
    written = total.settled(place)
    share = creation.asarray(written, copy=True) if source and backward.wants(source) else None
    if old and backward.wants(old):
        written[...] = MASKED
        total.pass_on(backward.total(old.node))
    if source and share is not None:
        backward.add(source, Cotangent.unpacked(share))


def pull_scatter(
    offsets: Array,
    is_wanted: Array | bool,
    old: Traced | None,
    source: Traced | None,
    place: Region,
    total: Total,
    backward: Backward,
) -> None:
    table, share = total.settled(place), None
    if source and backward.wants(source) and offsets.size:
        # Without a condition offsets may repeat, and the last value is the one that stays.
        stays = is_last_of_its_value(offsets, table) if is_wanted is True else is_wanted
        found = apply(GATHER, Table(table), elementwise.where(stays, offsets, 0))
        share = Cotangent.unpacked(found).only_where(stays)
    if old and backward.wants(old):
        write(table, SCATTER, offsets, table.dtype.type(MASKED), is_wanted)
        total.pass_on(backward.total(old.node))
    if source and share is not None:
        backward.add(source, share)
