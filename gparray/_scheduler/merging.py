"""Merges fusion groups that walk the same elements, so that one kernel computes them all."""

import math
from collections.abc import Container, Iterator

from gparray._core.shapes import Shape
from gparray._scheduler import limits
from gparray._scheduler.accesses import Access
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.groups import FusionGroup, call_at


def merge_groups(
    singles: dict[KeyNode, FusionGroup], apart: Container[KeyNode] = ()
) -> list[FusionGroup]:
    """Merges the groups of single nodes. No two nodes that are to be ``apart`` share a group."""
    groups: list[FusionGroup] = []
    homes: dict[KeyNode, int] = {}
    needs: list[set[int]] = []  # The groups that each must follow, directly or not.
    for node in sorted(singles, key=lambda each: each.depth):
        other = singles[node]
        direct = {homes[each] for each in other.nodes_read() if each in homes}
        indirect = set[int]().union(*(needs[each] for each in direct))
        for home in reversed(range(len(groups))):
            is_taken = node in apart and any(each.node in apart for each in groups[home].results)
            if not (is_taken or home in indirect) and (merged := _merge(groups[home], other)):
                groups[home] = merged
                break
        else:
            home = len(groups)
            groups.append(other)
            needs.append(set())
        homes[node] = home
        for number, needed in enumerate(needs):
            if number == home or home in needed:
                needed |= (direct | indirect) - {home}
    return groups


def is_full(group: FusionGroup, result: Access) -> bool:
    """Whether the result has an element for each one of the loop."""
    call = call_at(result)[1]
    return not call.reduction and result.count(group.shape) == math.prod(group.shape)


def has_several_passes(group: FusionGroup) -> bool:
    """Whether work on each element needs a result of the reductions."""
    reduced: set[Access] = set()
    for access in sorted(group.calls, key=lambda each: call_at(each)[0].depth):
        is_reduction = call_at(access)[1].reduction is not None
        if reduced.isdisjoint(group.calls[access]):
            if is_reduction:
                reduced.add(access)
        elif is_reduction or (access in group.results and is_full(group, access)):
            return True
        else:
            reduced.add(access)
    return False


def _merge(group: FusionGroup, other: FusionGroup) -> FusionGroup | None:
    if any(call_at(group.results[0])[1].is_barrier for group in (group, other)):
        return None
    for axes in dict.fromkeys(_shared_axes(group, other)):
        if merged := _merge_along(group, other, axes):
            return merged
    return None


def _shared_axes(group: FusionGroup, other: FusionGroup) -> Iterator[tuple[int, ...]]:
    """The ways to lay the other group's axes along this one's.

    Two groups fuse only if they access a common array with the same strides.
    """
    theirs = [*group.calls, *group.inputs()]
    for ours in (*other.calls, *other.inputs()):
        if ours.node and ours.strides is not None and all(ours.strides):
            wanted = list(zip(other.shape, ours.strides))
            for access in theirs:
                if access._replace(strides=ours.strides) == ours:
                    offered = list(zip(group.shape, access.strides or ()))
                    if len(set(wanted).intersection(offered)) == len(wanted):
                        yield tuple(map(offered.index, wanted))


def _merge_along(
    group: FusionGroup, other: FusionGroup, axes: tuple[int, ...]
) -> FusionGroup | None:
    every_axis = range(len(group.shape))
    moved = other.moved(
        group.shape,
        lambda strides: tuple([strides[axes.index(a)] if a in axes else 0 for a in every_axis]),
    )
    results = {access.node: access for access in group.results}
    reads = [access for access in moved.inputs() if access.node in results]
    if any(access != results[access.node] for access in reads):
        return None

    swept = group.swept
    if len(axes) < len(group.shape):  # It can only work on the reductions' results.
        if other.swept is not None or not reads or {*every_axis} - {*axes} != {*(swept or ())}:
            return None
    elif _fastest_axis(moved) != _fastest_axis(group):
        return None
    elif other.swept is not None:
        swept = tuple(axes[axis] for axis in other.swept)
        if group.swept not in (None, swept):
            return None
    merged = FusionGroup(
        group.shape, swept, group.calls | moved.calls, group.results + moved.results
    )
    if not merged.fits_a_kernel() or merged.mixes_orders:
        return None
    return None if has_several_passes(merged) and not _rows_fit(merged) else merged


def _fastest_axis(group: FusionGroup) -> int | None:
    """The fastest axis of the first result, or of the largest input if that is a reduction."""
    leader = group.results[0]
    if call_at(leader)[1].reduction:
        arrays = (access for access in group.inputs() if access.walks_memory)
        leader = max(arrays, key=lambda access: access.count(group.shape), default=leader)
    return leader.fastest_axis


def _rows_fit(group: FusionGroup) -> bool:
    """Whether the rows that are walked together stay in the cache between passes."""
    swept = group.swept or ()
    row: Shape = tuple(extent if axis in swept else 1 for axis, extent in enumerate(group.shape))
    row_bytes = sum(
        (math.prod(row) if access.strides is None else access.count(row)) * access.dtype.itemsize
        for access in group.inputs()
        if access.node
    )
    if _fastest_axis(group) not in swept:
        adjacent = min(math.prod(group.shape) // math.prod(row), limits.ADJACENT_ROWS)
    else:
        adjacent = 1
    return max(row_bytes, math.prod(row)) * adjacent <= limits.ROW_BYTES
