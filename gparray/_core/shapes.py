"""Checking the shapes and axes that users give, and broadcasting."""

import math
import operator
from collections.abc import Iterable, Sequence
from typing import Any, SupportsIndex, TypeAlias

from numpy.exceptions import AxisError

Shape: TypeAlias = tuple[int, ...]
IntsLike: TypeAlias = SupportsIndex | Sequence[SupportsIndex]

MAX_DIMENSIONS = 64
MAX_BYTES = 2**63 - 1


def to_int(caller: str, what: str, value: Any) -> int:
    try:
        return operator.index(value)
    except TypeError:
        raise TypeError(f"{caller}: {what} must be an integer, not {value!r}") from None


def to_ints(caller: str, what: str, values: Any) -> tuple[int, ...]:
    """Reads one integer or a sequence of them."""
    if type(values) is int:
        return (values,)
    is_many = type(values) in (tuple, list) or (
        isinstance(values, Iterable) and getattr(values, "ndim", 1) != 0
    )
    try:
        return tuple(map(operator.index, values)) if is_many else (operator.index(values),)
    except TypeError:
        raise TypeError(
            f"{caller}: {what} must be an integer or a tuple of integers, not {values!r}"
        ) from None


def to_shape(caller: str, shape: IntsLike) -> Shape:
    extents = to_ints(caller, "shape", shape)
    if extents and min(extents) < 0:
        raise ValueError(f"{caller}: shape {extents} has a negative extent")
    return extents


def check_size(caller: str, shape: Shape, itemsize: int) -> None:
    if len(shape) > MAX_DIMENSIONS:
        raise ValueError(f"{caller}: {len(shape)} dimensions exceed the limit of {MAX_DIMENSIONS}")
    # Zero extents are ignored, because the other axes' strides must still fit.
    if math.prod(filter(None, shape)) * itemsize > MAX_BYTES:
        raise ValueError(f"{caller}: shape {shape} is too large: its size overflows 2**63 bytes")


def to_axes(caller: str, axes: IntsLike, ndim: int) -> tuple[int, ...]:
    """Checks that the axes are distinct and in range, and makes them non-negative."""
    if type(axes) is int and -ndim <= axes < ndim:
        return (axes % ndim,)
    given = to_ints(caller, "axis", axes)
    for axis in given:
        if not -ndim <= axis < ndim:
            raise AxisError(f"{caller}: axis {axis} is out of range for {ndim} dimensions")
    result = tuple(axis % ndim for axis in given)
    if len(set(result)) != len(result):
        raise AxisError(f"{caller}: axes {given} name an axis twice")
    return result


def to_axis(caller: str, axis: SupportsIndex, ndim: int) -> int:
    if type(axis) is int and -ndim <= axis < ndim:
        return axis % ndim
    return to_axes(caller, to_int(caller, "axis", axis), ndim)[0]


def with_extent(shape: Shape, axis: int, extent: int) -> Shape:
    return (*shape[:axis], extent, *shape[axis + 1 :])


def broadcast_shapes(caller: str, shapes: Sequence[Shape]) -> Shape:
    if len(shapes) == 2 and shapes[0] == shapes[1]:
        return shapes[0]
    result = [1] * max(map(len, shapes), default=0)
    for shape in shapes:
        for axis, extent in enumerate(shape, len(result) - len(shape)):
            if result[axis] == 1:
                result[axis] = extent
            elif extent not in (1, result[axis]):
                listed = " and ".join(map(str, shapes))
                raise ValueError(f"{caller}: shapes {listed} cannot be broadcast together")
    return tuple(result)


def broadcasts_to(shape: Shape, target: Shape) -> bool:
    return len(shape) <= len(target) and all(
        extent in (1, wanted) for extent, wanted in zip(reversed(shape), reversed(target))
    )
