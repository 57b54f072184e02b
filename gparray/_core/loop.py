"""The simplest loop nest that visits the elements of several operands together."""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._core.strides import Strides, dense_strides, distinct_bytes


class Loop(NamedTuple):
    """At least one axis, the slowest first. Each operand starts ``shifts`` from its own start."""

    shape: Shape
    strides: tuple[Strides, ...]
    shifts: tuple[int, ...]


class ReduceLoop(NamedTuple):
    """The loops of a reduction or a scan: along the swept axes, for each kept position."""

    kept: Loop
    swept: Loop

    def is_across(self, program: Program) -> bool:
        """Whether the fastest axis of the largest array, or else position, is a kept one."""
        shape = self.kept.shape + self.swept.shape
        arrays = [*program.inputs_of_kind("array"), *program.outputs[: program.full_outputs]]
        arrays = arrays or program.inputs_of_kind("iota")
        inputs = [
            (distinct_bytes(shape, kept + swept, 1), abs(kept[-1]), abs(swept[-1]))
            for value, kept, swept in zip(
                program.strided_values(), self.kept.strides, self.swept.strides
            )
            if value in arrays
        ]
        _, kept_step, swept_step = max(inputs, key=lambda each: each[0], default=(0, 0, 0))
        return kept_step > 0 and not 0 < swept_step <= kept_step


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


def ordered_loop(shape: Shape, operands: Sequence[Strides], axes: Sequence[int]) -> Loop:
    """Walk just these axes, forwards, with the first as the slowest."""
    extents = tuple(shape[axis] for axis in axes)
    chosen = [tuple(strides[axis] for axis in axes) for strides in operands]
    loop = simplify_loop(extents, [*chosen, dense_strides(extents, 1)])
    return Loop(loop.shape, loop.strides[:-1], loop.shifts[:-1])


def split_loop(
    shape: Shape, operands: Sequence[Strides], kept: Sequence[int], swept: Sequence[int]
) -> ReduceLoop:
    return ReduceLoop(ordered_loop(shape, operands, kept), ordered_loop(shape, operands, swept))
