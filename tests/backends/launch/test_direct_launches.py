"""The launch path of a GPU, from a call to the driver, with no queue, against a stand-in driver."""

import sys

import numpy as np
import pytest

import gparray as xp
from gparray._backends.base import FusedProducts
from gparray._backends.cuda.limits import SMALL_ELEMENTS
from tests.backends.kernels.recording import small_below
from tests.backends.launch.stand_in import opened
from tests.support import assert_same, each_line

DEVICE = "cuda:99"
pytestmark = pytest.mark.xdist_group("stand_in")


@pytest.fixture(scope="module")
def backend(tmp_path_factory):
    with opened(DEVICE, tmp_path_factory.mktemp("stand_in")) as backend:
        yield backend


@pytest.fixture(params=[SMALL_ELEMENTS, 0], ids=["small", "large"])
def either_variant(request, backend):
    with small_below(request.param, DEVICE):
        yield


def operands(ns):
    """Small integers, so that every sum is exact in any order."""
    random = np.random.default_rng(0)
    shapes = {"x": 1024, "w": 64, "a": (64, 64), "b": (64, 64), "big": (3, 40_000)}
    arrays = {name: random.integers(-4, 5, shape) * 1.0 for name, shape in shapes.items()}
    arrays["k"] = random.integers(-64, 64, 20)
    if ns is xp:
        arrays = {name: xp.asarray(each, device=DEVICE) for name, each in arrays.items()}
    return arrays | {"ns": ns}


def launches_of(backend, line, names):
    before = backend.state("launches").value
    exec(line, names)
    xp.evaluate(*(each for each in names.values() if isinstance(each, xp.Array)))
    return backend.state("launches").value - before


@pytest.mark.parametrize(
    ("line", "count"),
    [
        ("x = x * 0.5 + 1", 1),
        ("a[0, :] = a[1, :]", 1),
        ("a[:, 0] = a[:, 1]", 1),
        ("x[7] = x[8] * 0.5", 1),
        ("x[7] = 2", 0),
        ("x[7] += 1", 1),
        ("x[1:] = x[1:] * x[1:] - x[0]", 1),
        ("a[5, 1] -= a[5, 2:] @ b[2:, 3]", 1),
        ("a[1:-1, 1:-1] = b[:-2, 1:-1] + b[2:, 1:-1] + b[1:-1, :-2] - 4 * b[1:-1, 1:-1]", 1),
        ("x[:301] += 0.25", 1),
        ("x[1:] += x[:-1]", 2),
        ("a = a + b.T", 1),
        ("x[0] = float(ns.sum(x * x))", 1),
        ("w[:3] = ns.sum(big, axis=1)", 2),
        ("big = ns.cumsum(big, axis=1)", 2),
        ("w = a @ w * 0.25", 1),
        ("w = w @ a", 1),
        ("a = a @ b", 0),
        ("a = a[1:, ::2].T @ b[:-1, 5:9]", 0),
        ("x = ns.zeros_like(x); a[3] = 0", 2),
        ("x = ns.full_like(x, -0.0); a[:, 3] = 0; a[5] = 1", 3),
        ("x = ns.concatenate([x, w])", 1),
    ],
)
def test_a_statement_gives_numpys_result_in_so_many_launches(line, count, backend, either_variant):
    ours, theirs = operands(xp), operands(np)
    assert launches_of(backend, line, ours) == count
    exec(line, theirs)
    for name, wanted in theirs.items():
        if isinstance(wanted, np.ndarray):
            assert_same(ours[name], wanted)


def test_a_large_matrix_times_a_vector_is_fused_only_if_it_is_pending(backend, monkeypatch):
    monkeypatch.setattr(backend, "fused_products", FusedProducts(elements=100, row=8))
    for line, count in [
        ("a @ w", 0),
        ("w @ a[:, 3:]", 0),
        ("a[:, :8] @ w[:8]", 1),
        ("2 * a @ w", 1),
    ]:
        ours = operands(xp)
        assert launches_of(backend, f"y = {line}", ours) == count
        assert_same(ours["y"], eval(line, operands(np)))


