"""NumPy's functions and ufuncs on our arrays: on the device, or on a copy with a warning."""

import gc
import io
import weakref

import numpy as np
import pandas as pd
import pytest
import scipy.special
import xarray

import gparray as xp
from gparray._functions.arguments import host_copies
from tests.support import assert_same, each_line, grid, host_copy_warning, kernels_of

UFUNCS = sorted(
    {each for each in vars(np).values() if isinstance(each, np.ufunc)},
    key=lambda each: each.__name__,
)
WRAPPERS = {
    "matrix": np.asmatrix,
    "masked": lambda data: np.ma.masked_less(data, 2),
    "pandas": lambda data: pd.Series(data[0]),
    "xarray": xarray.DataArray,
}
# `x` is a matrix of floats, `s` a symmetric one, and `i` a vector of integers.
ON_DEVICE = """
np.float32(2) * x; np.ones(4) + x; np.ones((2, 3)) @ x; np.ones(4) < x; np.sqrt(i); np.hypot(i, 2);
np.add.reduce(x); np.maximum.reduce(x, 1, keepdims=True); np.multiply.accumulate(i);
np.logical_or.reduce(x, axis=None); np.all(x, 0); np.any(x); np.argmax(x, axis=1); np.argmin(x);
np.argsort(x, None); np.cumprod(i); np.cumsum(x); np.diagonal(x, 1); np.dot(x, s); np.dot(2, x);
np.dot([1, 2, 3], x); np.max(x, 0); np.amax(x); np.min(x); np.amin(x, out=None); np.mean(x, 1);
np.nonzero(i); np.prod(i, dtype=float); np.ravel(x, "F"); np.repeat(i, 2); np.round(x, 1);
np.around(x); np.searchsorted([0, 2], i); np.squeeze(x[:1]); np.std(x, ddof=1); np.sum(x, axis=0);
np.take(x, i); np.trace(x); np.var(x, 0); np.astype(x, np.int8); np.bincount(i);
np.broadcast_arrays(x, i); np.broadcast_to(i, (2, 4)); np.convolve(i, [1, 2], mode="same");
np.cumulative_prod(i); np.cumulative_sum(x, axis=1); np.diag(i); np.isin(i, [1]);
np.matrix_transpose(x); np.meshgrid(i, i); np.moveaxis(x, 0, 1); np.nanargmax(x); np.nanargmin(x);
np.nancumprod(i); np.nancumsum(x, 1); np.nanmax(x); np.nanmean(x, axis=0); np.nanmedian(x);
np.nanmin(x, 1); np.nanprod(i); np.nanstd(x, ddof=1); np.nansum(x); np.nanvar(x); np.median(x, 0);
np.swapaxes(x, 0, 1); np.tile(i, 2); np.unique_all(i); np.unique_counts(i); np.unique_inverse(i);
np.sort(np.unique_values(i)); np.unravel_index(i, (2, 2)); np.unstack(x); np.clip(i, 0.5, 2);
np.clip(x, max=1); np.concatenate([x, np.ones((1, 4))]); np.copy(x); np.count_nonzero(x, 0);
np.diff(x, 1, 0); np.einsum("ij,j", x, i); np.empty_like(x[:0]); np.expand_dims(x, 1); np.flip(x);
np.full_like(x, 2); np.imag(x); np.ones_like(x, int); np.pad(i, 2, "edge"); np.real(x);
np.reshape(x, -1); np.roll(x, 1, 0); np.sort(x, None); np.stack([i, i], 1); np.transpose(x);
np.take_along_axis(x, i[None], 1); np.tensordot(x, s, 1); np.tril(x); np.triu(x, 1); np.where(i);
np.where(x > 1, x, 0); np.zeros_like(x); np.asarray([1, 2], like=x); np.zeros(3, like=x);
np.arange(1, 5, like=x); np.fft.fft(x, 3, 0); np.fft.ifft(x); np.fft.rfft(x); np.fft.irfft(x);
np.fft.hfft(x); np.fft.ihfft(x); np.fft.fftn(x); np.fft.ifftn(x); np.fft.rfftn(x, norm="ortho");
np.fft.irfftn(x); np.fft.fftshift(x); np.fft.ifftshift(x, 0); np.linalg.norm(x);
np.linalg.norm(x, 1); np.linalg.norm(x, 1, 0); abs(np.linalg.qr(s)[1]); np.linalg.svd(x, False)[1];
np.linalg.cholesky(s); np.linalg.cross(x[:, :3], s[0, :3]); np.linalg.det(s); np.linalg.inv(s);
np.linalg.diagonal(x); np.linalg.eigh(s)[0]; np.linalg.eigvalsh(s); np.linalg.lstsq(s, i)[0];
np.linalg.matmul(x, s); np.linalg.matrix_norm(x); np.linalg.matrix_power(s, 2);
np.linalg.matrix_transpose(x); np.linalg.outer(i, i); np.linalg.slogdet(s); np.linalg.solve(s, i);
np.linalg.svdvals(x); np.linalg.tensordot(x, s, axes=1); np.linalg.trace(x); np.linalg.vecdot(x, x);
np.linalg.vector_norm(x); np.linalg.norm(x[None], 2, (1, 2)); np.percentile(x, 30); np.cov(x);
np.quantile(x, [0.1], axis=0, method="lower"); np.corrcoef(x, i); np.histogram(x, "auto");
np.hstack([x, x]); np.vstack([x, i]); tuple(np.split(x, 2, 1)); np.interp(x, [0, 3], [1, 2]);
np.add(i, i, dtype=float); np.less(x, i, dtype=bool); np.array(i, ndmin=2, dtype=float, like=x);
np.zeros_like(x, shape=(2, 0)); np.full_like(i, 2.5, float, "F", shape=(2, 3));
np.isclose(x, 1, 1); np.nan_to_num(x); np.outer(x, i); np.add.outer(i, x);
np.hypot.outer(i, i); np.multiply.outer([1, 2], i, dtype=float); np.less.outer(x, 2);
np.sum(x, where=x > 1); np.block([[x], [x]]); np.histogram(x, "doane")[0];
np.fmax(x, 1); np.fmax.outer(i, i); np.add(x, 1, dtype="f4"); np.modf(x)[0]; np.sum(a=x);
np.tril(i); np.take(i, [9], mode="wrap"); np.einsum(x, [0, 1], [1]);
np.maximum.reduce(x, initial=9); np.percentile(x, 30, method="hazen"); np.ones_like(x, order="A");
np.tile(A=i, reps=2);
np.searchsorted(np.sort(i), v=x); np.gradient(x, axis=0); np.asanyarray(1, like=x);
np.identity(2, like=x); np.tri(2, 3, like=x); np.asfortranarray([[1, 2]], like=x);
np.eye(2, M=3, order="F", like=x); np.lib.stride_tricks.sliding_window_view(x, 2, 1)
"""
ON_HOST = """
np.reciprocal(i + 1); np.unique(i); np.emath.sqrt(x - 1); np.linalg.eigvals(s); np.linalg.pinv(x);
np.linspace(x.min(), 9, 3); np.apply_along_axis(np.sum, 0, x); np.zeros_like(x, object);
np.sum(x, 0, None, np.zeros(4))
"""


