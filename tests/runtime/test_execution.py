"""profile, kernel reuse, memory and threads."""

import gc
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, grid, run_python


def test_profile_records_each_kernel(device):
    x, _ = grid(device, 10, 100, dtype=np.float32)
    row = xp.astype(x[0], xp.int16)
    xp.evaluate(row)
    with xp.profile() as profile:
        y = x - row
        xp.evaluate(y)
    xp.evaluate(y + 1)
    xp.synchronize()
    (kernel,) = profile.kernels
    assert (kernel.operations, kernel.device) == (("astype", "subtract"), device)
    assert (kernel.bytes_read, kernel.bytes_written, kernel.shared) == (4200, 4000, False)
    assert str(profile).splitlines()[1].split()[1:] == [
        "4,200",
        "4,000",
        "own",
        "astype,",
        "subtract",
    ]


def test_profile_counts_compiles(device):
    code = f"""
import gparray as xp
x = xp.ones(8, device="{device}")
for _ in range(2):
    with xp.profile() as profile:
        xp.evaluate(xp.sinh(x))
    print(profile.compiles)
"""
    assert run_python(code).split() == ["1", "0"]


def test_memory_is_shared_until_the_consumer_lets_go(device):
    x = xp.ones(4, device=device)
    capsule = x.__dlpack__()
    with xp.profile() as profile:
        xp.evaluate(-x)
        del capsule
        repr(x), xp.to_numpy(x)
        xp.evaluate(-x)
    assert (profile.kernels[0].shared, profile.kernels[-1].shared) == (True, False)


def test_evaluate_takes_arrays():
    with pytest.raises(TypeError, match="list"):
        xp.evaluate([xp.ones(1)])


def test_empty_arrays_launch_nothing(device):
    with xp.profile() as profile:
        x = xp.zeros((0, 5), device=device)
        x += xp.exp(x)
        xp.evaluate(x)
        assert_same(x.T + 1, np.zeros((5, 0)))
    assert (profile.kernels, profile.compiles) == ([], 0)


def test_new_scalars_and_sizes_reuse_the_kernel(device):
    x = xp.ones(400, device=device)
    xp.evaluate(x)
    xp.to_numpy(x * 0.5), float(xp.sum(x * 0.5 + 1)), float(xp.var(x, correction=1))
    with xp.profile() as profile:
        for number in range(1, 300):
            assert xp.to_numpy(x[:number] * (number + 0.5))[-1] == number + 0.5
            assert float(xp.sum(x[:number] * (number + 0.5) + 1)) == number * (number + 1.5)
            assert float(xp.var(x, correction=number)) == 0
    assert profile.compiles == 0


def test_long_chain(device):
    for _ in range(2):  # The first chain is dropped unread.
        x = xp.zeros(2, dtype=xp.int64, device=device)
        for _ in range(20_000):
            x = x + 1
    assert_same(x, [20_000] * 2)
    y = xp.ones(2, dtype=xp.int64, device=device)
    for _ in range(60):
        y = y + y
    assert_same(y, [2**60] * 2)


def test_many_operands(device):
    terms = [xp.asarray([[k, 0, 1], [2, 0, -k]], device=device)[::-1, ::2] for k in range(1024)]
    while len(terms) > 1:
        terms = [a + b for a, b in zip(terms[::2], terms[1::2])]
    total = sum(range(1024))
    assert_same(terms[0], [[2048, -total], [total, 1024]])


def bytes_in_use(device):
    if device == "cpu":
        return tracemalloc.get_traced_memory()[0]
    import cupy

    return cupy.get_default_memory_pool().used_bytes()


def test_memory_returns_without_the_garbage_collector(device):
    chunk = np.ones(2_000_000, np.float32)
    tracemalloc.start()
    gc.disable()
    try:
        before, total = bytes_in_use(device), 0
        for _ in range(48):
            total = total + xp.asarray(chunk, device=device, copy=True)
            xp.evaluate(total)
            assert chunk.nbytes <= bytes_in_use(device) - before + 4096 < 3 * chunk.nbytes
    finally:
        gc.enable()
        tracemalloc.stop()
    assert_same(total, chunk * 48)


def test_threads_share_arrays_and_meet_new_kernels_together(device):
    shared, host = grid(device, 100_000, dtype=np.uint16)
    gate = threading.Barrier(6)

    def work(number):
        gate.wait(60)
        return ((shared ^ number) << 2) | 1

    with ThreadPoolExecutor(6) as pool:
        for number, result in enumerate(pool.map(work, range(6))):
            assert_same(result, ((host ^ number) << 2) | 1)


def test_threads_reduce_and_index_one_result(device):
    odd = xp.arange(100_000, device=device) * 2 + 1
    gate = threading.Barrier(4)

    def work(number):
        gate.wait(60)
        for _ in range(20):
            assert int(xp.sum(odd + number)) == 10**10 + 100_000 * number
            if number % 2:
                with pytest.raises(IndexError):
                    odd[[100_000]]
            assert_same(odd[[number]], [2 * number + 1])

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))
