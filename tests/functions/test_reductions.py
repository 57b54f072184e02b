import math
from fractions import Fraction

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, NAN, assert_same, each_dtype, grid, kernels_of

WIDE = {dtypes.FLOAT32, dtypes.FLOAT64}


@each_dtype(dtypes.REAL_FLOATING)
def test_the_first_nan_wins_across_blocks(dtype, device):
    x = xp.astype(xp.arange(200_000, device=device) % 100, dtype)
    x[77_001] = x[190_000] = NAN
    assert int(xp.argmax(x)) == int(xp.argmin(x)) == 77_001
    assert math.isnan(float(xp.max(x))) and math.isnan(float(xp.min(x)))
    columns = xp.reshape(x, (-1, 8))
    assert int(xp.argmax(columns, axis=0)[1]) == 77_001 // 8
    assert int(xp.argmin(columns.T)) == 190_000 // 8


@each_dtype(dtypes.ORDERED)
def test_the_first_of_equal_extremes_wins(dtype, device):
    x = xp.zeros((300, 700), dtype=dtype, device=device)
    assert int(xp.argmax(x)) == int(xp.argmin(x[::-1])) == 0
    x[200:, 600:] = 1
    assert int(xp.argmax(x)) == 200 * 700 + 600
    assert int(xp.argmax(x[::-1, ::-1].T)) == 0
    assert_same(xp.argmax(x, axis=0), np.repeat([0, 200], [600, 100]))


@each_dtype(WIDE)
@pytest.mark.parametrize("count", [2, 100_000])
def test_special_values(dtype, count, device):
    def ending(*last, fill):
        x = xp.full(count, fill, dtype=dtype, device=device)
        x[-len(last) :] = list(last)
        return x

    assert_same(xp.sum(ending(-0.0, fill=-0.0)), -0.0)
    assert_same(xp.cumulative_sum(ending(0.0, fill=-0.0))[-2:], [-0.0, 0.0])
    assert_same(xp.max(ending(0.0, fill=-0.0)), 0.0)
    assert_same(xp.min(ending(-0.0, fill=0.0)), -0.0)
    assert_same(xp.sum(ending(INF, fill=1)), INF)
    assert_same(xp.sum(ending(INF, -INF, fill=1)), NAN)
    assert_same(xp.cumulative_sum(ending(INF, 1, fill=1))[-1], INF)
    assert_same(xp.prod(ending(INF, 0, fill=1)), NAN)
    assert_same(xp.var(ending(INF, fill=1)), NAN)
    assert_same(xp.max(ending(-INF, fill=-INF)), -INF)
    largest = xp.finfo(dtype).max
    assert_same(xp.var(ending(largest, fill=largest)), 0.0)
    assert_same(xp.var(ending(largest, fill=-largest)), INF)


def test_subnormals_survive(device):
    x = xp.full(4, 2.0**-120, dtype=xp.float32, device=device) * 2.0**-20
    x[2] *= 2
    assert bool(xp.all(x)) and int(xp.count_nonzero(x)) == 4 and int(xp.argmax(x)) == 2
    assert [float(f(x)) * 2.0**140 for f in (xp.sum, xp.max, xp.min, xp.mean)] == [5, 2, 1, 1.25]
    assert_same(xp.cumulative_sum(x), np.float32([1, 2, 4, 5]) * np.float32(2.0**-140))
    assert float(xp.linalg.vector_norm(x[:1])) == 2.0**-140


def test_complex_mean_keeps_its_parts_apart(device):
    assert_same(xp.mean(xp.asarray([complex(NAN, 1), 3j], device=device)), complex(NAN, 2))
    assert_same(xp.mean(xp.zeros(0, dtype=xp.complex64, device=device)), complex(NAN, NAN))
    assert_same(xp.var(xp.asarray([1 + 1j, -1 - 1j], device=device)), np.float64(2))


@each_dtype(dtypes.NARROW)
def test_narrow_floats_do_not_stall(dtype, device):
    x = xp.full(6144, 1 / 16, dtype=dtype, device=device)
    assert_same(xp.sum(x), 384.0, dtype)
    assert_same(xp.cumulative_sum(x)[-1], 384.0, dtype)
    assert_same(xp.vecdot(x, x), 24.0, dtype)
    assert_same(xp.mean(x * 16 * 384), 384.0, dtype)


def test_dtype_is_applied_before_adding(device):
    x = xp.ones((5001, 3), dtype=xp.float32, device=device)
    x[0] = 2.0**40
    assert_same(xp.sum(x, axis=0, dtype=xp.float64), np.full(3, 2.0**40 + 5000))
    assert_same(xp.sum(xp.full(3, 1.9, device=device), dtype=xp.int8), np.int8(3))
    small = xp.asarray([250, 3], dtype=xp.uint8, device=device)
    assert_same(xp.sum(-small), np.uint64(6 + 253))
    assert_same(xp.prod(small, dtype=xp.uint8), np.uint8(750 % 256))
    assert_same(xp.mean(small), np.float64(126.5))
    assert_same(xp.std(small), np.float64(123.5))


