"""Kernels for loops that fit one block. They make views, call NumPy, and sign the receipt.

They compute into temporaries, and overwrite existing values only in ``_commit``, which Ctrl-C
cannot divide. Their results have the same bits as those of the kernels that run many blocks.
"""

import contextvars
import math
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from itertools import starmap
from operator import add, itemgetter, setitem
from typing import Any

import numpy as np

from gparray._backends.base import Receipt
from gparray._backends.cpu.functions import REDUCERS, SCANS, takes_any_layout
from gparray._backends.cpu.kernels.indirect import scatter_assignment
from gparray._backends.cpu.memory import Buffers, Offsets, Scalars
from gparray._backends.cpu.reduction import ReduceRoutine
from gparray._backends.cpu.registers import Registers, Steps, flattened
from gparray._backends.cpu.steps import Routine
from gparray._backends.lowering import Part
from gparray._core.loop import Loop, ReduceLoop
from gparray._ops.elementwise import COPY, SCATTER

# NumPy keeps its error state in a context variable. Running in a copy of this context silences
# floating-point warnings at a fraction of the cost of ``np.errstate``.
_QUIET = contextvars.Context()
_QUIET.run(np.seterr, all="ignore")


def _commit(receipt: Receipt, function: Callable[..., object], calls: Iterable[Any]) -> None:
    """Calls a C function with each tuple of arguments, and then signs the receipt.

    No bytecode runs in between, so neither can a signal handler. The deque drains the calls.
    """
    receipt.extend(map(deque, (starmap(function, calls),), (0,)))


class OneBlockRoutine:
    """An elementwise Program, translated for one block.

    Where the last step does the only write, and one call to C can do it, that step is left out of
    ``steps``. It runs in the commit, on the arguments that ``pick_last`` selects.
    """

    def __init__(self, routine: Routine) -> None:
        program = routine.program
        self.registers = Registers(program)
        operations = [step.operation for step in program.steps]
        function, arguments, value, _ = routine.calls[-1]
        is_only_output = program.outputs == (value,)
        self.is_scatter = not program.outputs and operations[-1] == SCATTER.name
        self.is_copy = is_only_output and operations[-1] == COPY.name
        is_ufunc = (
            is_only_output
            and isinstance(function, np.ufunc)
            and takes_any_layout(
                operations[-1], program.dtype_of(arguments[0]), program.dtype_of(value)
            )
        )
        count = -1 if self.is_scatter or self.is_copy or is_ufunc else None
        self.steps = self.registers.translate(routine, range(len(program.inputs)), count)
        self.last_ufunc = function if is_ufunc else None
        self.pick_last = itemgetter(*self.steps.results, *self.registers.outputs)
        self.stores = tuple(zip(self.registers.outputs, self.steps.results))
        # The size of the largest loop that it runs. It is 0 if a scatter precedes the commit.
        self.largest = routine.block_size * (operations.count(SCATTER.name) == self.is_scatter)


class OneBlockKernel:
    __slots__ = ("_loop", "_routine")

    def __init__(self, routine: OneBlockRoutine, loop: Loop) -> None:
        self._routine, self._loop = routine, loop

    def run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        _QUIET.copy().run(self._run, buffers, offsets, scalars, receipt)

    def _run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        routine, loop = self._routine, self._loop
        is_blank, steps = buffers[-1].is_blank, routine.steps
        values = routine.registers.open(loop, buffers, offsets, scalars)
        if routine.last_ufunc:
            if steps.calls:
                steps.run(values, loop.shape)
            _commit(receipt, routine.last_ufunc, (routine.pick_last(values),))
        elif routine.is_copy:
            steps.run(values, loop.shape)
            source, target = routine.pick_last(values)
            _commit(receipt, setitem, ((target, ..., source),))
        elif routine.is_scatter:
            steps.run(values, loop.shape)
            table, *operands = routine.pick_last(values)
            vectors = [flattened(x, loop.shape) for x in operands]
            _commit(receipt, setitem, (scatter_assignment(table, *vectors),))
        else:
            output, result = routine.stores[-1]
            if is_blank and values[output].flags.c_contiguous:
                # New memory has nothing to lose, so it can stand in for the result's temporary.
                values[result] = values[output]
            steps.run(values, loop.shape)
            _commit(receipt, setitem, [(values[a], ..., values[b]) for a, b in routine.stores])


class OneBlockReduceRoutine:
    """A Program that reduces or scans, translated for one block."""

    def __init__(self, routine: ReduceRoutine) -> None:
        program = routine.program
        self.is_scan = routine.passes[0].is_scan
        reduced_outputs = 0 if self.is_scan else len(program.outputs) - program.full_outputs
        self.registers = registers = Registers(program, reduced_outputs)
        known = {value: value for value in range(len(program.inputs))}

        def translate(part: Part) -> Steps:
            return registers.translate(routine.routines[part], [known[v] for v in part.sources])

        self.passes = []
        full_results: Sequence[int] = ()
        for each in routine.passes:
            before = translate(each.before)
            known.update(zip(each.before.targets, before.results))
            body, reductions = translate(each.body), []
            for (record, dtype, value), operand in zip(each.reductions, body.results):
                known[value] = registers.add()
                function: Any = SCANS[record.name] if record.scan else REDUCERS[record.name].reduce
                reductions.append((function, operand, dtype, known[value]))
            self.passes.append((before, body, reductions))
            full_results = body.results[len(reductions) :]
        self.after = translate(routine.after)
        # Arrays that are read after a reduction are constant along the swept axes.
        strided = () if self.is_scan else program.inputs_of_kind("array", "iota")
        self.read_after = [value for value in routine.after.sources if value in strided]
        self.stores = tuple(zip(registers.outputs, (*full_results, *self.after.results)))


class OneBlockReduceKernel:
    __slots__ = ("_loop", "_matrix", "_result_shape", "_routine", "_swept_rank")

    def __init__(self, routine: OneBlockReduceRoutine, loops: ReduceLoop) -> None:
        kept, swept = loops
        self._routine, self._swept_rank = routine, len(swept.shape)
        shape = kept.shape + swept.shape
        self._loop = Loop(shape, tuple(map(add, kept.strides, swept.strides)), kept.shifts)
        self._matrix = math.prod(kept.shape), math.prod(swept.shape)
        self._result_shape = shape if routine.is_scan else kept.shape + (1,) * self._swept_rank

    def run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        _QUIET.copy().run(self._run, buffers, offsets, scalars, receipt)

    def _run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        routine, shape, result_shape = self._routine, self._loop.shape, self._result_shape
        values = routine.registers.open(self._loop, buffers, offsets, scalars, result_shape)
        for before, body, reductions in routine.passes:
            if before.calls:
                before.run(values, result_shape)
            if body.calls:
                body.run(values, shape)
            for function, operand, dtype, register in reductions:
                matrix = flattened(values[operand], shape).reshape(self._matrix)
                if routine.is_scan:
                    matrix = matrix.astype(dtype)
                    result = function.accumulate(matrix, 1, dtype, matrix)
                else:
                    result = function(matrix, dtype)
                values[register] = result.reshape(result_shape)
        for register in routine.read_after:
            if register in routine.registers.parameters:
                values[register] = result_shape, *values[register][1:]
            else:
                values[register] = values[register][(..., *[slice(1)] * self._swept_rank)]
        if routine.after.calls:
            routine.after.run(values, result_shape)
        _commit(receipt, setitem, [(values[a], ..., values[b]) for a, b in routine.stores])
