"""A GPU's memory, from whichever allocator CuPy has been given. The device must be current."""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, TypeAlias, cast

import cupy
from cupy.cuda import get_allocator, runtime

from gparray._backends.base import Buffer
from gparray._core.memory import MemoryInfo

_Allocator: TypeAlias = Callable[[int], Buffer]

_DEFAULT_POOL = cupy.get_default_memory_pool()
DEFAULT_ALLOCATOR = _DEFAULT_POOL.malloc
_OUT_OF_MEMORY = 2  # For the runtime and for the driver.
CUDA_ERRORS: tuple[type[Exception], ...] = (
    runtime.CUDARuntimeError,
    cupy.cuda.driver.CUDADriverError,
)


def is_out_of_memory(error: Exception) -> bool:
    if isinstance(error, CUDA_ERRORS):
        return bool(cast(Any, error).status == _OUT_OF_MEMORY)
    return isinstance(error, MemoryError)


class Allocations:
    """CuPy's default pool counts its own bytes. This counts those that other allocators give us."""

    def __init__(self, device_index: int) -> None:
        self._index = device_index
        # The size of each block in use, and the pool that it came from, if there is one.
        self._blocks: dict[object, tuple[int, Any]] = {}

    def allocate(self, nbytes: int) -> Buffer:
        """Raises ``MemoryError`` for lack of memory, whatever the allocator raises."""
        allocator: _Allocator = get_allocator()
        if allocator == DEFAULT_ALLOCATOR:
            return allocator(nbytes)
        return self._counted(allocator, nbytes)

    def for_libraries(self) -> AbstractContextManager[None]:
        """Makes CuPy's own routines allocate as ``allocate`` does, in this thread."""
        allocator = get_allocator()
        if allocator == DEFAULT_ALLOCATOR:
            return nullcontext()
        context: AbstractContextManager[None]
        context = cupy.cuda.using_allocator(partial(self._counted, allocator))
        return context

    def info(self) -> MemoryInfo:
        pools, current = _pools(), _pool_of(get_allocator())
        used = sum(pool.used_bytes() for pool in pools)
        used += sum(size for size, pool in self._blocks.copy().values() if pool not in pools)
        cached = sum(pool.free_bytes() for pool in pools)
        free, total = runtime.memGetInfo()
        free = min(free + cached, total)
        if current is not None and (limit := current.get_limit()):
            free = min(free, max(limit - current.used_bytes(), 0))
        return MemoryInfo(used=used, cached=cached, free=free, total=total)

    def release(self) -> None:
        # Memory that was freed in stream order goes back only once the host has waited for it.
        cupy.cuda.get_current_stream().synchronize()
        for pool in _pools():
            pool.free_all_blocks()

    def _counted(self, allocator: _Allocator, nbytes: int) -> Buffer:
        pooled = _DEFAULT_POOL.used_bytes()
        try:
            block = allocator(nbytes)
        except CUDA_ERRORS as error:
            if not is_out_of_memory(error):
                raise
            raise MemoryError(f"{nbytes:,} bytes were asked for") from None
        if _DEFAULT_POOL.used_bytes() > pooled:  # The allocator is a wrapper around that pool.
            return block
        owner, key = _Owner(block), object()
        self._blocks[key] = nbytes, _pool_of(allocator)
        weakref.finalize(owner, self._blocks.pop, key).atexit = False
        memory = cupy.cuda.UnownedMemory(block.ptr, nbytes, owner, self._index)
        buffer: Buffer = cupy.cuda.MemoryPointer(memory, 0)
        return buffer


class _Owner:
    """Keeps a block alive. Unlike CuPy's pointers, it can be referred to weakly."""

    def __init__(self, block: Buffer) -> None:
        self.block = block


def _pool_of(allocator: _Allocator) -> Any:
    pool = getattr(allocator, "__self__", None)
    return pool if isinstance(pool, (cupy.cuda.MemoryPool, cupy.cuda.MemoryAsyncPool)) else None


def _pools() -> set[Any]:
    """The default pool may still hold memory after another allocator has replaced it."""
    return {_DEFAULT_POOL, _pool_of(get_allocator())} - {None}
