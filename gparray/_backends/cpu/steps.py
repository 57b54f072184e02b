"""Runs a Program's steps with NumPy, on one block of elements.

Every NumPy function sees contiguous operands and an output apart from them. Some round
differently otherwise, and a result must not depend on strides or on the steps around it.
"""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from gparray._backends.cpu.functions import BlockFunction, block_function
from gparray._backends.cpu.kernels import moves
from gparray._backends.lowering import move_parameters, widen_narrow_floats
from gparray._core.dtypes import DType, HostArray
from gparray._core.program import Program

# A block is sized so that its inputs and temporaries together take about this much of the cache.
_SCRATCH_BYTES = 1 << 20
_SMALLEST_BLOCK = 4096


class _Call(NamedTuple):
    function: BlockFunction
    arguments: tuple[int, ...]
    result: int
    slot: int  # The temporary that holds the result.


class Routine:
    """A Program as NumPy calls. Values whose lifetimes do not overlap share a temporary."""

    def __init__(self, program: Program) -> None:
        self.program = program = widen_narrow_floats(program, except_unary=True)
        steps = list(enumerate(program.steps, len(program.inputs)))
        last_use = {argument: value for value, step in steps for argument in step.arguments}
        self.calls: list[_Call] = []
        self.slot_dtypes: list[DType] = []
        slots: dict[int, int] = {}
        spare: dict[DType, list[int]] = defaultdict(list)
        for value, (operation, dtype, arguments) in steps:
            if not spare[dtype]:
                spare[dtype].append(len(self.slot_dtypes))
                self.slot_dtypes.append(dtype)
            slots[value] = spare[dtype].pop()
            function = moves.FUNCTIONS.get(operation)
            function = function or block_function(operation, program.dtype_of(arguments[0]))
            self.calls.append(_Call(function, arguments, value, slots[value]))
            for each in slots.keys() & arguments:
                if last_use[each] == value and each not in program.outputs:
                    spare[program.dtype_of(each)].append(slots[each])
        self.parameters = move_parameters(program)
        dtypes = [each.dtype for v, each in enumerate(program.inputs) if v not in self.parameters]
        element_bytes = sum(dtype.itemsize for dtype in dtypes + self.slot_dtypes)
        self.block_size = max(_SCRATCH_BYTES // max(element_bytes, 1), _SMALLEST_BLOCK)


class Workspace:
    """The temporaries of one run. Each block's results overwrite the previous block's."""

    def __init__(self, routine: Routine, size: int, scalars: Mapping[int, bytes]) -> None:
        self._routine, self._size = routine, size
        self._repeated = {
            value: np.frombuffer(data * size, routine.program.dtype_of(value))
            for value, data in scalars.items()
            if value not in routine.parameters
        }
        self._parameters = {v: data for v, data in scalars.items() if v in routine.parameters}
        self._scratch: dict[int, HostArray] = {}

    def compute(self, values: dict[int, Any], count: int) -> None:
        """Computes ``count`` elements of every step from the inputs in ``values``, and adds them.

        A step that already has an array in ``values`` is written into that array.
        """
        scratch = self._scratch
        values.update(self._parameters)
        for value, repeated in self._repeated.items():
            values[value] = repeated[:count]
        for function, arguments, value, slot in self._routine.calls:
            if value not in values:
                if slot not in scratch:
                    scratch[slot] = np.empty(self._size, self._routine.slot_dtypes[slot])
                values[value] = scratch[slot][:count]
            function(*[values[argument] for argument in arguments], out=values[value])
