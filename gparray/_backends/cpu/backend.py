"""The cpu device."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, cast

import numpy as np

from gparray._backends.base import Backend, Buffer, JoinParts, Kernel
from gparray._backends.cpu.elementwise import BlockKernel
from gparray._backends.cpu.memory import HostBuffer, bytes_at, system_bytes
from gparray._backends.cpu.reduction import ReduceKernel, ReduceRoutine
from gparray._backends.cpu.steps import Routine
from gparray._core.device import Device
from gparray._core.dtypes import HostArray, to_dtype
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
        self._routine = lru_cache(maxsize=4096)(self._translate)

    def allocate_here(self, nbytes: int) -> Buffer:
        try:
            return HostBuffer(np.empty(nbytes, np.uint8), is_blank=True)
        except MemoryError:
            raise self.refusal_of(nbytes) from None

    def memory_info(self) -> MemoryInfo:
        free, total = map(system_bytes, ("SC_AVPHYS_PAGES", "SC_PHYS_PAGES"))
        return MemoryInfo(used=0, cached=0, free=free, total=total)

    def release_memory(self) -> None:
        """NumPy has given it back already."""

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        return HostBuffer(bytes_at(address, nbytes, owner))

    def prepare(self, program: Program, loop: Loop) -> Kernel:
        return BlockKernel(self._routine(Routine, program), loop)

    def prepare_reduction(self, program: Program, loops: ReduceLoop) -> Kernel:
        return ReduceKernel(self._routine(ReduceRoutine, program), loops)

    def copy_parts(self, target: Buffer, pitch: int, rows: int, parts: JoinParts) -> None:
        out = cast(HostBuffer, target).bytes[: rows * pitch].reshape(rows, pitch)
        sources = zip(parts.buffers, parts.offsets)
        for count, start, length in zip(parts.counts, parts.starts, parts.lengths):
            # Whole rows as elements, since NumPy is slow over short rows of bytes.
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
            results = routine.numpy(*views, *options)
        except MemoryError as error:
            raise self.out_of_memory(f"{routine.name} failed ({error})") from None
        return [
            self._own(np.asarray(x)) for x in (results if isinstance(results, tuple) else [results])
        ]

    def _own(self, x: HostArray) -> tuple[Layout, Buffer]:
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
        cast(HostBuffer, buffer).bytes[offset : offset + len(data)] = np.frombuffer(data, np.uint8)

    def synchronize(self) -> None:
        """NumPy has finished when it returns."""

    def hand_over(self, stream: int | None) -> None:
        if stream is not None:
            raise ValueError(f"the cpu device has no streams, so stream must be None, not {stream}")

    def _translate(self, translator: Callable[[Program], Any], program: Program) -> Any:
        self.compiles += 1
        return translator(program)
