"""The functions that we take from NumPy give NumPy's results."""

import warnings

import numpy as np
import pytest

import gparray as xp
from tests.support import INF, NAN, assert_same, grid, kernels_of

NAN_REDUCTIONS = [
    "nansum",
    "nanprod",
    "nanmin",
    "nanmax",
    "nanmean",
    "nanvar",
    "nanstd",
    "nanmedian",
    "median",
]


def random(*shape, dtype=np.float64):
    parts = np.random.default_rng(sum(shape)).standard_normal((2, *shape)) * 3
    return np.asarray(parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]).astype(
        dtype
    )


def check(name, device, *arguments, module=(xp, np), **keywords):
    """NumPy arrays among the arguments go to the device."""
    given = [
        xp.asarray(x, device=device, copy=True) if type(x) is np.ndarray else x for x in arguments
    ]
    got = getattr(module[0], name)(*given, **keywords)
    with warnings.catch_warnings(action="ignore"):
        want = getattr(module[1], name)(*arguments, **keywords)
    for ours, theirs in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert ours.device == device
        tolerance = 1e-4 if np.asarray(theirs).dtype in (np.float32, np.complex64) else 1e-11
        np.testing.assert_allclose(xp.to_numpy(ours), theirs, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("dtype", [np.bool_, np.int16, np.float32, np.float64])
@pytest.mark.parametrize("name", NAN_REDUCTIONS)
def test_reductions(name, dtype, device):
    x = random(4, 5, 6, dtype=dtype)
    if x.dtype.kind == "f":
        x[0, 1, 2] = x[1, 2] = x[2, :, 3] = NAN
        x[3, 0, :4] = -INF
    for axis in (None, 1, -1, (0, 2)):
        check(name, device, x, axis)
    check(name, device, x[3, 1:].T, axis=0, keepdims=True)
    check(name, device, x[3, 1, 0, ...])


def test_options_and_limits_of_nan_reductions(device):
    x = random(5, 6, dtype=np.complex64)
    x[1, 2] = x[3, 1:] = NAN
    for name in ("nanvar", "nanstd"):
        check(name, device, x, axis=1, ddof=1)
    for name in ("nansum", "nanmean"):
        check(name, device, x, 0, np.complex128)
    for name in ("nancumsum", "nancumprod"):
        check(name, device, x)
        check(name, device, x.real, 1)
    for name in ("median", "nanmedian", "nanmean"):
        check(name, device, np.empty((3, 0)), 1)
    assert_same(xp.median(xp.asarray([1e308, 1.5e308], device=device)), 1.25e308)
    assert_same(xp.nanmean(xp.ones(70_000, dtype=xp.float16, device=device)), np.float16(1))
    narrow = xp.asarray([NAN, -3, -2], dtype=xp.float8_e4m3fn, device=device)
    assert_same(xp.nanmax(narrow), -2, xp.float8_e4m3fn)


def test_places_of_extremes_pass_over_nan(device):
    x = random(5, 6)
    x[0, 0] = x[2, 1:] = NAN
    for name in ("nanargmax", "nanargmin"):
        for axis in (None, 0, 1):
            check(name, device, x, axis)
        with pytest.raises(ValueError, match="nothing but NaN"):
            getattr(xp, name)(xp.asarray(x[2, 1:], device=device))
    assert int(xp.nanargmax(xp.asarray([NAN, -INF], device=device))) == 1


@pytest.mark.parametrize("bins", [1, 5, 31, 32, 3000])
def test_bincount(bins, device):
    generator = np.random.default_rng(bins)
    keys = generator.integers(0, bins, 4000).astype(np.int16) // 2 * 2
    weights = generator.standard_normal(4000, np.float32)
    check("bincount", device, keys)
    check("bincount", device, keys, weights, minlength=7)
    weights[:2] = INF, 1e30  # Neither may reach another bin.
    check("bincount", device, keys, weights)


def test_bincount_of_little_or_bad_input(device):
    check("bincount", device, np.zeros(0, int), minlength=3)
    check("bincount", device, np.array([True, False, True]), [1, 2, 4])
    for x, weights, error, message in (
        ([1, -2], None, ValueError, "negative value -2"),
        ([1.0], None, TypeError, "needs integers"),
        ([[1]], None, ValueError, "needs a vector"),
        ([1, 2], [1], ValueError, "weights have shape"),
    ):
        with pytest.raises(error, match=message):
            xp.bincount(xp.asarray(x, device=device), weights)


def test_unravel_index(device):
    for order in "CF":
        check(
            "unravel_index", device, np.arange(24, dtype=np.uint8).reshape(4, 6), (2, 3, 4), order
        )
    with pytest.raises(ValueError, match="index 6 is out of range"):
        xp.unravel_index(xp.asarray([0, 6], device=device), (2, 3))


def test_logspace(device):
    assert_same(xp.logspace(-3, 2, 11, device=device), np.logspace(-3, 2, 11), ulps=8)
    assert_same(xp.logspace(0, 4, 4, False, 2, xp.int8, device=device), [1, 2, 4, 8], np.int8)


def test_swapaxes_and_diag(device):
    check("swapaxes", device, random(2, 3, 4), 0, -1)
    for k in (0, 2, -1, 9):
        check("diag", device, random(3, 4), k)
        check("diag", device, random(3, dtype=np.int8), k)
    with pytest.raises(ValueError, match="a vector or a matrix"):
        xp.diag(xp.ones((1, 1, 1), device=device))


@pytest.mark.parametrize("axis", [0, -1, None])
def test_put_along_axis(axis, device):
    x, host = grid(device, 4, 4)
    indices = np.array([3, -9, 3]) if axis is None else np.array([[0], [-1], [2], [2]])
    np.put_along_axis(host.T, indices, -indices - 1, axis) if axis is not None else host.T.put(
        indices, -indices - 1
    )
    xp.put_along_axis(x.T, indices, -indices - 1, axis)
    assert_same(x, host)
    with pytest.raises(IndexError, match="out of range"):
        xp.put_along_axis(x, indices * 9, 0, axis)
    assert_same(x, host)


@pytest.mark.parametrize("mode", ["constant", "edge", "reflect", "symmetric", "wrap"])
def test_pad(mode, device):
    for widths in (0, 2, (1, 9), [(0, 1), (5, 0), (2, 3)]):
        check("pad", device, random(3, 1, 4, dtype=np.int32), widths, mode)


def test_pad_with_values_or_bad_input(device):
    check("pad", device, random(2, 3), 1, constant_values=[(1, 2), (3, NAN)])
    check("pad", device, np.zeros((0, 2)), 1, constant_values=7)
    x = xp.ones((0, 2), device=device)
    for arguments, error, message in (
        ((-1,), ValueError, "negative"),
        ((1.5,), TypeError, "integers"),
        (([1, 2, 3],), ValueError, "no pair"),
        ((1, "nearest"), ValueError, "mode must be"),
        ((1, "wrap"), ValueError, "empty axis 0"),
    ):
        with pytest.raises(error, match=message):
            xp.pad(x, *arguments)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolve(mode, device):
    for first, second in ((50, 7), (6, 50), (4, 4), (1, 1)):
        for dtype in (np.bool_, np.int32, np.complex64):
            check("convolve", device, random(first, dtype=dtype), random(second, dtype=dtype), mode)
    check("convolve", device, np.arange(1.0, 5), [INF, 1, 2], mode)
    with pytest.raises(ValueError, match="two vectors with elements"):
        xp.convolve(xp.ones(0, device=device), [1], mode)


@pytest.mark.parametrize(
    ("subscripts", "shapes"),
    [
        ("ij,jk", [(3, 4), (4, 5)]),
        ("ij, jk -> ki", [(3, 1), (4, 5)]),
        ("ba", [(3, 4)]),
        ("ii", [(4, 4)]),
        ("iji->ji", [(4, 2, 4)]),
        ("i,i", [(9,), (9,)]),
        ("i,j", [(3,), (4,)]),
        (",i->", [(), (4,)]),
        ("ij,ij->i", [(30, 4), (30, 4)]),
        ("...ij,...jk->...ik", [(2, 1, 3, 4), (5, 4, 2)]),
        ("i...,i", [(3, 4, 5), (3,)]),
        ("abcd,dbe,ea->c", [(2, 3, 4, 5), (5, 3, 6), (6, 2)]),
        ("Aa,ab,bc,c", [(2, 3), (3, 4), (4, 5), (5,)]),
        ("ij,jk", [(3, 0), (0, 5)]),
    ],
)
def test_einsum(subscripts, shapes, device):
    for dtype in (np.bool_, np.int8, np.float32, np.complex128):
        check("einsum", device, subscripts, *(random(*shape, dtype=dtype) for shape in shapes))


def test_einsum_needs_no_temporary_for_row_products(device):
    x, _ = grid(device, 300, 40)
    (kernel,), _ = kernels_of(lambda: xp.einsum("ij,ij->i", x, x))
    assert kernel.bytes_written == 300 * 8


@pytest.mark.parametrize(
    ("subscripts", "message"),
    [
        ("ij", "names 1 operands"),
        ("i,jk", "do not fit shape"),
        ("i1,jk", "must be letters"),
        ("ij,jk", "extents of 'j'"),
        ("ii,jk", "extents of 'i'"),
        ("ij,ij->k", "distinct labels"),
        ("ij,ij->ii", "distinct labels"),
        ("...j,...j->j", "needs an ellipsis"),
    ],
)
def test_einsum_refuses(subscripts, message, device):
    x = xp.ones((2, 3), device=device)
    with pytest.raises(ValueError, match=message):
        xp.einsum(subscripts, x, x)


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.complex128])
def test_lstsq(dtype, device):
    linalg = (xp.linalg, np.linalg)
    for rows, columns in ((9, 4), (4, 4), (3, 6)):
        a = random(rows, columns, dtype=dtype)
        check("lstsq", device, a, random(rows, dtype=dtype), module=linalg)
        check("lstsq", device, a, random(rows, 2), module=linalg, rcond=0.5)
    a = random(9, 4, dtype=dtype)
    a[:, 1] = a[:, 0]
    check("lstsq", device, a, random(9), module=linalg)
    with pytest.raises(xp.linalg.LinAlgError, match="as many rows"):
        xp.linalg.lstsq(xp.asarray(a, device=device), [1, 2])
