"""The backend of the cpu device: host memory, and kernels and library routines in NumPy."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np

from gparray._backends.base import Backend, Buffer, JoinParts, Kernel, NativeArray
from gparray._backends.cpu.elementwise import BlockKernel
from gparray._backends.cpu.library import library_function
from gparray._backends.cpu.memory import HostBuffer, bytes_at, system_bytes
from gparray._backends.cpu.one_block import (
    OneBlockKernel,
    OneBlockReduceKernel,
    OneBlockReduceRoutine,
    OneBlockRoutine,
)
from gparray._backends.cpu.reduction import BLOCK_SIZE, ReduceKernel, ReduceRoutine
from gparray._backends.cpu.steps import Routine
from gparray._backends.launcher import Launcher, PythonLauncher
from gparray._core.device import Device
from gparray._core.dtypes import UINT8, HostArray, to_dtype
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.memory import MemoryInfo
from gparray._core.program import Program
from gparray._core.strides import Layout, byte_span
from gparray._ops.library import Library


class CpuBackend(Backend):
    writes_in_order = True
    retained_bytes = 64 << 20

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._routines = lru_cache(maxsize=4096)(self._translate)
        self._reduce_routines = lru_cache(maxsize=4096)(self._translate_reduction)

    def allocate_here(self, nbytes: int) -> Buffer:
        try:
            return HostBuffer(np.empty(nbytes, UINT8), True)
        except MemoryError:
            raise self.refusal_of(nbytes) from None

    def memory_info(self) -> MemoryInfo:
        free, total = map(system_bytes, ("SC_AVPHYS_PAGES", "SC_PHYS_PAGES"))
        return MemoryInfo(used=0, cached=0, free=free, total=total)

    def release_memory(self) -> None:
        """Does nothing: there is no pool, so freed memory has been returned already."""

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        return HostBuffer(bytes_at(address, nbytes, owner))

    def to_native(self, buffer: Buffer, layout: Layout) -> Any:
        shape, strides, offset, dtype = layout
        if 0 in shape:
            return np.empty(shape, dtype)
        return np.ndarray(shape, dtype, cast(HostBuffer, buffer).bytes, offset, strides)

    def describe_native(self, obj: object) -> NativeArray | None:
        if type(obj) is not np.ndarray:  # A subclass carries more than its numbers.
            return None
        x, dtype = obj, to_dtype(obj.dtype.newbyteorder("="))
        if not (x.dtype.isnative and x.flags.aligned) or any(s % x.itemsize for s in x.strides):
            x = x.astype(dtype)
        owner = x
        while isinstance(owner.base, np.ndarray):
            owner = owner.base
        layout = Layout(x.shape, x.strides, x.ctypes.data, dtype)
        return NativeArray(self.device, layout, owner, owner.flags.owndata, not x.flags.writeable)

    def launcher(self, program: Program) -> Launcher:
        return PythonLauncher(self, program)

    def prepare(self, program: Program, loop: Loop) -> Kernel:
        routine, small = self._routines(program)
        if math.prod(loop.shape) <= small.largest:
            return OneBlockKernel(small, loop)
        return BlockKernel(routine, loop)

    def prepare_reduction(self, program: Program, loops: ReduceLoop) -> Kernel:
        routine, small = self._reduce_routines(program)
        if math.prod(loops.kept.shape + loops.swept.shape) <= BLOCK_SIZE:
            return OneBlockReduceKernel(small, loops)
        return ReduceKernel(routine, loops)

    def copy_parts(self, target: Buffer, pitch: int, rows: int, parts: JoinParts) -> None:
        out = cast(HostBuffer, target).bytes[: rows * pitch].reshape(rows, pitch)
        sources = zip(parts.buffers, parts.offsets)
        for count, start, length in zip(parts.counts, parts.starts, parts.lengths):
            # Each row is copied as one element, since NumPy is slow over short rows of bytes.
            run = out[:, start : start + count * length].view(f"V{length}")
            for column, (buffer, offset) in zip(range(count), sources):
                source = cast(HostBuffer, buffer).bytes[offset : offset + rows * length]
                run[:, column] = source.view(run.dtype)

    @np.errstate(all="ignore")
    def call(
        self, routine: Library, arrays: Sequence[tuple[Buffer, Layout]], options: Sequence[Any]
    ) -> list[tuple[Layout, Buffer]]:
        views = [
            np.ndarray(shape, dtype, cast(HostBuffer, buffer).bytes, offset, strides)
            for buffer, (shape, strides, offset, dtype) in arrays
        ]
        try:
            results = library_function(routine)(*views, *options)
        except MemoryError as error:
            raise self.out_of_memory(f"{routine.name} failed ({error})") from None
        return [
            self._own(np.asarray(x)) for x in (results if isinstance(results, tuple) else [results])
        ]

    def _own(self, x: HostArray) -> tuple[Layout, Buffer]:
        """Wraps a library's result as a buffer, without a copy."""
        low, high = byte_span(x.shape, x.strides, x.itemsize)
        buffer = self.adopt(x.ctypes.data + low, high - low, x)
        return Layout(x.shape, x.strides, -low, to_dtype(x.dtype)), buffer

    def upload(self, buffer: Buffer, data: HostArray) -> None:
        cast(HostBuffer, buffer).bytes[: data.nbytes] = data.reshape(-1).view(np.uint8)

    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        data[...] = cast(HostBuffer, buffer).bytes[offset : offset + len(data)]

    def read_bytes(self, buffer: Buffer, offset: int, count: int) -> bytes:
        return cast(HostBuffer, buffer).bytes[offset : offset + count].tobytes()

    def write_bytes(self, buffer: Buffer, offset: int, data: bytes) -> None:
        cast(HostBuffer, buffer).bytes.data[offset : offset + len(data)] = data

    def synchronize(self) -> None:
        """Does nothing, since NumPy's calls are synchronous."""

    def hand_over(self, stream: int | None) -> None:
        if stream is not None:
            raise ValueError(f"the cpu device has no streams, so stream must be None, not {stream}")

    def _translate(self, program: Program) -> tuple[Routine, OneBlockRoutine]:
        self.compiles += 1
        routine = Routine(program)
        return routine, OneBlockRoutine(routine)

    def _translate_reduction(self, program: Program) -> tuple[ReduceRoutine, OneBlockReduceRoutine]:
        self.compiles += 1
        routine = ReduceRoutine(program)
        return routine, OneBlockReduceRoutine(routine)
