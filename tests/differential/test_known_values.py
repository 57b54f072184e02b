"""Results that a random trial may miss, or compares too loosely."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid

both_spellings = pytest.mark.parametrize("module", [np, xp], ids=["numpy", "gparray"])


@both_spellings
@each_line("""
np.clip(u, 100.5, 150.5); np.diff(u, prepend=0); np.diff(u, append=-1); np.dot(u, 2); np.dot(2, u);
np.searchsorted(f, 0.1, side="right"); np.searchsorted(big, 2**24 + 1); np.isin(f, 0.1);
np.isin(0.1, f); np.stack([f[0], 0.1]); np.sum(huge, 0, out=wide); np.cumsum(huge[0], out=wide);
np.prod(huge, 0, out=wide); np.mean(big, out=wide[0, ...]); np.quantile(u, [0, 1])
""")
def test_python_numbers_and_out_keep_their_precision(line, module, device):
    hosts = {
        "u": np.uint8([200, 100]),
        "f": np.float32([0.1, 0.2]),
        "big": np.float32([1, 2**24]),
        "huge": np.full((2, 2), 3e38, np.float32),
        "wide": np.zeros(2),
    }
    ours = {name: xp.asarray(each, device=device, copy=True) for name, each in hosts.items()}
    assert_same(eval(line, {"np": module, **ours}), eval(line, {"np": np, **hosts}))


@both_spellings
@each_line("""
np.sort(x, 0); np.sort(x.T, 0); np.sort(x.T, 2); np.argsort(x, 0); np.argsort(x.T, 1);
np.fft.fft(x, axis=0); np.fft.rfft(x.T, axis=0); np.fft.irfft(x, axis=1); np.fft.fftn(x.T);
np.pad(x.T, 1); np.pad(x.T, 1, "edge"); np.argmax(x.T, 1)
""")
def test_results_have_numpys_strides(line, module, device):
    x, host = grid(device, 2, 3, 4, dtype=np.float64)
    assert eval(line, {"np": module, "x": x}).strides == eval(line, {"np": np, "x": host}).strides
