"""Cuts a Loop into blocks, finds each block's operands, and runs the blocks safely under Ctrl-C."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from gparray._backends.base import Receipt
from gparray._backends.cpu.kernels.indirect import open_table
from gparray._backends.cpu.kernels.moves import Affine
from gparray._backends.cpu.memory import Buffers, Offsets
from gparray._backends.lowering import move_parameters
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._ops.elementwise import SCATTER

BlockIndex: TypeAlias = tuple[Any, ...]
# An index with an entry for every axis, and the number of elements that it selects.
Block: TypeAlias = tuple[BlockIndex, int]
# Pairs of a view of an output and the elements to store in it.
Stores: TypeAlias = Sequence[tuple[HostArray, HostArray]]

_Task = TypeVar("_Task")


def blocks_of(shape: Shape, size: int) -> Iterator[Block]:
    """Covers the shape, in C order, with blocks of at most ``size`` elements."""
    axis = len(shape) - 1
    while axis > 0 and shape[axis] <= size:
        size //= shape[axis]
        axis -= 1
    extent, later = shape[axis], shape[axis + 1 :]
    rest, each = (slice(None),) * len(later), math.prod(later)
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, extent, size):
            yield (*outer, slice(start, start + size), *rest), min(size, extent - start) * each


def store(target: HostArray, elements: HostArray) -> None:
    target[...] = elements.reshape(target.shape)


def run_all_or_nothing(
    tasks: Callable[[], Iterable[_Task]],
    compute: Callable[[_Task], Stores],
    receipt: Receipt,
    overwrites_at_once: bool = False,
) -> None:
    """Computes each task, and does the stores that it returns, which overwrite existing values.

    An interrupt is raised at once until the first such store, and after that only when all tasks
    are done. A task may then be computed twice, but not after its stores have begun.
    With ``overwrites_at_once``, computing a task counts as a store.
    """
    progress: tuple[int, Stores | None] = (0, None)
    must_finish = overwrites_at_once

    def resume() -> None:
        nonlocal progress, must_finish
        for number, task in itertools.islice(enumerate(tasks()), progress[0], None):
            stores = compute(task) if progress[1] is None else progress[1]
            progress = (number, stores)
            for target, elements in stores:
                must_finish = True
                store(target, elements)
            progress = (number + 1, None)
        receipt.append(None)

    try:
        resume()
    except BaseException:
        while must_finish and not receipt:
            before = progress[0]
            try:
                resume()
            except BaseException as error:
                if isinstance(error, Exception) and progress[0] == before:
                    raise  # The task itself fails.
        raise


def iota_block(shape: Shape, strides: Sequence[int], start: int, index: BlockIndex) -> HostArray:
    """Computes one block of an iota: each element's index, weighted by the strides."""
    total = np.array(start, np.int64)
    for extent, stride, entry in zip(shape, strides, index):
        taken = range(extent)[entry]
        steps = np.arange(taken.start, taken.stop) if isinstance(taken, range) else taken
        total = np.add.outer(total, steps * stride)
    return total.reshape(-1)


def _affine_block(shape: Shape, strides: Sequence[int], start: int, index: BlockIndex) -> Affine:
    """Describes one block of an iota without computing it."""
    extents, steps = [], []
    for extent, stride, entry in zip(shape, strides, index):
        taken = range(extent)[entry]
        start += stride * (taken.start if isinstance(taken, range) else taken)
        extents.append(len(taken) if isinstance(taken, range) else 1)
        steps.append(stride)
    return tuple(extents), tuple(steps), start


class Operands:
    """Makes views of a Program's operands along a Loop, and cuts blocks from them."""

    def __init__(self, program: Program, loop: Loop) -> None:
        self._shape = loop.shape
        self._tables, self._parameters = program.inputs_of_kind("table"), move_parameters(program)
        places = list(zip(program.strided_values(), loop.strides, loop.shifts))
        inputs = {place[0]: place for place in places[: len(places) - len(program.outputs)]}
        self._iotas = {value: inputs[value][1:] for value in program.inputs_of_kind("iota")}
        in_memory = program.inputs_of_kind("array", "table")
        self._input_count = len(in_memory)
        scatters = [step for step in program.steps if step.operation == SCATTER.name]
        self._scattered = [in_memory.index(step.arguments[0]) for step in scatters]
        self._memories = [
            (value, program.dtype_of(value), strides, shift)
            for value, strides, shift in (
                *(inputs.get(value, (value, None, 0)) for value in in_memory),
                *places[len(inputs) :],
            )
        ]

    def blank_outputs(self, buffers: Buffers) -> list[bool]:
        """Whether each output is new memory. Call this before ``open``, which resets that flag."""
        return [buffer.is_blank for buffer in buffers[self._input_count :]]

    def overwrites(self, buffers: Buffers) -> bool:
        """Whether an output or a scatter overwrites existing values. Call this before ``open``."""
        places = (*self._scattered, *range(self._input_count, len(buffers)))
        return not all(buffers[place].is_blank for place in places)

    def open(self, buffers: Buffers, offsets: Offsets) -> tuple[dict[int, Any], list[HostArray]]:
        """Returns the input arrays and tables by value number, and a list of the outputs."""
        found: list[tuple[int, Any]] = []
        for (value, dtype, strides, shift), buffer, offset in zip(self._memories, buffers, offsets):
            memory = buffer.bytes
            if strides is None:
                found.append((value, open_table(memory, offset, dtype)))
            else:
                view = np.ndarray(self._shape, dtype, memory, offset + shift, strides)
                found.append((value, view))
        return dict(found[: self._input_count]), [view for _, view in found[self._input_count :]]

    def block(self, inputs: dict[int, Any], value: int, index: BlockIndex) -> Any:
        """A table, or one contiguous block of an array or an iota, as the steps take it."""
        if value in self._parameters:
            return _affine_block(self._shape, *self._iotas[value], index)
        if value in self._iotas:
            return iota_block(self._shape, *self._iotas[value], index)
        return inputs[value] if value in self._tables else inputs[value][index].ravel()
