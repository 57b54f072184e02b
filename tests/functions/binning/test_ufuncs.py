"""The attributes, keywords and methods of ufunc objects, called directly and through NumPy."""

import copy
import inspect
import pickle

import numpy as np
import pytest

import gparray as xp
from tests.functions.binning.comparing import check
from tests.support import assert_same, each_line, kernels_of

RANDOM = np.random.default_rng(0)
ARRAYS = {
    "x": RANDOM.integers(1, 9, (7, 4)) / 4,
    "v": RANDOM.integers(-9, 9, 7) / 4,
    "n": RANDOM.integers(-9, 9, (7, 4), np.int32),
    "b": RANDOM.random((7, 4)) < 0.6,
    "k": np.array([2, 0, -1, 2, 6, 2, -5]),
    "out": np.full((7, 4), 5.0),
}
UFUNCS = [name for name in xp.__all__ if isinstance(getattr(xp, name), type(xp.add))]
both_modules = pytest.mark.parametrize("module", [xp, np], ids=["gparray", "numpy"])


def test_attributes_are_numpys():
    assert len(UFUNCS) > 70
    for name in UFUNCS:
        ours, theirs = getattr(xp, name), getattr(np, name, np.sqrt)
        for attribute in ("nin", "nout", "nargs", "identity", "signature"):
            assert getattr(ours, attribute) == getattr(theirs, attribute), (name, attribute)
        assert pickle.loads(pickle.dumps(ours)) is ours is copy.deepcopy(ours)
    assert repr(xp.add) == "<ufunc 'add'>"
    assert list(inspect.signature(xp.add).parameters) == ["x1", "x2", "out", "where"]


@both_modules
@each_line("""
m.add(n, n, dtype="f4"); m.add(x, 1, dtype="f4"); m.sqrt(n * n, dtype="f8"); m.add(x, x, dtype=int);
m.add(x, x, dtype=int, casting="unsafe"); m.less(x, 1, dtype=bool); m.less(x, 1, dtype="f4");
m.multiply(n, 0.5, out=n); m.multiply(n, 0.5, out=n, casting="unsafe"); m.add(n, x, casting="no");
m.add(n, n, out=out, casting="safe"); m.add(n, n, out=out, casting="no"); m.add(x, x, out);
m.add(x, 1, out=out, where=b); m.add(x, 1, out=(out,), where=b[0], dtype="f4"); m.add(x, x, None);
m.add(x[0], 1, out=out); m.add(x, 1, out=out[0]); m.add(x); m.add(x, x, out, out); m.add(x, x, a=1);
m.add(x, x, out, out=out); m.add(x, x, order="F").ravel("K"); m.abs(x * 1j, dtype="f4");
m.negative(x, out=out, where=False); m.power(n, -1, out=n); m.greater(n, 2**40, out=b);
m.divide(n, 2, dtype="f4"); m.add(x, x, out=(None,)); m.add(x, x, casting="any")
""")
def test_keywords(module, line, device):
    check(line, device, ARRAYS, module=module)


@pytest.mark.parametrize(
    ("name", "array"),
    [
        *[(name, "x") for name in ("add", "maximum", "hypot", "subtract", "divide")],
        *[(name, "n") for name in ("multiply", "minimum", "bitwise_and", "subtract")],
        *[(name, "b") for name in ("add", "logical_xor", "logical_and", "equal")],
    ],
)
@each_line("""
f.reduce(a); f.reduce(a, 1, keepdims=True); f.reduce(a, None); f.reduce(a, ()); f.reduce(a[:0]);
f.reduce(a[:1]); f.reduce(a[0, 0]); f.reduce(a, initial=1); f.reduce(a[:0], initial=1);
f.reduce(a, 1, where=b); f.reduce(a, 1, where=b, initial=1); f.reduce(a[0]); f.reduce(a, 2);
f.accumulate(a); f.accumulate(a, 1); f.accumulate(a[:0]); f.accumulate(a[0, 0]);
f.reduceat(a, [0, 3, 3, 1, 6]); f.reduceat(a, [1], 1); f.reduceat(a, [7]); f.reduceat(a, [-1]);
f.at(a, k, a[::-1].copy()); f.at(a, (k, k % 4), a[0, 0])
""")
def test_methods(name, array, line, device):
    check(line, device, {"a": ARRAYS[array], "b": ARRAYS["b"], "k": ARRAYS["k"]}, ulps=8, f=name)


