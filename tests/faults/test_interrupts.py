"""Ctrl-C stops a kernel on the cpu device unless it has begun to overwrite values."""

import itertools
from contextlib import contextmanager
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cpu import elementwise
from gparray._backends.cpu.steps import Workspace
from tests.support import assert_same, each_line, grid, run_python


@contextmanager
def interrupt_at(block):
    """Interrupts the computation of one block. Gives the count of those that were begun.

    Compile a line first: an interrupt inside ``exec`` of a string changes Python's exit status.
    """
    begun, compute = itertools.count(), Workspace.compute

    def interrupted(*arguments):
        if next(begun) == block:
            raise KeyboardInterrupt
        compute(*arguments)

    with mock.patch.object(Workspace, "compute", interrupted), pytest.raises(KeyboardInterrupt):
        yield begun


def operands(ns):
    x = grid("cpu", 600, 1000)[ns is np]
    return {"ns": ns, "x": x, "y": x.copy()}


@each_line("""
x * 2 + 1; (x * 2)[:, ::-1] + x; x.sum(); (x * 2).max(axis=0); x.sum(axis=1); x.cumsum(axis=1);
x.ravel().cumsum(); x - x.max(axis=1, keepdims=True)
""")
def test_a_kernel_that_overwrites_nothing_stops_and_can_run_again(line):
    names, code = operands(xp), compile(line, "line", "eval")
    with interrupt_at(3) as begun:
        xp.evaluate(result := eval(code, names))
    assert next(begun) == 4
    if "cumsum" in line:  # A scan runs at its call, so there is no result yet.
        result = eval(code, names)
    assert_same(result, eval(code, operands(np)))
    assert_same(names["x"], operands(np)["x"])


@each_line("y[:, 0] = x.sum(axis=1); y[0] += x.max(axis=0); y[0, 0] = x.sum()")
def test_a_reduction_stops_before_its_write_begins(line):
    names = operands(xp)
    xp.evaluate(names["y"])
    with interrupt_at(5) as begun:
        exec(compile(line, "line", "exec"), names)
    assert next(begun) == 6
    assert_same(names["y"], operands(np)["y"])


@each_line("""
y += 1; y[1:] = x[1:] * 2 + 1; y[:, ::2] *= 3; y[1:] = x[1:].cumsum(axis=1);
y -= y.max(axis=1, keepdims=True); y[rows] = -1
""")
def test_a_write_is_done_or_not_begun(line):
    names, model = operands(xp), operands(np)
    names["rows"] = model["rows"] = np.arange(599)
    xp.evaluate(names["y"])
    with interrupt_at(3):
        exec(compile(line, "line", "exec"), names)
        xp.evaluate(names["y"])
    exec(line, model)
    got = xp.to_numpy(names["y"])
    assert np.array_equal(got, model["y"]) or np.array_equal(got, model["x"])


def test_a_lone_ufunc_runs_in_parts(monkeypatch):
    x, host = grid("cpu", 250_000, dtype=np.float64)
    monkeypatch.setattr(elementwise, "_LONGEST_CALL", 100_000)
    with mock.patch.object(elementwise, "blocks_of", wraps=elementwise.blocks_of) as blocks_of:
        assert_same(x * x, host * host)
    blocks_of.assert_called_once_with((250_000,), 100_000)


def test_a_signal_stops_hours_of_work():
    code = """
import signal, gparray as xp
signal.signal(signal.SIGALRM, signal.default_int_handler)
x, totals = xp.arange(1e12), xp.asarray([1.0, 2, 3, 4], copy=True)

def write():
    totals[1:] += xp.cos(x).reshape(4, -1)[1:].sum(axis=1)

for call in (lambda: float(xp.cos(x).var()), write):
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.3)
        call()
    except KeyboardInterrupt:
        print("stopped")
print(totals.tolist(), float(x[5]))
"""
    assert run_python(code, GPARRAY_DEVICE="cpu") == "stopped\nstopped\n[1.0, 2.0, 3.0, 4.0] 5.0"
