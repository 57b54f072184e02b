"""The records of views, transfers and joins. Callers check the arguments first."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

from gparray._core.dtypes import DType, component_dtype
from gparray._core.shapes import Shape
from gparray._core.strides import Strides, broadcast_strides

# A Layout as a plain tuple, since constructing a Layout would double the cost of a view.
Placement: TypeAlias = tuple[Shape, Strides, int, DType]
# For each axis of the source an integer drops it and a range slices it; None adds an axis.
Selection: TypeAlias = tuple[int | range | None, ...]
# Why a view with chosen strides refuses writes. Its parts that do not overlap still take them.
OVERLAPPING = "its elements overlap, so the result would depend on the order of the writes"


@dataclass(frozen=True, eq=False, slots=True)
class View:
    """An operation that gives a new layout over the same memory. ``arrange`` computes it."""

    name: str
    arrange: Callable[..., Placement]
    read_only: str | None = None  # Why the view refuses writes.


@dataclass(frozen=True, eq=False, slots=True)
class Transfer:
    """A copy to another device."""

    name: str


@dataclass(frozen=True, eq=False, slots=True)
class Join:
    """A copy of several arrays, one after another along an axis."""

    name: str


def _select(layout: Placement, selection: Selection) -> Placement:
    _, given, offset, dtype = layout
    shape, strides, axis = [], [], 0
    for entry in selection:
        if entry is None:
            shape.append(1)
            strides.append(0)
            continue
        stride = given[axis]
        axis += 1
        if isinstance(entry, range):
            extent = len(entry)
            shape.append(extent)
            # A huge step that is never taken must not reach the strides.
            strides.append(stride * entry.step if extent > 1 else stride)
            offset += stride * entry.start if extent else 0
        else:
            offset += stride * entry
    return tuple(shape), tuple(strides), offset, dtype


def _permute(layout: Placement, axes: Sequence[int]) -> Placement:
    shape, strides, offset, dtype = layout
    return tuple([shape[a] for a in axes]), tuple([strides[a] for a in axes]), offset, dtype


def _reshape(layout: Placement, shape: Shape, strides: Strides) -> Placement:
    return shape, strides, layout[2], layout[3]


def _broadcast(layout: Placement, shape: Shape) -> Placement:
    return _reshape(layout, shape, broadcast_strides(layout[0], layout[1], shape))


def _component(layout: Placement, which: int) -> Placement:
    shape, strides, offset, whole = layout
    dtype = component_dtype(whole)
    return shape, strides, offset + which * dtype.itemsize, dtype


def _diagonal(layout: Placement, offset: int) -> Placement:
    (*batch, rows, columns), (*batch_strides, down, across), start, dtype = layout
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(rows - row, columns - column), 0)
    start += row * down + column * across if length else 0
    return (*batch, length), (*batch_strides, down + across), start, dtype


def _reinterpret(layout: Placement, dtype: DType) -> Placement:
    shape, strides, offset, old = layout
    if dtype.itemsize != old.itemsize:
        is_dense = bool(shape) and (strides[-1] == old.itemsize or shape[-1] == 1 or 0 in shape)
        if not is_dense or shape[-1] * old.itemsize % dtype.itemsize:
            raise ValueError(
                f"view: {old} of shape {shape} can become {dtype} only if its last axis is "
                f"contiguous, and its bytes are a multiple of {dtype.itemsize}"
            )
        shape = (*shape[:-1], shape[-1] * old.itemsize // dtype.itemsize)
        strides = (*strides[:-1], dtype.itemsize)
    strides = tuple(dtype.itemsize if n == 1 else stride for n, stride in zip(shape, strides))
    if 0 not in shape and (offset % dtype.alignment or any(s % dtype.itemsize for s in strides)):
        raise ValueError(f"view: these elements are not aligned for {dtype}; copy them first")
    return shape, strides, offset, dtype


SELECT = View("select", _select)
PERMUTE = View("permute_dims", _permute)
RESHAPE = View("reshape", _reshape)
BROADCAST = View("broadcast_to", _broadcast, read_only="it is a broadcast view")
COMPONENT = View("component", _component)
REINTERPRET = View("view", _reinterpret)
DIAGONAL = View("diagonal", _diagonal)
TO_DEVICE = Transfer("to_device")
CONCAT, STACK, DIFF_ENDS = map(Join, ("concat", "stack", "diff"))