@both_modules
@each_line("""
m.add.reduce(n, dtype="i1"); m.add.reduce(n, out=out[0]); m.divide.reduce(n[:2] * n[:2] + 1);
m.logaddexp.reduce(x, (0, 1)); m.hypot.reduce(-v[:1]); m.logical_or.reduce(x); m.sqrt.reduce(x);
m.less.reduce(x); m.less.accumulate(x); m.less.at(x, k, 1);
m.maximum.reduce(x, initial=None); m.add.reduce(x[:0], initial=None); m.sqrt.outer(x, x);
m.multiply.accumulate(x, out=out); m.add.accumulate(n, dtype="f4"); m.power.accumulate(x[:3]);
m.add.reduceat(n, k % 7, dtype="f4"); m.add.reduceat(x, k[:0]); m.add.outer(v, v, dtype="f4");
m.add.at(v, k, v + 0); m.add.at(v, [1, 1], 2); m.add.at(v, 3, 2);
m.add.at(v, slice(2), v[:2].copy());
m.add.at(x, (slice(None), [1, 1, 3]), v[:, None]); m.add.at(x, (k[:, None], [0, 0]), [1, 2]);
m.add.at(x, b, 1); m.add.at(x, b[:, 0], x[0].copy()); m.add.at(x.T[::-1], ([0, 0], 2), 1.5);
m.add.at(x, (..., None, [0, 0]), 1); m.add.at(v, [], 1); m.add.at(v, [0, 7], 1);
m.add.at(v, k - 3, 1); m.add.at(v, k, v[:3]); m.add.at(v, k); m.negative.at(v, k, 1);
m.add.at(v, [0.5], 1); m.add.at(n, k, x * 3); m.add.at(n, k, 2**40 + 1); m.add.at(v, k, n[:, 0]);
m.subtract.at(v, k, b[:, 0]); m.subtract.at(n, k, 3); m.negative.at(v, k); m.sqrt.at(x, k);
m.maximum.at(n, k, 2); m.maximum.at(v, k, x[:, 0]); m.minimum.at(v, k, np.nan);
m.bitwise_or.at(n, k, 6); m.logical_and.at(v, k, b[:, 0]); m.add.at(x, (k, k[:2]), 1)
""")
def test_more_methods(module, line, device):
    check(line, device, ARRAYS, module=module, ulps=8)


def test_a_dtype_is_never_ignored(device):
    with pytest.raises(TypeError, match=r"^reciprocal cannot give int64"):
        xp.reciprocal(xp.arange(1, 3, device=device), dtype=xp.int64)


def test_numpy_promotes_integers_for_its_methods(device):
    check("m.hypot.reduce(n)", device, ARRAYS, module=np, ulps=8)


def test_at_reads_the_old_values_of_an_overlapping_operand(device):
    x = xp.asarray([1.0, 2.0, 4.0], device=device)
    xp.add.at(x, [1, 2, 2], x)
    assert_same(x, [1.0, 3.0, 10.0])


def test_a_failed_update_changes_nothing(device):
    x = xp.asarray([2, 3], device=device)
    with pytest.raises(ValueError, match="negative"):
        xp.pow.at(x, [0, 0], [2, -1])
    with pytest.raises(ValueError, match="broadcast"):
        xp.add.at(xp.broadcast_to(x, (2, 2)), [0], 1)
    with pytest.raises(TypeError, match="gparray array"):
        xp.add.at([1, 2], [0], 1)
    assert_same(x, [2, 3])


@pytest.mark.parametrize("name", ["add", "maximum", "multiply"])
@pytest.mark.parametrize("dtype", ["i2", "u8", "f2", "f4", "c16"])
def test_few_updates_of_a_large_array(name, dtype, device):
    arrays = {
        "a": np.ones((3, 9000, 2), dtype),
        "k": np.array([8999, 5, -1, 5, 5]),
        "w": (np.arange(10).reshape(5, 2) % 4).astype(dtype),
    }
    check("f.at(a[::-1], (k % 3, k), w)", device, arrays, f=name)


@pytest.mark.parametrize("dtype", ["c8", "c16"])
@each_line("z < w; z >= w; m.maximum(z, w); m.minimum(z, w); m.clip(z, -1 + 1j, 1 - 1j); z > 1")
def test_complex_numbers_are_ordered_as_in_numpy(line, dtype, device):
    parts = [-np.inf, -1, 1, 2, np.nan]
    z = np.array([complex(real, imag) for real in parts for imag in parts], dtype)
    check(line, device, {"z": z, "w": z[:, None]})


def test_long_reductions_take_few_kernels(device):
    x = xp.asarray(RANDOM.integers(0, 2**40, 4099), device=device)
    for method in ("reduce", "accumulate"):
        kernels, got = kernels_of(lambda: getattr(xp.bitwise_xor, method)(x))  # noqa: B023
        assert_same(got, getattr(np.bitwise_xor, method)(xp.to_numpy(x)))
        assert len(kernels) < 70
