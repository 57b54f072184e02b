"""Cuts a Loop into blocks, finds the operands' part of each, and sees every block through."""

import itertools
import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, TypeAlias, TypeVar, cast

import numpy as np

from gparray._backends.base import Buffer, Receipt
from gparray._backends.cpu.memory import HostBuffer
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._ops.numpy_indirect import HostTable

BlockIndex: TypeAlias = tuple[Any, ...]
# An index with an entry for every axis, and the number of positions that it takes.
Block: TypeAlias = tuple[BlockIndex, int]
# Part of an output, and the elements that go there.
Stores: TypeAlias = Sequence[tuple[HostArray, HostArray]]

_Task = TypeVar("_Task")


def blocks_of(shape: Shape, size: int) -> Iterator[Block]:
    """Blocks that cover the shape, each taking a run of one axis and all of the later ones."""
    axis = len(shape) - 1
    while axis > 0 and shape[axis] <= size:
        size //= shape[axis]
        axis -= 1
    extent, later = shape[axis], shape[axis + 1 :]
    rest, each = (slice(None),) * len(later), math.prod(later)
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, extent, size):
            yield (*outer, slice(start, start + size), *rest), min(size, extent - start) * each


def run_to_the_end(
    tasks: Callable[[], Iterable[_Task]], compute: Callable[[_Task], Stores], receipt: Receipt
) -> None:
    """Computes and stores each task. An interrupt is raised only once all are done.

    A task may be computed twice, but not after its stores have begun to overwrite its inputs.
    """
    progress: tuple[int, Stores | None] = (0, None)

    def resume() -> None:
        nonlocal progress
        for number, task in itertools.islice(enumerate(tasks()), progress[0], None):
            stores = compute(task) if progress[1] is None else progress[1]
            progress = (number, stores)
            for target, elements in stores:
                target[...] = elements.reshape(target.shape)
            progress = (number + 1, None)
        receipt.append(None)

    try:
        resume()
    except BaseException:
        while not receipt:
            before = progress[0]
            try:
                resume()
            except BaseException as error:
                if isinstance(error, Exception) and progress[0] == before:
                    raise  # The task itself fails.
        raise


def _positions(shape: Shape, strides: Sequence[int], start: int, index: BlockIndex) -> HostArray:
    total = np.array(start, np.int64)
    for extent, stride, entry in zip(shape, strides, index):
        taken = range(extent)[entry]
        steps = np.arange(taken.start, taken.stop) if isinstance(taken, range) else taken
        total = np.add.outer(total, steps * stride)
    return total.reshape(-1)


class Operands:
    """Finds a Program's arrays, tables and positions along a Loop."""

    def __init__(self, program: Program, loop: Loop) -> None:
        self._shape = loop.shape
        self._tables = program.inputs_of_kind("table")
        places = list(zip(program.strided_values(), loop.strides, loop.shifts))
        inputs = {place[0]: place for place in places[: len(places) - len(program.outputs)]}
        self._positions = {value: inputs[value][1:] for value in program.inputs_of_kind("position")}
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

    def block(self, inputs: dict[int, Any], value: int, index: BlockIndex) -> Any:
        """A table, or one contiguous block of an array or a position."""
        if value in self._positions:
            return _positions(self._shape, *self._positions[value], index)
        return inputs[value] if value in self._tables else inputs[value][index].ravel()
