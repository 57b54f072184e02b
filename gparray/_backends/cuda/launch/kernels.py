"""Programs bound to their loops, ready to launch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from functools import partial
from itertools import starmap
from operator import call
from typing import Any

import numpy as np

from gparray._backends.base import Buffer, Receipt
from gparray._backends.cuda import limits
from gparray._backends.cuda.launch.elementwise import array_shifts, plan_launch
from gparray._backends.cuda.launch.geometry import Arguments
from gparray._backends.cuda.launch.reduction import ReduceLaunch, plan_reduction
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.program import Program

_ALIGNMENT_MASK = limits.PACK_BYTES - 1


_Scalars = Sequence[bytes]
# Takes the addresses and the scalars, on the current device and stream. Each of these launches
# and signs the receipt within one call to C, where Python raises no interrupt.
_Start = Callable[[list[int], _Scalars, Receipt], None]


class _CudaKernel(ABC):
    """Keeps a launch for each alignment of the operands that it has met."""

    def __init__(self, backend: Any, program: Program, loop: Loop) -> None:
        self._backend = backend
        self._program = program
        self._loop = loop
        self._shifts = array_shifts(program, loop)
        self._starts: dict[tuple[int, ...], _Start] = {}
        self._aligned_start: _Start | None = None

    def run(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], scalars: _Scalars, receipt: Receipt
    ) -> None:
        addresses, low_bits = [], 0
        for buffer, offset, shift in zip(buffers, offsets, self._shifts):
            address = buffer.ptr + offset
            low_bits |= address
            addresses.append(address + shift)
        try:
            if low_bits & _ALIGNMENT_MASK:
                start = self._start_at(addresses)
            else:
                start = self._aligned_start = self._aligned_start or self._start_at(addresses)
            start(addresses, scalars, receipt)
        except self._backend.FAULTS as error:
            names = dict.fromkeys(step.operation for step in self._program.steps)
            raise self._backend.explained(", ".join(names), error) from None

    def _start_at(self, addresses: list[int]) -> _Start:
        alignment = tuple([address & _ALIGNMENT_MASK for address in addresses])
        if alignment not in self._starts:
            if len(self._starts) >= 64:
                self._starts.clear()
            self._starts[alignment] = self._plan(alignment)
        return self._starts[alignment]

    @abstractmethod
    def _plan(self, alignment: tuple[int, ...]) -> _Start: ...


class LoopKernel(_CudaKernel):
    def _plan(self, alignment: tuple[int, ...]) -> _Start:
        variant, threads, arguments = plan_launch(self._program, self._loop, alignment)
        kernel = self._backend.compiled(variant, arguments.layout.size)
        if variant.tile_side:
            blocks = threads // limits.BLOCK_THREADS
            return partial(
                _start_tiled, partial(kernel, (blocks,), (limits.BLOCK_THREADS,)), arguments
            )
        launch = partial(kernel, size=threads, block_size=limits.BLOCK_THREADS)
        return partial(_start_elementwise, launch, arguments.layout.pack, arguments.geometry)


class ReduceKernel(_CudaKernel):
    def __init__(self, backend: Any, program: Program, loops: ReduceLoop) -> None:
        super().__init__(backend, program, loops.kept)
        self._reduction = loops

    def _plan(self, alignment: tuple[int, ...]) -> _Start:
        launch = plan_reduction(self._program, self._reduction, alignment)
        kernels = self._backend.compiled_reduction(launch.variant)
        return partial(_start_reduction, self._backend.allocations.allocate, kernels, launch)


def _start_elementwise(
    launch: Any,
    pack: Callable[..., bytes],
    geometry: bytes,
    addresses: list[int],
    scalars: _Scalars,
    receipt: Receipt,
) -> None:
    """Most launches come this way, so it does the work of ``Arguments.pack`` itself."""
    receipt.extend(map(launch, (np.void(pack(*addresses, geometry, *scalars)),)))


def _start_tiled(
    launch: Any, arguments: Arguments, addresses: list[int], scalars: _Scalars, receipt: Receipt
) -> None:
    receipt.extend(map(launch, [(np.void(arguments.pack(addresses, scalars)),)]))


def _start_reduction(
    allocate: Callable[[int], Buffer],
    kernels: list[Any],
    launch: ReduceLaunch,
    addresses: list[int],
    scalars: _Scalars,
    receipt: Receipt,
) -> None:
    # The pool may take this back at once, since whatever reuses it is queued behind these kernels.
    scratch = allocate(launch.scratch_bytes)
    packed = (np.void(launch.arguments.pack([*addresses, scratch.ptr], scalars)),)
    threads = (launch.variant.threads,)
    calls = [(kernel, each.blocks, threads, packed) for kernel, each in zip(kernels, launch.stages)]
    receipt.extend(map(list, [starmap(call, calls)]))