def results(code, device):
    """What the code gives for our arrays, and for NumPy's."""
    x = np.random.default_rng(0).random((3, 4)) * 3
    hosts = {"x": x, "s": x.T @ x + np.eye(4), "i": np.array([1, 0, 3, 1])}
    ours = {name: xp.asarray(each, device=device, copy=True) for name, each in hosts.items()}
    return eval(code, {"np": np, **ours}), eval(code, {"np": np, **hosts})


@each_line(ON_DEVICE)
def test_stays_on_the_device(line, device):
    got, want = results(line, device)
    for ours, theirs in zip(got, want, strict=True) if isinstance(want, tuple) else [(got, want)]:
        assert (type(ours), ours.device) == (xp.Array, device)
        np.testing.assert_allclose(xp.to_numpy(ours), theirs, 1e-11, 1e-13, strict=True)


def test_comparisons_of_whole_arrays_give_bools(device):
    x, host = grid(device, 2, 3)
    assert (np.allclose(x, host + 1e-9), np.array_equal(host + 1, x)) == (True, False)


def test_questions_about_an_array_run_no_kernel(device):
    x = xp.ones((2, 3), dtype=xp.float32, device=device) * 2
    with xp.profile() as profile:
        assert (np.shape(x), np.ndim(x), np.size(x), np.size(x, 1)) == ((2, 3), 2, 6, 3)
        assert (np.iscomplexobj(x), np.isrealobj(x), np.can_cast(x, float)) == (False, True, True)
        assert np.result_type(x, 1j) == np.complex64
    assert not profile.kernels


