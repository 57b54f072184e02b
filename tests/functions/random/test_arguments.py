"""Shapes, dtypes and errors are those of NumPy's Generator."""

from collections import deque

import numpy as np
import pytest

import gparray as xp
from gparray.random import default_rng
from tests.support import INF, NAN, assert_same, builtin_kind, each_line, grid

GOOD = """
random(); random(0); random((2, 3)); random([2, 3], "float32"); random(size=(), dtype=float);
standard_normal(); standard_normal(np.int8(3), np.float32); uniform(); uniform(1, [2, 3]);
uniform([[0], [1]], [2, 3, 4]); uniform(high=v, size=(2, 3)); normal(1, 0); normal(v, v);
normal(NAN, NAN, 2); normal(scale=np.float32(2), size=(0, 3)); normal([], 1); normal(True, 2);
lognormal(v); lognormal(sigma=2, size=4); exponential(); exponential(m); exponential(0, 2);
integers(5); integers(-3, 3, (2, 2)); integers(2, dtype=bool); integers(0, endpoint=True);
integers(256, size=3, dtype="uint8"); integers(v, 9); integers(-1, m, dtype=np.int8);
integers([[0], [1]], v + 1, (4, 2, 3)); integers(5, 1, 0); integers(2.5); integers(1, v * 2.5);
integers(v, 2**64, dtype=np.uint64); integers(np.uint8(200), np.int16(300));
choice(5); choice(v); choice(m); choice(m, 4, axis=1); choice(m, (2, 2)); choice([1.5, 2], 3);
choice(5, (2, 2), False); choice(v, 3, False, shuffle=False); choice(0, 0); choice([], 0);
choice(3, p=v / 6); choice(v, 2, False, [0.5, 0, 0.5]); choice(3, 2, p=np.float32([1, 1, 1]) / 3);
choice(m, replace=False, axis=-1); choice(np.int64(4), 0, False); choice(2**62, 2, False);
permutation(0); permutation(4); permutation(v); permutation(m, 1); permutation([1.5, 2]);
permutation(range(3)); permutation(m[:0])
"""
BAD = """
random(-1); random(2.5); random(3, int); random(3, np.float16); random(dtype=complex);
standard_normal((2, -1)); standard_normal("3"); random(2, out=v * 1.0); random(out=v);
uniform(3, 1); uniform(v, 2); uniform(0, INF); uniform(NAN, 1); uniform(-1e308, 1e308);
uniform(0, v * INF); uniform(v, [1, 2]); uniform(0, v, 2); uniform(1j, 2); normal(0, -1);
normal(0, -v); normal(v, 1, (3, 2)); normal(m, 1, 3); normal(v * 1j); normal(size=-2);
lognormal(0, -1); lognormal(0, [1, -1]); exponential(-1e-9); exponential(1 - v);
integers(0); integers(3, 3); integers(3, 2, endpoint=True); integers(v, 3); integers(v - 1);
integers(257, dtype=np.uint8); integers(-1, 3, dtype=np.uint8); integers(3, dtype=bool);
integers(2**63 + 1); integers(-v, 5, dtype=np.uint8); integers(v * 100, dtype=np.int8);
integers(3, dtype=float); integers(NAN); integers(INF); integers(v, 9, 2); integers();
choice(0); choice(-2, 3); choice([]); choice(2.5); choice(3, 4, False); choice(m, axis=2);
choice(3, p=[0.5, 0.5]); choice(2, p=[[0.5, 0.5]]); choice(2, p=[1.5, -0.5]); choice(3, -1);
choice(2, p=[0.5, 0.6]); choice(2, p=[NAN, 1]); choice(3, 2, False, [1, 0, 0]);
permutation(2.5); permutation(m, 2); shuffle(3); shuffle((1, 2)); shuffle(m, 2);
shuffle([1, 2], 1); shuffle(v[0, ...]); shuffle(xp.broadcast_to(v, (2, 3)))
"""


