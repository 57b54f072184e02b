import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import gparray as xp
from tests.strategies import seeded
from tests.support import NAN, assert_same, grid


@seeded(100)
@given(data=st.data())
def test_basic_indices_follow_numpy(data, device):
    shape = data.draw(hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=9))
    key = data.draw(hnp.basic_indices(shape, allow_newaxis=True))
    x, host = grid(device, *shape, dtype=np.int32)
    assert_same(x[key], host[key])
    x[key] = -x[key] - 1
    host[key] = -host[key] - 1
    assert_same(x, host)


def test_an_element_is_a_copy(device):
    x, _ = grid(device, 2, 3)
    element, view, row = x[1, 2], x[1, 2, ...], x[xp.asarray(1, device=device)]
    x[np.int8(1)] = 9
    assert (element.shape, int(element), int(view)) == ((), 5, 9)
    assert_same(row, [3, 4, 5])


def test_huge_slice_bounds(device):
    x, _ = grid(device, 3)
    assert_same(x[-(10**30) : 10**30 : 10**30] + 1, [1])


@pytest.mark.parametrize(
    ("key", "error", "message"),
    [
        ((0, 3), IndexError, "index 3 is out of range for axis 1 of size 3"),
        (-3, IndexError, "out of range"),
        ((0, 0, 0), IndexError, "too many"),
        ((..., ...), IndexError, "one ellipsis"),
        ((None,) * 63, IndexError, "limit of 64"),
        (1.0, IndexError, "1.0"),
        ("name", IndexError, "name"),
        (np.zeros(1), IndexError, "float64"),
        (slice(None, None, 0), ValueError, "zero"),
        ([0.5], IndexError, "float64"),
        (["name"], IndexError, "strings"),
    ],
)
def test_bad_index_changes_nothing(key, error, message, device):
    x, host = grid(device, 2, 3)
    with pytest.raises(error, match=message):
        x[key]
    with pytest.raises(error, match=message):
        x[key] = 7
    assert_same(x, host)


@pytest.mark.parametrize(
    ("value", "error"),
    [
        (300, OverflowError),
        (np.int64(300), OverflowError),
        ([1, 300, 1], OverflowError),
        (NAN, ValueError),
        (1j, TypeError),
        (np.ones(3, complex), TypeError),
        ([1, 2], ValueError),
        ("1", TypeError),
    ],
)
def test_bad_value_changes_nothing(value, error, device):
    x, host = grid(device, 2, 3, dtype=np.int8)
    with pytest.raises(error):
        x[0] = value
    assert_same(x, host)


def test_assigned_values_are_cast_and_broadcast(device):
    x, host = grid(device, 2, 3)
    for key, value in [(0, 2.9), (..., [7, 8, 9]), (1, np.full((1, 1, 3), -1.5)), ((0, 1), True)]:
        x[key] = host[key] = value
        assert_same(x, host)


def test_negative_zero_is_stored(device):
    x = xp.ones(3, device=device)
    x[...] = -0.0
    x[1] = 0.0
    assert_same(x, [-0.0, 0.0, -0.0])


@pytest.mark.parametrize("dtype", [xp.int8, xp.float16, xp.float32])
def test_views_at_every_offset(dtype, device):
    host = (np.arange(4200) % 50).astype(dtype)
    x = xp.asarray(host, device=device)
    for start in range(17):
        length = 4096 + start % 3
        part = slice(start, start + length)
        got, want = xp.zeros_like(x), np.zeros_like(host)
        got[part], want[part] = x[part] + x[:length], host[part] + host[:length]
        assert_same(got, want)
