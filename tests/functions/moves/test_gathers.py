"""A gather whose indices are known to be in range is deferred, and fuses."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid, kernels_of


def names(ns, device):
    arrays = {"x": np.arange(24).reshape(6, 4) ** 2, "k": np.array([3, -1, 0, 3, -4, 2])}
    arrays = {name: ns.asarray(each, device=device, copy=True) for name, each in arrays.items()}
    arrays["v"] = arrays["x"][0]
    arrays["v"][arrays["k"]]  # This checks the indices.
    return arrays | {"ns": ns}


@each_line("""
v[k] * k; x[k] - x; ns.sum(x[:, k], axis=1); ns.max(v[::-1][k] + v[k]); x[k][::-2, 1:].T + 1;
ns.take(v, k) + 1; ns.take_along_axis(v, k, 0).sum()
""")
def test_it_fuses(device, line):
    ours = names(xp, device)
    kernels, result = kernels_of(lambda: eval(line, ours))
    assert len(kernels) == 1
    assert_same(result, eval(line, names(np, "cpu")))


@pytest.mark.parametrize("is_fusing", [True, False])
@each_line("""
r = x[k]| x[3] = 0; r = x[k]| k[0] = 99; r = x[k]| k += 50| x *= 2; x[...] = x[k]; x += x[k];
x[1:] = x[k][1:] + x[1:]; x[k] += 1; k[...] = v[k]; k[:] = k[k]; r = (x + 1)[k]| x[0] = 5;
r = ns.take_along_axis(x.T, k[None], 1); r = ns.take_along_axis(x, k, None); r = v[1].take([0], 0);
r = ns.take(x, k, 0, x.copy()); r = ns.take(v, k * 5, mode="wrap"); r = x.take(k - 2, mode="clip")
""")
def test_writes_keep_their_order(device, is_fusing, line):
    ours, theirs = names(xp, device), names(np, "cpu")
    with xp.fusion(is_fusing):
        exec(line.replace("|", ";"), ours)
    exec(line.replace("|", ";"), theirs)
    for name in theirs.keys() & "rxk":
        assert_same(ours[name], theirs[name])


def test_indices_are_checked_again_for_a_shorter_axis_or_after_a_write(device):
    ours = names(xp, device)
    with pytest.raises(IndexError):
        ours["v"][:3][ours["k"]]
    ours["k"][1] = 4
    with pytest.raises(IndexError):
        ours["v"][ours["k"]]
    with pytest.raises(IndexError):
        xp.take(ours["v"][:0], [0], mode="wrap")


def test_gradient_of_a_deferred_gather(device):
    k, x = names(xp, device)["k"], grid(device, 4, dtype=np.float64)[0]
    assert_same(xp.grad(lambda y: xp.sum(y[k] ** 2))(x), [0.0, 0, 4, 18])
