"""NumPy's further arguments, and its names for them, on the standard's functions."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid

pytestmark = pytest.mark.usefixtures("as_default")


@each_line("""
np.sum(a=x); np.diff(a=x); np.eye(N=2, M=3); np.tril(m=x); np.triu(x[0], 1); np.zeros_like(a=x);
np.arange(stop=3); np.arange(start=1, stop=4); np.arange(0, 3, None); np.mgrid[2:];
np.linspace(0, 5e-324, 10); np.linspace(x[0], 9, 4); np.linspace([0, 1], [[2], [5]], 3, axis=-1);
np.linspace(x[0].astype("f4"), 1, 4, False); np.linspace(x, -x, 4, dtype=int, axis=1);
np.linspace(x, 1j, 1); np.linspace(x, 1, 0); np.linspace(x[0], x[1], 3, retstep=True)[1];
np.linspace([0, 0], [5e-324, 5e-324], 10); np.logspace(x[0], 3, 4, axis=1);
np.logspace(0, 2, 3, base=[2, 3]); np.logspace(0, 2, 3, base=x[1], axis=-1);
np.meshgrid(x[0], [1, 2], copy=False)[1]; np.meshgrid(x[0], [1, 2], copy=False, sparse=True)[0];
np.cumulative_sum(x, axis=1, out=np.zeros((2, 4)), include_initial=True);
np.cumulative_prod(x[1], out=np.zeros(3)); np.stack([x, x], 1, np.zeros((2, 2, 3)));
np.stack([x, x / 2], dtype=int, casting="unsafe"); np.concatenate([x, x], casting="no");
np.hstack([x, x], dtype="f8", casting="safe"); np.vstack([x / 2], dtype="i1", casting="unsafe");
x.astype("f8", "C", "safe", True, False); x.astype(None); np.cov(x.T, x[:1], rowvar=False);
np.cov(x[:0] * 1j)
""")
def test_gives_numpys_result(line, device):
    x, host = grid(device, 2, 3)
    want = eval(line, {"np": np, "x": host})
    got = eval(line, {"np": xp, "x": x})
    assert got.device == device
    assert_same(got, want, ulps=4 if "logspace" in line or "cov" in line else 0)


@each_line("""
np.arange(); np.arange(3, dtype=bool); np.linspace(0, 1, axis=1); np.linspace(x, x.T);
np.concatenate([x, x / 2], casting="no"); np.stack([x, x], dtype="i1", casting="safe");
np.stack([x, x], casting="any"); np.stack([x, x], out=np.zeros((2, 2, 3)), dtype=float);
np.stack([x, x], out=np.zeros(3)); x.astype("f4", casting="safe"); x.reshape(6, copy="no");
np.cumulative_sum(x[0], out=np.zeros(4)); x.view(type=int)
""")
def test_refuses_what_numpy_refuses(line, device):
    x, host = grid(device, 2, 3)
    with pytest.raises((TypeError, ValueError)):
        eval(line, {"np": np, "x": host})
    with pytest.raises((TypeError, ValueError), match=r"arange|linspace|shape|cast|out|copy|view"):
        eval(line, {"np": xp, "x": x})


@pytest.mark.parametrize("mode", ["wrap", "clip"])
def test_no_mode_takes_from_an_empty_axis(mode, device):
    with pytest.raises(IndexError, match="out of range"):
        xp.zeros((2, 0), device=device).take([1], 1, mode=mode)


def test_grids_without_a_copy_follow_their_vectors(device):
    x = xp.arange(3, device=device)
    columns, _ = xp.meshgrid(x, [0, 1], copy=False)
    x += 1
    assert columns.tolist() == [[1, 2, 3]] * 2


@pytest.mark.parametrize("casting", ["no", "equiv", "safe", "same_kind", "unsafe"])
def test_can_cast(casting):
    dtypes = [np.dtype(code) for code in ["?", "i1", "u1", "i4", "u8", "f4", "f8", "c8", "c16"]]
    for source in dtypes:
        for target in dtypes:
            assert xp.can_cast(source, target, casting) == np.can_cast(source, target, casting)


@pytest.mark.parametrize("kind", [np.float16, np.float32, float, 1.0, np.complex64])
def test_finfo_has_numpys_fields(kind):
    ours, theirs = xp.finfo(kind), np.finfo(kind)
    fields = "tiny epsneg resolution smallest_subnormal precision nmant nexp iexp minexp maxexp"
    for name in [*fields.split(), "machep", "negep"]:
        assert getattr(ours, name) == getattr(theirs, name)
    assert not hasattr(ours, "small")
