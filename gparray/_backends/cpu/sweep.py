"""Runs a Program that reduces or scans, in blocks of kept positions by swept ones."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, cast

import numpy as np

from gparray._backends.base import Buffer
from gparray._backends.cpu.kernel import Operands, Routine, block_indices, translate
from gparray._backends.lowering import split_at_reductions
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop, Sweep
from gparray._core.program import Program
from gparray._core.shapes import Shape

_BLOCK_SIZE = 1 << 15
# When the kept axes are the faster in memory, a block spans at least this many of their positions.
_SHORTEST_RUN = 128

# An index along the swept axes, and a matrix for each reduction.
_Blocks = Iterator[tuple[tuple[Any, ...], list[HostArray]]]


def _evaluate(routine: Routine, inputs: Sequence[Any], count: int) -> list[HostArray]:
    """Scalars among the inputs are repeated."""
    values = [np.full(count, each) if isinstance(each, np.generic) else each for each in inputs]
    for function, arguments, value in routine.calls:
        values.append(np.empty(count, routine.dtypes[value]))
        function(*[values[argument] for argument in arguments], out=values[value])
    return [values[value] for value in routine.program.outputs]


def _blocks(shape: Shape, size: int) -> Iterator[tuple[tuple[Any, ...], int]]:
    """Indices with an entry for every axis, and the number of positions in each."""
    for index in block_indices(shape, size):
        rest = shape[len(index) :]
        run: slice = index[-1]
        count = len(range(shape[len(index) - 1])[run]) * math.prod(rest)
        yield index + (slice(None),) * len(rest), count


class SweepRoutine:
    def __init__(self, program: Program) -> None:
        self.program = program
        before, self.reductions, after = split_at_reductions(program)
        self.before, self.after = translate(before), translate(after)


class SweepKernel:
    def __init__(self, routine: SweepRoutine, sweep: Sweep) -> None:
        self._routine = routine
        self._sweep = kept, swept = sweep
        strides = tuple(a + b for a, b in zip(kept.strides, swept.strides))
        self._operands = Operands(
            routine.program, Loop(kept.shape + swept.shape, strides, kept.shifts)
        )
        kept_count, swept_count = math.prod(kept.shape), math.prod(swept.shape)
        is_across = sweep.is_across(routine.program)
        self._swept_size = _BLOCK_SIZE // (min(kept_count, _SHORTEST_RUN) if is_across else 1)
        self._kept_size = _BLOCK_SIZE // min(swept_count, self._swept_size)

    @np.errstate(all="ignore")
    def run(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], scalars: Sequence[np.generic]
    ) -> None:
        values, outputs = self._operands.open(buffers, offsets)
        values |= zip(self._routine.program.inputs_of_kind("scalar"), scalars)
        finish = self._scan if self._routine.reductions[0][0].scan else self._reduce
        for kept, rows in _blocks(self._sweep.kept.shape, self._kept_size):
            for swept, results in finish(self._matrices(values, kept, rows)):
                given = [*(result.ravel() for result in results), *scalars]
                for view, result in zip(
                    outputs, _evaluate(self._routine.after, given, results[0].size)
                ):
                    block = view[kept + swept]
                    block[...] = result.reshape(block.shape)

    def _matrices(self, values: dict[int, Any], kept: tuple[Any, ...], rows: int) -> _Blocks:
        """What each reduction takes, one block after another."""
        for swept, columns in _blocks(self._sweep.swept.shape, self._swept_size):
            block = self._operands.block(values, kept + swept)
            inputs = [block[value] for value in range(len(block))]
            results = _evaluate(self._routine.before, inputs, rows * columns)
            yield swept, [result.reshape(rows, columns) for result in results]

    def _reduce(self, blocks: _Blocks) -> _Blocks:
        reductions = self._routine.reductions
        states: list[list[tuple[HostArray, ...]]] = [[] for _ in reductions]
        start = 0
        for _, matrices in blocks:
            for (record, dtype), matrix, folded in zip(reductions, matrices, states):
                folded.append(record.numpy.fold(matrix, dtype, start))
            start += matrices[0].shape[1]
        results = [
            record.numpy.merge(tuple(np.stack(field, 1) for field in zip(*folded)))
            for (record, _), folded in zip(reductions, states)
        ]
        yield (0,) * len(self._sweep.swept.shape), results

    def _scan(self, blocks: _Blocks) -> _Blocks:
        previous: dict[int, HostArray] = {}
        for swept, matrices in blocks:
            for number, (record, dtype) in enumerate(self._routine.reductions):
                ufunc, matrix = cast(np.ufunc, record.scan), matrices[number].astype(dtype)
                if number in previous:
                    matrix[:, 0] = ufunc(previous[number][:, -1], matrix[:, 0])
                previous[number] = ufunc.accumulate(matrix, 1, dtype, matrix)
            yield swept, list(previous.values())
