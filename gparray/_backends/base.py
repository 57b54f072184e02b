"""What the engine needs from a device."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Protocol

import numpy as np

from gparray._core.device import Device
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program


class Buffer(Protocol):
    """Memory that lives as long as this object."""

    @property
    def ptr(self) -> int: ...


class Kernel(Protocol):
    """A Program bound to a Loop."""

    def run(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], scalars: Sequence[np.generic]
    ) -> None:
        """Buffers and offsets locate the array inputs, then the outputs.

        An output may share memory with an input only element for element.
        """


class Backend(ABC):
    def __init__(self, device: Device) -> None:
        self.device = device
        self.compiles = 0

    @abstractmethod
    def allocate(self, nbytes: int) -> Buffer: ...

    @abstractmethod
    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        """Memory of another library, which ``owner`` keeps alive."""

    @abstractmethod
    def prepare(self, program: Program, loop: Loop) -> Kernel: ...

    @abstractmethod
    def upload(self, buffer: Buffer, data: HostArray) -> None:
        """Copy contiguous host bytes to the start of the buffer before returning."""

    @abstractmethod
    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        """Fill contiguous host bytes before returning."""

    @abstractmethod
    def synchronize(self) -> None: ...

    @abstractmethod
    def hand_over(self, stream: int | None) -> None:
        """Make a consumer's stream, numbered as in DLPack, wait for our work so far."""
