"""The launch queue, on a GPU and against the stand-in driver with and without its thread."""

import gc
import random
import signal
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cpu.backend import CpuBackend
from gparray._backends.cuda.codegen.list_kernel import _OPERATIONS
from gparray._backends.registry import get_backend
from gparray._runtime import lend
from tests import programs
from tests.backends.launch.stand_in import StandInBackend, opened
from tests.backends.launch.statement_programs import run_statements
from tests.support import assert_same, without_queue

pytestmark = pytest.mark.xdist_group("queue")


@pytest.fixture(scope="module")
def threaded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("threaded")
    with opened("cuda:97", folder, has_queue=True, has_thread=True) as backend:
        yield backend


@pytest.fixture(scope="module")
def alone(tmp_path_factory):
    with opened("cuda:96", tmp_path_factory.mktemp("alone"), has_queue=True) as backend:
        yield backend


@pytest.fixture(params=["threaded", "gpu"])
def backend(request):
    found = request.getfixturevalue(request.param)
    backend = get_backend(found) if request.param == "gpu" else found
    xp.evaluate(xp.ones(1, device=backend.device))  # The list kernel is now loaded.
    return backend


def export(x):
    """Another library's view of a vector."""
    if not isinstance(x._backend, StandInBackend):
        import cupy

        return cupy.from_dlpack(x)
    lease, layout = lend(x), {"shape": x.shape, "typestr": x.dtype.str, "version": 3}
    interface = layout | {"data": (x._address, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, lease=lease))


def bits_of(arrays):
    """NaNs may differ in sign and payload."""
    hosts = [xp.to_numpy(each) for each in arrays]
    return [
        np.where(x == x, x, np.nan).tobytes() if x.dtype.kind in "fc" else x.tobytes()
        for x in hosts
    ]


def run_on(backend, seed, count):
    convert = partial(xp.asarray, device=backend.device)
    arrays, seen = run_statements(seed, count, xp, convert, export)
    return [*arrays, xp.asarray(seen, device="cpu")]


def listed_results(dtype, device):
    """Every operation that the list kernel has for this dtype, on all pairs of hard values."""
    if dtype.kind == "f":
        info = np.finfo(dtype)
        values = [0.0, info.smallest_subnormal, info.tiny, 0.3, 1, 2.5, 2**40, info.max, np.inf]
        values = [*values, *(-each for each in values), np.nan]
    else:
        values = [0, 1, -1, 7, -(2**31), 2**31 - 1, 2**62 + 1, -(2**63)]
    values = xp.asarray(np.array(values).astype(dtype), device=device)
    a, b = values[:, None], values[None, :]
    results = [xp.where(a == b, a, b)]
    for name, taken, cast_to in _OPERATIONS:
        if taken == dtype and cast_to is not None:
            results.append(xp.astype(a, cast_to))
        elif taken == dtype and name == "ramp":
            results.append(xp.arange(-3, 40, 2, dtype=dtype, device=device))
        elif taken == dtype and name == "divide_parts":
            results.append(xp.mean(xp.where(xp.isfinite(a), a, b), axis=1))
        elif taken == dtype:
            unary = "negative abs square sqrt floor isnan exp log logical_not bitwise_invert"
            results.append(getattr(xp, name)(*([a] if name in unary.split() else [a, b])))
    return results


@pytest.mark.parametrize("dtype", sorted({each.dtype for each in _OPERATIONS}, key=str), ids=str)
def test_listed_operations_give_their_own_kernels_bits(dtype, backend):
    with xp.profile() as profile:
        listed = bits_of(listed_results(dtype, backend.device))
    assert sum(each.listed for each in profile.kernels) >= len(listed) - 1
    with without_queue(backend.device), xp.profile() as profile:
        results = listed_results(dtype, backend.device)
        xp.evaluate(*results)
        assert bits_of(results) == listed
    assert not any(each.listed for each in profile.kernels)


