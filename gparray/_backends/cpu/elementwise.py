"""Runs an elementwise Program in blocks that stay in the cache."""

import math
from functools import partial

import numpy as np

from gparray._backends.base import Receipt
from gparray._backends.cpu.blocks import (
    Block,
    Operands,
    Stores,
    blocks_of,
    run_all_or_nothing,
    store,
)
from gparray._backends.cpu.memory import Buffers, Offsets, Scalars
from gparray._backends.cpu.steps import Routine, Workspace
from gparray._core.loop import Loop

# Python handles Ctrl-C only between NumPy's calls, so no call gets more elements than this.
_LONGEST_CALL = 1 << 22


class BlockKernel:
    """An elementwise Program bound to a Loop of any size."""

    def __init__(self, routine: Routine, loop: Loop) -> None:
        self._routine = routine
        program = routine.program
        self._operands = Operands(program, loop)
        self._arrays = program.inputs_of_kind("array")
        self._scalars = program.inputs_of_kind("scalar")
        self._varying = program.inputs_of_kind("array", "iota", "table")
        self._block_size = min(routine.block_size, math.prod(loop.shape))
        self._blocks = partial(blocks_of, loop.shape, self._block_size)
        # A single ufunc on dense arrays has no temporaries, so it gains nothing from blocks.
        self._is_direct = (
            len(routine.calls) == len(program.outputs) == 1
            and isinstance(routine.calls[0].function, np.ufunc)
            and len(self._arrays) == len(program.inputs)
            and all(
                strides == (program.dtype_of(value).itemsize,)
                for value, strides in zip(program.strided_values(), loop.strides)
            )
        )

    @np.errstate(all="ignore")
    def run(self, buffers: Buffers, offsets: Offsets, scalars: Scalars, receipt: Receipt) -> None:
        routine, operands = self._routine, self._operands
        overwrites = operands.overwrites(buffers)
        inputs, outputs = operands.open(buffers, offsets)
        is_in_place = any(np.may_share_memory(inputs[a], b) for a in self._arrays for b in outputs)
        if self._is_direct and not is_in_place:
            function, arguments, _, _ = routine.calls[0]
            arrays, out = [inputs[argument] for argument in arguments], outputs[0]
            if not overwrites and len(out) > _LONGEST_CALL:
                for part, _ in blocks_of(out.shape, _LONGEST_CALL):
                    function(*[each[part] for each in arrays], out=out[part])
            else:
                function(*arrays, out=out)
            receipt.append(None)
            return
        workspace = Workspace(routine, self._block_size, dict(zip(self._scalars, scalars)))

        def compute(block: Block) -> Stores:
            index, count = block
            values = {value: operands.block(inputs, value, index) for value in self._varying}
            later = []
            for value, view in zip(routine.program.outputs, outputs):
                target = view[index]
                if is_in_place or value in values or not target.flags.c_contiguous:
                    later.append((target, value))
                else:
                    values[value] = target.ravel()
            workspace.compute(values, count)
            return [(target, values[value]) for target, value in later]

        def compute_and_store(block: Block) -> Stores:
            for target, elements in compute(block):
                store(target, elements)
            return ()

        run_all_or_nothing(
            self._blocks, compute if overwrites else compute_and_store, receipt, overwrites
        )
