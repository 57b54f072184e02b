"""A bad axis, shape, index or dtype gives an error that names the function and the values."""

import inspect
import re
from functools import partial

import pytest

import gparray as xp
from gparray import fft, linalg

NAMESPACES = (xp, linalg, fft)
TAKING_AN_AXIS = [
    pytest.param(function, id=name)
    for namespace in NAMESPACES
    for name in namespace.__all__
    if inspect.isfunction(function := getattr(namespace, name))
    and "axis" in inspect.signature(function).parameters
]
OTHER_ARGUMENTS = {
    **{name: [1] for name in ("partition", "argpartition", "nanpercentile", "nanquantile")},
    **{name: [1] for name in ("array_split", "delete", "geomspace", "linspace", "logspace")},
    "append": [[[1, 2, 3]]],
    "insert": [0, 1],
    "put_along_axis": [[[0]], 1],
    "take": [[0]],
    "take_along_axis": [[[0]]],
    "repeat": [2],
    "roll": [1],
    "split": [1],
    "percentile": [1],
    "quantile": [1],
}


@pytest.mark.parametrize("function", TAKING_AN_AXIS)
@pytest.mark.parametrize(("axis", "error"), [(7, IndexError), (-7, ValueError), (1.5, TypeError)])
def test_a_bad_axis(function, axis, error, device):
    name, x = (
        function.__name__,
        xp.ones((3, 3), "u1" if "bits" in function.__name__ else None, device=device),
    )
    first = next(iter(inspect.signature(function).parameters))
    if first == "func1d":
        function = partial(function, xp.sum, arr=x)
    usual = {"arrays": [[x]], "x1": [x, x], "condition": [[True], x], "func1d": []}
    given = [x, x] if name == "cross" else usual.get(first, [x, *OTHER_ARGUMENTS.get(name, [])])
    with pytest.raises(error, match=f"^{name}: .*{axis}"):
        function(*given, axis=axis)