def run(call, rng, module, **where):
    v, m = module.asarray([1, 2, 3], **where), module.asarray([[1, 2, 3], [4, 5, 6]], **where)
    if where and not call.startswith("shuffle"):
        call = f"{call[:-1]}{'' if call.endswith('()') else ', '}**where)"
    names = {"np": np, "xp": module, "INF": INF, "NAN": NAN}
    return eval(f"rng.{call}", names | {"rng": rng, "v": v, "m": m, "where": where})


@each_line(GOOD, "call")
def test_shape_and_dtype(call, device):
    got = run(call, default_rng(0), xp, device=device)
    want = np.asarray(run(call, np.random.default_rng(0), np))
    assert (got.shape, got.dtype, got.device) == (want.shape, want.dtype, device)


@each_line(BAD, "call")
def test_error_is_numpys_and_uses_no_draw(call, device):
    with pytest.raises(Exception) as theirs:
        run(call, np.random.default_rng(0), np)
    rng = default_rng(0)
    with pytest.raises(builtin_kind(theirs)):
        run(call, rng, xp, device=device)
    assert rng.random(device=device) == default_rng(0).random(device=device)


@pytest.mark.parametrize(
    ("seed", "kind"), [(-1, ValueError), (1.5, TypeError), ("a", TypeError), ([1, -1], ValueError)]
)
def test_bad_seeds(seed, kind):
    with pytest.raises(kind, match="a seed is one or more non-negative integers"):
        default_rng(seed)


def test_other_bad_calls():
    with pytest.raises(ValueError, match="n_children must not be negative"):
        default_rng(0).spawn(-1)
    with pytest.raises(TypeError, match="use default_rng"):
        xp.random.Generator(0)


def test_bounds_must_be_finite_in_the_dtype(device):
    for ends in ((0, 1e39), (1e39, 1e39), (3e38, 4e38), (-3e38, 3e38)):
        with pytest.raises(OverflowError, match="not finite in float32"):
            default_rng(0).uniform(*ends, dtype=xp.float32, device=device)


def test_parameters_choose_the_device(gpu):
    rng = default_rng(0)
    for device in ("cpu", gpu):
        x = xp.ones(3, device=device)
        for result in (rng.normal(x), rng.choice(3, p=x / 3), rng.permutation(x)):
            assert result.device == device
    with pytest.raises(ValueError, match="different devices"):
        rng.normal(x, device="cpu")


def test_out(device):
    x = xp.zeros((4, 6), xp.float32, device=device)
    view = x[::2].T
    assert default_rng(0).standard_normal(dtype=xp.float32, out=view) is view
    assert_same(view, xp.to_numpy(default_rng(0).standard_normal((6, 2), "f4", device=device)))
    assert not x[1::2].any()


def test_a_result_does_not_see_later_writes_to_its_parameters(device):
    centres = xp.asarray([0.0, 100.0], device=device)
    samples = default_rng(0).normal(centres, 0)
    centres[0] = 5
    assert_same(samples, [0.0, 100.0])


def test_selections_keep_slices_whole(device):
    x, host = grid(device, 7, 9)
    order = default_rng(0).permutation(9, device="cpu").tolist()
    assert_same(default_rng(0).permutation(x, axis=1), host[:, order])
    picks = default_rng(0).choice(7, (2, 3), device="cpu").tolist()
    assert_same(default_rng(0).choice(x, (2, 3)), host[picks])
    assert_same(x, host)
    items, queue, want = list("abcdefghi"), deque(range(9)), host[:, order]
    for each, axis in ((x[::-1], 1), (host, -1), (items, 0), (queue, 0)):
        assert default_rng(0).shuffle(each, axis) is None
    assert_same(x, want)
    assert (host.tolist(), items) == (want.tolist(), ["abcdefghi"[k] for k in order])
    assert list(queue) == order


def test_gradients_pass_through_the_parameters(device):
    def loss(parameters):
        return xp.sum(default_rng(0).normal(parameters[0], parameters[1], 50))

    total = float(xp.sum(default_rng(0).standard_normal(50, device=device)))
    assert_same(xp.grad(loss)(xp.asarray([1.0, 2.0], device=device)), [50, total], ulps=64)
