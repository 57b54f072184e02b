"""Operations that change only where an array's elements lie. Their arguments are checked."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from gparray._core.dtypes import DType, component_dtype
from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides, broadcast_strides

# For each axis of the source an integer drops it and a range slices it; None adds an axis.
Selection: TypeAlias = tuple[int | range | None, ...]


@dataclass(frozen=True, eq=False, slots=True)
class View:
    name: str
    arrange: Callable[..., Layout]
    read_only: str | None = None  # Why the view refuses writes.


@dataclass(frozen=True, eq=False, slots=True)
class Transfer:
    """A copy to another device."""

    name: str


@dataclass(frozen=True, eq=False, slots=True)
class Join:
    """A copy of several arrays, one after another along an axis."""

    name: str


def _select(layout: Layout, selection: Selection) -> Layout:
    shape, strides, offset = [], [], layout.offset
    source_strides = iter(layout.strides)
    for entry in selection:
        if entry is None:
            shape.append(1)
            strides.append(0)
        elif isinstance(entry, range):
            stride, extent = next(source_strides), len(entry)
            shape.append(extent)
            # A huge step that is never taken must not reach the strides.
            strides.append(stride * entry.step if extent > 1 else stride)
            offset += stride * entry.start if extent else 0
        else:
            offset += next(source_strides) * entry
    return Layout(tuple(shape), tuple(strides), offset, layout.dtype)


def _permute(layout: Layout, axes: tuple[int, ...]) -> Layout:
    shape = tuple([layout.shape[axis] for axis in axes])
    strides = tuple([layout.strides[axis] for axis in axes])
    return Layout(shape, strides, layout.offset, layout.dtype)


def _reshape(layout: Layout, shape: Shape, strides: Strides) -> Layout:
    return Layout(shape, strides, layout.offset, layout.dtype)


def _broadcast(layout: Layout, shape: Shape) -> Layout:
    return _reshape(layout, shape, broadcast_strides(layout.shape, layout.strides, shape))


def _component(layout: Layout, which: int) -> Layout:
    dtype = component_dtype(layout.dtype)
    return Layout(layout.shape, layout.strides, layout.offset + which * dtype.itemsize, dtype)


def _diagonal(layout: Layout, offset: int) -> Layout:
    *batch, rows, columns = layout.shape
    *batch_strides, down, across = layout.strides
    row, column = max(-offset, 0), max(offset, 0)
    length = max(min(rows - row, columns - column), 0)
    start = layout.offset + (row * down + column * across if length else 0)
    return Layout((*batch, length), (*batch_strides, down + across), start, layout.dtype)


def _reinterpret(layout: Layout, dtype: DType) -> Layout:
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
    return Layout(shape, strides, offset, dtype)


SELECT = View("select", _select)
PERMUTE = View("permute_dims", _permute)
RESHAPE = View("reshape", _reshape)
BROADCAST = View("broadcast_to", _broadcast, read_only="it is a broadcast view")
COMPONENT = View("component", _component)
REINTERPRET = View("view", _reinterpret)
DIAGONAL = View("diagonal", _diagonal)
TO_DEVICE = Transfer("to_device")
CONCAT, STACK, DIFF_ENDS = map(Join, ("concat", "stack", "diff"))
