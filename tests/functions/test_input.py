"""Input as people give it."""

import array
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest

import gparray as xp
from tests.support import NAN, assert_same, grid, kernels_of

TABLE = np.arange(12.0).reshape(3, 4)
RECORDS = np.array([(1, 2.5), (3, 4.5)], [("tag", "u1"), ("value", "f8")])
NUMPY_LAYOUTS = {
    "big_endian": TABLE.astype(">f4"),
    "fortran": np.asfortranarray(TABLE),
    "reversed": TABLE[::-1, ::-2],
    "broadcast": np.broadcast_to(TABLE[0], (5, 4)),
    "unaligned_field": RECORDS["value"],
    "zero_dim": np.array(-0.0),
    "empty": TABLE[:0],
    "bfloat16": TABLE.astype(xp.bfloat16),
    "unmasked": np.ma.array(TABLE),
}


@pytest.mark.parametrize("name", NUMPY_LAYOUTS)
def test_numpy_layouts(name, device):
    host = NUMPY_LAYOUTS[name]
    x = xp.asarray(host, device=device)
    assert (x.device, x.dtype.name, x.dtype.isnative) == (device, host.dtype.name, True)
    assert_same(-x, -np.asarray(host))


def test_fortran_order_is_kept(device):
    assert xp.asarray(NUMPY_LAYOUTS["fortran"], device=device).strides == (8, 24)


def test_read_only_memory_map(device, tmp_path):
    np.save(tmp_path / "table.npy", TABLE)
    mapped = np.load(tmp_path / "table.npy", mmap_mode="r")
    assert_same(xp.asarray(mapped, device=device) + 1, TABLE + 1)
    own = xp.asarray(mapped, device=device, copy=True)
    own += 1
    assert_same(own, TABLE + 1)
    with pytest.raises(ValueError, match="read-only"):
        xp.asarray(mapped, device="cpu")[0] = 1


def test_cpu_shares_numpy_memory():
    host = TABLE.copy()
    xp.asarray(host, device="cpu", copy=False)[0, 0] = 9
    assert host[0, 0] == 9


def test_copy_is_taken_before_the_call_returns(device):
    staging = np.empty(1_000_000, np.int32)
    batches = []
    for number in range(8):
        staging.fill(number)
        batches.append(xp.asarray(staging, device=device, copy=True))
    for number, batch in enumerate(batches):
        assert_same(batch, np.full_like(staging, number))


def test_copy_false_refuses_to_copy(device):
    x = xp.ones(2, device=device)
    assert xp.asarray(x, copy=False) is x
    for obj, dtype in [(x, xp.int8), ([1], None), (NUMPY_LAYOUTS["big_endian"], None)]:
        with pytest.raises(ValueError, match="copy=False"):
            xp.asarray(obj, dtype=dtype, device=device, copy=False)


def test_pandas(device):
    frame = pd.DataFrame({"n": [1, 2], "x": [0.5, NAN], "flag": [True, False]})
    assert_same(xp.asarray(frame["n"], device=device), [1, 2], xp.int64)
    assert_same(xp.asarray(frame, device=device), [[1, 0.5, 1], [2, NAN, 0]], xp.float64)
    assert_same(xp.asarray(frame["n"].astype("Int32"), device=device), [1, 2])
    assert_same(xp.asarray([frame["n"], frame["x"]], device=device), [[1, 2], [0.5, NAN]])
    with pytest.raises(TypeError, match="strings"):
        xp.asarray(frame.assign(name=["a", "b"]), device=device)


@pytest.mark.parametrize(
    "obj",
    [
        -0.0,
        True,
        2**63,
        np.float16(2),
        [],
        [[], []],
        [True, 2],
        [(1, 2.5), range(2)],
        [1, 2j],
        [np.float32(1), np.float32(2)],
        [np.arange(2), [0.5, 1]],
        array.array("h", [1, 2]),
    ],
    ids=repr,
)
def test_python_data_follows_numpy(obj, device):
    assert_same(xp.asarray(obj, device=device), np.asarray(obj))


def test_lists_of_arrays_stay_on_their_device(device):
    x, host = grid(device, 2, 3)
    stacked = xp.asarray([x[1], [x[0, 2], 0.5, np.int8(7)], host[0]])
    assert stacked.device == device
    assert_same(stacked, [[3, 4, 5], [2, 0.5, 7], [0, 1, 2]], xp.float64)
    assert_same(xp.asarray([x, x], dtype=xp.int8, device="cpu"), np.int8([host, host]))


def endless_list():
    items = []
    items += [items, items]
    return items


@pytest.mark.parametrize(
    ("obj", "error", "message"),
    [
        ([[1, 2], [3]], ValueError, r"ragged.*\(2,\) and \(1,\)"),
        ([1, [2]], ValueError, "ragged"),
        (endless_list(), ValueError, "limit of 64"),
        ("12", TypeError, "strings"),
        ([1, "2"], TypeError, "strings"),
        (b"12", TypeError, "strings"),
        (None, TypeError, "NoneType"),
        ([1, Fraction(1, 2)], TypeError, "Fraction"),
        ({1: 2}, TypeError, "dict"),
        (np.array([1], object), TypeError, "object"),
        (np.array(["2026"], "M8[Y]"), TypeError, "datetime64"),
        (np.ma.array([1, 2], mask=[0, 1]), TypeError, "masked"),
        ([np.ma.array([1, 2], mask=[0, 1])], TypeError, "masked"),
        ([2**64], OverflowError, "float64"),
        ([-1, 2**63], OverflowError, "float64"),
    ],
    ids=lambda value: type(value).__name__,
)
def test_bad_input(obj, error, message, device):
    with pytest.raises(error, match=message):
        xp.asarray(obj, device=device)


def test_list_values_must_fit_the_dtype():
    with pytest.raises(OverflowError, match="300"):
        xp.asarray([300], dtype=xp.int8)
    with pytest.raises(TypeError, match="imaginary"):
        xp.asarray([1j], dtype=xp.float64)


def test_a_number_travels_as_an_argument_of_its_kernel(device):
    x, host = grid(device, 5, dtype=np.float32)
    xp.evaluate(x)
    (kernel,), got = kernels_of(lambda: x * xp.asarray(0.1, dtype=xp.float32, device=device))
    assert kernel.bytes_read == x.nbytes
    assert_same(got, host * np.float32(0.1))


@pytest.mark.parametrize("size", [0, 3, 100_000])
def test_a_later_write_to_numpys_array_is_not_seen(size, device):
    host = np.full(size, 2.5)
    copies = [xp.asarray(host, dtype=dtype, device=device, copy=True) for dtype in (None, xp.int8)]
    host[...] = 0
    assert_same(copies[0], np.full(size, 2.5))
    assert_same(copies[1], np.full(size, 2, np.int8))
