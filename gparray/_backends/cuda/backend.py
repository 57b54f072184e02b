"""A GPU, through CuPy.

All our work goes to the device's legacy default stream, whatever CuPy's current stream is. CuPy
and PyTorch use that stream too unless told otherwise, so shared memory needs no extra care.
That holds even where CuPy is set to give each thread a default stream of its own.
"""

import ctypes
import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, lru_cache
from typing import Any

import cupy
import numpy as np
from cupy.cuda import get_current_stream, runtime
from cupy.cuda.compiler import CompileException

from gparray._backends.base import Backend, Buffer, JoinParts, Kernel
from gparray._backends.cuda import kernel_cache, limits
from gparray._backends.cuda.allocation import CUDA_ERRORS, Allocations, is_out_of_memory
from gparray._backends.cuda.codegen import elementwise as elementwise_source
from gparray._backends.cuda.codegen import source
from gparray._backends.cuda.codegen.reduction import generate_reduction, reduction_entries
from gparray._backends.cuda.codegen.variants import ReduceVariant, Variant, stage_functions
from gparray._backends.cuda.launch.joins import KERNEL_NAME, join_source, plan_join
from gparray._backends.cuda.launch.kernels import LoopKernel, ReduceKernel
from gparray._backends.cuda.libraries import routines
from gparray._core.device import Device
from gparray._core.dlpack_abi import LEGACY_STREAM
from gparray._core.dtypes import DType, HostArray
from gparray._core.loop import Loop, ReduceLoop
from gparray._core.memory import MemoryInfo
from gparray._core.program import Program
from gparray._core.strides import Layout
from gparray._ops.library import Library

_NO_ORDERING = -1  # As DLPack numbers it.
_UNCHANGED = nullcontext()


class _LegacyStream:
    def __cuda_stream__(self) -> tuple[int, int]:
        return 0, LEGACY_STREAM


# With per-thread default streams, CuPy takes stream 0 for the calling thread's. Otherwise it is
# the better name for the legacy stream: CuPy's pool keeps the memory of each number apart.
_STREAM = (
    cupy.cuda.Stream.from_external(_LegacyStream())
    if int(os.environ.get("CUPY_CUDA_PER_THREAD_DEFAULT_STREAM", "0"))
    else cupy.cuda.Stream.null
)
_STREAM_NUMBER: int = _STREAM.ptr


