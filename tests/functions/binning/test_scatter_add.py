"""Sums by key are accurate and repeatable, and gradients pass through them and through sorts."""

import math

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import jacobian_product, on
from tests.functions.binning.comparing import check
from tests.support import INF, NAN, assert_same, each_line, kernels_of

SIZE = 100_000
RANDOM = np.random.default_rng(0)
KEYS = {
    "few": RANDOM.integers(0, 4096, SIZE),
    "equal": np.full(SIZE, 77_777),
    "different": RANDOM.permutation(SIZE),
    "sparse": RANDOM.integers(0, 50, SIZE) * 20_000,
}


@pytest.mark.parametrize("pattern", KEYS)
def test_small_weights_survive_beside_large_ones(pattern, device):
    keys = KEYS[pattern]
    weights = (RANDOM.random(SIZE) * 10.0 ** (keys % 61 - 30)).astype(np.float32)
    if pattern != "equal":
        weights[:4] = [NAN, INF, -INF, 1e-45]
    k, w = on(device, keys, weights)
    want, got = np.bincount(keys, weights), xp.to_numpy(xp.bincount(k, w))
    np.testing.assert_allclose(got, want, rtol=1e-12)
    assert_same(xp.bincount(k, w), got)
    assert_same(xp.bincount(k), np.bincount(keys))
    totals = xp.zeros(len(want), dtype=xp.float32, device=device)
    xp.add.at(totals, k, w)
    assert_same(totals, want.astype(np.float32), ulps=1)


def test_a_gpu_rounds_each_sum_once(gpu):
    keys, weights = KEYS["few"] % 7, RANDOM.normal(size=SIZE) * 10 ** RANDOM.uniform(-9, 9, SIZE)
    want = [math.fsum(weights[keys == key]) for key in range(7)]
    assert_same(xp.bincount(*on(gpu, keys, weights)), want)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("is_crowded", [False, True])
@pytest.mark.parametrize("bins", [1, 4096, 20_001, 2**20, 2**24 + 3])
def test_many_blocks_give_the_same_bits_in_any_order(bins, is_crowded, dtype, gpu):
    random, size = np.random.default_rng(bins), 2**22 + 12_345
    keys, weights = random.integers(0, bins, size), random.standard_normal(size, dtype)
    if is_crowded:
        keys[::3] //= 1000
    k, w = on(gpu, keys, weights)
    got = xp.to_numpy(xp.bincount(k, w))
    np.testing.assert_allclose(got, np.bincount(keys, weights), rtol=0, atol=1e-7)
    assert_same(xp.bincount(k[::-1], w[::-1]), got)
    assert_same(xp.bincount(k), np.bincount(keys))


@each_line("""
m.bincount(k, v); m.bincount(k, k, 9000); m.bincount(k > 2, v * 0 - 0.0); m.bincount(k[:0]);
m.bincount(k[:0], v[:0], 2); m.bincount(v[:0]); m.bincount(k - 1); m.bincount(k, v[1:]);
m.bincount(k[::-2].astype("u1"), v[::2].astype("f2")); m.bincount(k, m.broadcast_to(v[0], 5));
m.add.at(v, k[:2], -0.0); m.subtract.at(v, k[:2], 0.0); m.add.at(v, k[:2], np.inf);
m.add.at(z, k, v * (1 + 1j)); m.add.at(z, k[:2], v[:2]); m.subtract.at(z, k[:2], 2)
""")
def test_agrees_with_numpy(line, device):
    v = np.array([3, -0.0, -0.0, 2, -5])
    check(line, device, {"k": np.array([1, 1, 0, 4, 1]), "v": v, "z": np.conj(v + 0j)})


def test_checked_keys_are_not_checked_again_until_they_change(device):
    k, v, totals = on(device, KEYS["few"], np.ones(SIZE), np.zeros(4096))
    xp.add.at(totals, k, v)
    xp.evaluate(totals)
    kernels, _ = kernels_of(lambda: xp.add.at(totals, k, v) or totals)
    assert len(kernels) <= 2
    k[5] = 4096
    with pytest.raises(IndexError, match=r"^add\.at: index 4096 .* size 4096"):
        xp.add.at(totals, k, v)
    assert_same(totals, 2.0 * np.bincount(KEYS["few"]))


def updated(function, x, size=4):
    target = xp.zeros((size, 2), device=x.device) + x[0]
    function.at(target, [3, 0, 3, 3, -1], x[1:])
    return target[:4]


@each_line("""
updated(xp.add, x); updated(xp.subtract, x, 9000); updated(xp.multiply, x); updated(xp.divide, x);
updated(xp.maximum, x); xp.bincount([1, 1, 0, 9, 1, 0], x[:, 0]); xp.add.reduceat(x, [0, 4, 2]);
xp.hypot.reduce(x); xp.maximum.accumulate(x); xp.sort(x, 0); xp.sort(x.T[::-1], descending=True);
xp.median(x, 0); xp.nanquantile(x, [0.3, 0.9], 0); xp.percentile(x, 35, method="hazen");
xp.partition(x, 2, 0); xp.unique(x); xp.histogram(x, [0, 1, 3], weights=x * x)[0];
xp.histogram2d(*x.T, [0, 1, 3], weights=x[:, 0])[0]; xp.tile(x, (2000, 1))[[0, 6, 0, 9000]];
xp.grad(lambda y: xp.sum(y[[0, 0, 2]] ** 3))(x)
""")
def test_gradients(line, device):
    def function(x):
        return eval(line, {"xp": xp, "x": x, "updated": updated})

    x = np.random.default_rng(1).uniform(0.5, 2, (6, 2))
    result, pull_back = xp.vjp(function, *on(device, x))
    cotangent = np.random.default_rng(2).random(result.shape)
    (got,), (want,) = pull_back(cotangent), jacobian_product(function, [x], cotangent)
    np.testing.assert_allclose(xp.to_numpy(got), want, rtol=1e-5, atol=1e-7)


def test_what_a_sum_or_a_median_leaves_out_has_no_gradient(device):
    (x,) = on(device, np.array([0.0, 1.0, 4.0]))
    assert_same(xp.grad(lambda x: xp.bincount([0, 1, 1], xp.sqrt(x))[1])(x), [0, 0.5, 0.25])
    assert_same(xp.grad(lambda x: xp.median(xp.sqrt(x)))(x), [0, 0.5, 0])


def test_equal_elements_share_the_gradient_of_a_median(device):
    (x,) = on(device, np.array([3.0, 1.0, 1.0, 0.0, 7.0, 1.0, 1.0]))
    assert_same(xp.grad(xp.median)(x), [0, 0.25, 0.25, 0, 0, 0.25, 0.25])
