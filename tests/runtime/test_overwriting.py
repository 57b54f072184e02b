"""Assignments whose value reads the target, some of which write straight over their input."""

import numpy as np
import pytest

import gparray as xp
from gparray._runtime.graph import plans
from gparray._runtime.graph.nodes import graph_of
from tests.support import assert_same

ONE_KERNEL = [
    "x[3] += 1",
    "x[3] = x[3] * x[3] - x[4]",
    "x[2:] = ns.abs(x[2:]) * 2 + x[2:] + x[0]",
    "x[::-2] = x[::-2] - x[-2::-2]",
    "a[1:, 2] = a[1:, 2] * a[1:, 3]",
    "a.T[2:] = a.T[2:] + x[:6]",
    "a[2, 3] -= a[2, :2] @ a[:2, 3]",
    "t = x[1:] * 3; x[1:] = t",
]
OTHERS = [
    "t = x[1:] * 3; x[1:] = t; x[1:] += 1",
    "t = x[1:] * 3; x[1:] = t; t[2:] = 0",
    "t = x[1:] * 3; v = t[::2]; x[1:] = t; x[...] = 0",
    "t = x[1:] * 3; u = t + 1; x[1:] = t",
    "t = x[1:] * 3; x[1:] = t + 1",
    "t = x[1:] + 1; x[1:] = x[1:] * 3",
    "x[1:] = x[:-1] + x[1:]",
    "x[1:] = (x[1:] * 2)[::-1]",
    "x[1:] = (x[1:] * 2)[::-1] + x[1:]",
    "x[1:] = x[1:] - x[1:].max()",
    "x[1:] = x[1:] / x[1]",
    "x[1:] = (x[1:] * (1 + 2j)).real",
    "x[1:] = (x[1:] * (1 + 2j)).imag + 1",
    "x[1:] = x[1:] > 9",
    "x[3:] = x[3] * 2",
    "a[:5, :5] = (a[:5, :5] + 1).T",
    "a[:5, :5] = a[:5, :5].T + a[:5, :5]",
    "a[1:] = a[1:] - a[1:].sum(axis=1, keepdims=True)",
    "a[1:2] = a[1] * 2",
]


def run(ns, line, **where):
    names = {"ns": ns, "x": ns.asarray(np.arange(1.0, 5001) % 23 + 1, **where, copy=True)}
    names["a"] = ns.asarray(np.arange(42.0).reshape(6, 7), **where, copy=True)
    with xp.profile() as profile:
        exec(line, names)
    return names, profile.kernels


@pytest.mark.parametrize("line", ONE_KERNEL + OTHERS)
def test_the_target_and_every_value_that_is_kept_match_numpy(line, device):
    ours, kernels = run(xp, line, device=device)
    assert len(kernels) == 1 or line in OTHERS
    for name, wanted in run(np, line)[0].items():
        if isinstance(wanted, np.ndarray):
            assert_same(ours[name], wanted)


def test_a_write_that_fails_leaves_the_target_and_the_value_as_they_were(device, monkeypatch):
    x = xp.asarray(np.arange(9.0), device=device, copy=True)
    value = x[1:] * 2

    def fail(*_):
        raise KeyboardInterrupt

    graph_of(x._backend).reset()
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(plans, "schedule_graph", fail)
        x[1:] = value
    assert_same(x, np.arange(9.0))
    x[1:] = 0
    assert_same(value, np.arange(1.0, 9) * 2)