class CudaBackend(Backend):
    FAULTS = (MemoryError, OSError, CompileException, *CUDA_ERRORS)

    def __init__(self, device: Device) -> None:
        super().__init__(device)
        self._index = device.index
        self.allocations = Allocations(device.index)
        self.compiled = lru_cache(maxsize=4096)(self._compile)
        self.compiled_reduction = lru_cache(maxsize=4096)(self._compile_reduction)
        self._join_kernel = cache(self._compile_join)
        self._check_toolchain()

    def is_current(self) -> bool:
        if self.fault:
            raise RuntimeError(self.fault)
        is_ours: bool = runtime.getDevice() == self._index
        return is_ours and get_current_stream(self._index).ptr == _STREAM_NUMBER

    def made_current(self) -> AbstractContextManager[None]:
        return _UNCHANGED if self.is_current() else self._switched()

    @contextmanager
    def _switched(self) -> Iterator[None]:
        with cupy.cuda.Device(self._index):
            # `with stream` would forget a stream that the user chose with stream.use().
            previous = get_current_stream()
            _STREAM.use()
            try:
                yield
            finally:
                previous.use()

    def allocate_here(self, nbytes: int) -> Buffer:
        try:
            return self.allocations.allocate(nbytes)
        except MemoryError:
            self.release_memory()
            try:
                return self.allocations.allocate(nbytes)
            except MemoryError:
                raise self.refusal_of(nbytes) from None

    def memory_info(self) -> MemoryInfo:
        with self.made_current():
            return self.allocations.info()

    def release_memory(self) -> None:
        with self.made_current():
            cupy.fft.config.get_plan_cache().clear()  # Each plan holds working memory.
            self.allocations.release()

    def explained(self, work: str, error: Exception) -> Exception:
        """One of the ``FAULTS``, with its cause and what to do."""
        if is_out_of_memory(error):
            return self.out_of_memory(f"{work} failed ({error})")
        if isinstance(error, CUDA_ERRORS):
            return error
        if isinstance(error, OSError):
            return OSError(
                f"the kernel for {work} could not be kept ({error}); {kernel_cache.ADVICE}"
            )
        return RuntimeError(
            f"the kernel for {work} did not compile. Every array keeps its value, and "
            f"`python -m gparray` checks the installation. The compiler said: {str(error)[:1000]}"
        )

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        memory = cupy.cuda.UnownedMemory(address, nbytes, owner, self._index)
        buffer: Buffer = cupy.cuda.MemoryPointer(memory, 0)
        return buffer

    def check_export(self, producer: object) -> None:
        # CuPy rounds each stride down to whole elements, so its capsule would show other memory.
        if isinstance(producer, cupy.ndarray) and producer.size:
            steps = [step for step, extent in zip(producer.strides, producer.shape) if extent > 1]
            if any(step % producer.itemsize for step in steps):
                raise BufferError(
                    f"the strides {producer.strides} are not whole elements of {producer.dtype}, "
                    f"which has {producer.itemsize} bytes; copy the array in its own library first"
                )

    def prepare(self, program: Program, loop: Loop) -> Kernel:
        return LoopKernel(self, program, loop)

    def prepare_reduction(self, program: Program, loops: ReduceLoop) -> Kernel:
        return ReduceKernel(self, program, loops)

    def copy_parts(self, target: Buffer, pitch: int, rows: int, parts: JoinParts) -> None:
        with self.made_current():
            for word_bytes, blocks, table, rest in plan_join(target.ptr, pitch, rows, parts):
                # Whatever takes this memory from the pool next is queued behind the kernel.
                kernel, uploaded = self._join_kernel(word_bytes), self.allocate_here(len(table))
                self.write_bytes(uploaded, 0, table)
                try:
                    kernel(blocks, (limits.BLOCK_THREADS,), (uploaded.ptr, *rest))
                except self.FAULTS as error:
                    raise self.explained("concat", error) from None

    def call(
        self, routine: Library, arrays: Sequence[tuple[Buffer, Layout]], options: Sequence[Any]
    ) -> list[tuple[Layout, Buffer]]:
        with self.made_current():
            try:
                with self.allocations.for_libraries():
                    return routines.call(routine, arrays, options)
            except self.FAULTS as error:
                raise self.explained(routine.name, error) from None

    def can_multiply(self, dtype: DType, batch: int, rows: int, inner: int, columns: int) -> bool:
        return routines.can_multiply(dtype, batch, rows, inner, columns)

    def can_call(self, routine: Library) -> bool:
        return routines.can_call(routine)

    def upload(self, buffer: Buffer, data: HostArray) -> None:
        if data.nbytes <= limits.QUEUED_UPLOAD_BYTES:
            return self.write_bytes(buffer, 0, data.tobytes())
        with self.made_current():
            runtime.memcpy(buffer.ptr, data.ctypes.data, data.nbytes, runtime.memcpyHostToDevice)

    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        with self.made_current():
            address = buffer.ptr + offset
            runtime.memcpy(data.ctypes.data, address, data.nbytes, runtime.memcpyDeviceToHost)

    def read_bytes(self, buffer: Buffer, offset: int, count: int) -> bytes:
        data = (ctypes.c_char * count)()
        with self.made_current():
            address = ctypes.addressof(data)
            runtime.memcpy(address, buffer.ptr + offset, count, runtime.memcpyDeviceToHost)
        return data.raw

    def write_bytes(self, buffer: Buffer, offset: int, data: bytes) -> None:
        # CUDA has read pageable memory when this returns, and need not wait for the kernels.
        address = np.frombuffer(data, np.uint8).ctypes.data
        with self.made_current():
            runtime.memcpyAsync(
                buffer.ptr + offset, address, len(data), runtime.memcpyHostToDevice, _STREAM_NUMBER
            )

    def synchronize(self) -> None:
        with self.made_current():
            runtime.deviceSynchronize()

    def is_apart(self, stream: int | None) -> bool:
        # The standard forbids 0, but some consumers send it for the legacy stream.
        return stream not in (None, 0, LEGACY_STREAM)

    def hand_over(self, stream: int | None) -> None:
        if stream == _NO_ORDERING or not self.is_apart(stream):
            return
        if not isinstance(stream, int) or stream < 0:
            raise ValueError(f"stream must be None, -1 or a CUDA stream's number, not {stream!r}")
        with self.made_current():
            event = cupy.cuda.Event(disable_timing=True)
            event.record()
            runtime.streamWaitEvent(stream, event.ptr)

    def _compile(self, variant: Variant, argument_bytes: int) -> Any:
        self.compiles += 1
        generated = elementwise_source.generate(variant)
        code, name = source.standalone(generated), generated.name
        if variant.tile_side:
            return cupy.RawKernel(
                code + elementwise_source.tiled_entry(name), name, source.COMPILE_OPTIONS
            )
        code += elementwise_source.align_arguments(argument_bytes)
        return _elementwise_kernel(name, argument_bytes, elementwise_source.ELEMENTWISE_CALL, code)

    def _compile_reduction(self, variant: ReduceVariant) -> list[Any]:
        """A kernel for each stage."""
        self.compiles += 1
        generated = generate_reduction(variant)
        code = source.standalone(generated) + reduction_entries(variant, generated.name)
        with self.made_current():
            module = cupy.RawModule(code=code, options=source.COMPILE_OPTIONS)
            return [
                module.get_function(f"{generated.name}_{function}")
                for function in stage_functions(variant)
            ]

    def _compile_join(self, word_bytes: int) -> Any:
        self.compiles += 1
        return cupy.RawKernel(join_source(word_bytes), KERNEL_NAME, source.COMPILE_OPTIONS)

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
