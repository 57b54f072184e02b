import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._core import dtypes
from tests.support import assert_same, each_dtype, random_values


@each_dtype(dtypes.COMPLEX)
@pytest.mark.parametrize("length", [128, 1000, 1009, 2**14])
@pytest.mark.parametrize(
    "name", ["fft", "ifft", "rfft", "irfft", "hfft", "ihfft", "irfftn", "rfftn"]
)
def test_long_transforms_follow_numpy(dtype, length, name, device):
    """The input is not Hermitian, and starts at an address that cuFFT would refuse."""
    host = random_values(dtype, 2 * length + 1)
    host = host.real.copy() if name in ("rfft", "ihfft", "rfftn") else host
    x = xp.asarray(host, device=device, copy=True)
    options = {"s": (2, length), "axes": (0, 1)} if name.endswith("n") else {"n": length}
    got = getattr(xp.fft, name)(xp.reshape(x[1:], (2, -1)), **options)
    want = getattr(np.fft, name)(host[1:].reshape(2, -1), **options)
    assert got.dtype == want.dtype
    assert abs(xp.to_numpy(got) - want).max() < 30 * np.finfo(dtype).eps * abs(want).max()
    assert_same(x, host)


@each_dtype(dtypes.COMPLEX)
@pytest.mark.parametrize("shape", [(7, 3, 9), (5, 1, 8), (3, 2, 5, 2)])
@pytest.mark.parametrize("name", ["rfftn", "irfftn"])
def test_a_stack_that_goes_in_parts(dtype, shape, name, gpu, monkeypatch):
    monkeypatch.setattr(limits, "FFT_PART_BYTES", 100)
    host = random_values(dtype, np.prod(shape)).reshape(shape)
    host = host.real.copy() if name == "rfftn" else host
    x = xp.asarray(host, device=gpu, copy=True)
    for first in range(len(shape)):
        options = {"s": shape[first:], "axes": range(first, len(shape))}
        got, want = getattr(xp.fft, name)(x, **options), getattr(np.fft, name)(host, **options)
        assert (got.shape, got.dtype) == (want.shape, want.dtype)
        assert abs(xp.to_numpy(got) - want).max() < 30 * np.finfo(dtype).eps * abs(want).max()
    assert_same(x, host)


@pytest.mark.parametrize("name", ["fftfreq", "rfftfreq"])
@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_frequencies(name, n, device):
    got = getattr(xp.fft, name)(n, d=0.3, dtype=xp.float32, device=device)
    assert got.device == device
    assert_same(got, getattr(np.fft, name)(n, 0.3).astype(np.float32))


def test_empty_stacks_and_no_axes(device):
    x = xp.ones((0, 6), device=device)
    assert xp.fft.rfft(x).shape == (0, 4) and xp.fft.irfft(x).shape == (0, 10)
    assert_same(xp.fft.fft(x, n=2, axis=0), np.zeros((2, 6), complex))
    z = xp.ones(3, dtype=xp.complex64, device=device)
    assert xp.fft.fftn(z, axes=()) is z  # As in NumPy.
