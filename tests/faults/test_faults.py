"""A fault gives a clear error, and every array keeps its value."""

import gc
import importlib
import pickle
import pkgutil
import random
import re
import resource
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda.codegen import source
from gparray._backends.registry import get_backend
from tests.interop.test_dlpack import Producer
from tests.support import assert_same, forget_plans, grid, run_python


@pytest.fixture(autouse=True)
def _drop_tracebacks():
    """They hold arrays that no later ``synchronize`` could evaluate."""
    yield
    gc.collect()


def test_running_out_of_memory_gives_the_bytes(device):
    x, host = grid(device, 2**11)
    x += 1
    total = xp.sum(x)
    huge = x[:, None, None, None] + x[:, None, None] + x[:, None] + x
    with pytest.raises(MemoryError, match=rf"^{device} is out.* {2**47:,} bytes were") as caught:
        xp.evaluate(total, huge)
    free = int(re.search(r"([\d,]+) bytes are free", str(caught.value))[1].replace(",", ""))
    assert 0 < free <= xp.memory_info(device).total
    assert_same(x, host + 1)
    assert (int(total), int(huge[1, 2, 3, 4])) == ((host + 1).sum(), 14)
    with pytest.raises(MemoryError, match=r"matmul failed .*\d.* bytes are free"):
        xp.ones((2**22, 1), device=device) @ xp.ones((1, 2**22), device=device)


def test_running_out_in_the_middle_of_a_schedule(cupy, gpu):
    """The limit stands for a small card. The first kernels fit, and the last one does not."""
    x, host = grid(gpu, 1024, 1024, dtype=np.float64)
    x -= xp.mean(x, axis=0)
    y = xp.astype(x - xp.mean(x), xp.complex128)
    pool = cupy.get_default_memory_pool()
    xp.release_memory()
    pool.set_limit(pool.total_bytes() + x.nbytes // 2)
    ballast = []
    try:
        with suppress(MemoryError):  # Fills the gaps between other tests' arrays.
            while True:
                ballast.append(xp.empty_like(x))
        for call in (lambda: xp.evaluate(y), lambda: xp.sort(x), lambda: xp.fft.fft(x)):
            with pytest.raises(MemoryError, match=r"[\d,]+ bytes.* [\d,]+ bytes are free"):
                call()
        assert xp.memory_info().free == pool.get_limit() - pool.used_bytes()
    finally:
        pool.set_limit(0)
    assert_same(y, (host - host.mean(axis=0)).astype(complex))


def test_memory_info_shows_the_pool_and_release_memory_empties_it(gpu):
    xp.release_memory()
    before = xp.memory_info(gpu)
    x = xp.ones(2**28, xp.uint8, device=gpu)
    assert xp.memory_info().used == before.used
    xp.evaluate(x, xp.fft.fft(x[:100_003]))
    assert xp.memory_info().used >= before.used + 2**28
    del x
    assert xp.memory_info().cached >= 2**28
    xp.release_memory(gpu)
    after = xp.memory_info()
    assert after.used <= before.used and after.cached < 2**28 < after.free <= after.total


def test_the_cpu_device_has_no_pool():
    xp.release_memory("cpu")
    info = xp.memory_info("cpu")
    assert 0 == info.used == info.cached < info.free <= info.total


@pytest.mark.parametrize("finish", [xp.sinh, xp.cumulative_sum, lambda x: xp.sum(xp.tan(x))])
def test_a_failed_compilation(finish, gpu, monkeypatch):
    x, host = grid(gpu, 5000, dtype=np.float64)
    x /= 5000
    backend = get_backend(gpu)

    def forget_kernels():
        forget_plans(gpu)
        backend.finish_compiling()
        backend.kernels.clear()

    forget_kernels()
    with monkeypatch.context() as patch:
        patch.setattr(source, "standalone", lambda _: "#error the toolchain is broken\n")
        with pytest.raises(RuntimeError, match=r"(?s)did not compile.*toolchain is broken"):
            xp.evaluate(finish(x))
    forget_kernels()
    assert_same(x, host / 5000)
    assert xp.allclose(finish(x), xp.to_numpy(finish(xp.asarray(host / 5000, device="cpu"))))


def test_eight_threads_share_arrays(device):
    table, host = grid(device, 8, 500)
    total, gate = xp.zeros(500, xp.int64, device=device), threading.Barrier(8)

    def work(row):
        nonlocal total
        gate.wait(60)
        for step in range(1, 41):
            table[row] += 1
            total += table[row]
            assert int(xp.sum(table[row] - host[row])) == 500 * step
            assert int(xp.max(xp.sort(table[:, 0]))) >= host[-1, 0]

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, range(8)))
    assert_same(table, host + 40)
    assert_same(total, 40 * host.sum(axis=0) + 8 * sum(range(41)))


def test_a_side_stream_of_pytorch_neither_overtakes_nor_is_overtaken(gpu):
    torch = pytest.importorskip("torch")
    side, x = torch.cuda.Stream(), xp.zeros(2**24, xp.int32, device=gpu)
    for count in range(1, 4):
        for _ in range(100):
            x += 1
            xp.evaluate(x)
        with torch.cuda.stream(side):
            theirs = torch.from_dlpack(x)
            first = theirs.sum()
            torch.cuda._sleep(10**8)
            doubled = theirs * 2
            del theirs  # Its stream has yet to read the memory, which the next line overwrites.
            x[1:] += 1
            torch.cuda._sleep(10**8)
            back = xp.from_dlpack(doubled + 1) * 1
            x[1:] -= 1
        assert (int(back.min()), int(back.max())) == (200 * count + 1,) * 2
        side.synchronize()
        assert int(first) == 100 * count * x.size


