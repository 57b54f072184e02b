"""NumPy versions of the moves in ``_ops/moves.py``.

A move is affine between the edges of its tables, so a block is cut into boxes at those edges, and
each box is one strided copy. Its iotas therefore come as ``Affine``, and its numbers as bytes.
"""

import sys
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gparray._backends.cpu.kernels.indirect import HostTable
from gparray._core.dtypes import HostArray
from gparray._core.shapes import Shape
from gparray._ops.moves import JOIN, LOCATE_UNCHECKED, SHIFTS

# An iota over a block: the block's shape, a stride for each axis, and the first value.
Affine: TypeAlias = tuple[Shape, Sequence[int], int]
_Box: TypeAlias = tuple[range, ...]


class _Copy(NamedTuple):
    """One box of the output, and where it lies in a table, in bytes. Table -1 is the fill."""

    key: tuple[slice, ...]
    table: int
    shape: Shape
    start: int
    strides: tuple[int, ...]


def _shift(mode: str, table: HostTable, *places: Any, out: HostArray) -> None:
    fill = None
    if mode == "constant":
        fill, places = np.ndarray((), out.dtype, places[0]), places[1:]
    _run(_plan_shift(mode, out.itemsize, *places), [table], fill, out.reshape(places[0][0]))


def _join(table: HostTable, offsets: Affine, along: Affine, *rest: Any, out: HostArray) -> None:
    copies = _plan_join(out.itemsize, along, (offsets, *rest[1::4]), rest[2::4], rest[3::4])
    _run(copies, [table, *rest[::4]], None, out.reshape(along[0]))


def _locate_unchecked(
    index: HostArray, extent: HostArray, stride: HostArray, out: HostArray
) -> None:
    out[...] = index
    np.add(out, extent, out=out, where=index < 0)
    out *= stride


def _run(
    copies: list[_Copy], tables: list[HostTable], fill: HostArray | None, out: HostArray
) -> None:
    for key, number, shape, start, strides in copies:
        if number < 0:
            out[key] = fill
        else:
            elements, first = tables[number]
            start += first * out.itemsize
            out[key] = np.ndarray(shape, out.dtype, elements.view(np.uint8), start, strides)


@lru_cache(maxsize=1024)
def _plan_shift(mode: str, itemsize: int, offsets: Affine, *axes: Any) -> list[_Copy]:
    shape, own_strides, own_start = offsets
    # Each box has the offsets of its elements, as strides and a start, or None for the fill.
    boxes: list[tuple[_Box, Any]] = [(tuple(map(range, shape)), (own_strides, own_start))]
    for first in range(0, len(axes), 4):
        _, steps, origin = coordinate = axes[first]
        shift, extent, stride = map(_integer, axes[first + 1 : first + 4])
        uncut, boxes = boxes, []
        for whole, known in uncut:
            for box, side in _cut(whole, coordinate, (-shift, extent - shift)):
                if known is None or (mode == "constant" and side != 1):
                    boxes.append((box, None))
                    continue
                slope, intercept = _fold(mode, side, extent)
                factor = (slope - 1) * stride
                strides = [own + factor * step for own, step in zip(known[0], steps)]
                start = known[1] + factor * origin + (slope * shift + intercept) * stride
                boxes.append((box, (strides, start)))
    return [
        _copy(box, -1, 0, own_strides, 0) if known is None else _copy(box, 0, itemsize, *known)
        for box, known in boxes
    ]


def _fold(mode: str, side: int, extent: int) -> tuple[int, int]:
    """The slope and intercept that bring a place before (0), in (1) or after (2) an axis inside."""
    if side == 1:
        return 1, 0
    if mode == "wrap":
        return 1, -extent if side else extent
    if mode == "edge":
        return 0, extent - 1 if side else 0
    if mode == "reflect":
        return -1, 2 * extent - 2 if side else 0
    return -1, 2 * extent - 1 if side else -1


@lru_cache(maxsize=1024)
def _plan_join(
    itemsize: int,
    along: Affine,
    offsets: tuple[Affine, ...],
    begins: tuple[bytes, ...],
    firsts: tuple[bytes, ...],
) -> list[_Copy]:
    excess = [0, *map(_integer, firsts)]
    return [
        _copy(box, part, itemsize, offsets[part][1], offsets[part][2] - excess[part])
        for box, part in _cut(tuple(map(range, along[0])), along, [*map(_integer, begins)])
    ]


def _cut(whole: _Box, coordinate: Affine, edges: Sequence[int]) -> Iterator[tuple[_Box, int]]:
    """Boxes in which the coordinate crosses no edge, each with the number of edges at or below."""
    _, steps, origin = coordinate
    uncut = [whole]
    while uncut:
        box = uncut.pop()
        low = high = origin
        for run, step in zip(box, steps):
            low += step * run[0 if step > 0 else -1]
            high += step * run[-1 if step > 0 else 0]
        side = bisect_right(edges, low)
        if side == len(edges) or high < edges[side]:
            yield box, side
            continue
        step, extent, axis = max(
            (abs(steps[axis]), len(run), axis) for axis, run in enumerate(box) if len(run) > 1
        )
        # Split off the slices that lie wholly below the edge, or else the one that straddles it.
        count = max(extent - 1 - (high - edges[side]) // step, 1)
        count = count if steps[axis] > 0 else extent - count
        for run in (box[axis][:count], box[axis][count:]):
            uncut.append((*box[:axis], run, *box[axis + 1 :]))


def _copy(box: _Box, table: int, itemsize: int, strides: Sequence[int], start: int) -> _Copy:
    start += sum([run.start * stride for run, stride in zip(box, strides)])
    key = tuple([slice(run.start, run.stop) for run in box])
    in_bytes = tuple([stride * itemsize for stride in strides])
    return _Copy(key, table, tuple(map(len, box)), start * itemsize, in_bytes)


def _integer(data: bytes) -> int:
    return int.from_bytes(data, sys.byteorder, signed=True)


FUNCTIONS: dict[str, Callable[..., object]] = {
    JOIN.name: _join,
    LOCATE_UNCHECKED.name: _locate_unchecked,
    **{record.name: partial(_shift, mode) for mode, record in SHIFTS.items()},
}