def test_one_plan_serves_every_size_and_alignment(backend, either_variant):
    x, host = operands(xp)["x"], operands(np)["x"]
    for start in range(3):
        for stop in range(start + 2, 1024, 37):
            for each in (x, host):
                each[start:stop] += start + stop
                each[1023] = each[start:stop].sum()
    assert_same(x, host)


def test_small_layouts_share_one_kernel_and_large_ones_do_not(backend):
    def compiles_for(side):
        host = np.arange(side * side, dtype=np.int16).reshape(side, side)
        x, before = xp.asarray(host, device=DEVICE), backend.compiles
        for view in ("x", "x[1:, 3:]", "x[:, ::2]", "x[::-1]", "x.ravel()[1:]"):
            assert_same(~eval(view, {"x": x}), ~eval(view, {"x": host}))
        return backend.compiles - before

    assert (compiles_for(9), compiles_for(255)) == (1, 0)
    assert compiles_for(512) > 2


@each_line("""
y = ns.exp(x); y = x * 2.0 + x; a[0, :] = a[1, :]; x[3] = x[4] * 0.5; x[:9] += 1e-3; y = a @ w;
y = float(ns.sum(x * x)); y = x[2:-2:2]; x[5] = 1.5; y = bool(x[1] > 0)
""")
def test_a_cached_call_runs_no_python_below_the_public_function(line, backend):
    names, code, called = operands(xp) | {"y": None}, compile(line, "line", "exec"), []

    def note(frame, event, argument):
        if event == "call":
            called.append(frame)

    for _ in range(2):
        called.clear()
        sys.setprofile(note)
        try:
            exec(code, names)
            xp.evaluate(names["y"] if isinstance(names["y"], xp.Array) else names["x"])
        finally:
            sys.setprofile(None)
    # The stand-in's memory is the cpu device's, which is written in Python.
    ours = [each for each in called if each.f_globals.get("__name__", "").startswith("gparray.")]
    inner = {each.f_code.co_name for each in ours if ".cpu." not in each.f_globals["__name__"]}
    assert inner <= {"exp", "sum", "evaluate"}


def test_checked_and_host_indices_need_no_wait(backend):
    names, reads = operands(xp), backend.state("reads")
    w, k, host = names["w"], names["k"], operands(np)
    before = reads.value
    picked = [w[k], w[k], names["a"][k], w[[3, -64, 63]], w[host["k"]]]
    assert reads.value == before + 1
    for got, index in zip(picked, ["w[k]", "w[k]", "a[k]", "w[[3, -64, 63]]", "w[k]"]):
        assert_same(got, eval(index, host))
    k[0] = 64
    for index in (k, [64], np.array([-65])):
        with pytest.raises(IndexError, match="out of range"):
            w[index]


def test_a_launch_that_fails_leaves_every_array_as_it_was(backend):
    x, host = operands(xp)["x"], operands(np)["x"]
    for status, error in [(2, MemoryError), (719, RuntimeError)]:
        backend.state("next_status").value = status
        with pytest.raises(error, match=f"the CUDA driver reported CUDA_ERROR.*{status}"):
            x[:301] += 0.25
        assert_same(x, host)


def test_another_current_context_is_left_and_restored(backend):
    x, host, context = operands(xp)["x"], operands(np)["x"], backend.state("context")
    ours, context.value = context.value, 0
    try:
        x[:301] += 0.25
        x[400] = 9
        assert (float(x[0]), float(x[400]), context.value) == (host[0] + 0.25, 9, 0)
    finally:
        context.value = ours


def test_only_the_first_captured_graph_is_kept(backend):
    x = operands(xp)["x"]
    xp.evaluate(-x)
    xp.evaluate(abs(x))
    assert backend.state("graphs").value == 1


def test_a_product_that_does_not_fit_in_memory_is_named(backend):
    column = xp.ones((2**22, 1), device=DEVICE)
    with pytest.raises(MemoryError, match=r"matmul failed .*\d.* bytes are free"):
        column @ column.T
