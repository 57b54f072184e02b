"""``mgrid``, ``ogrid``, and the ``outer`` method of the binary functions."""

import pickle

import array_api_strict
import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid, kernels_of

BINARY = [
    name
    for name in xp.__all__
    if isinstance(function := getattr(xp, name), type(xp.add))
    and function.nin == 2
    and hasattr(array_api_strict, function.__name__)
]


@pytest.mark.parametrize("name", ["mgrid", "ogrid"])
@each_line("""
g[:4]; g[1:2:0.25]; g[-1:1:5j]; g[2:3:1j]; g[0:1:0j]; g[5:0]; g[3:]; g[:3,]; g[0:2, 1:4];
g[:0, :2]; g[5:0:-2, :2, 1:3]; g[0:1:0.3, :2]; g[-1:1:7j, 0.1:0.7:4j]; g[:2, 3:4:1j]; g[:2.5, :2];
g[np.int32(1):np.int32(3), :2]; g[np.float32(0.1):1:4j, :2]; g[np.float32(0.1):1:4j];
g[:m.asarray(3), m.asarray(1.5):4]; g[0:1:np.complex64(3j)]; g[np.float32(0.5):3, np.int8(0):2]
""")
def test_grids_agree_with_numpy(name, line, device, as_default):
    got, want = (eval(line, {"g": getattr(m, name), "m": m, "np": np}) for m in (xp, np))
    assert isinstance(got, tuple) == isinstance(want, tuple)
    for ours, theirs in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert ours.device == device
        assert_same(ours, theirs)


def test_a_dense_grid_can_be_written_and_reshaped(device, as_default):
    rows, columns = xp.mgrid[:2, :3]
    rows.shape = 6
    rows[0] = 7
    assert (rows.tolist(), columns.tolist()) == ([7, 0, 0, 1, 1, 1], [[0, 1, 2]] * 2)


def test_grids_refuse_bad_keys():
    for key, cause in [(3, "slices"), (np.s_[:2, 1], "slices"), (np.s_[1:, :2], "stop")]:
        with pytest.raises(TypeError, match=cause):
            xp.mgrid[key]
    with pytest.raises(ValueError, match="zero"):
        xp.ogrid[:2, 0:1:0]


@pytest.mark.parametrize("name", BINARY)
def test_outer_agrees_with_numpy(name, device):
    dtype = np.int32 if getattr(xp, name).__name__.startswith("bitwise") else np.float32
    (x, a), (y, b) = grid(device, 2, 3, dtype=dtype), grid(device, 4, dtype=dtype)
    want = getattr(np, name).outer(a, b + 1)
    ulps = 4 if name in ("atan2", "arctan2", "hypot", "logaddexp", "pow", "power") else 0
    for module in (xp, np):
        got = getattr(module, name).outer(x, y + 1)
        assert (type(got), got.device) == (xp.Array, device)
        assert_same(got, want, ulps=ulps)


@pytest.mark.parametrize("module", [xp, np], ids=["gparray", "numpy"])
@each_line("""
f(x, 2.5); f(2, x); f([1, 2], x); f(x[0, 1], x); f(x.T, x[:0]); f(x[0, 1], x[1, 1]); f(x.T, x[0]);
f(x[0], x[1], out=z); f(z[0], z[1], out=z)
""")
def test_outer_takes_numpys_operands(module, line, device):
    (x, a), (z, c) = grid(device, 2, 3, dtype=np.float32), grid(device, 3, 3, dtype=float)
    got = eval(line, {"f": module.subtract.outer, "x": x, "z": z})
    want = eval(line, {"f": np.subtract.outer, "x": a, "z": c})
    assert_same(got, want)
    assert_same(z, c)
    assert (got is z, got._is_scalar) == (want is c, np.isscalar(want))


def test_outer_with_a_mask(device):
    x, host = grid(device, 3)
    out = xp.full((3, 3), -1, device=device)
    xp.add.outer(x, x, out=out, where=x > 0)
    assert_same(out, np.where(host > 0, np.add.outer(host, host), -1))


def test_outer_fuses(device):
    x, _ = grid(device, 50, dtype=float)
    kernels, _ = kernels_of(lambda: xp.minimum(xp.add.outer(x, x), 7))
    assert len(kernels) == 1


def test_outer_pickles_by_its_public_name():
    assert len(BINARY) >= 28
    stored = pickle.dumps(xp.add.outer)
    assert pickle.loads(stored) == xp.add.outer and b"_functions" not in stored
    assert pickle.loads(b"\x80\x04cgparray\nadd.outer\n.") == xp.add.outer
