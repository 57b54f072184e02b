"""How many kernels a GPU compiles and keeps. Launches are only counted, so arrays can be huge."""

import ctypes
import weakref
from functools import partial
from types import SimpleNamespace

import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.launch.capture import CompiledKernel
from gparray._backends.cuda.launch.kernel_store import KernelStore
from gparray._backends.cuda.launch.unloading import Unloader
from tests import loops
from tests.backends.launch.stand_in import opened
from tests.support import forget_plans

DEVICE = "cuda:98"
pytestmark = pytest.mark.xdist_group("stand_in")


class Module:
    """Stands for a kernel's code, which is loaded while this lives."""


@pytest.fixture(scope="module")
def dry_backend(tmp_path_factory):
    memory = ctypes.create_string_buffer(1024)
    buffer = SimpleNamespace(ptr=ctypes.addressof(memory) // 256 * 256 + 256, memory=memory)
    stream = SimpleNamespace(ptr=0)

    def allocate(nbytes):
        return buffer

    with opened(DEVICE, tmp_path_factory.mktemp("dry")) as backend:
        backend.state("is_dry").value = 1
        backend.follow(lambda: stream, 0, lambda: allocate, allocate)
        yield backend


@pytest.fixture
def backend(dry_backend):
    def compile_nothing(key):
        return partial(CompiledKernel, (1, 1, 1), Module())

    dry_backend.kernels = KernelStore(compile_nothing, Unloader(list, list))
    forget_plans(DEVICE)
    return dry_backend


@loops.each_loop
@pytest.mark.parametrize("size", [2**14, 2**24, 2**26])
def test_a_loop_stops_compiling(step, steps, size, backend):
    arrays = [xp.empty(size, device=DEVICE) for _ in range(5)]
    early, late = (loops.compiles_of(step, steps, arrays, seed) for seed in range(2))
    assert 10 < early <= 160 and late <= 10


def test_unused_kernels_are_unloaded_once_their_launches_have_run(backend, monkeypatch):
    monkeypatch.setattr(limits, "UNUSED_KERNELS", 5)
    monkeypatch.setattr(limits, "CACHED_KERNELS", 3)
    remembered, loaded, newest, queued = [], weakref.WeakSet(), [], []
    unloader = Unloader(queued.clear, remembered.clear)

    def compile_nothing(key):
        module = Module()
        remembered.append(module)
        loaded.add(module)
        newest.append(weakref.ref(module))
        return partial(CompiledKernel, (1, 1, 1), module)

    backend.kernels = KernelStore(compile_nothing, unloader)
    x, counts = xp.empty(100, device=DEVICE), []
    for length in range(1, 41):
        y = x
        for _ in range(length):
            y = y + 1
        xp.evaluate(y)
        queued.append(newest.pop())
        assert all(module() is not None for module in queued)
        counts.append(len(loaded))
        if length >= 10:
            forget_plans(DEVICE)
    assert counts[:10] == list(range(1, 11))  # Plans hold more kernels than the cache does.
    assert max(counts[12:]) <= 3 + 5 + 1
