"""Runs a Program with NumPy, in blocks that stay in the cache.

Every NumPy function sees contiguous operands and an output apart from them. Some round
differently otherwise, and a result must not depend on strides or on the steps around it.
"""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, cast

import numpy as np

from gparray._backends.base import Buffer
from gparray._backends.cpu.functions import block_function
from gparray._backends.cpu.memory import HostBuffer
from gparray._backends.lowering import widen_narrow_floats
from gparray._core.dtypes import DType, HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._ops.elementwise import BlockFunction
from gparray._ops.numpy_indirect import HostTable

# The size of one block of all the values together.
_SCRATCH_BYTES = 1 << 20
_SMALLEST_BLOCK = 4096

_BlockIndex = tuple[Any, ...]


class Routine(NamedTuple):
    program: Program
    dtypes: list[DType]
    # A function, its arguments and its result, for each step.
    calls: list[tuple[BlockFunction, tuple[int, ...], int]]
    block_size: int
    # True for a lone ufunc on arrays, which makes no temporaries for the cache to hold.
    is_direct: bool


def translate(program: Program) -> Routine:
    program = widen_narrow_floats(program, except_unary=True)
    dtypes = [each.dtype for each in program.inputs] + [step.dtype for step in program.steps]
    calls = [
        (block_function(step.operation, dtypes[step.arguments[0]]), step.arguments, value)
        for value, step in enumerate(program.steps, len(program.inputs))
    ]
    element_bytes = sum(dtype.itemsize for dtype in dtypes)
    block_size = max(_SCRATCH_BYTES // element_bytes, _SMALLEST_BLOCK)
    is_lone_ufunc = len(calls) == len(program.outputs) == 1 and isinstance(calls[0][0], np.ufunc)
    is_direct = is_lone_ufunc and not program.inputs_of_kind("scalar", "position")
    return Routine(program, dtypes, calls, block_size, is_direct)


def block_indices(shape: Shape, block_size: int) -> Iterator[_BlockIndex]:
    """Indices that cover the shape, each taking a run of one axis and all of the later ones."""
    axis = len(shape) - 1
    while axis > 0 and shape[axis] <= block_size:
        block_size //= shape[axis]
        axis -= 1
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], block_size):
            yield (*outer, slice(start, start + block_size))


def _positions(shape: Shape, strides: Sequence[int], start: int, index: _BlockIndex) -> HostArray:
    total = np.array(start, np.int64)
    for extent, stride, entry in itertools.zip_longest(
        shape, strides, index, fillvalue=slice(None)
    ):
        taken = range(cast(int, extent))[entry]
        steps = np.arange(taken.start, taken.stop) if isinstance(taken, range) else taken
        total = np.add.outer(total, steps * cast(int, stride))
    return total.reshape(-1)


class Operands:
    """Finds a Program's arrays, tables and positions along a Loop."""

    def __init__(self, program: Program, loop: Loop) -> None:
        self._shape = loop.shape
        self._arrays = program.inputs_of_kind("array")
        places = list(zip(program.strided_values(), loop.strides, loop.shifts))
        inputs = {place[0]: place for place in places[: len(places) - len(program.outputs)]}
        self._positions = [inputs[value] for value in program.inputs_of_kind("position")]
        in_memory = program.inputs_of_kind("array", "table")
        self._input_count = len(in_memory)
        self._memories = [
            (value, program.dtype_of(value), strides, shift)
            for value, strides, shift in (
                *(inputs.get(value, (value, None, 0)) for value in in_memory),
                *places[len(inputs) :],
            )
        ]

    def open(
        self, buffers: Sequence[Buffer], offsets: Sequence[int]
    ) -> tuple[dict[int, Any], list[HostArray]]:
        """The input arrays and tables by their values, and the outputs."""
        found: list[tuple[int, Any]] = []
        for (value, dtype, strides, shift), buffer, offset in zip(self._memories, buffers, offsets):
            memory = cast(HostBuffer, buffer).bytes
            if strides is None:
                start, rest = divmod(offset, dtype.itemsize)
                count = (len(memory) - rest) // dtype.itemsize
                found.append((value, HostTable(np.ndarray(count, dtype, memory, rest), start)))
            else:
                view = np.ndarray(self._shape, dtype, memory, offset + shift, strides)
                found.append((value, view))
        return dict(found[: self._input_count]), [view for _, view in found[self._input_count :]]

    def block(self, inputs: dict[int, Any], index: _BlockIndex) -> dict[int, Any]:
        """The inputs, with one contiguous block of each array and position."""
        values = inputs | {value: inputs[value][index].ravel() for value in self._arrays}
        for value, strides, shift in self._positions:
            values[value] = _positions(self._shape, strides, shift, index)
        return values


class BlockKernel:
    def __init__(self, routine: Routine, loop: Loop) -> None:
        self._routine = routine
        self._shape = loop.shape
        program = routine.program
        self._operands = Operands(program, loop)
        self._arrays = program.inputs_of_kind("array")
        self._scalars = program.inputs_of_kind("scalar")
        self._first_strided = program.strided_values()[0]
        self._block_size = min(routine.block_size, math.prod(loop.shape))
        self._is_direct = routine.is_direct and all(
            strides == (routine.dtypes[value].itemsize,)
            for value, strides in zip(program.strided_values(), loop.strides)
        )

    @np.errstate(all="ignore")
    def run(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], scalars: Sequence[np.generic]
    ) -> None:
        program, dtypes, calls, _, _ = self._routine
        inputs, outputs = self._operands.open(buffers, offsets)
        is_in_place = any(np.may_share_memory(inputs[a], b) for a in self._arrays for b in outputs)
        if self._is_direct and not is_in_place:
            function, arguments, _ = calls[0]
            function(*[inputs[argument] for argument in arguments], out=outputs[0])
            return
        scratch = {
            value: np.full(self._block_size, scalar, dtypes[value])
            for value, scalar in zip(self._scalars, scalars)
        }

        for index in block_indices(self._shape, self._block_size):
            values = self._operands.block(inputs, index)
            copies = []
            for value, view in zip(program.outputs, outputs):
                block = view[index]
                if is_in_place or value in values or not block.flags.c_contiguous:
                    copies.append((value, block))
                else:
                    values[value] = block.ravel()
            count = block.size if outputs else len(values[self._first_strided])
            for value in self._scalars:
                values[value] = scratch[value][:count]
            for function, arguments, value in calls:
                if value not in values:
                    if value not in scratch:
                        scratch[value] = np.empty(self._block_size, dtypes[value])
                    values[value] = scratch[value][:count]
                function(*[values[argument] for argument in arguments], out=values[value])
            for value, block in copies:
                block[...] = values[value].reshape(block.shape)