@pytest.mark.parametrize("dtype", ["int8", "float16", "uint32", "uint64"])
def test_any_real_dtype_is_copied_and_selected_in_a_list(dtype, backend):
    def edit(x):
        x[0] = x[1, ::-1]
        x[2, 1:, ::2] = 3
        x[1] = xp.where(mask, x[0], x[2]) if isinstance(x, xp.Array) else np.where(odd, x[0], x[2])
        return x

    host = np.arange(60, dtype=dtype).reshape(3, 4, 5)
    odd = np.arange(5) % 2 == 1
    x, mask = xp.asarray(host, device=backend.device), xp.asarray(odd, device=backend.device)
    with xp.profile() as profile:
        edit(x)
    assert all(each.listed for each in profile.kernels) and profile.compiles == 0
    assert_same(x, edit(host))


@pytest.mark.parametrize("seed", range(3))
def test_statements_give_the_same_bits_without_the_queue(seed, backend, request):
    count = 4000 if request.config.getoption("--long") else 400
    queued = run_on(backend, seed, count)
    arrays, seen = run_statements(seed, count, np, np.array, np.asarray)
    for got, wanted in zip(queued, [*arrays, seen], strict=True):
        assert np.isfinite(wanted).all() and np.std(wanted) > 1e-3
        np.testing.assert_allclose(xp.to_numpy(got), wanted, rtol=1e-4, atol=1e-6)
    with without_queue(backend.device):
        assert bits_of(run_on(backend, seed, count)) == bits_of(queued)


def test_threads_give_the_same_bits_without_the_queue(backend):
    def run_all():
        with ThreadPoolExecutor(4) as pool:
            return list(pool.map(lambda seed: bits_of(run_on(backend, seed, 200)), range(10, 14)))

    queued = run_all()
    with without_queue(backend.device):
        assert run_all() == queued


@pytest.mark.parametrize("number", range(4))
def test_random_programs_give_the_same_bits_without_the_queue(number, gpu, request):
    def run(seed):
        choose, model, world = random.Random(seed), programs.World(np), programs.World(xp, gpu)
        for step in [programs.create] * 2 + choose.choices(programs.STEPS, k=60):
            if (action := step(choose, model)) is not None:
                made = world.perform(action)
                if model.perform(action) is not None and step not in programs.MAKING_VIEWS:
                    model.arrays[-1] = programs.laid_like(model.arrays[-1], made)
        return bits_of(world.arrays)

    for seed in range(number, 40 if request.config.getoption("--long") else 8, 4):
        with np.errstate(all="ignore"):
            queued = run(seed)
            with without_queue(gpu):
                assert run(seed) == queued


def test_an_interrupted_write_is_done_or_not_begun(backend):
    def interrupt(*_):
        raise KeyboardInterrupt

    x, choose = xp.zeros(4000, device=backend.device), random.Random(0)
    parts = [x[:1], x[1:300], x[300:]]
    for part in parts * 2:
        part += 1
    previous = signal.signal(signal.SIGALRM, interrupt)
    try:
        for _ in range(60):
            with suppress(KeyboardInterrupt):
                signal.setitimer(signal.ITIMER_REAL, choose.uniform(1e-5, 2e-3))
                while True:
                    for part in parts:
                        part += 1
            counts = [set(xp.to_numpy(part).tolist()) for part in parts]
            assert all(len(each) == 1 for each in counts)
            first, second, third = (each.pop() for each in counts)
            assert first >= second >= third >= first - 1
            x[:300] = third
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


