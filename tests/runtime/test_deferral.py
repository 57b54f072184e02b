"""When deferred work runs, and the controls over it."""

import itertools
import linecache
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gparray as xp
from gparray._runtime.graph.nodes import graph_of
from tests.support import assert_same, grid, kernels_of, run_python


def test_nothing_runs_until_it_is_needed(device):
    xp.synchronize()  # Other tests' garbage may hold pending arrays.
    x, host = grid(device, 10)
    with xp.profile() as profile:
        y, dropped = xp.sum(x * 2), x + 1
        assert (y.shape, y.dtype, y.strides, y.device) == ((), xp.int64, (), device)
        del dropped
        assert not profile.kernels
        xp.synchronize()
        assert [kernel.operations for kernel in profile.kernels] == [("multiply", "sum")]
        assert int(y) == 2 * host.sum() and len(profile.kernels) == 1


def test_errors_come_from_the_call(device):
    x = xp.ones(3, dtype=xp.int8, device=device) + 1
    for error, call in [
        (OverflowError, lambda: x + 300),
        (TypeError, lambda: xp.exp(x)),
        (ValueError, lambda: x + x[1:]),
        (ValueError, lambda: x ** (x - 3)),
        (IndexError, lambda: x[x + 1]),
    ]:
        with pytest.raises(error):
            call()
    assert_same(x, [2, 2, 2])


def test_fusion_can_be_turned_off_and_on(device):
    x, _ = grid(device, 10)
    with xp.profile() as profile, xp.fusion(False):
        y = x * 2 + 1
        y -= 3
        assert len(profile.kernels) == 3
        with xp.fusion(True):
            assert len(kernels_of(lambda: y * 2 + 1)[0]) == 1
        assert len(kernels_of(lambda: y * 2 + 1)[0]) == 2
    with pytest.raises(KeyError), xp.fusion(False):
        raise KeyError
    assert len(kernels_of(lambda: y * 2 + 1)[0]) == 1
    with pytest.raises(TypeError, match="True or False, not 'off'"):
        xp.fusion("off")


@pytest.mark.parametrize(("setting", "count"), [("0", "3"), ("1", "0")])
def test_the_environment_sets_the_default(setting, count):
    code = """
import gparray as xp
from gparray._runtime.graph.nodes import graph_of
with xp.profile() as profile:
    y = xp.ones(3, device="cpu") * 2 + 1
print(len(profile.kernels))
"""
    assert run_python(code, GPARRAY_FUSION=setting) == count


def test_a_bad_setting_is_named():
    code = "try:\n import gparray\nexcept ValueError as error:\n print(error)"
    assert run_python(code, GPARRAY_FUSION="no") == "GPARRAY_FUSION must be 0 or 1, not 'no'"


def test_explain_shows_what_would_run_and_runs_nothing(device):
    x, _ = grid(device, 3000, 40, dtype=np.float32)
    y = xp.tanh(x - xp.mean(x, axis=0))
    with xp.profile() as profile:
        text = xp.explain(y)
    assert (profile.kernels, profile.compiles) == ([], 0)
    kernels, _ = kernels_of(lambda: y)
    for number, kernel in enumerate(kernels, 1):
        assert f"Kernel {number} of 2: {', '.join(kernel.operations)}\n" in text
        assert f"reads {kernel.bytes_read:,} bytes, writes {kernel.bytes_written:,}" in text
    assert "gp::tanh(" in text and "gp::Sum<" in text
    assert xp.explain(y).startswith("No kernels")
    with pytest.raises(TypeError, match="ndarray"):
        xp.explain(np.ones(1))


def test_shared_memory_is_read_and_written_at_once():
    host = np.arange(4.0)
    x = xp.asarray(host, device="cpu")
    with xp.profile() as profile:
        y = x * 2 + 1
        host[0] = 7
        x += 1
        assert host.tolist() == [8, 2, 3, 4]
        assert_same(y, [1, 3, 5, 7])
    assert [(kernel.operations, kernel.shared) for kernel in profile.kernels[:3]] == [
        (("multiply",), True),
        (("add",), True),
        (("add",), False),
    ]


def test_an_export_first_evaluates_the_readers():
    x, host = grid("cpu", 4)
    x += 1
    y = x * 2
    np.from_dlpack(x)[...] = 0
    assert_same(y, 2 * host + 2)
    assert len(kernels_of(lambda: x * 2 + 1)[0]) == 1


def test_threads_update_one_pending_array(device):
    x, host = grid(device, 1000)
    gate = threading.Barrier(4)

    def work(number):
        nonlocal x
        gate.wait(60)
        for count in range(200):
            x += 1
            if count % 50 == number:
                copy = x * 1
                assert int(xp.max(copy - copy[0])) == 999

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert_same(x, host + 800)


def interrupted(call, count):
    """Whether an interrupt before the call's ``count``th line of gparray came in time."""
    lines = itertools.count()

    def trace(frame, event, argument):
        # Python itself cannot release a lock or a context if its `with` line is interrupted.
        is_ours = frame.f_globals.get("__name__", "").startswith("gparray")
        if event == "line" and next(lines) >= count and not _is_with_line(frame):
            raise KeyboardInterrupt
        return trace if is_ours else None

    previous = sys.gettrace()
    sys.settrace(trace)
    try:
        call()
    except KeyboardInterrupt:
        return True
    finally:
        sys.settrace(previous)
    return False


def _is_with_line(frame):
    return linecache.getline(frame.f_code.co_filename, frame.f_lineno).lstrip().startswith("with ")


def _whole(ns, x):
    x += 1


def _partial(ns, x):
    x[1:] += 1


def _by_rows(ns, x):
    x -= ns.max(x, axis=1, keepdims=True) - 1


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
@pytest.mark.parametrize(
    ("write", "is_deferred"), [(_whole, True), (_partial, False), (_by_rows, True)]
)
def test_an_interrupted_write_happens_once_or_not_at_all(write, is_deferred, device):
    """With no cached plan, the scheduler's Python runs amid the compiled write and can fail."""
    before = np.arange(90_000).reshape(300, 300)
    after = before.copy()
    write(np, after)
    outcomes = set()
    for count in itertools.chain([sys.maxsize], itertools.count(step=7)):
        x = xp.asarray(before, device=device, copy=True)
        earlier = xp.sum(x[:2])
        graph_of(x._backend).reset()
        was_interrupted = interrupted(lambda x=x: (write(xp, x), xp.evaluate(x)), count)
        got = xp.to_numpy(x)
        is_written = np.array_equal(got, after)
        outcomes.add((was_interrupted, is_written))
        assert is_written or np.array_equal(got, before), count
        assert int(earlier) == before[:2].sum()
        if not was_interrupted and count < sys.maxsize:
            break
    # A deferred write is recorded before any plan is made.
    assert {(False, True), (True, is_deferred)} <= outcomes
    assert (False, False) not in outcomes
