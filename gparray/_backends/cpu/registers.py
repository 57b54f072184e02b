"""Translates a Program into NumPy calls on a list of whole arrays, for loops that fit one block.

A *register* is an index into that list. The inputs come first, under their numbers in the Program,
then views of the outputs, and then temporaries. Everything here that depends only on the Program is
worked out once, so that a run has only to make the arrays and call NumPy.
"""

from collections.abc import Callable, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gparray._backends.cpu.blocks import iota_block
from gparray._backends.cpu.functions import BlockFunction, takes_any_layout
from gparray._backends.cpu.kernels.indirect import open_table
from gparray._backends.cpu.memory import Buffers, Offsets, Scalars
from gparray._backends.cpu.steps import Routine
from gparray._backends.lowering import move_parameters
from gparray._core.dtypes import DType, HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.shapes import Shape

Values: TypeAlias = list[Any]


def flattened(x: HostArray, shape: Shape) -> HostArray:
    """Returns ``x``, broadcast to the shape, as a contiguous vector. It copies only if it must."""
    if x.shape == shape:
        return x.ravel()
    whole = np.empty(shape, x.dtype)
    whole[...] = x
    return whole.ravel()


def call_flattened(function: BlockFunction, *arrays: Any) -> None:
    """Calls a function that needs contiguous vectors. The last array is its contiguous output."""
    *operands, out = arrays
    shape = out.shape
    vectors = [flattened(x, shape) if type(x) is np.ndarray else x for x in operands]
    function(*vectors, out=out.ravel())


class Call(NamedTuple):
    """One step: ``function(*pick(values))`` computes it, and the last argument is the output."""

    function: Callable[..., object]
    pick: Callable[[Values], Any]


class Steps(NamedTuple):
    """Consecutive steps whose results all have one shape."""

    temporaries: tuple[tuple[int, DType], ...]
    calls: tuple[Call, ...]
    results: tuple[int, ...]  # The registers that hold the routine's outputs afterwards.

    def run(self, values: Values, shape: Shape) -> None:
        """Computes the steps. A temporary that the caller has put in ``values`` is used."""
        for register, dtype in self.temporaries:
            if values[register] is None:
                values[register] = np.empty(shape, dtype)
        for function, pick in self.calls:
            function(*pick(values))


class Registers:
    """Assigns a Program's registers, and fills those of its operands at each run."""

    def __init__(self, program: Program, reduced_outputs: int = 0) -> None:
        first = len(program.inputs)
        self.outputs = range(first, first + len(program.outputs))
        self._count = self.outputs.stop
        strided = [*program.inputs_of_kind("array", "iota"), *self.outputs]
        # Each operand's index among the Loop's strides. Tables have none.
        operands = {register: operand for operand, register in enumerate(strided)}
        dtypes = [program.dtype_of(value) for value in (*range(first), *program.outputs)]
        first_reduced = self._count - reduced_outputs
        self._memories = [
            (register, dtypes[register], operands.get(register), register >= first_reduced)
            for register in (*program.inputs_of_kind("array", "table"), *self.outputs)
        ]
        self._scalars = [(value, dtypes[value]) for value in program.inputs_of_kind("scalar")]
        self.parameters = move_parameters(program)
        self._iotas = [(value, operands[value]) for value in program.inputs_of_kind("iota")]

    def add(self) -> int:
        """Assigns a new register."""
        self._count += 1
        return self._count - 1

    def translate(self, routine: Routine, inputs: Sequence[int], count: int | None = None) -> Steps:
        """Translates the routine's first ``count`` calls, or all, given its inputs' registers.

        With a count, ``results`` holds the arguments of the next call instead of the outputs.
        """
        program, registers = routine.program, dict(enumerate(inputs))
        slots: dict[int, int] = {}
        calls = []
        for (function, arguments, value, slot), step in zip(routine.calls[:count], program.steps):
            if slot not in slots:
                slots[slot] = self.add()
            registers[value] = slots[slot]
            if not takes_any_layout(step.operation, program.dtype_of(arguments[0]), step.dtype):
                function = partial(call_flattened, function)
            calls.append(Call(function, itemgetter(*[registers[a] for a in (*arguments, value)])))
        temporaries = [(register, routine.slot_dtypes[slot]) for slot, register in slots.items()]
        results = program.outputs if count is None else routine.calls[count].arguments
        return Steps(tuple(temporaries), tuple(calls), tuple(registers[v] for v in results))

    def open(
        self, loop: Loop, buffers: Buffers, offsets: Offsets, scalars: Scalars, reduced: Shape = ()
    ) -> Values:
        """Makes the list, with a view of each operand. Reduced outputs get the shape given."""
        shape, strides, shifts = loop
        values: Values = [None] * self._count
        for (register, dtype, k, is_reduced), buffer, at in zip(self._memories, buffers, offsets):
            if k is None:
                values[register] = open_table(buffer.bytes, at, dtype)
            else:
                values[register] = np.ndarray(
                    reduced if is_reduced else shape,
                    dtype,
                    buffer.bytes,
                    at + shifts[k],
                    strides[k],
                )
        if scalars:
            for (register, dtype), data in zip(self._scalars, scalars):
                is_raw = register in self.parameters
                values[register] = data if is_raw else np.ndarray((), dtype, data)
        for register, k in self._iotas:
            if register in self.parameters:
                values[register] = shape, strides[k], shifts[k]
                continue
            everything = (slice(None),) * len(shape)
            values[register] = iota_block(shape, strides[k], shifts[k], everything).reshape(shape)
        return values
