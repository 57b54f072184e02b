"""Array's attributes, and its conversions to Python and NumPy."""

import copy
import operator
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._interop import printing
from tests.support import INF, NAN, assert_same, each_dtype, grid


def test_attributes(device):
    x, host = grid(device, 4, 6, dtype=np.int16)
    x, host = x[::-1, ::2], host[::-1, ::2]
    for name in ("shape", "strides", "dtype", "ndim", "size"):
        assert getattr(x, name) == getattr(host, name)
    with pytest.raises(AttributeError):
        x.shape = (12,)
    with pytest.raises(TypeError, match="unhashable"):
        hash(x)


def test_namespace():
    x = xp.empty(1)
    assert x.__array_namespace__() is x.__array_namespace__(api_version="2023.12") is xp
    with pytest.raises(ValueError, match="1999"):
        x.__array_namespace__(api_version="1999.12")


@each_dtype(dtypes.ORDERED)
def test_scalar_conversion(dtype, device):
    one = xp.ones((), dtype=dtype, device=device)
    numbers = [kind(one) for kind in (bool, int, float, complex)]
    assert list(map(repr, numbers)) == ["True", "1", "1.0", "(1+0j)"]


@pytest.mark.parametrize(
    ("kind", "value", "error"),
    [
        (bool, [1, 2], ValueError),
        (bool, [], ValueError),
        (float, [1, 2], TypeError),
        (float, 1j, TypeError),
        (int, NAN, ValueError),
        (int, INF, OverflowError),
        (operator.index, 1.0, TypeError),
        (operator.index, [1], TypeError),
        (len, 1, TypeError),
        (iter, 1, TypeError),
    ],
)
def test_impossible_conversions(kind, value, error, device):
    x = xp.asarray(value, device=device)
    with pytest.raises(error):
        kind(x)


def test_length_and_iteration(device):
    x, host = grid(device, 3, 2)
    assert len(x) == 3
    assert [[operator.index(value) for value in row] for row in x] == host.tolist()


def test_text(device):
    x = xp.asarray([1.5, 20], dtype=xp.bfloat16, device=device)
    assert repr(x) == f"Array([ 1.5, 20. ], dtype=bfloat16, device='{device}')"
    assert repr(x[:0]) == f"Array([], shape=(0,), dtype=bfloat16, device='{device}')"
    assert f"{x} {x[0]} {x[1]:06.2f}" == "[ 1.5 20. ] 1.5 020.00"
    with pytest.raises(TypeError, match="0-d"):
        f"{x:.2f}"


@pytest.mark.parametrize("shape", [(), (1000,), (1001,), (50, 1, 6, 7), (300, 400)])
def test_str_is_numpys(shape, device):
    x, host = grid(device, *shape, dtype=np.float64)
    assert str(xp.flip(x).T) == str(np.flip(host).T)
    with np.printoptions(edgeitems=1, threshold=5):
        assert str(x) == str(host)


def test_repr_copies_only_what_it_prints(device):
    x = xp.broadcast_to(xp.arange(10**6, device=device), (10**6, 10**6))
    with mock.patch.object(printing, "copy_to_numpy", wraps=printing.copy_to_numpy) as copied:
        assert "999999]], shape=(1000000, 1000000)" in repr(x)
    assert [call.args[0].size for call in copied.call_args_list] == [36]


def test_copies_are_independent(device):
    x, host = grid(device, 3)
    for duplicate in (copy.copy(x), copy.deepcopy([x])[0], xp.to_numpy(x)):
        duplicate[0] = 9
    assert_same(x, host)


def test_numpy_shares_a_cpu_array():
    x, _ = grid("cpu", 4)
    np.asarray(x[::-1])[0] = 9
    np.array(x)[0] = 9
    assert_same(x, [0, 1, 2, 9])
    assert not np.asarray(xp.broadcast_to(x, (2, 4))).flags.writeable


def test_numpy_copies_a_gpu_array_with_a_warning(gpu):
    x, host = grid(gpu, 4)
    with pytest.warns(xp.HostCopyWarning, match="cuda:0") as caught:
        implicit, asked = np.asarray(x), np.array(x, dtype=float)
    assert caught[0].filename == __file__
    assert (implicit.flags.writeable, asked.flags.writeable) == (False, True)
    assert implicit.tolist() == asked.tolist() == host.tolist()
    with pytest.raises(ValueError, match="copy"):
        np.asarray(x, copy=False)
