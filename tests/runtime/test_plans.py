"""A plan serves every size, and the runtime's caches stay bounded."""

import gc
import weakref

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._runtime import calls, get_mark, set_mark
from gparray._runtime.graph.nodes import graph_of
from tests.support import assert_same, each_line, grid, kernels_of

SIDE = 40


def operands(ns, device):
    random = np.random.default_rng(0)
    shapes = {"x": 4 * SIDE, "y": 4 * SIDE, "a": (SIDE, SIDE + 3), "b": (SIDE + 3, SIDE)}
    arrays = {name: random.integers(-2, 3, shape) for name, shape in shapes.items()}
    convert = np.array if ns is np else lambda each: xp.asarray(each, device=device, copy=True)
    return {"ns": ns} | {name: convert(each) for name, each in arrays.items()}


@each_line("""
x[:n] += 3; x[n:] = y[: len(x) - n] * 2 - x[n:]; y[n] = ns.sum(x[:n] * y[:n][::-1]) % 7;
a[n:, n:] -= a[n:, n - 1, None] * a[n - 1, n:] % 5; x[:n] = ns.max(a[:n, : n + 1] * 2, axis=1);
a[:n, :n] = (b[:n, :n] + 1).T; y[n] = int((x * 2 + y)[n]) % 9; x[:n] = ns.cumsum(y[:n] + 1);
y[:n] = (x * 3 - y)[n : 2 * n] % 5; a[:n] = (a[:n] - a[:n].min(axis=1, keepdims=True)) % 4;
x[: 2 * n] = ns.concatenate([y[:n], a[n, :n] + 1])
""")
def test_a_slice_that_changes_each_step_is_planned_once(line, device):
    ours, theirs, graph = operands(xp, device), operands(np, None), graph_of(get_backend(device))
    for n in range(2, SIDE - 1):
        if n == 10:  # Up to here an extent or an offset may equal another by chance.
            planned = graph.planned
        for names in (ours, theirs):
            exec(line, names, {"n": n})
    assert graph.planned - planned <= 2  # Such chances remain, but only for a few sizes.
    for name in "xyab":
        assert_same(ours[name], theirs[name])


def test_a_plan_that_depends_on_the_sizes_is_not_reused_for_others(device):
    for rows, columns in [(6, 4), (4, 6), (9, 10), (10, 9), (6, 4)]:
        x, host = grid(device, rows, columns)
        for start in (1, columns + 1):
            got, want = ((each + each[0]).reshape(-1)[start::3] * 2 for each in (x, host))
            assert_same(got, want)


def test_a_view_between_two_elements_is_not_pushed_down(device):
    x, host = grid(device, 6, dtype=np.complex128)
    for start in (2, 1):
        got, want = ((v * 1j + 2).view("f8")[start : start + 8].view("c16") * 3 for v in (x, host))
        assert_same(got, want)


@pytest.mark.parametrize(
    ("read", "written", "is_forced"),
    [
        ("[0]", "[1]", False),
        ("[:, 0]", "[:, 1]", False),
        ("[::-1, ::2]", "[:, 1::2]", False),
        ("[1:3]", "[2]", True),
        ("[:, 2]", "[3, 1:3]", True),
        (".view('i4')[:, 1]", "[:, 0]", True),
    ],
)
def test_a_write_runs_only_the_readers_of_what_it_overwrites(read, written, is_forced, device):
    names = dict(zip(("x", "host"), grid(device, 6, 4)))
    earlier, wanted = eval(f"x{read} + 1", names), eval(f"host{read} + 1", names)
    exec(f"x{written} = -1", names)
    assert len(kernels_of(lambda: earlier)[0]) == (0 if is_forced else 1)
    assert_same(earlier, wanted)


def test_the_caches_of_plans_and_specs_are_bounded():
    x = xp.asarray(np.arange(2 * 4300).reshape(2, -1), device="cpu", copy=True)
    graph = graph_of(get_backend("cpu"))
    before = graph.planned
    for start in range(1, 4300):  # Each offset into a pending broadcast needs a plan of its own.
        assert int((x + x[0])[1, start]) == 4300 + 2 * start
    assert graph.planned - before > 4096 >= max(graph.plan_count, calls.count_specs())


def test_the_collector_sees_marks():
    class Holder:
        pass

    holder = Holder()
    holder.array = xp.ones(3, device="cpu") + 1
    set_mark(holder.array, holder)
    assert get_mark(holder.array) is holder
    watcher = weakref.ref(holder)
    del holder
    gc.collect()
    assert watcher() is None
