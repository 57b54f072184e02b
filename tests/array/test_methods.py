"""The methods that arrays share with NumPy's."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid, kernels_of

CALLS = """
x.sum(); x.sum(1, "float32", keepdims=True); x.prod(0); x.mean((0, 2)); x.mean(dtype="float32");
x.var(0, ddof=1); x.std(-1); x.max(1); x.min(keepdims=True); x.all(0); x.any(); x.argmax(1);
x.argmin(); x.cumsum(); x.cumsum(1); x.cumprod(0); x.astype("int8"); x.copy(); x.T.copy("K");
x.reshape(6, 4); x.reshape((-1, 2)); x.reshape(4, 6, order="F"); x.ravel(); x.T.ravel("F");
x.flatten(); x[:1, :, :1].squeeze(); x[:1].squeeze(0); x.transpose(); x.transpose(1, 0, 2);
x.transpose([2, 0, 1]); x.swapaxes(0, 1); x.diagonal(1); x.diagonal(0, 2, 1); x.trace();
x.repeat(2); x.repeat([1, 2], 0); x.take([5, 0]); x.take([1], 2); x.nonzero()[1];
x.ravel().searchsorted([3, 9], "right"); (-x).argsort(); (-x).argsort(None); (x * 1j).conj();
(x * 1j).conjugate(); (x / 7).round(2); x.clip(3, 9); x.clip(max=2.5); x.clip(x[0] + 1);
x.astype("uint8").clip(-1, 300); x.dot(x[0].T); x[0, 0].dot([1, 2, 3, 4]); x.dot(x.mT); x.dot(2);
x.real; x.imag; (x * 1j).imag; x.view("float64"); x.view("uint8"); x[:, ::2].view("complex128");
divmod(x, 5)[0]; divmod(50, x + 1)[1]
"""


@each_line(CALLS, "code")
def test_method_agrees_with_numpy(code, device):
    x, host = grid(device, 2, 3, 4)
    got = eval(code, {"x": x})
    want = eval(code.replace(".mT", ".swapaxes(1, 2)"), {"x": host})
    assert got.device == device
    assert_same(got, want, ulps=2 if want.dtype.kind == "f" else 0)


def test_python_values(device):
    x, host = grid(device, 2, 3, dtype=np.float32)
    assert (x.itemsize, x.nbytes, x.T.tolist()) == (4, 24, host.T.tolist())
    assert (x.item(4), x.T.item(-2), x.item(1, 0), x.item((0, 2))) == (4, 2, 3, 2)
    assert type(x[:1, :1].item()) is float and type(x.astype(bool).item(0)) is bool
    assert x.T.tobytes() == host.T.tobytes()
    assert (4 in x, 9 in x, "4" in x) == (True, False, False)
    with pytest.raises(ValueError, match="one element"):
        x.item()


def test_which_results_share_memory(device):
    x, host = grid(device, 2, 3)
    for copy in (x.copy(), x.flatten(), x.astype(x.dtype), x.T.ravel(), x[:, 0].ravel(), x.clip()):
        copy[...] = -1
    assert_same(x, host)
    for view in (x.ravel(), x.reshape(3, 2), x.real, x.view(), x.astype(x.dtype, copy=False)):
        view += 1
    assert_same(x, host + 5)
    assert (x.T.copy().strides, x.copy("F").strides) == ((16, 8), (8, 16))


def test_methods_that_write(device):
    x, host = grid(device, 2, 3, dtype=np.complex64)
    x.imag = x.real[::-1]
    x.real += 1
    assert_same(x, (host + 1 + 1j * host[::-1]).astype(np.complex64))
    y = xp.asarray([[3, 1, 2]], device=device)
    y.sort()
    total = xp.zeros(1, device=device)
    assert y.sum(1, out=total) is total
    assert (y.tolist(), total.tolist()) == ([[1, 2, 3]], [6])
    y.fill(7)
    assert_same(y, [[7, 7, 7]])
    with pytest.raises(TypeError, match="cannot hold"):
        total.cumsum(out=y[0, :1])
    with pytest.raises(ValueError, match="out has shape"):
        y.sum(out=total)
    with pytest.raises(ValueError, match="broadcast view"):
        y.imag[...] = 1


def test_a_view_in_another_dtype_sees_pending_writes(device):
    x, host = grid(device, 40, 6, dtype=np.float32)
    bits, pairs = x.view(xp.int32), x.view(xp.complex64)
    x += 1
    bits += 1
    pairs *= 2
    host += 1
    host.view(np.int32)[...] += 1
    assert_same(kernels_of(lambda: bits + 0)[1], (host * 2).view(np.int32))
    assert_same(x, host * 2)
    for source in (x.T, x[:, :3], x[0, 0]):
        with pytest.raises(ValueError, match="last axis is contiguous"):
            source.view(xp.float64)
    with pytest.raises(ValueError, match="not aligned"):
        x[:, 1:3].view(xp.float64)
