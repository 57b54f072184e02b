"""Sliding windows and views with chosen strides."""

import numpy as np
import pytest

import gparray as xp
import gparray.lib.stride_tricks
from tests.support import assert_same, each_line, grid, kernels_of

windows = gparray.lib.stride_tricks.sliding_window_view
strided = gparray.lib.stride_tricks.as_strided


def run(line, ns, x):
    tricks = ns.lib.stride_tricks
    names = {"ns": ns, "x": x, "windows": tricks.sliding_window_view, "strided": tricks.as_strided}
    exec(line.replace("|", ";"), names)
    return names["r"]


@each_line("""
r = windows(x, (2, 3)); r = windows(x.T[::-1], 2, -1); r = windows(x, (2, 2), (1, 1));
r = windows(x, 0, 0); r = windows(x[0], 6); r = strided(x, (3, 4), (8, 16)); r = strided(x, (2, 5));
r = strided(x[1, 3:], (4, 3), (-8, 8)); r = strided(x[::2]); r = strided(x, (5, 0), (800, 8));
r = strided(x, (3, 6), (0, 8)); r = strided(x[1, 1, ...], (), ())
""")
def test_views_agree_with_numpy(device, line):
    a, x = grid(device, 4, 6)
    got, wanted = run(line, xp, a), run(line, np, x)
    assert got.strides == wanted.strides or not wanted.size
    a[1] *= 3
    x[1] *= 3
    assert_same(got, wanted)


@each_line("""
r = windows(x, (2, 3)).sum(axis=(2, 3)); r = windows(x * 2 + 1, 3, 1).max(axis=-1);
r = windows(ns.pad(x, 1, "wrap"), (3, 3)).sum(axis=(2, 3)); r = windows(ns.roll(x[1], 2), 4) * 2
""")
def test_windows_fuse_into_one_kernel(device, line):
    a, x = grid(device, 4, 6)
    kernels, got = kernels_of(lambda: run(line, xp, a))
    assert len(kernels) == 1
    assert_same(got, run(line, np, x))


@each_line("""
r = windows(x, 2, 1).sum(axis=-1)| x[:, 1] = 0; x[:, 1:] = windows(x, 2, 1).sum(axis=-1)| r = x;
x[:3, :4] += strided(x, (3, 4), (8, 8))| r = x; x[...] = strided(x, (4, 6), (8, 16))| r = x;
r = windows(x, 3, 1, writeable=True)| r[1, 2] = -1| r[..., 0] *= 2;
r = x| strided(x, (4,), (56,))[...] = 9;
r = windows(x[0], 3) @ x[1, :3]; r = strided(x + x[0], (5, 7), (16, 16)) + 1
""")
def test_reads_and_writes_through_overlapping_views(device, line):
    a, x = grid(device, 4, 6)
    assert_same(run(line, xp, a), run(line, np, x))


def test_writes_that_would_race_are_refused_and_change_nothing(device):
    a, x = grid(device, 4, 6)
    for view in (windows(a, 2, 1, writeable=True), strided(a, (4, 6), (8, 8))):
        with pytest.raises(ValueError, match="elements overlap"):
            view += 1
    for view in (windows(a, 2, 1), strided(a, writeable=False), strided(windows(a, 1, 1))):
        with pytest.raises(ValueError, match="read-only"):
            view[0, 0] = 1
    assert_same(a, x)


@pytest.mark.parametrize(
    ("shape", "strides", "message"),
    [
        ((25,), (8,), "outside"),
        ((2,), (-8,), "outside"),
        ((2, 2), (2**62, 2**62), "outside"),
        ((2,), (4,), "multiples of 8"),
        ((2, 2), (8,), "do not fit"),
        ((-1,), (8,), "negative"),
    ],
)
def test_bad_strides_are_refused(device, shape, strides, message):
    with pytest.raises(ValueError, match=message):
        strided(grid(device, 4, 6)[0], shape, strides)


@pytest.mark.parametrize("arguments", [(2,), ((2, 7),), (-1, 0), ((2, 2), 0), (2, 2)])
def test_bad_windows_are_refused(arguments):
    with pytest.raises(ValueError, match="sliding_window_view"):
        windows(xp.ones((4, 6)), *arguments)


def test_gradient_counts_the_windows_that_hold_each_element(device):
    a, x = grid(device, 6, dtype=np.float64)
    gradient = xp.grad(lambda y: xp.sum(windows(y, 3) ** 2))(a)
    assert_same(gradient, 2 * x * [1, 2, 3, 3, 2, 1])