@each_dtype(WIDE)
@pytest.mark.parametrize("shape", [(2**21, 1), (2**19, 4), (2**13, 256)])
def test_a_sum_along_a_leading_axis_is_accurate(dtype, shape, device):
    host = (0.1 + np.random.default_rng(0).random(shape) / 1000).astype(dtype)
    exact = np.array([math.fsum(column.tolist()) for column in host.T]).astype(dtype)
    x = xp.asarray(host, device=device)
    assert_same(xp.sum(x, axis=0), exact, ulps=2)
    assert_same(xp.sum(x, axis=0), xp.to_numpy(xp.sum(x, axis=0)))


def exact_variance(values):
    numbers = [int(value) for value in values.astype(np.float64) * 2.0**60]
    total, squares = sum(numbers), sum(number * number for number in numbers)
    return float(Fraction(squares * len(numbers) - total**2, len(numbers) ** 2 * 2**120))


@each_dtype(WIDE)
@pytest.mark.parametrize("kind", ["large mean", "outlier first", "drift"])
@pytest.mark.parametrize("columns", [1, 4])
def test_variance_is_accurate_in_one_pass(dtype, kind, columns, device):
    host = np.random.default_rng(0).standard_normal((100_000, columns))
    if kind == "outlier first":
        host[0] = 1e6
    else:
        host += 1e-3 / np.finfo(dtype).eps + (kind == "drift") * np.arange(100_000)[:, None]
    host = host.astype(dtype)
    x = xp.asarray(host, device=device, copy=True)
    kernels, variance = kernels_of(lambda: xp.var(x, axis=0))
    assert [kernel.bytes_read for kernel in kernels] == [host.nbytes]
    assert_same(variance, np.array([exact_variance(column) for column in host.T], dtype), ulps=4)


@pytest.mark.parametrize("correction", [3, 3.5, INF])
def test_variance_without_freedom_is_nan(correction, device):
    x = xp.asarray([1.0, 2.0, 4.0], device=device)
    assert_same(xp.var(x, correction=correction), NAN)
    assert_same(xp.std(x, correction=correction), NAN)


@pytest.mark.parametrize("shape", [(3, 1500, 7), (3, 5, 333)])
def test_reversed_and_broadcast_axes(shape, device):
    x, host = grid(device, *shape)
    for axis in (0, 1, 2, (0, 2), None):
        assert_same(xp.sum(x[::-1, :, ::-1], axis=axis), host[::-1, :, ::-1].sum(axis))
    assert_same(xp.sum(xp.broadcast_to(x[:1], shape), axis=0), host[0] * 3)
    assert_same(xp.cumulative_sum(x[:, ::-1].T, axis=1), host[:, ::-1].T.cumsum(1))


def test_empty_axes(device):
    x = xp.ones((0, 5), device=device)
    assert xp.max(x, axis=1).shape == xp.argmax(x, axis=1).shape == (0,)
    for function, value in [(xp.sum, 0.0), (xp.prod, 1.0), (xp.mean, NAN), (xp.var, NAN)]:
        assert_same(function(x, axis=0), np.full(5, value))
    assert bool(xp.all(x)) and not bool(xp.any(x))
    assert_same(xp.cumulative_prod(x, axis=0, include_initial=True), np.ones((1, 5)))
    for function in (xp.max, xp.min, xp.argmax, xp.argmin):
        with pytest.raises(ValueError, match=rf"{function.__name__}: .* \(0, 5\) have no elements"):
            function(x, axis=0)


def test_a_result_follows_its_input_in_memory(device):
    x, _ = grid(device, 2, 3, 4)
    assert xp.sum(x.T, axis=1).strides == (8, 32)
    assert xp.cumulative_sum(x.T, axis=1).strides == x.T.strides


def test_composite_reductions_are_one_kernel(device):
    x, _ = grid(device, 300, 40, dtype=np.float32)
    for reduce in (
        xp.std,
        xp.mean,
        xp.count_nonzero,
        xp.linalg.vector_norm,
        lambda x: xp.vecdot(x, x),
    ):
        with xp.profile() as profile:
            xp.evaluate(reduce(x))
        assert len(profile.kernels) == 1


def test_a_float32_norm_does_not_overflow(device):
    x = xp.asarray([3 * 2.0**100, 4 * 2.0**100], dtype=xp.float32, device=device)
    assert float(xp.linalg.vector_norm(x)) == 5 * 2.0**100


def test_a_known_reduction_still_checks_its_arguments(device):
    x, host = grid(device, 3, 4)
    assert_same(xp.sum(x, axis=(1,)), host.sum(1))
    assert_same(xp.sum(x, axis=[1], keepdims=1), host.sum(1, keepdims=True))
    assert_same(xp.sum(x[:0], axis=0), np.zeros(4, int))
    for axis in (1.0, (1.0,)):
        with pytest.raises(TypeError, match="axis must be an integer"):
            xp.sum(x, axis=axis)
