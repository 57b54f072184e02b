"""Merges pieces that walk the same elements, so that one kernel does them all."""

import math
from collections.abc import Container, Iterator

from gparray._core.shapes import Shape
from gparray._engine import limits
from gparray._engine.planner.outline import Node
from gparray._engine.planner.places import Place
from gparray._engine.planner.work import Work, call_at


def merge_pieces(pieces: dict[Node, Work], apart: Container[Node] = ()) -> list[Work]:
    """No two of the nodes that are to be ``apart`` share a group."""
    groups: list[Work] = []
    homes: dict[Node, int] = {}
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


def is_full(work: Work, result: Place) -> bool:
    """Whether the result has an element for each one of the loop."""
    recipe = call_at(result)[1]
    return not recipe.reduction and result.count(work.shape) == math.prod(work.shape)


def has_several_passes(work: Work) -> bool:
    """Whether work on each element needs a result of the reductions."""
    reduced: set[Place] = set()
    for place in sorted(work.calls, key=lambda each: call_at(each)[0].rank):
        is_reduction = call_at(place)[1].reduction is not None
        if reduced.isdisjoint(work.calls[place]):
            if is_reduction:
                reduced.add(place)
        elif is_reduction or (place in work.results and is_full(work, place)):
            return True
        else:
            reduced.add(place)
    return False


def _merge(group: Work, piece: Work) -> Work | None:
    if any(call_at(work.results[0])[1].is_solitary for work in (group, piece)):
        return None
    for axes in dict.fromkeys(_shared_axes(group, piece)):
        if merged := _merge_along(group, piece, axes):
            return merged
    return None


def _shared_axes(group: Work, piece: Work) -> Iterator[tuple[int, ...]]:
    """Ways to lay the piece's axes along the group's, such that both walk some value alike."""
    theirs = [*group.calls, *group.inputs()]
    for ours in (*piece.calls, *piece.inputs()):
        if ours.node and ours.strides is not None and all(ours.strides):
            wanted = list(zip(piece.shape, ours.strides))
            for place in theirs:
                if place._replace(strides=ours.strides) == ours:
                    offered = list(zip(group.shape, place.strides or ()))
                    if len(set(wanted).intersection(offered)) == len(wanted):
                        yield tuple(map(offered.index, wanted))


def _merge_along(group: Work, piece: Work, axes: tuple[int, ...]) -> Work | None:
    every_axis = range(len(group.shape))
    moved = piece.moved(
        group.shape,
        lambda strides: tuple([strides[axes.index(a)] if a in axes else 0 for a in every_axis]),
    )
    results = {place.node: place for place in group.results}
    reads = [place for place in moved.inputs() if place.node in results]
    if any(place != results[place.node] for place in reads):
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
    merged = Work(group.shape, swept, group.calls | moved.calls, group.results + moved.results)
    if not merged.fits_a_kernel() or merged.is_tangled:
        return None
    return None if has_several_passes(merged) and not _rows_fit(merged) else merged


def _fastest_axis(work: Work) -> int | None:
    """That of the first result, or of the largest input if that is a reduction."""
    leader = work.results[0]
    if call_at(leader)[1].reduction:
        arrays = (place for place in work.inputs() if place.node)
        leader = max(arrays, key=lambda place: place.count(work.shape), default=leader)
    return leader.fastest_axis


def _rows_fit(work: Work) -> bool:
    swept = work.swept or ()
    row: Shape = tuple(extent if axis in swept else 1 for axis, extent in enumerate(work.shape))
    row_bytes = sum(
        place.count(row) * place.dtype.itemsize for place in work.inputs() if place.node
    )
    if _fastest_axis(work) not in swept:
        adjacent = min(math.prod(work.shape) // math.prod(row), limits.ADJACENT_ROWS)
    else:
        adjacent = 1
    return max(row_bytes, math.prod(row)) * adjacent <= limits.ROW_BYTES
