"""Runs an elementwise Program in blocks that stay in the cache."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gparray._backends.base import Buffer, Receipt
from gparray._backends.cpu.blocks import (
    Block,
    Operands,
    Stores,
    blocks_of,
    run_all_or_nothing,
    store,
)
from gparray._backends.cpu.steps import Routine, Workspace
from gparray._core.loop import Loop

# The size of one block of all the values together.
_SCRATCH_BYTES = 1 << 20
_SMALLEST_BLOCK = 4096
# Python handles Ctrl-C only between NumPy's calls, so a lone ufunc gets this many elements at once.
_LONGEST_CALL = 1 << 22


class BlockKernel:
    def __init__(self, routine: Routine, loop: Loop) -> None:
        self._routine = routine
        program = routine.program
        self._operands = Operands(program, loop)
        self._arrays = program.inputs_of_kind("array")
        self._scalars = program.inputs_of_kind("scalar")
        self._varying = program.inputs_of_kind("array", "iota", "table")
        size = max(_SCRATCH_BYTES // routine.element_bytes, _SMALLEST_BLOCK)
        self._block_size = min(size, math.prod(loop.shape))
        self._blocks = partial(blocks_of, loop.shape, self._block_size)
        # A lone ufunc on dense arrays makes no temporaries for the cache to hold.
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
    def run(
        self,
        buffers: Sequence[Buffer],
        offsets: Sequence[int],
        scalars: Sequence[bytes],
        receipt: Receipt,
    ) -> None:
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
