"""Sorting, searching and sets."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, NAN, assert_same, each_dtype, sample_operands


@each_dtype(dtypes.REAL_FLOATING)
def test_nan_sorts_last_whatever_its_sign(dtype, device):
    x = xp.asarray([8.0, -NAN, -3.0, 96.0, NAN, 0.25], dtype=dtype, device=device)
    assert_same(xp.sort(x), [-3, 0.25, 8, 96, NAN, NAN], dtype)
    assert_same(xp.argsort(x), [2, 5, 0, 3, 1, 4])
    assert_same(xp.argsort(x, descending=True), [1, 4, 3, 0, 5, 2])


@each_dtype(dtypes.ANY)
@pytest.mark.parametrize("rows", [1, 3])
def test_sorts_are_stable_for_all_values(dtype, rows, device):
    host = np.tile(*sample_operands(dtype), 12).reshape(rows, -1)
    host = host[0] if rows == 1 else host
    order = np.argsort(host.astype(dtypes.widened(dtype)), stable=True)
    x = xp.asarray(host, device=device)
    assert_same(xp.argsort(x), order)
    assert_same(xp.sort(x), np.take_along_axis(host, order, -1))
    assert_same(x, host)


@each_dtype(dtypes.FLOATING)
def test_each_nan_is_unique_and_zeros_are_equal(dtype, device):
    x = xp.asarray([[NAN, -0.0, 2], [0.0, NAN, 2]], dtype=dtype, device=device)
    values, indices, inverse, counts = xp.unique_all(x)
    assert_same(xp.real(values), [-0.0, 2, NAN, NAN])
    assert_same(indices, [1, 2, 0, 4])
    assert_same(inverse, [[2, 0, 1], [0, 3, 1]])
    assert_same(counts, [2, 2, 1, 1])
    assert_same(xp.unique_values(x), xp.to_numpy(values))
    assert_same(xp.isin(x, x[0]), [[False, True, True], [True, False, True]])


def test_subnormals_are_distinct(device):
    host = np.float32([3, 0, -1, 3, 2]) * np.float32(2.0**-149)
    x = xp.asarray(host, device=device)
    assert_same(xp.unique_values(x), np.unique(host))
    assert_same(xp.sort(xp.stack([x, x]))[1], np.sort(host))
    assert_same(xp.searchsorted(xp.sort(x), x), [3, 1, 0, 3, 2])
    assert_same(xp.nonzero(x)[0], [0, 2, 3, 4])


def test_isin_compares_integers_by_value(device):
    unsigned = xp.asarray([2**64 - 1, 2**60 + 1, 4], dtype=xp.uint64, device=device)
    signed = xp.asarray([-1, 2**60, 4], device=device)
    assert_same(xp.isin(unsigned, signed), [False, False, True])
    assert_same(xp.isin(signed, unsigned, invert=True), [True, True, False])
    assert_same(xp.isin(xp.astype(signed, xp.int8), 255), [False] * 3)
    assert [bool(xp.isin(number, unsigned)) for number in (-1, 4)] == [False, True]


def test_searching_for_numbers(device):
    x = xp.asarray([1, 3, 3, 127], dtype=xp.int8, device=device)
    found = [int(xp.searchsorted(x, value)) for value in (-1000, 2.5, 3, 1000, INF, NAN)]
    assert found == [0, 1, 1, 4, 4, 4]
    assert int(xp.searchsorted(x, 3, side="right")) == 3
    assert_same(xp.searchsorted(x[:0], x), [0] * 4)


def test_large_sets(device):
    host = np.random.default_rng(0).integers(0, 50_000, (300, 1000), np.int32)
    x = xp.asarray(host, device=device)
    for got, want in zip(xp.unique_all(x.T), np.unique_all(host.T)):
        assert_same(got, want)
    for got, want in zip(xp.nonzero(x % 7 == 0), np.nonzero(host % 7 == 0)):
        assert_same(got, want)
    assert_same(xp.isin(x, x[0]), np.isin(host, host[0]))
    assert_same(xp.repeat(x, x[:, 0] % 4, axis=0), np.repeat(host, host[:, 0] % 4, 0))


@pytest.mark.parametrize("dtype", [np.int8, np.uint16, np.int64])
@pytest.mark.parametrize("labels", [[5], [0, 1], [-128, -3, 0, 127], range(0, 120, 7), [0, 2**62]])
def test_many_integers_of_a_short_range(labels, dtype, device):
    host = np.random.default_rng(0).choice(labels, (90, 70)).astype(dtype).T
    x, want = xp.asarray(host, device=device), np.unique_inverse(host)
    assert_same(xp.unique_values(x), want.values)
    for got, wanted in zip(xp.unique_inverse(x), want):
        assert_same(got, wanted)


@each_dtype({dtypes.BOOL, dtypes.INT16, dtypes.FLOAT32, dtypes.FLOAT64, dtypes.COMPLEX64})
@pytest.mark.parametrize(
    "shape", [(1,), (2048,), (7, 9, 5), (300, 1025), (1, 2049), (300, 2100), (5, 2**19)], ids=str
)
def test_every_way_of_sorting_rows(shape, dtype, gpu):
    host = np.random.default_rng(0).choice(*sample_operands(dtype), shape)
    x, order = xp.asarray(host, device=gpu), np.argsort(host, stable=True)
    assert_same(xp.argsort(x), order)
    assert_same(xp.sort(x), np.take_along_axis(host, order, -1))
