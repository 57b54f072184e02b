"""A GPU, through CuPy.

All our work goes to the device's legacy default stream, whatever CuPy's current stream is. CuPy
and PyTorch use that stream too unless told otherwise, so shared memory needs no extra care.
That holds even where CuPy is set to give each thread a default stream of its own.
"""

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache, partial
from typing import Any, cast

import cupy
from cupy.cuda import get_allocator, get_current_stream, runtime
from cupy.cuda.compiler import CompileException

from gparray._backends.base import (
    Backend,
    Buffer,
    FusedProducts,
    JoinParts,
    Matrix,
    Multiplier,
    NativeArray,
    SourceError,
)
from gparray._backends.cuda import kernel_cache, limits, user_kernels
from gparray._backends.cuda.allocation import (
    CUDA_ERRORS,
    DEFAULT_ALLOCATOR,
    Allocations,
    is_out_of_memory,
)
from gparray._backends.cuda.card import read_card
from gparray._backends.cuda.codegen import source
from gparray._backends.cuda.compiler import Compiler, check_toolchain, compile_probe
from gparray._backends.cuda.launch.capture import CompiledKernel, capture_lock
from gparray._backends.cuda.launch.direct import DirectBackend
from gparray._backends.cuda.launch.driver import Driver
from gparray._backends.cuda.launch.joins import KERNEL_NAME, join_source, plan_join
from gparray._backends.cuda.launch.kernel_store import Finish, KernelKey, KernelStore
from gparray._backends.cuda.launch.unloading import Unloader
from gparray._backends.cuda.libraries import blas, routines
from gparray._core.device import Device
from gparray._core.dlpack_abi import LEGACY_STREAM
from gparray._core.dtypes import DType, HostArray, to_dtype
from gparray._core.memory import MemoryInfo
from gparray._core.strides import Layout, blas_can_read
from gparray._ops.library import Library
from gparray._ops.user import ElementwiseText, ReductionText, UserCode

_NO_ORDERING = -1  # As DLPack numbers it.
_UNCHANGED = nullcontext()
# The kinds of CuPy's memory that it allocates itself, and so no other library can reach.
_ALLOCATIONS = (cupy.cuda.memory.PooledMemory, cupy.cuda.Memory, cupy.cuda.MemoryAsync)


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


