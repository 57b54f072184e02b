"""Equal calls of one evaluation are computed once, and their results stay independent."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, grid, kernels_of


def operations_of(call):
    kernels, result = kernels_of(call)
    return [name for kernel in kernels for name in kernel.operations], result


def test_a_repeated_expression_is_computed_once(device):
    (a, x), (b, y) = grid(device, 5, 6), grid(device, 6)
    operations, result = operations_of(lambda: (3 * (a * b) + 1) ^ ((3 * (a * b) + 1) >> 2))
    assert (operations.count("multiply"), operations.count("add")) == (2, 1)
    assert_same(result, (3 * (x * y) + 1) ^ ((3 * (x * y) + 1) >> 2))


@pytest.mark.parametrize("axis", [None, 0, 1])
def test_a_repeated_reduction_is_computed_once(device, axis):
    a, x = grid(device, 5, 6)
    operations, results = operations_of(lambda: (xp.sum(a, axis=axis), xp.sum(a, axis=axis)))
    assert operations.count("sum") == 1
    results[0][...] = -1
    assert_same(results[1], x.sum(axis))


@pytest.mark.parametrize(
    "pair",
    [
        "a * 0.0, a * -0.0",
        "a[1:] + 1, a[:-1] + 1",
        "a + 1, a.T + 1",
        "a - a.T, a.T - a",
        "a.sum(axis=0), a.sum(axis=1)",
        "a[:2].sum(axis=0), a[:3].sum(axis=0)",
    ],
)
def test_calls_that_differ_stay_apart(device, pair):
    a, x = grid(device, 4, 4, dtype=np.float64)
    results = eval(pair, {"a": a})
    xp.evaluate(*results)
    for got, wanted in zip(results, eval(pair, {"a": x})):
        assert_same(got, wanted)


@pytest.mark.parametrize("written", range(3))
@pytest.mark.parametrize("key", [np.s_[...], np.s_[1:]], ids=["whole", "part"])
def test_a_write_after_merging_changes_only_its_target(device, written, key):
    def program(a, evaluate):
        arrays = [a, a * a, a * a]
        later = arrays[1] - 2 * arrays[2]
        evaluate(arrays[1] + arrays[2])
        arrays[written][key] += 7
        return [*arrays, later]

    a, x = grid(device, 4, 3)
    for got, wanted in zip(program(a, xp.evaluate), program(x, id)):
        assert_same(got, wanted)


def test_a_write_between_equal_calls_keeps_them_apart(device):
    a, x = grid(device, 8)
    before = a * 2
    a[2:4] = 0
    assert_same(a * 2 - before, np.where((x == 2) | (x == 3), -2 * x, 0))
