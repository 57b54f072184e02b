"""Arrays past 2**31 and 2**32 elements."""

import pytest

import gparray as xp
from tests.support import assert_same

pytestmark = pytest.mark.xdist_group("large")


def test_past_int32(device):
    x = xp.zeros(2**31 + 900, dtype=xp.int8, device=device)
    x[2**31 + 333] = 5
    x += 1
    x[1:] *= 2
    assert [int(x[i]) for i in (0, 2**31 - 1, 2**31, 2**31 + 333, -1)] == [1, 2, 2, 12, 2]
    assert_same(x[333 :: 2**30] + 1, [3, 3, 13])
    assert_same(x[2**31 + 333 :: -(2**30)] + 1, [13, 3, 3])


def test_past_uint32(gpu):
    side = 2**16 + 16
    index = xp.arange(side, device=gpu)
    row, column = (xp.astype(index % prime, xp.uint8) for prime in (101, 53))
    x = row + 2 * column[:, None]
    cases = [
        (x + x.T, lambda i, j: (j % 101 + 2 * (i % 53) + i % 101 + 2 * (j % 53)) % 256),
        (xp.triu(x), lambda i, j: (j % 101 + 2 * (i % 53)) * (j >= i)),
        (x[:, 1:] + 1, lambda i, j: (j + 1) % 101 + 2 * (i % 53) + 1),
    ]
    for result, formula in cases:
        for i in (0, 2**15, 2**15 + 1, 2**16, side - 1):
            assert_same(result[i], [formula(i, j) for j in range(result.shape[1])])
