import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, assert_same, each_dtype, grid


@each_dtype(dtypes.ANY)
def test_constant_arrays(dtype, device):
    where = {"dtype": dtype, "device": device}
    assert_same(xp.zeros((3, 7), **where), np.zeros((3, 7), dtype))
    assert_same(xp.ones(5, **where), np.ones(5, dtype))
    assert_same(xp.full((), 3, **where), np.full((), 3, dtype))
    assert_same(xp.eye(3, 4, k=-1, **where), np.eye(3, 4, -1).astype(dtype))


def test_full_takes_its_dtype_from_the_value(device):
    for value in (True, 2, -0.0, 1j, np.float32(2), [1, 2]):
        assert_same(xp.full(2, value, device=device), np.full(2, value))
    filled = xp.full(2, xp.asarray(7, dtype=xp.int8, device=device))
    assert filled.device == device
    assert_same(filled, [7, 7], xp.int8)
    with pytest.raises(OverflowError, match="uint8"):
        xp.full(2, -1, dtype=xp.uint8, device=device)


def test_like_functions_keep_device_dtype_and_order(device):
    x, host = grid(device, 3, 4, dtype=np.int16)
    assert xp.empty_like(x.T).strides == (2, 8)
    assert xp.empty_like(x).device == device
    assert_same(xp.zeros_like(x.T), np.zeros_like(host.T))
    assert_same(xp.ones_like(x, dtype=float), np.ones((3, 4)))
    assert_same(xp.full_like(x, 9), np.full_like(host, 9))


@pytest.mark.parametrize(
    ("shape", "error", "message"),
    [
        ((2, -1), ValueError, "negative"),
        ((2**40, 2**40), ValueError, "overflows"),
        ((0, 2**70), ValueError, "overflows"),
        ((1,) * 65, ValueError, "limit of 64"),
        (2.0, TypeError, "integer"),
        ("3", TypeError, "integer"),
    ],
)
def test_bad_shapes(shape, error, message, device):
    with pytest.raises(error, match=message):
        xp.zeros(shape, device=device)


def test_too_little_memory(device):
    with pytest.raises(MemoryError):
        xp.empty(2**55, device=device)


@pytest.mark.parametrize(
    "arguments", [(5,), (0,), (3, 1), (9, -4, -3), (0.5, 4), (1, 2, 0.125), (2**62, 2**62 + 3)]
)
def test_arange(arguments, device):
    assert_same(xp.arange(*arguments, device=device), np.arange(*arguments))


def test_arange_is_exact_at_the_edges(device):
    top = xp.arange(2**64 - 3, 2**64, dtype=xp.uint64, device=device)
    assert xp.to_numpy(top).tolist() == [2**64 - 3, 2**64 - 2, 2**64 - 1]
    assert_same(xp.arange(4000, dtype=xp.float16, device=device), np.arange(4000).astype("f2"))
    assert_same(xp.arange(-0.0, 1, INF, device=device), [-0.0])
    assert_same(xp.arange(xp.asarray(2, device=device), device=device), [0, 1])


def test_bad_ranges():
    with pytest.raises(ValueError, match="zero"):
        xp.arange(0, 5, 0)
    with pytest.raises(ValueError, match="not finite"):
        xp.arange(INF)
    with pytest.raises(OverflowError, match="int8"):
        xp.arange(300, dtype=xp.int8)
    with pytest.raises(OverflowError, match="int8"):
        xp.linspace(0, 300, 3, dtype=xp.int8)
    with pytest.raises(TypeError, match="numbers"):
        xp.arange("5")
    with pytest.raises(ValueError, match="negative"):
        xp.linspace(0, 1, -1)


@pytest.mark.parametrize("num", [0, 1, 2, 50])
@pytest.mark.parametrize("endpoint", [True, False])
@pytest.mark.parametrize("dtype", [None, xp.float32, xp.int32])
def test_linspace(num, endpoint, dtype, device):
    options = {"endpoint": endpoint, "dtype": dtype}
    assert_same(
        xp.linspace(-7.3, 11, num, device=device, **options), np.linspace(-7.3, 11, num, **options)
    )


def test_linspace_of_complex_and_huge_ends(device):
    assert_same(xp.linspace(0, 2 + 4j, 3, device=device), [0, 1 + 2j, 2 + 4j], xp.complex128)
    assert_same(xp.linspace(-1.5e308, 1.5e308, 3, device=device), [-1.5e308, 0, 1.5e308])


@pytest.mark.parametrize("k", [-9, -1, 0, 2, 9])
def test_triangles(k, device):
    x, host = grid(device, 2, 4, 5)
    assert_same(xp.tril(x, k=k), np.tril(host, k))
    assert_same(xp.triu(x.mT, k=k), np.triu(host.mT, k))
    assert_same(xp.triu(x, k=-(10**30)), host)


@pytest.mark.parametrize("indexing", ["xy", "ij"])
@pytest.mark.parametrize("lengths", [(), (3,), (2, 3), (2, 0, 4), (2, 3, 4)])
def test_meshgrid(lengths, indexing, device):
    got = xp.meshgrid(*(xp.arange(n, device=device) for n in lengths), indexing=indexing)
    want = np.meshgrid(*map(np.arange, lengths), indexing=indexing)
    assert len(got) == len(want)
    for pair in zip(got, want):
        assert_same(*pair)
