"""The simplest loop nest that visits the elements of several operands together."""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._core.shapes import Shape
from gparray._core.strides import Strides


class Loop(NamedTuple):
    """At least one axis, the slowest first. Each operand starts ``shifts`` from its own start."""

    shape: Shape
    strides: tuple[Strides, ...]
    shifts: tuple[int, ...]


def simplify_loop(shape: Shape, operands: Sequence[Strides]) -> Loop:
    """Walk the last operand forwards through memory, and merge the axes that all can merge."""
    lead = operands[-1]
    axes = [axis for axis, extent in enumerate(shape) if extent != 1]
    extents: list[int] = []
    columns: list[list[int]] = []
    shifts = [0] * len(operands)
    for axis in sorted(axes, key=lambda axis: -abs(lead[axis])):
        extent, column = shape[axis], [strides[axis] for strides in operands]
        if lead[axis] < 0:
            shifts = [shift + (extent - 1) * stride for shift, stride in zip(shifts, column)]
            column = [-stride for stride in column]
        if columns and columns[-1] == [stride * extent for stride in column]:
            extents[-1] *= extent
            columns[-1] = column
        else:
            extents.append(extent)
            columns.append(column)
    if not extents:
        extents, columns = [1], [[0] * len(operands)]
    return Loop(tuple(extents), tuple(zip(*columns)), tuple(shifts))
