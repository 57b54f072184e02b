"""How many kernels a GPU compiles and keeps. Launches are only counted, so arrays can be huge."""

import ctypes
import weakref
from functools import lru_cache
from types import SimpleNamespace

import pytest

import gparray as xp
from gparray._backends import registry
from gparray._backends.cuda import limits
from gparray._backends.cuda.launch.capture import CompiledKernel
from gparray._backends.cuda.unloading import Unloader
from tests import loops
from tests.backends.launch.stand_in import StandInBackend
from tests.support import forget_plans

DEVICE = "cuda:98"
pytestmark = pytest.mark.xdist_group("stand_in")


class Module:
    """Stands for a kernel's code, which is loaded while this lives."""


@pytest.fixture(scope="module")
def dry_backend(tmp_path_factory):
    backend = StandInBackend(DEVICE, tmp_path_factory.mktemp("dry"))
    backend.state("is_dry").value = 1
    memory = ctypes.create_string_buffer(1024)
    buffer = SimpleNamespace(ptr=ctypes.addressof(memory) // 256 * 256 + 256, memory=memory)
    stream = SimpleNamespace(ptr=0)

    def allocate(nbytes):
        return buffer

    backend.attach(backend.driver, lambda: stream, 0, lambda: allocate, allocate)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(registry._backends, DEVICE, backend)
        yield backend


@pytest.fixture
def backend(dry_backend):
    def compile_nothing(variant, argument_bytes):
        dry_backend.compiles += 1
        return CompiledKernel((1, 1, 1), Module())

    dry_backend.compiled = lru_cache(None)(compile_nothing)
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
    remembered, loaded, queued = [], weakref.WeakSet(), []
    unloader = Unloader(queued.clear, remembered.clear)

    def compile_nothing(variant, argument_bytes):
        module = Module()
        kernel = unloader.adopt(CompiledKernel((1, 1, 1), module))
        remembered.append(module)
        loaded.add(module)
        queued.append(weakref.ref(module))  # Its launch follows.
        return kernel

    backend.compiled = lru_cache(3)(compile_nothing)
    x, counts = xp.empty(100, device=DEVICE), []
    for length in range(1, 41):
        y = x
        for _ in range(length):
            y = y + 1
        xp.evaluate(y)
        assert all(module() is not None for module in queued)
        counts.append(len(loaded))
        if length >= 10:
            forget_plans(DEVICE)
    assert counts[:10] == list(range(1, 11))  # Plans hold more kernels than the cache does.
    assert max(counts[12:]) <= 3 + 5 + 1