def test_a_run_of_tiny_statements_is_one_launch_and_compiles_nothing(alone):
    host = np.random.default_rng(0).integers(-4, 5, (20, 20)) * 1.0
    a, launches = xp.asarray(host, device=alone.device), alone.state("launches")
    before = launches.value
    with xp.profile() as profile:
        for x in (a, host):
            x[0], x[:, -1], x[3, 3] = x[1], 0, 7
            for k in range(1, 6):
                x[k, k] -= x[k, :k] @ x[:k, k]
        assert launches.value == before
    assert (launches.value, profile.compiles) == (before + 1, 0)
    assert [each.listed for each in profile.kernels] == [True] * 8
    assert "the list kernel runs it" in xp.explain(a + 1)
    assert "list kernel" not in xp.explain(xp.sin(a)) + xp.explain(a[:, :, None] + a)
    assert_same(a, host)


@pytest.mark.parametrize("size", [10, 2000])
@pytest.mark.parametrize(
    "line",
    [
        "xp.evaluate(x)",
        "xp.synchronize()",
        "export(x)",
        "xp.sort(other)",
        "other[None] @ xp.ones((len(other), 2), device=x.device)",
        "with xp.fusion(False): other[0] = 1",
        "shared[0] = 1",
        "other[0] = shared[1]",
    ],
)
def test_what_empties_the_queue(line, size, threaded):
    x, other, shared = (xp.asarray(np.zeros(size), device=threaded.device) for _ in range(3))
    memory, held = x._storage.for_reading().bytes.view(float), export(shared)
    for count in range(1, 4):
        x[1:] += 1
        exec(line, globals(), {"x": x, "other": other, "shared": shared})
        assert memory[-1] == count
    assert held[1] == 0


def test_the_thread_launches_without_a_flush(threaded):
    x = xp.asarray(np.zeros(2000), device=threaded.device)
    memory = x._storage.for_reading().bytes.view(float)
    for _ in range(20):
        x[1:] += 1
    for _ in range(10**8):
        if memory[-1] >= 19:
            break
    assert memory[-1] >= 19 and float(x[-1]) == 20


def test_a_loop_that_flushes_after_each_launch_does_not_queue(threaded):
    x = xp.asarray(np.zeros(2000), device=threaded.device)
    memory, seen = x._storage.for_reading().bytes.view(float), []
    for _ in range(6):
        x[1:] += 1
        seen.append(memory[-1])
        xp.evaluate(x)
    assert seen[2:] == [3, 4, 5, 6]  # The first two may follow a long run, or a compilation.


def test_buffers_live_until_their_launch_and_no_longer(alone):
    x = xp.asarray(np.zeros(8), device=alone.device)
    for flush in (
        alone.flush,
        partial(xp.empty, alone.retained_bytes // 8, xp.int8, device=x.device),
    ):
        y = xp.asarray(np.arange(8.0), device=x.device)
        memory = weakref.ref(y._storage.for_reading().bytes)
        x[:4] += y[4:]
        del y
        gc.collect()
        assert memory() is not None
        flush()
        assert memory() is None
    assert_same(x[:4], np.arange(4.0, 8) * 2)


def test_running_out_of_memory_empties_the_queue_first(alone, monkeypatch):
    def allocate(nbytes):
        if memory() is not None:
            raise MemoryError
        return CpuBackend.allocate_here(alone, nbytes)

    x, y = (xp.asarray(np.arange(8.0), device=alone.device) for _ in range(2))
    memory, stream = weakref.ref(y._storage.for_reading().bytes), SimpleNamespace(ptr=0)
    x[:4] += y[4:]
    del y
    monkeypatch.setattr(alone, "allocate_slowly", allocate)
    alone.follow(lambda: stream, 0, lambda: allocate, allocate)
    assert_same(x * 2, np.array([8.0, 12, 16, 20, 8, 10, 12, 14]))


def test_a_launch_that_fails_is_made_later(alone):
    x = xp.asarray(np.zeros(8), device=alone.device)
    for count, (status, error) in enumerate([(2, MemoryError), (719, RuntimeError)], 1):
        x[:4] += 1
        alone.state("next_status").value = status
        with pytest.raises(error, match=f"the CUDA driver reported CUDA_ERROR.*{status}"):
            float(x[0])
        assert float(x[0]) == count
