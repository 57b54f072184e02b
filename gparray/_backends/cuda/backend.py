"""A GPU, through CuPy.

All our work goes to the device's legacy default stream, whatever CuPy's current stream is. CuPy
and PyTorch use that stream too unless told otherwise, so shared memory needs no extra care.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache, partial
from typing import Any

import cupy
import numpy as np
from cupy.cuda import get_current_stream, runtime

from gparray._backends.base import Backend, Buffer, Kernel
from gparray._backends.cuda import limits, source
from gparray._backends.cuda.launch import Launch, Variant, array_shifts, plan_launch
from gparray._core.device import Device
from gparray._core.dlpack_abi import LEGACY_STREAM
from gparray._core.dtypes import HostArray
from gparray._core.loop import Loop
from gparray._core.program import Program

_NO_ORDERING = -1  # As DLPack numbers it.
_ALIGNMENT_MASK = limits.PACK_BYTES - 1


class CudaBackend(Backend):
    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._index = device.index
        self.compiled = lru_cache(maxsize=4096)(self._compile)
        self._check_toolchain()

    def is_current(self) -> bool:
        return bool(runtime.getDevice() == self._index and not get_current_stream(self._index).ptr)

    @contextmanager
    def made_current(self) -> Iterator[None]:
        with cupy.cuda.Device(self._index):
            # `with stream` would forget a stream that the user chose with stream.use().
            previous = get_current_stream()
            cupy.cuda.Stream.null.use()
            try:
                yield
            finally:
                previous.use()

    def allocate(self, nbytes: int) -> Buffer:
        buffer: Buffer
        if self.is_current():
            buffer = cupy.cuda.alloc(nbytes)
        else:
            with self.made_current():
                buffer = cupy.cuda.alloc(nbytes)
        return buffer

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        memory = cupy.cuda.UnownedMemory(address, nbytes, owner, self._index)
        buffer: Buffer = cupy.cuda.MemoryPointer(memory, 0)
        return buffer

    def prepare(self, program: Program, loop: Loop) -> Kernel:
        return _CudaKernel(self, program, loop)

    def upload(self, buffer: Buffer, data: HostArray) -> None:
        with self.made_current():
            runtime.memcpy(buffer.ptr, data.ctypes.data, data.nbytes, runtime.memcpyHostToDevice)

    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        with self.made_current():
            address = buffer.ptr + offset
            runtime.memcpy(data.ctypes.data, address, data.nbytes, runtime.memcpyDeviceToHost)

    def synchronize(self) -> None:
        cupy.cuda.Device(self._index).synchronize()

    def hand_over(self, stream: int | None) -> None:
        # The standard forbids 0, but some consumers send it for the legacy stream.
        if stream in (None, _NO_ORDERING, 0, LEGACY_STREAM):
            return
        if not isinstance(stream, int) or stream < 0:
            raise ValueError(f"stream must be None, -1 or a CUDA stream's number, not {stream!r}")
        with self.made_current():
            event = cupy.cuda.Event(disable_timing=True)
            event.record()
            runtime.streamWaitEvent(stream, event.ptr)

    def _compile(self, variant: Variant, argument_bytes: int) -> Any:
        self.compiles += 1
        generated = source.generate(variant)
        code, name = source.standalone(generated), generated.name
        if variant.tile_side:
            return cupy.RawKernel(code + source.tiled_entry(name), name, source.COMPILE_OPTIONS)
        code += source.align_arguments(argument_bytes)
        return _elementwise_kernel(name, argument_bytes, source.ELEMENTWISE_CALL, code)

    def _check_toolchain(self) -> None:
        """Fails now, while the CPU can still be chosen, if CuPy cannot build or run kernels."""
        with self.made_current():
            _elementwise_kernel("gparray_check", 8, "", "")(np.void(bytes(8)), size=1)


def _elementwise_kernel(name: str, argument_bytes: int, operation: str, preamble: str) -> Any:
    # One opaque argument is the cheapest to pass, and carries dtypes that CuPy refuses.
    return cupy.ElementwiseKernel(
        f"V{argument_bytes} arguments",
        "",
        operation,
        name,
        reduce_dims=False,
        preamble=preamble,
        no_return=True,
        options=source.COMPILE_OPTIONS,
    )


def as_cupy_array(foreign: object) -> object:
    """A DLPack producer for an object that has only ``__cuda_array_interface__``."""
    return cupy.asarray(foreign)


class _CudaKernel:
    """Keeps a launch for each alignment of the operands that it has met."""

    def __init__(self, backend: CudaBackend, program: Program, loop: Loop) -> None:
        self._backend = backend
        self._program = program
        self._loop = loop
        self._shifts = array_shifts(program, loop)
        self._launches: dict[tuple[int, ...], tuple[Launch, Callable[[np.void], None]]] = {}

    def run(
        self, buffers: Sequence[Buffer], offsets: Sequence[int], scalars: Sequence[np.generic]
    ) -> None:
        addresses, alignment = [], []
        for buffer, offset, shift in zip(buffers, offsets, self._shifts):
            address = buffer.ptr + offset + shift
            addresses.append(address)
            alignment.append(address & _ALIGNMENT_MASK)
        key = tuple(alignment)
        launch, start = self._launches.get(key) or self._plan(key)
        arguments = np.void(launch.arguments(addresses, scalars))
        if self._backend.is_current():
            start(arguments)
        else:
            with self._backend.made_current():
                start(arguments)

    def _plan(self, alignment: tuple[int, ...]) -> tuple[Launch, Callable[[np.void], None]]:
        launch = plan_launch(self._program, self._loop, alignment)
        kernel = self._backend.compiled(launch.variant, launch.layout.size)
        start: Callable[[np.void], None]
        if launch.variant.tile_side:
            start = partial(_start_tiled, kernel, launch.threads // limits.BLOCK_THREADS)
        else:
            start = partial(kernel, size=launch.threads, block_size=limits.BLOCK_THREADS)
        if len(self._launches) >= 64:
            self._launches.clear()
        self._launches[alignment] = launch, start
        return launch, start


def _start_tiled(kernel: Any, blocks: int, arguments: np.void) -> None:
    kernel((blocks,), (limits.BLOCK_THREADS,), (arguments,))