@pytest.mark.parametrize("ufunc", UFUNCS, ids=lambda each: each.__name__)
@np.errstate(all="ignore")
@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_every_ufunc_gives_numpys_result(ufunc, device):
    for dtype in (np.int16, np.float64):
        x, host = grid(device, 3, 3, dtype=dtype)
        try:
            want = ufunc(*[host / 4 if dtype == np.float64 else host, host.T + 1][: ufunc.nin])
        except TypeError:
            continue
        got = ufunc(*[x / 4 if dtype == np.float64 else x, x.T + 1][: ufunc.nin])
        for ours, theirs in zip(got, want) if ufunc.nout > 1 else [(got, want)]:
            np.testing.assert_allclose(xp.to_numpy(ours), theirs, 1e-6, strict=True)


def test_ufuncs_fuse_and_those_of_scipy_do_too(device):
    x, host = grid(device, 50, dtype=np.float64)
    (kernel,), got = kernels_of(lambda: scipy.special.ndtr.__wrapped__(np.exp(np.float32(-2) * x)))
    assert kernel.operations == ("multiply", "exp", "ndtr")
    assert_same(got, scipy.special.ndtr(np.exp(-2 * host)), ulps=8)


@each_line(ON_HOST)
def test_what_we_lack_runs_on_a_copy_with_a_warning(line, device):
    with host_copy_warning(device, "no counterpart"):
        got, want = results(line, device)
    assert isinstance(got, (np.ndarray, np.generic))
    np.testing.assert_array_equal(got, want, strict=True)


@each_line("""
np.where(i > 0, "yes", "no"); np.where(i > 0, None, None); np.broadcast_arrays(i, None)[1];
np.concatenate([i, np.array(["a"])]); np.stack([i, [None] * 4]);
np.isin(i, np.ma.masked_less([1, 3], 2))
""")
def test_what_is_no_number_is_left_to_numpy(line, device):
    with host_copy_warning(device):
        got, want = results(line, device)
    assert got.tolist() == want.tolist()


def test_save(device):
    (x, host), file = grid(device, 3, 4), io.BytesIO()
    with host_copy_warning(device, "save"):
        np.save(file, x)
    assert_same(np.load(io.BytesIO(file.getvalue())), host)


def test_writes_reach_the_array(device):
    x, host = grid(device, 3, 4, dtype=np.float64)
    for each in (x, host):
        assert np.add(each, 1, out=each) is each
        np.negative(each[0, 0], out=each[1])
        np.sum(each, axis=0, out=each[2])
        np.copyto(each[0], 7)
        np.put_along_axis(each, np.array([[1]]), 0, 1)
        np.fill_diagonal(each, 5)
        np.put(each, [3], 9)
        np.add.at(each, ([0, 0], [3, 3]), 1)
        np.copyto(each, 8, where=each == 0)
        np.nancumsum(each, 0, out=each)
    assert_same(x, host)
    total = np.ones(4)
    with host_copy_warning(device):
        total += x[0]
    assert_same(total, host[0] + 1)
    with pytest.raises(TypeError, match="no cast from float64 to int64"):
        np.divide(x, 2, out=x.astype(int))


@each_line("np.copyto(a, x); np.put(a, x, 9); np.putmask(a, x > 0, x); np.place(a, x > 0, x)")
def test_writes_reach_one_of_numpys_arrays(line, device):
    (x, host), got, want = grid(device, 3), np.full(3, 7), np.full(3, 7)
    with host_copy_warning(device):
        eval(line, {"np": np, "a": got, "x": x})
    eval(line, {"np": np, "a": want, "x": host})
    assert got.tolist() == want.tolist() != [7, 7, 7]


@each_line("""
np.reciprocal(x > 0, out=x); np.put(x, [0], np.ma.array([9])); np.copyto(x, np.ma.array(9));
np.fill_diagonal(x, np.ma.array(0)); np.cumsum(x, 0, np.longdouble, x)
""")
@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_a_write_into_the_copy_raises(line, device):
    x, host = grid(device, 3, 3, dtype=np.float64)
    with pytest.raises(ValueError, match="would write into a read-only host copy"):
        eval(line, {"np": np, "x": x})
    assert_same(x, host)


@each_line("""
np.flipud(x); np.fliplr(x); np.rot90(x); np.atleast_3d(x); np.atleast_2d(x[0], x)[0];
np.rollaxis(x, 1); np.array_split(x, 2)[1]; np.hsplit(x, [1])[1]; np.vsplit(x, 1)[0];
np.dsplit(x[None], [2])[0]; np.lib.stride_tricks.sliding_window_view(x, 1, 0, writeable=True);
np.flipud(m=x); np.real_if_close(x); np.einsum(x, [0, 1], [1, 0]); np.ix_(x[0], [0])[0];
np.meshgrid(x[0], [1], copy=False)[0]
""")
def test_a_view_takes_no_copy(line, device, monkeypatch):
    monkeypatch.delattr(host_copies, "snapshot")
    check_view(line, device)


