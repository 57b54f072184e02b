"""Overlapping writes. The arrays are large because small ones hide races."""

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import assert_same, each_dtype, edge_values, grid


def test_update_with_own_transpose(device):
    x, host = grid(device, 1500, 1500)
    x -= x.T
    assert_same(x, host - host.T)


def test_update_with_own_row(device):
    x, host = grid(device, 1500, 1500)
    x -= x[0]
    assert_same(x, host - host[0])


@pytest.mark.parametrize(
    "source", [lambda v: v, lambda v: xp.asarray(v, copy=True), lambda v: v * 1]
)
def test_shift_in_place(source, device):
    x, host = grid(device, 3_000_000)
    x[4099:] = source(x[:-4099])
    assert_same(x, np.concatenate([host[:4099], host[:-4099]]))


def test_reverse_in_place(device):
    x, host = grid(device, 3_000_001)
    x[::-1] = x
    assert_same(x, host[::-1])


def test_overlap_through_another_library(device):
    x, host = grid(device, 3_000_000)

    class Foreign:
        __dlpack__, __dlpack_device__ = x.__dlpack__, x.__dlpack_device__

    xp.from_dlpack(Foreign())[4099:] = x[:-4099]
    assert_same(x, np.concatenate([host[:4099], host[:-4099]]))


def test_updates_that_do_not_conflict_take_one_kernel(device):
    x, host = grid(device, 100)
    with xp.profile() as profile:
        x[::2] += 1
        x *= x
        x[:50] = x[50:]
    assert [kernel.operations for kernel in profile.kernels] == [("add",), ("multiply",), ("copy",)]
    host[::2] += 1
    assert_same(x, np.tile(host[50:] ** 2, 2))


@pytest.mark.parametrize("way", ["slice", "view", "mask", "indices", "operator"])
def test_results_ignore_later_writes(way, device):
    x = xp.asarray([3, 4, 5, 6], device=device)
    scaled, total, picked = x[::-1] * 10, xp.sum(x * x), x[[1, 1]]
    if way == "operator":
        x -= 4
    elif way == "view":
        xp.reshape(x, (2, 2))[0, 1] = 0
    else:
        x[{"slice": slice(1, 3), "mask": x > 3, "indices": [1]}[way]] = 0
    assert int(x[1]) == 0
    assert_same(scaled, [60, 50, 40, 30])
    assert_same(total, 86)
    assert_same(picked, [4, 4])


def test_imported_memory_that_overlaps_itself_refuses_writes():
    windows = np.lib.stride_tricks.sliding_window_view(np.arange(9), 3, writeable=True)
    x = xp.asarray(windows, device="cpu")
    assert_same(x + 1, windows + 1)
    with pytest.raises(ValueError, match="overlap"):
        x += 1


@each_dtype(dtypes.ANY)
def test_writing_one_number_needs_no_kernel_and_keeps_its_order(dtype, device):
    x, host = grid(device, 3, 4, dtype=dtype)
    before, values = xp.flip(x).copy(), edge_values(dtype)[-3:]
    xp.evaluate(x)
    want_before = host[::-1, ::-1].copy()
    x[0, 0] = host[0, 0] = 1
    with xp.profile() as profile:
        for place, value in enumerate(values):
            x.T[place, 1] = host[1, place] = value
            x[2, place] = xp.asarray(value, device=device)
            x[0, place] = xp.full(5, value, device=device)[::-1][3, ...]
            host[[0, 2], place] = value
    assert profile.compiles == 0 and {each.bytes_read for each in profile.kernels} == {0}
    assert_same(x, host)
    assert_same(before, want_before)


def test_one_element_takes_a_part_of_a_filled_array(device):
    x, z = (
        xp.zeros(3, dtype=xp.float32, device=device),
        xp.full(2, 1 + 2j, dtype=xp.complex64, device=device),
    )
    x[0], x[1], x[2] = (
        z.imag[0, ...],
        xp.asarray(7, device=device),
        xp.ones((), dtype=xp.int32, device=device).view(xp.float32),
    )
    assert_same(x, np.array([2, 7, 1e-45], np.float32))
