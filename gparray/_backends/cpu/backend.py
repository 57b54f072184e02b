"""The cpu device."""

from functools import lru_cache
from typing import cast

import numpy as np

from gparray._backends.base import Backend, Buffer, Kernel
from gparray._backends.cpu.kernel import BlockKernel, Routine, translate
from gparray._backends.cpu.memory import HostBuffer, bytes_at
from gparray._core.device import Device
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program


class CpuBackend(Backend):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._routine = lru_cache(maxsize=4096)(self._translate)

    def allocate(self, nbytes: int) -> Buffer:
        return HostBuffer(np.empty(nbytes, np.uint8))

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        return HostBuffer(bytes_at(address, nbytes, owner))

    def prepare(self, program: Program, loop: Loop) -> Kernel:
        return BlockKernel(self._routine(program), loop)

    def upload(self, buffer: Buffer, data: HostArray) -> None:
        cast(HostBuffer, buffer).bytes[: len(data)] = data

    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        data[...] = cast(HostBuffer, buffer).bytes[offset : offset + len(data)]

    def synchronize(self) -> None:
        """NumPy has finished when it returns."""

    def hand_over(self, stream: int | None) -> None:
        if stream is not None:
            raise ValueError(f"the cpu device has no streams, so stream must be None, not {stream}")

    def _translate(self, program: Program) -> Routine:
        self.compiles += 1
        return translate(program)