# Each takes a (2, 3) array. The message must hold the words that follow it, in order.
FAULTS = [
    (lambda x: xp.sum(x, axis=(0, -2)), ValueError, "sum (0, -2) twice"),
    (lambda x: xp.sum(x * 1j, dtype=xp.float32), TypeError, "sum complex128 float32"),
    (lambda x: xp.max(x, where=x > 0), ValueError, "max where initial"),
    (lambda x: xp.argmax(x, axis=(0, 1)), TypeError, "argmax (0, 1)"),
    (lambda x: xp.var(x, correction="1"), TypeError, "var correction '1'"),
    (lambda x: xp.cumulative_sum(x), ValueError, "cumulative_sum axis (2, 3)"),
    (lambda x: xp.concat([x, x.T]), ValueError, "concat (2, 3) (3, 2)"),
    (lambda x: xp.concat([x, x[0]]), ValueError, "concat (2, 3) (3,)"),
    (lambda x: xp.concat([]), ValueError, "concat one array"),
    (lambda x: xp.concat(3), TypeError, "concat int"),
    (lambda x: xp.stack([x, x.T]), ValueError, "stack (2, 3) (3, 2)"),
    (lambda x: xp.tile(x, (-1,)), ValueError, "tile -1"),
    (lambda x: xp.tile(x, (2**40, 2**40)), ValueError, "tile too large"),
    (lambda x: xp.repeat(x, [1, -2], axis=0), ValueError, "repeat -2"),
    (lambda x: xp.repeat(x, [1, 2], axis=1), ValueError, "repeat (2,) 3"),
    (lambda x: xp.repeat(x, [2**62] * 3, axis=1), ValueError, "repeat more elements"),
    (lambda x: xp.repeat(x, 1.5), TypeError, "repeat float64"),
    (lambda x: xp.roll(x, (1, 2, 3), axis=(0, 1)), ValueError, "roll 3 2"),
    (lambda x: xp.diff(x, n=-1), ValueError, "diff -1"),
    (lambda x: xp.diff(x, append=x.T), ValueError, "diff (2, 3) (3, 2)"),
    (lambda x: xp.nonzero(x[0, 0]), ValueError, "nonzero 0-d"),
    (lambda x: xp.sort(x[0, 0]), ValueError, "sort -1 0 dimensions"),
    (lambda x: xp.searchsorted(x, 1), ValueError, "searchsorted (2, 3)"),
    (lambda x: xp.searchsorted(x[0], 1, side="up"), ValueError, "searchsorted 'up'"),
    (lambda x: xp.searchsorted(x[0], 1, sorter=[0]), ValueError, "searchsorted (1,) (3,)"),
    (lambda x: xp.searchsorted(x[0], 1, sorter=[0, 1, 5]), IndexError, "searchsorted 5 3"),
    (lambda x: xp.take(x, x), IndexError, "take integers float64"),
    (lambda x: xp.take(x, [2**70]), IndexError, "take indices"),
    (lambda x: xp.take_along_axis(x, [0]), ValueError, "take_along_axis (1,) (2, 3)"),
    (lambda x: x[[0, 1], [0, 1, 2]], IndexError, "indexing (2,) (3,)"),
    (lambda x: x[:, [True, False]], IndexError, "mask (2,) (3,) axis 1"),
    (lambda x: x @ x, ValueError, "matmul (2, 3) (2, 3)"),
    (lambda x: x @ 2, ValueError, "matmul (2, 3) ()"),
    (lambda x: x[:, None] @ x[[0, 0, 0], :, None], ValueError, "matmul (2, 1, 3) (3, 3, 1)"),
    (lambda x: xp.tensordot(x, x, axes=1), ValueError, "tensordot (1,) (2, 3) (0,)"),
    (lambda x: xp.tensordot(x, x, axes=3), ValueError, "tensordot 3 (2, 3)"),
    (lambda x: xp.vecdot(x, x[:, :1]), ValueError, "vecdot (2, 3) (2, 1)"),
    (lambda x: linalg.cross(x, x, axis=0), ValueError, "cross size 2"),
    (lambda x: linalg.outer(x, x[0]), ValueError, "outer (2, 3) (3,)"),
    (lambda x: linalg.inv(x), linalg.LinAlgError, "inv square (2, 3)"),
    (lambda x: linalg.svd(x[0]), linalg.LinAlgError, "svd (3,)"),
    (lambda x: linalg.solve(x[:, :2], x.T), ValueError, "solve (3, 2) (2, 2)"),
    (lambda x: linalg.qr(x, mode="q"), ValueError, "qr 'q'"),
    (lambda x: linalg.matrix_power(x[:, :2], 0.5), TypeError, "matrix_power 0.5"),
    (lambda x: linalg.matrix_norm(x, ord=3), ValueError, "matrix_norm 3"),
    (lambda x: linalg.vector_norm(x, ord="fro"), TypeError, "vector_norm 'fro'"),
    (lambda x: linalg.pinv(x, rtol=1j), TypeError, "pinv complex128"),
    (lambda x: fft.fft(x, n=0), ValueError, "fft 0"),
    (lambda x: fft.fft(x, norm="none"), ValueError, "fft 'none'"),
    (lambda x: fft.rfft(x * 1j), TypeError, "rfft complex128"),
    (lambda x: fft.irfft(x[:, :1]), ValueError, "irfft [0] (2, 1)"),
    (lambda x: fft.fftn(x, s=(2,), axes=(0, 1)), ValueError, "fftn 1 2"),
    (lambda x: fft.fftfreq(4, dtype=xp.int8), TypeError, "fftfreq int8"),
]


@pytest.mark.parametrize(("call", "error", "words"), FAULTS, ids=[fault[2] for fault in FAULTS])
def test_the_message_names_the_fault(call, error, words, device):
    with pytest.raises(error, match=".*".join(map(re.escape, words.split()))):
        call(xp.ones((2, 3), device=device))
