"""Runs a Program that reduces or scans, in blocks.

The *swept* axes are those that are reduced or scanned, and the others are *kept*. A block is a
matrix with a row for each kept position and a column for each swept one.
"""

import math
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from gparray._backends.base import Receipt
from gparray._backends.cpu.blocks import (
    Block,
    BlockIndex,
    Operands,
    Stores,
    blocks_of,
    run_all_or_nothing,
    store,
)
from gparray._backends.cpu.functions import REDUCERS, SCANS
from gparray._backends.cpu.kernels.reductions import State
from gparray._backends.cpu.memory import Buffers, Offsets, Scalars
from gparray._backends.cpu.steps import Routine, Workspace
from gparray._backends.lowering import Part, Pass, split_at_reductions
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.loop_nest import LoopNest
from gparray._core.program import Program

BLOCK_SIZE = 1 << 15
# When the kept axes are the faster in memory, a block spans at least this many of their positions.
_SHORTEST_RUN = 128
# Results of up to this size are held back and stored last, so that Ctrl-C works until then.
_HELD_BYTES = 1 << 24

# An output, and whether it held nothing before this run.
_Output: TypeAlias = tuple[HostArray, bool]


class ReduceRoutine:
    """A Program split at its reductions, with a Routine for each elementwise part."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.passes, self.after = split_at_reductions(program)
        parts = [self.after, *(part for each in self.passes for part in (each.before, each.body))]
        self.routines = {part: Routine(part.program) for part in parts}


class ReduceKernel:
    """A Program that reduces or scans, bound to a ReduceLoop of any size."""

    def __init__(self, routine: ReduceRoutine, loops: ReduceLoop) -> None:
        self.routine = routine
        self.loops = kept, swept = loops
        strides = tuple(a + b for a, b in zip(kept.strides, swept.strides))
        self.operands = Operands(
            routine.program, Loop(kept.shape + swept.shape, strides, kept.shifts)
        )
        kept_count, swept_count = math.prod(kept.shape), math.prod(swept.shape)
        is_across = LoopNest.from_loop(loops).runs_across(routine.program.leading_operands())
        self.swept_size = BLOCK_SIZE // (min(kept_count, _SHORTEST_RUN) if is_across else 1)
        columns = min(swept_count, self.swept_size)
        self.kept_size = min(BLOCK_SIZE // columns, kept_count)
        self.block_size = self.kept_size * columns
        program = routine.program
        reduced = [program.dtype_of(value) for value in program.outputs[program.full_outputs :]]
        is_small = kept_count * sum(dtype.itemsize for dtype in reduced) <= _HELD_BYTES
        self.holds_results = is_small and not routine.passes[0].is_scan

    @np.errstate(all="ignore")
    def run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        are_blank = self.operands.blank_outputs(buffers)
        inputs, outputs = self.operands.open(buffers, offsets)
        run = _Run(self, inputs, list(zip(outputs, are_blank)), scalars)
        run_all_or_nothing(run.tasks, lambda task: task(), receipt)


def _fill_blanks(outputs: list[_Output], index: BlockIndex, results: list[HostArray]) -> Stores:
    """Stores the results whose outputs are blank, and returns the stores that would overwrite."""
    overwriting = []
    for (view, is_blank), result in zip(outputs, results):
        if is_blank:
            store(view[index], result)
        else:
            overwriting.append((view[index], result))
    return overwriting


class _Run:
    """The state of one run of a ReduceKernel, which is a sequence of tasks.

    An interrupted task is run again, so no task changes an entry that it reads.
    """

    def __init__(
        self,
        kernel: ReduceKernel,
        inputs: dict[int, Any],
        outputs: list[_Output],
        scalars: Scalars,
    ) -> None:
        self._kernel, self._inputs = kernel, inputs
        program = kernel.routine.program
        self._full, self._others = outputs[: program.full_outputs], outputs[program.full_outputs :]
        self._scalars = dict(zip(program.inputs_of_kind("scalar"), scalars))
        self._workspaces: dict[Part, Workspace] = {}
        # For the current rows: each reduction's partial states, keyed by their first column.
        self._states: dict[int, dict[int, State]] = {}
        # For the current rows: reduction results and values derived from them, by value number.
        self._known: dict[int, HostArray] = {}
        self._held: dict[int, Stores] = {}  # Stores that are held back, by block of rows.

    def tasks(self) -> Iterator[Callable[[], Stores]]:
        kernel = self._kernel
        passes, is_scan = kernel.routine.passes, kernel.routine.passes[0].is_scan
        first = ((0,) * len(kernel.loops.swept.shape), 1)
        for number, kept in enumerate(blocks_of(kernel.loops.kept.shape, kernel.kept_size)):
            for each in passes:
                if each.before.targets:
                    yield partial(self._prepare, each, kept, first)
                start = 0
                for swept in blocks_of(kernel.loops.swept.shape, kernel.swept_size):
                    yield partial(self._scan if is_scan else self._fold, each, kept, swept, start)
                    start += swept[1]
                if not is_scan:
                    yield partial(self._merge, each)
            if kernel.holds_results:
                yield partial(self._hold, number, kept, first)
            elif not is_scan:
                yield partial(self._finish, kept, first)
        yield lambda: [each for stores in self._held.values() for each in stores]

    def _compute(self, part: Part, kept: Block, swept: Block) -> list[HostArray]:
        """Computes one block of each of the part's targets, as matrices."""
        routine, count = self._kernel.routine.routines[part], kept[1] * swept[1]
        values, scalars = {}, {}
        for number, source in enumerate(part.sources):
            if source in self._scalars:
                scalars[number] = self._scalars[source]
            elif source in self._known:
                known = self._known[source]
                values[number] = known.ravel() if known.size == count else known.repeat(swept[1])
            else:
                index = kept[0] + swept[0]
                values[number] = self._kernel.operands.block(self._inputs, source, index)
        if part not in self._workspaces:
            self._workspaces[part] = Workspace(routine, self._kernel.block_size, scalars)
        self._workspaces[part].compute(values, count)
        return [values[value].reshape(kept[1], swept[1]) for value in routine.program.outputs]

    def _prepare(self, current: Pass, kept: Block, first: Block) -> Stores:
        self._known.update(zip(current.before.targets, self._compute(current.before, kept, first)))
        return ()

    def _fold(self, current: Pass, kept: Block, swept: Block, start: int) -> Stores:
        matrices = self._compute(current.body, kept, swept)
        for (record, dtype, value), matrix in zip(current.reductions, matrices):
            self._states.setdefault(value, {})[start] = REDUCERS[record.name].fold(
                matrix, dtype, start
            )
        results = matrices[len(current.reductions) :]
        return _fill_blanks(self._full, kept[0] + swept[0], results)

    def _merge(self, current: Pass) -> Stores:
        for record, _, value in current.reductions:
            fields = zip(*self._states[value].values())
            self._known[value] = REDUCERS[record.name].merge(
                tuple(np.stack(each, 1) for each in fields)
            )
        return ()

    def _finish(self, kept: Block, swept: Block) -> Stores:
        results = self._compute(self._kernel.routine.after, kept, swept)
        return _fill_blanks(self._others, kept[0] + swept[0], results)

    def _hold(self, number: int, kept: Block, first: Block) -> Stores:
        if stores := self._finish(kept, first):
            self._held[number] = [(target, result.copy()) for target, result in stores]
        return ()

    def _scan(self, current: Pass, kept: Block, swept: Block, start: int) -> Stores:
        matrices = self._compute(current.body, kept, swept)
        for (record, dtype, value), matrix in zip(current.reductions, matrices):
            matrix, carries = matrix.astype(dtype), self._states.setdefault(value, {})
            if start:
                matrix[:, 0] = SCANS[record.name](carries[start][0], matrix[:, 0])
            self._known[value] = SCANS[record.name].accumulate(matrix, 1, dtype, matrix)
            carries[start + swept[1]] = (matrix[:, -1].copy(),)
        return self._finish(kept, swept)