def test_memory_that_a_side_stream_still_reads_is_not_reused(gpu):
    torch = pytest.importorskip("torch")
    with torch.cuda.stream(torch.cuda.Stream()):
        for _ in range(3):  # The first round waits for the compiler.
            theirs = torch.from_dlpack(xp.full(2**22, 3, device=gpu))
            torch.cuda._sleep(10**8)
            total = theirs.sum()
            del theirs
            xp.evaluate(xp.full(2**22, 9, device=gpu))
            assert int(total) == 3 * 2**22


# Their keys are dtypes, records, devices, or names from our own tables.
FEW_KEYS = """
needed_values for_complex _public_names _scalar_encoder default_backend _first_gpu probe_driver
_kernel _read _factors can_call _tabulated _erf_taylor_tables load routine _counterparts
signature _float_info _named_of_kind _select_kernel _partition_kernel read_card
"""


def test_every_cache_is_bounded():
    modules = [
        importlib.import_module(m.name) for m in pkgutil.walk_packages(xp.__path__, "gparray.")
    ]
    owners = [*modules, *map(get_backend, xp.__array_namespace_info__().devices())]
    caches = [
        each for owner in owners for each in vars(owner).values() if hasattr(each, "cache_info")
    ]
    unbounded = {each.__name__ for each in caches if each.cache_info().maxsize is None}
    assert len(caches) > 25 and unbounded <= {*FEW_KEYS.split(), "_compile_join"}


def test_memory_is_flat_over_a_million_operations(device, request):
    if not request.config.getoption("--long"):
        pytest.skip("takes minutes; pass --long")
    generator, x = random.Random(0), xp.ones((300, 300), device=device)
    peaks = []
    for _ in range(10):
        for _ in range(4_000):  # Each has 25 operations or more, on a shape that is probably new.
            rows, columns = generator.randrange(1, 300), generator.randrange(1, 300)
            y = x[:rows, :columns]
            z = ((y * 2 - 1) * y + 0.5) / 3
            assert float(xp.max(abs(z).T)) == 0.5
            x[rows] = x[rows] * x[rows - 1]
            x[[0, rows], columns] = xp.concat([y[0], x[1]])[[0, -1]]
            x[rows, columns] = (y[:2] @ y[0].reshape(-1, 1))[0, 0] / columns
        info = xp.memory_info(device)
        peaks.append((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, info.used + info.cached))
    growth = np.subtract(peaks[-1], peaks[2]) * [1024, 1]
    assert growth.max() < 2**23, peaks


def test_input_past_the_limits_is_refused_quickly_under_a_memory_cap():
    """A call that walked its input would not end before the time runs out."""
    code = """
import resource
import gparray as xp

def repeated(leaf, width, depth):
    for _ in range(depth):
        leaf = [leaf] * width
    return leaf

one = xp.ones(1)
taken = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_AS, (taken + 2**28,) * 2)
for call in (
    lambda: xp.asarray(repeated(0, 1, 100_000)),
    lambda: xp.asarray(repeated(0, 2, 64)),
    lambda: xp.asarray([0, repeated(0, 1000, 4)]),
    lambda: xp.zeros((1,) * 65),
    lambda: xp.zeros((2**32, 2**32)),
    lambda: xp.broadcast_to(one, (2**31,) * 3),
    lambda: xp.arange(1e30),
    lambda: xp.asarray(repeated(0, 1000, 4)),
    lambda: xp.asarray(repeated(one, 1000, 4)),
    lambda: xp.asarray(range(10**15)),
    lambda: xp.empty(2**40),
    lambda: xp.sort(xp.zeros(2**40)),
):
    try:
        call()
    except (ValueError, MemoryError) as error:
        print(type(error).__name__, error)
print(xp.asarray(repeated([], 1000, 4)).shape, xp.asarray(repeated(one[:0], 1000, 4)).shape)
"""
    *errors, shapes = run_python(code, GPARRAY_DEVICE="cpu").splitlines()
    causes = ["limit of 64", "too large", "ragged", "limit of 64", *["too large"] * 3]
    causes += ["MemoryError cpu is out of memory"] * 5
    assert all(cause in error for cause, error in zip(causes, errors, strict=True)), errors
    assert shapes == " ".join([str((1000, 1000, 1000, 1000, 0))] * 2)


def test_a_truncated_pickle_is_refused_wherever_it_ends(device):
    for stored in map(pickle.dumps, (xp.arange(9, device=device), xp.random.default_rng(0))):
        for end in range(len(stored)):
            with pytest.raises((pickle.UnpicklingError, EOFError), match=r"truncated|Ran out"):
                pickle.loads(stored[:end])


def test_a_used_capsule_and_an_unknown_dtype_are_refused(device):
    x = xp.ones(2, device=device)
    producer, capsule = Producer(x), x.__dlpack__(max_version=(1, 0))
    producer.__dlpack__ = lambda **_: capsule
    first = xp.from_dlpack(producer)
    with pytest.raises(BufferError, match="unused DLPack capsule"):
        xp.from_dlpack(producer)
    with pytest.raises(BufferError, match="no dtype for DLPack type code 17 with 64 bits"):
        xp.from_dlpack(Producer(x, lambda managed: setattr(managed.tensor, "code", 17)))
    assert_same(first + x, [2, 2])
