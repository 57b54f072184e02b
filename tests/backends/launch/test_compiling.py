"""Kernels compile side by side, and neither a first run nor another thread waits for them."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import queue_limits
from gparray._backends.cuda.launch import kernel_store
from gparray._backends.cuda.launch.kernel_store import LIST_KERNEL, KernelStore
from gparray._backends.cuda.launch.unloading import Unloader
from tests.backends.launch.stand_in import opened
from tests.support import assert_same, forget_plans

DEVICE, SECONDS = "cuda:95", 120
pytestmark = pytest.mark.xdist_group("compiling")
HOST = np.random.default_rng(0).integers(-9, 9, (7, 30, 11)) * 1.0


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    with opened(DEVICE, tmp_path_factory.mktemp("compiling"), has_queue=True) as backend:
        xp.evaluate(xp.ones(1, device=DEVICE))
        yield backend


@pytest.fixture
def before_compiling(backend, monkeypatch):
    """Takes a function to call at the start of each compilation."""
    monkeypatch.setattr(kernel_store, "count_cores", lambda: queue_limits.COMPILING_THREADS)
    listed = backend.kernels.get(LIST_KERNEL)

    def install(function):
        def build(key):
            if key == LIST_KERNEL:
                return lambda: listed
            function()
            return backend._compile(key)

        backend.kernels = KernelStore(build, Unloader(backend.flush, list))
        backend.kernels.get(LIST_KERNEL)
        forget_plans(DEVICE)
        return xp.asarray(HOST, device=DEVICE)

    return install


def test_the_kernels_of_one_evaluation_compile_together(before_compiling):
    both = threading.Barrier(2)
    x = before_compiling(lambda: both.wait(SECONDS))
    with xp.profile() as profile:
        got = xp.to_numpy(xp.min(xp.max(x, axis=1), axis=0))
    assert got.tolist() == HOST.max(axis=1).min(axis=0).tolist()
    assert profile.compiles == 2 and not both.broken


def test_the_list_kernel_makes_a_first_run_while_its_kernel_compiles(before_compiling):
    may_compile = threading.Event()
    x, host = before_compiling(lambda: may_compile.wait(SECONDS)), HOST.copy()

    def step(a):
        a[1:, ::2] *= a[0, 0, :]
        a[:, 1:, 1:] += 0.5

    with xp.profile() as first:
        step(x)
    step(host)
    assert_same(x, host)
    may_compile.set()
    with xp.profile() as second:
        step(x)
    step(host)
    assert_same(x, host)
    assert [each.listed for each in first.kernels + second.kernels] == [True, True, False, False]
    assert (first.compiles, second.compiles) == (2, 0)


def test_other_threads_work_while_a_read_waits_for_the_compiler(before_compiling):
    has_begun, may_compile = threading.Event(), threading.Event()
    x = before_compiling(lambda: (has_begun.set(), may_compile.wait(SECONDS)))
    largest = xp.max(x)
    with ThreadPoolExecutor(1) as pool:
        reading = pool.submit(xp.evaluate, largest)
        assert has_begun.wait(SECONDS)
        assert float(x[0, 0, 0] + 1) == HOST[0, 0, 0] + 1 and not reading.done()
        may_compile.set()
        reading.result()
    assert float(largest) == HOST.max()


def test_a_kernel_that_fails_to_compile_changes_nothing(before_compiling):
    def fail():
        if is_broken:
            raise OSError("the disk is full")

    is_broken, x = True, before_compiling(fail)
    for _ in range(2):
        with pytest.raises(OSError, match="the disk is full"):
            x[1:] //= 2
        with pytest.raises(OSError, match="the disk is full"):
            float(xp.max(x))
    is_broken = False
    assert_same(x, HOST)
    assert float(xp.max(x)) == HOST.max()