@each_line("""
np.broadcast_arrays(x, None)[0]; np.apply_over_axes(np.flip, x, 0);
np.atleast_3d(x, None)[0]; np.meshgrid(x[0], ["a"], copy=False)[0]
""")
def test_a_view_of_the_host_copy_becomes_a_view_of_the_array(line, device):
    with host_copy_warning(device):
        check_view(line, device)


def check_view(line, device):
    for key in (np.s_[...], np.s_[::-1, 1::2]):
        whole, host = grid(device, 3, 6)
        ours, theirs = (eval(line, {"np": np, "x": each[key]}) for each in (whole, host))
        whole += 10
        host += 10
        assert_same(ours, theirs)
        ours[...] = theirs[...] = -1
        assert_same(whole, host)


def test_views_of_parts_and_of_nothing(device):
    z = xp.asarray([1 + 0j, 2], device=device)
    np.real_if_close(z)[0] = 7
    assert z.tolist() == [7, 2]
    assert np.atleast_1d(z) is z
    assert [part.shape for part in np.array_split(z, 3)] == [(1,), (1,), (0,)]
    assert np.flipud(z[:0]).device == device


def test_overlapping_windows_follow_the_array_and_refuse_writes(device):
    x = xp.arange(4, device=device)
    windows = np.lib.stride_tricks.sliding_window_view(x, 3)
    x += 1
    assert windows.tolist() == [[1, 2, 3], [2, 3, 4]]
    with pytest.raises(ValueError, match="sliding_window_view made it read-only"):
        windows[0] = 0


def test_gradients_pass_through_numpys_views(device):
    def loss(x):
        return xp.sum(np.lib.stride_tricks.sliding_window_view(np.flipud(x)[1:], 2))

    assert xp.grad(loss)(xp.ones(4, device=device)).tolist() == [1, 2, 1, 0]


def test_memory_is_shared_with_numpy_only_on_the_cpu(device):
    host = np.arange(4.0)
    x = xp.asarray(host, device=device)
    assert np.shares_memory(host[1:], x) == np.may_share_memory(x, host) == (device == "cpu")
    assert not np.shares_memory(host[:2], x[2:])


@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_a_host_copy_is_freed_when_the_call_ends(device):
    copies = []
    gc.disable()
    try:
        x = xp.ones(3, device=device)
        np.apply_over_axes(lambda copy, _: copies.append(weakref.ref(copy)) or copy + 1, x, 0)
        assert [each() for each in copies] == [None]
    finally:
        gc.enable()


@each_line("""
np.multiply(x, other); np.dot(x, other); np.clip(x, other, 9); np.concatenate([x, other]);
np.add(other, x); np.stack([other, x]); np.where(x > 1, other, x); np.outer(x, other)
""")
@pytest.mark.parametrize("wrap", WRAPPERS.values(), ids=WRAPPERS)
@pytest.mark.filterwarnings("ignore")
def test_other_libraries_types_get_numpys_result(line, wrap, device):
    x, host = grid(device, 2, 2, dtype=np.float64)
    other = wrap(host + 1)
    try:
        want = eval(line, {"np": np, "x": host, "other": other})
    except Exception as error:
        with pytest.raises((type(error), TypeError)):
            eval(line, {"np": np, "x": x, "other": other})
        return
    got = eval(line, {"np": np, "x": x, "other": other})
    assert type(got) is type(want)
    assert np.asarray(got).tolist() == np.asarray(want).tolist()


def test_a_unit_that_numpy_would_drop_is_refused(device):
    class Length:
        def __array__(self, dtype=None, copy=None):
            return np.array(2.0)

        def __array_function__(self, *arguments):
            return NotImplemented

    with pytest.raises(TypeError):
        np.full_like(xp.ones(2, device=device), Length())


def test_other_types_get_their_turn():
    class Wrapper:
        def __array_ufunc__(self, *arguments, **keywords):
            return "ufunc"

        def __array_function__(self, *arguments):
            return "function"

    x = xp.ones(2, device="cpu")
    assert (np.add(x, Wrapper()), np.concatenate([x, Wrapper()])) == ("ufunc", "function")
    assert np.add(pd.Series([1, 2]), x).tolist() == [2, 3]
    assert not hasattr(x, "__cuda_array_interface__")
