"""Merges pieces that walk the same elements, so that one kernel does them all."""

import math
from collections.abc import Container, Iterator

from gparray._core.shapes import Shape
from gparray._scheduler import limits
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.groups import FusionGroup, call_at


def merge_groups(
    pieces: dict[KeyNode, FusionGroup], apart: Container[KeyNode] = ()
) -> list[FusionGroup]:
    """No two of the nodes that are to be ``apart`` share a group."""
    groups: list[FusionGroup] = []
    homes: dict[KeyNode, int] = {}
    needs: list[set[int]] = []  # The groups that each must follow, directly or not.
    for node in sorted(pieces, key=lambda each: each.rank):
        piece = pieces[node]
        direct = {homes[each] for each in piece.nodes_read() if each in homes}
        indirect = set[int]().union(*(needs[each] for each in direct))
        for home in reversed(range(len(groups))):
            is_taken = node in apart and any(each.node in apart for each in groups[home].results)
            if not (is_taken or home in indirect) and (merged := _merge(groups[home], piece)):
                groups[home] = merged
                break
        else:
            home = len(groups)
            groups.append(piece)
            needs.append(set())
        homes[node] = home
        for number, needed in enumerate(needs):
            if number == home or home in needed:
                needed |= (direct | indirect) - {home}
    return groups


def is_full(work: FusionGroup, result: Access) -> bool:
    """Whether the result has an element for each one of the loop."""
    spec = call_at(result)[1]
    return not spec.reduction and result.count(work.shape) == math.prod(work.shape)


def has_several_passes(work: FusionGroup) -> bool:
    """Whether work on each element needs a result of the reductions."""
    reduced: set[Access] = set()
    for access in sorted(work.calls, key=lambda each: call_at(each)[0].rank):
        is_reduction = call_at(access)[1].reduction is not None
        if reduced.isdisjoint(work.calls[access]):
            if is_reduction:
                reduced.add(access)
        elif is_reduction or (access in work.results and is_full(work, access)):
            return True
        else:
            reduced.add(access)
    return False


def _merge(group: FusionGroup, piece: FusionGroup) -> FusionGroup | None:
    if any(call_at(work.results[0])[1].is_barrier for work in (group, piece)):
        return None
    for axes in dict.fromkeys(_shared_axes(group, piece)):
        if merged := _merge_along(group, piece, axes):
            return merged
    return None


def _shared_axes(group: FusionGroup, piece: FusionGroup) -> Iterator[tuple[int, ...]]:
    """Ways to lay the piece's axes along the group's, such that both walk some value alike."""
    theirs = [*group.calls, *group.inputs()]
    for ours in (*piece.calls, *piece.inputs()):
        if ours.node and ours.strides is not None and all(ours.strides):
            wanted = list(zip(piece.shape, ours.strides))
            for access in theirs:
                if access._replace(strides=ours.strides) == ours:
                    offered = list(zip(group.shape, access.strides or ()))
                    if len(set(wanted).intersection(offered)) == len(wanted):
                        yield tuple(map(offered.index, wanted))


def _merge_along(
    group: FusionGroup, piece: FusionGroup, axes: tuple[int, ...]
) -> FusionGroup | None:
    every_axis = range(len(group.shape))
    moved = piece.moved(
        group.shape,
        lambda strides: tuple([strides[axes.index(a)] if a in axes else 0 for a in every_axis]),
    )
    results = {access.node: access for access in group.results}
    reads = [access for access in moved.inputs() if access.node in results]
    if any(access != results[access.node] for access in reads):
        return None

    swept = group.swept
    if len(axes) < len(group.shape):  # It can only work on the reductions' results.
        if piece.swept is not None or not reads or {*every_axis} - {*axes} != {*(swept or ())}:
            return None
    elif _fastest_axis(moved) != _fastest_axis(group):
        return None
    elif piece.swept is not None:
        swept = tuple(axes[axis] for axis in piece.swept)
        if group.swept not in (None, swept):
            return None
    merged = FusionGroup(
        group.shape, swept, group.calls | moved.calls, group.results + moved.results
    )
    if not merged.fits_a_kernel() or merged.is_tangled:
        return None
    return None if has_several_passes(merged) and not _rows_fit(merged) else merged


def _fastest_axis(work: FusionGroup) -> int | None:
    """That of the first result, or of the largest input if that is a reduction."""
    leader = work.results[0]
    if call_at(leader)[1].reduction:
        arrays = (access for access in work.inputs() if access.node)
        leader = max(arrays, key=lambda access: access.count(work.shape), default=leader)
    return leader.fastest_axis


def _rows_fit(work: FusionGroup) -> bool:
    swept = work.swept or ()
    row: Shape = tuple(extent if axis in swept else 1 for axis, extent in enumerate(work.shape))
    row_bytes = sum(
        access.count(row) * access.dtype.itemsize for access in work.inputs() if access.node
    )
    if _fastest_axis(work) not in swept:
        adjacent = min(math.prod(work.shape) // math.prod(row), limits.ADJACENT_ROWS)
    else:
        adjacent = 1
    return max(row_bytes, math.prod(row)) * adjacent <= limits.ROW_BYTES
