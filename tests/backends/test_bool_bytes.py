"""Any nonzero byte of a bool array is true."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.backends.kernels.bool_cases import BOOL_CALLS, masks, odd_bytes
from tests.interop.test_dlpack import Producer
from tests.support import assert_same, each_dtype


@pytest.mark.parametrize("name", BOOL_CALLS)
def test_a_call_sees_only_truth_values(name, device):
    got, want = BOOL_CALLS[name](masks(device)), BOOL_CALLS[name](masks("cpu", is_plain=True))
    assert xp.to_numpy(got).tobytes() == xp.to_numpy(want).tobytes()


@each_dtype(dtypes.NUMERIC)
def test_a_cast_gives_zero_or_one(dtype, device):
    assert_same(xp.astype(masks(device)(300), dtype), np.minimum(odd_bytes(300), 1).astype(dtype))


@pytest.mark.parametrize("route", ["view", "pending view", "upload", "dlpack"])
def test_each_way_in(route, device):
    data = odd_bytes(8000)
    if route == "upload":
        mask = xp.asarray(data.view(bool), device=device)
    else:
        x = xp.asarray(data, device=device, copy=True)
        mask = (x * 1 if route == "pending view" else x).view("bool")
        mask = xp.from_dlpack(Producer(mask)) if route == "dlpack" else mask
    assert int(xp.sum(mask)) == np.count_nonzero(data)
    assert_same(xp.arange(8000, device=device)[mask], np.flatnonzero(data))
    assert [int(each) for each in mask[:20]] == np.minimum(data[:20], 1).tolist()
    assert mask.tolist() == (data != 0).tolist()


def test_moving_a_bool_keeps_its_byte_as_in_numpy(device):
    def moves(library, data):
        x, ramp = data.view("bool"), library.arange(300, device=data.device)
        x[ramp % 3 == 0] = False
        x[ramp[:50] * 2] = x[200:250]
        return [data, x[::-1].copy().view("uint8"), x[ramp * 7 % 300].view("uint8")]

    ours = xp.asarray(odd_bytes(300), device=device, copy=True)
    for got, want in zip(moves(xp, ours), moves(np, odd_bytes(300))):
        assert_same(got, want)