class CudaBackend(DirectBackend, Backend):
    FAULTS = (MemoryError, OSError, CompileException, *CUDA_ERRORS)
    fused_products = FusedProducts(limits.FUSED_PRODUCT_ELEMENTS, limits.FUSED_PRODUCT_ROW)

    def __init__(self, device: Device, library: ctypes.CDLL) -> None:
        """``library`` is the CUDA driver."""
        Backend.__init__(self, device)
        self._index = device.index
        self.allocations = Allocations(device.index)
        card = read_card(device.index)
        self.card_threads = limits.reduce_threads(card.processors, card.processor_threads)
        self._join_kernel = cache(self._compile_join)
        self.follow(get_current_stream, _STREAM_NUMBER, get_allocator, DEFAULT_ALLOCATOR)
        with self._switched():
            check_toolchain()
            driver = Driver(library)
            self._compiler = Compiler(driver)
        # CuPy remembers every module that it loads, and can only forget them all at once.
        self._unloader = Unloader(self.synchronize, cupy.clear_memo)
        self.attach(driver, KernelStore(self._compile, self._unloader))

    def made_current(self) -> AbstractContextManager[None]:
        return _UNCHANGED if self.is_current() else self._switched()

    @contextmanager
    def _switched(self) -> Iterator[None]:
        with cupy.cuda.Device(self._index):
            runtime.setDevice(self._index)  # A new thread has no context until this call.
            # `with stream` would forget a stream that the user chose with stream.use().
            previous = get_current_stream()
            _STREAM.use()
            try:
                yield
            finally:
                previous.use()

    def allocate_slowly(self, nbytes: int) -> Buffer:
        """For another allocator than CuPy's default pool, or after that has run out."""
        try:
            return self.allocations.allocate(nbytes)
        except MemoryError:
            self.release_memory()
            try:
                return self.allocations.allocate(nbytes)
            except MemoryError:
                raise self.refusal_of(nbytes) from None

    def memory_info(self) -> MemoryInfo:
        self.flush()
        with self.made_current():
            return self.allocations.info()

    def release_memory(self) -> None:
        self.flush()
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

    def to_native(self, buffer: Buffer, layout: Layout) -> Any:
        shape, strides, offset, dtype = layout
        if 0 in shape:
            return cupy.ndarray(shape, dtype, buffer)
        return cupy.ndarray(shape, dtype, cast(Any, buffer) + offset, strides)

    def describe_native(self, obj: object) -> NativeArray | None:
        if not isinstance(obj, cupy.ndarray):
            return None
        x, dtype = obj, to_dtype(obj.dtype)
        if x.data.ptr % dtype.itemsize or any(step % dtype.itemsize for step in x.strides):
            x = x.copy()
        memory, layout = x.data.mem, Layout(x.shape, x.strides, x.data.ptr, dtype)
        device = Device(f"cuda:{x.data.device_id}")
        return NativeArray(device, layout, memory, isinstance(memory, _ALLOCATIONS))

    def is_texture(self, obj: object) -> bool:
        return isinstance(obj, cupy.cuda.texture.TextureObject)

    def check_user_code(self, code: UserCode) -> None:
        self.kernels.compiles += 1
        try:
            with self.made_current():
                module = compile_probe(code)
        except CompileException as error:
            raise SourceError(str(error)) from None
        except self.FAULTS as error:
            raise self.explained("a user's source", error) from None
        self._unloader.adopt(CompiledKernel((), module))  # It is unused at once.

    def user_kernel(self, text: ElementwiseText | ReductionText) -> Callable[..., Any]:
        kernel = user_kernels.make_cupy_kernel(text)
        return partial(
            self._run_user_kernel, kernel, self._unloader.adopt(CompiledKernel((), kernel))
        )

    def _run_user_kernel(
        self, kernel: Any, claim: CompiledKernel, *operands: Any, **keywords: Any
    ) -> None:
        """``claim`` keeps the kernel loaded."""
        try:
            user_kernels.launch(kernel, operands, keywords)
        except CompileException as error:
            raise SourceError(str(error)) from None
        except self.FAULTS as error:
            raise self.explained(kernel.name, error) from None

    def copy_parts(self, target: Buffer, pitch: int, rows: int, parts: JoinParts) -> None:
        self.flush()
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
        self.flush()
        try:
            if self.is_current() and get_allocator() == DEFAULT_ALLOCATOR:
                return routines.call(routine, arrays, options)
            with self._switched(), self.allocations.for_libraries():
                return routines.call(routine, arrays, options)
        except self.FAULTS as error:
            raise self.explained(routine.name, error) from None

    def can_multiply(self, dtype: DType, batch: int, rows: int, inner: int, columns: int) -> bool:
        return routines.can_multiply(dtype, batch, rows, inner, columns)

    def multiplier(self, a: Matrix, b: Matrix, dtype: DType) -> Multiplier | None:
        if not (blas_can_read(*a, dtype.itemsize) and blas_can_read(*b, dtype.itemsize)):
            return None
        (rows, inner), columns = a[0], b[0][1]
        if not self.can_multiply(dtype, 1, rows, inner, columns) or rows == columns == 1:
            return None
        run = blas.plan_product(a, b, dtype).run

        def multiply(a_address: int, b_address: int, result_address: int) -> None:
            self.flush()
            try:
                if self.is_current():
                    return run(a_address, b_address, result_address)
                with self._switched():
                    return run(a_address, b_address, result_address)
            except self.FAULTS as error:
                raise self.explained("matmul", error) from None

        return multiply

    def can_call(self, routine: Library) -> bool:
        return routines.can_call(routine)

    def upload(self, buffer: Buffer, data: HostArray) -> None:
        if data.nbytes <= limits.QUEUED_UPLOAD_BYTES:
            return self.write_bytes(buffer, 0, data.tobytes())
        self.flush()
        with self.made_current():
            runtime.memcpy(buffer.ptr, data.ctypes.data, data.nbytes, runtime.memcpyHostToDevice)

    def download(self, buffer: Buffer, offset: int, data: HostArray) -> None:
        self.flush()
        with self.made_current():
            address = buffer.ptr + offset
            runtime.memcpy(data.ctypes.data, address, data.nbytes, runtime.memcpyDeviceToHost)

    def synchronize(self) -> None:
        self.flush()
        with self.made_current(), capture_lock:
            runtime.deviceSynchronize()

    def is_apart(self, stream: int | None) -> bool:
        # The standard forbids 0, but some consumers send it for the legacy stream.
        return stream not in (None, 0, LEGACY_STREAM)

    def hand_over(self, stream: int | None) -> None:
        if stream == _NO_ORDERING or not self.is_apart(stream):
            return
        if not isinstance(stream, int) or stream < 0:
            raise ValueError(f"stream must be None, -1 or a CUDA stream's number, not {stream!r}")
        self.flush()
        with self.made_current():
            event = cupy.cuda.Event(disable_timing=True)
            event.record()
            runtime.streamWaitEvent(stream, event.ptr)

    def _compile(self, key: KernelKey) -> Finish:
        with self.made_current():
            return self._compiler.compile(key)

    def _compile_join(self, word_bytes: int) -> Any:
        self.kernels.compiles += 1
        return cupy.RawKernel(join_source(word_bytes), KERNEL_NAME, source.COMPILE_OPTIONS)


def as_cupy_array(foreign: object) -> object:
    """A DLPack producer for an object that has only ``__cuda_array_interface__``."""
    return cupy.asarray(foreign)
