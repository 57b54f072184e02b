"""CuPy's other allocators and its per-thread default streams."""

import gc

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, run_python

SIZE = 2**28
# Each gives an allocator, and whether freed memory stays cached where gparray can see it.
ALLOCATORS = {
    "none": lambda cupy: (None, False),
    "async pool": lambda cupy: (cupy.cuda.MemoryAsyncPool().malloc, True),
    "async": lambda cupy: (cupy.cuda.malloc_async, False),
    "own pool": lambda cupy: (cupy.cuda.MemoryPool().malloc, True),
    "wrapper": lambda cupy: (lambda size: cupy.get_default_memory_pool().malloc(size), True),
}


@pytest.fixture(params=ALLOCATORS)
def is_cached(request, cupy):
    allocator, is_cached = ALLOCATORS[request.param](cupy)
    gc.collect()
    with cupy.cuda.using_allocator(allocator):
        xp.release_memory()
        yield is_cached
        gc.collect()
        xp.release_memory()


def test_memory_is_counted_and_released(is_cached, gpu):
    before = xp.memory_info(gpu).used
    x = xp.ones(SIZE, xp.uint8, device=gpu)
    xp.evaluate(x)
    assert xp.memory_info(gpu).used == before + SIZE
    column = xp.ones((2**13, 1), xp.float32, device=gpu)
    product = column @ column.T  # The library allocates this one.
    del column
    assert xp.memory_info(gpu).used == before + 2 * SIZE
    assert (int(xp.sum(x)), float(product[-1, -1])) == (SIZE, 1)
    del x, product
    info = xp.memory_info(gpu)
    assert info.used == before and (info.cached >= 2 * SIZE or not is_cached)
    xp.release_memory(gpu)
    info = xp.memory_info(gpu)
    assert info.used == before and info.cached < SIZE < info.free <= info.total


def test_running_out_is_our_error(is_cached, gpu):
    x = xp.arange(2.0**20, device=gpu) + 1
    with pytest.raises(MemoryError, match=rf"^{gpu} is out.* {2**43:,} bytes were"):
        xp.evaluate(x[:, None] + x)
    with pytest.raises(MemoryError, match=r"matmul failed .*\d.* bytes are free"):
        x[:, None] @ x[None]
    with pytest.raises(MemoryError, match=r"qr failed .*\d.* bytes are free"):
        xp.linalg.qr(x[:, None], mode="complete")
    assert_same(xp.sort(x[::-1]), np.arange(2.0**20) + 1)


@pytest.mark.parametrize("job", [xp.sum, xp.sort, xp.argsort, xp.fft.fft])
def test_running_out_of_scratch_memory_without_a_pool(job, cupy, gpu):
    def small_card(size):
        """Gives the runtime's own error, as CuPy's plain allocator does."""
        granted.append(size)
        return cupy.cuda.MemoryPointer(cupy.cuda.Memory(size if len(granted) < 2 else 2**50), 0)

    x, granted = xp.asarray(np.arange(2.0**20), device=gpu), []
    xp.release_memory()
    with cupy.cuda.using_allocator(small_card), pytest.raises(MemoryError, match=f"^{gpu} is out"):
        xp.evaluate(job(x))
    assert float(xp.sum(x)) == 2**19 * (2**20 - 1)


def test_threads_share_one_stream_where_cupy_gives_each_its_own(gpu):
    code = """
from concurrent.futures import ThreadPoolExecutor
import cupy, gparray as xp

def produce(x):
    for _ in range(100):  # The device is still at this when the next thread starts.
        x += 1
        xp.evaluate(x)

jobs = [
    lambda x: xp.min(x),
    lambda x: (x[-64:, -64:] @ xp.eye(64)).min(),
    lambda x: xp.sort(x[-1])[0],
    lambda x: xp.fft.fft(x[-1])[0].real / 8192,
    lambda x: xp.linalg.svdvals(x[-1:, -4:])[0] / 2,
    lambda x: xp.concat(list(x[-40:, :8])).min(),
    lambda x: xp.to_numpy(x[-1]).min(),
    lambda x: cupy.from_dlpack(x)[-1].min(),
]
x = xp.zeros((8192, 8192))
with ThreadPoolExecutor(1) as first, ThreadPoolExecutor(1) as second:
    for number, job in enumerate(jobs * 2, 1):  # The second time, nothing waits for the compiler.
        first.submit(produce, x).result()
        assert round(float(second.submit(job, x).result())) == 100 * number, number
print(cupy.cuda.get_current_stream().ptr)
"""
    assert run_python(code, CUPY_CUDA_PER_THREAD_DEFAULT_STREAM="1") == "2"
