"""Lines and scripts that were written for NumPy run with only the import changed."""

import inspect
import re

import numpy as np
import pytest

import gparray as xp
from gparray._ops.elementwise import BY_NAME
from tests.differential.test_against_numpy import assert_agrees
from tests.support import (
    INF,
    NAN,
    ROOT,
    assert_same,
    builtin_kind,
    each_line,
    grid,
    kernels_of,
    run_python,
)

LINES = """
np.sum(A, 0); np.sum(i, None, float); np.prod(A, 1, None, None, True); np.mean(A, 1, "f4");
np.mean(A, axis=0, out=x); np.std(A, ddof=1); np.var(A, 0, None, None, 2); np.max(A, 1);
np.min(A, 0, y); np.all(A > 0, 0); np.any(A > 0, 1); np.argmax(A, 0); np.argmin(A, 1, i);
np.count_nonzero(i, 0); np.diff(A, 2, 0); np.where(A > 0); np.squeeze(A[None, :1]);
np.sort(A, 0); np.sort(A, axis=None, kind="stable"); np.argsort(A, None); np.stack([x, y], 1);
np.roll(A, 1, 0); np.flip(A, 1); np.repeat(A, 2, 0); np.take(A, i, 1); np.tril(A, -1);
np.triu(A, 1); np.searchsorted(np.sort(x), y, "right"); np.tensordot(A, A, 1);
np.zeros_like(x, int); np.full_like(x, 2, int); np.asarray(i, float); np.clip(x, 0, 1, y);
np.clip(x, a_min=0, a_max=None); np.round(x, 1, y); np.meshgrid(x, i, sparse=True);
np.fft.fft(x, 6); np.fft.irfft(A, 4, 0, "ortho"); np.fft.fftshift(A, 0);
np.linalg.svd(A, compute_uv=False); np.linalg.svd(A[:2], False)[1]; np.add(x, 1, y);
np.exp(x, out=(y,)); np.multiply(x, y, out=A); np.add(1, 2, out=x); np.greater(i, 1, out=x);
np.subtract(x[1:], x[:-1], out=x[1:]); np.negative(A.T, out=A); np.power(i, 2, out=i);
np.divide(x, i, out=y, where=i != 0); np.sqrt(x, out=A, where=x > 0); np.outer(x, y, A);
np.add(1, 2, out=i, where=[True, False, True, False]); np.cumsum(x, out=y); np.dot(A, x, y);
np.concatenate([x[:1], x[1:]], out=y); np.quantile(A, 0.3, 0, y); np.dot(x.astype("f4"), y[0]);
np.histogram(x, 3, (x.min(), x.max())); np.percentile(A, [5, 95]); np.isclose(x, y, atol=abs(x));
np.hstack([x.astype("f4"), 1.5]); np.cov(x[:1]); np.cov(A, ddof=9); np.unique(A[:0], axis=0);
np.power(i[:0], -1);
np.unique(A[:, :0], axis=0); np.nan_to_num(x / 0, posinf=y); np.interp(0.5, np.sort(x), y)
"""
CREATIONS = """
np.zeros(2, int); np.ones((2, 1), "f4"); np.full(2, 3, float); np.eye(2, 3, 1, int);
np.arange(0, 6, 2, float); np.linspace(0, 1); np.linspace(0, 1, 4, False);
np.linspace(start=0, stop=1, num=5, retstep=True); np.linspace(0, 1, 1, retstep=True);
np.fft.fftfreq(4, 0.5); np.array([[1, 2], [3, 4]], float); np.array(range(3), ndmin=2)
"""
ERRORS = """
np.add(x, 1, out=i); np.add(A, 1, out=x); np.add(x, 1, out=[0] * 4); np.add(x, 1, i, where=x > 0);
np.add(x, 1, y, where=x); np.exp(x, out=np.broadcast_to(y, (2, 4))); np.sum(A, 0, out=A);
np.std(x, ddof=1, correction=1); np.where(x > 0, 1); np.sort(x, kind="bubble"); np.split(x, 3);
np.hstack([]); np.vstack([x, A[:, :2]]); np.percentile(x, 101); np.quantile(x, np.nan);
np.quantile(x, 0.5, method="best"); np.quantile(x * 1j, 0.5); np.histogram(x, 0);
np.histogram(x, 2.5); np.histogram(x, [2, 1]); np.histogram(x, A); np.histogram(x, "best");
np.histogram(x, weights=A); np.interp(x, x, A); np.interp(x, x[:0], x[:0]); np.interp(x * 1j, x, y);
np.interp(x, x, y, period=0); np.cov(A[None]); np.cov(x, ddof=0.5); np.cov(x, y[:2]);
np.cov(x, fweights=y); np.cov(x, aweights=-abs(y)); np.cov(x, fweights=i[:2]);
np.array(A.T, copy=False, order="C"); np.unique(A, axis=2); np.dot(A, x[:2])
"""


def variables(module, **where):
    generator = np.random.default_rng(0)
    x, y, *rows = generator.standard_normal((6, 4))
    x[0] = y[1]
    arrays = {"x": x, "y": y, "A": np.array(rows), "i": np.array([2, 0, 3, 1])}
    return {name: module.asarray(each, copy=True, **where) for name, each in arrays.items()}


def assert_both_agree(ours, theirs, device, names):
    """The results, and the variables afterwards."""
    here, there = variables(xp, device=device), variables(np)
    got, want = eval(ours, names | here | {"n": 2}), eval(theirs, there | {"np": np, "n": 2})
    if isinstance(got, xp.Array) or (isinstance(got, (list, tuple)) and type(got[0]) is xp.Array):
        is_list = isinstance(want, (list, tuple))
        want = type(got)(want) if is_list and type(got) in (list, tuple) else want
        assert_agrees(got, np.asarray(want) if type(want) is bool else want, got_device(got))
    else:
        assert got == want
    assert_agrees(list(here.values()), list(there.values()), device)


def got_device(result):
    return (result if isinstance(result, xp.Array) else result[0]).device


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@each_line(f"{LINES};{CREATIONS}")
def test_numpys_arguments(line, device):
    assert_both_agree(line, line, device, {"np": xp})


@each_line(ERRORS)
def test_numpys_errors(line, device):
    with pytest.raises((TypeError, ValueError, RuntimeError)) as theirs:
        eval(line, variables(np) | {"np": np})
    given = variables(xp, device=device)
    with pytest.raises(builtin_kind(theirs)):
        eval(line, given | {"np": xp})
    assert_agrees([given[name] for name in "xyAi"], list(variables(np).values()), device)


@pytest.mark.parametrize(
    "name", sorted((BY_NAME.keys() & xp.__all__) - {"astype", "where", "copy"})
)
def test_every_elementwise_function_takes_out(name, device):
    function, (x, _) = getattr(xp, name), grid(device, 5)
    takes_integers = "bitwise" in name or name in ("gcd", "lcm", "ldexp")
    operands = [x if takes_integers else x / 8] * BY_NAME[name].arity
    want = xp.to_numpy(function(*operands))
    out = xp.ones(10, want.dtype, device=device)[::2]
    if "where" in inspect.signature(function).parameters:
        assert function(*operands, out=out, where=x > 1) is out
        assert_same(out, np.where(np.arange(5) > 1, want, want.dtype.type(1)))
    assert function(*operands, out=out) is out
    assert_same(out, want)


def test_out_fuses_and_takes_no_temporary(device):
    x, host = grid(device, 1000, dtype=np.float32)
    kernels, _ = kernels_of(lambda: xp.sqrt(xp.multiply(x, x, out=x), out=x))
    assert len(kernels) == 1
    assert len(kernels_of(lambda: xp.add(x[1:], 1, out=x[1:]))[0]) == 1
    assert_same(x[1:], host[1:] + 1)
    with pytest.raises(TypeError, match="where needs out"):
        xp.log(x, where=x > 0)


def test_a_0_d_array_rounds_as_numpys_scalars_do(device):
    x = xp.asarray([2.5, 3.14159], device=device)
    assert (round(x[0]), type(round(x[0])), str(round(x[1], 2))) == (2, int, "3.14")
    with pytest.raises(TypeError, match=r"use x\.round"):
        round(x)


def test_copies_and_views_are_numpys(device):
    x, _ = grid(device, 2, 3, dtype=float)
    copies = [xp.array(x), xp.copy(x), xp.ravel(x.T), xp.nan_to_num(x), xp.vstack([x])]
    views = [xp.array(x, copy=None), xp.ravel(x), xp.transpose(x), *xp.split(x, 3, 1)]
    x[...] = -1
    assert all(each.min() == 0 for each in copies) and all(each.max() == -1 for each in views)
    assert (xp.copy(x.T).strides, xp.copy(x.T, "C").strides) == ((8, 24), (16, 8))
    assert xp.array(x.T, order="F", copy=False).strides == (8, 24)


def test_quantiles_of_infinite_and_huge_values_are_right(device):
    """NumPy gives NaN for most of these."""
    x = xp.asarray([-INF, -1.5e308, 1.5e308, INF, INF], device=device)
    got = xp.quantile(x, [0, 0.1, 0.25, 0.375, 0.5, 0.6, 0.9, 1])
    assert_same(got, [-INF, -INF, -1.5e308, 0, 1.5e308, INF, INF, INF])
    assert_same(xp.quantile(x[:0], [0.5]), [NAN])
    assert_same(xp.quantile(xp.asarray([-100, 100], xp.int8, device=device), 0.75), 50.0)


@pytest.mark.parametrize("dtype", [xp.bool, xp.float16, xp.bfloat16, xp.float8_e4m3fn])
def test_bools_and_narrow_floats(dtype, device):
    x = xp.asarray([1, 0, 1, 1], dtype, device=device)
    assert [each.tolist() for each in xp.histogram(x, 2)] == [[1, 3], [0, 0.5, 1]]
    assert [xp.quantile(x, 0.25).item(), xp.cov(x).item()] == [0.75, 0.25]
    assert xp.unique(x).tolist() == [0, 1] and xp.allclose(xp.nan_to_num(x), x)


def test_a_missing_name_says_what_to_do():
    with pytest.raises(AttributeError, match=r"^gparray has no attribute 'isnat'; NumPy has it"):
        xp.isnat  # noqa: B018
    with pytest.raises(AttributeError, match="'longdouble'; the widest float is float64"):
        xp.longdouble  # noqa: B018
    with pytest.raises(AttributeError, match=r"^gparray has no attribute 'nrom'$"):
        xp.nrom  # noqa: B018
    assert not hasattr(xp, "__wrapped__")


def test_the_docs_list_exactly_the_missing_names():
    page = (ROOT / "docs/numpy.md").read_text()
    rows = re.findall(
        r"(?m)^\|[^|]*\|([^|]*)\|", page.split("## Missing names")[1].split("\n## ")[0]
    )
    listed = set(re.findall(r"`(\w+)`", "".join(rows))) & set(np.__all__)
    assert listed == {name for name in np.__all__ if name[0] != "_" and not hasattr(xp, name)}


def run_example(name, library, device, *arguments):
    """The numbers that it prints."""
    code = (ROOT / "examples" / name).read_text()
    assert code.count("import gparray as np") == 1 and "numpy" not in code
    code = code.replace("import gparray as np", f"import {library} as np")
    printed = run_python(
        f"import sys; sys.argv[1:] = {arguments}\n{code}", GPARRAY_DEVICE=str(device)
    )
    return np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", printed), float)


@pytest.mark.parametrize("library", ["numpy", "gparray"])
def test_the_monte_carlo_example(library, device):
    estimate, error, exact, *_ = run_example("monte_carlo.py", library, device)
    assert abs(estimate - exact) < 4 * error < 0.03
    assert abs(exact - 8.0214) < 1e-4


def test_the_heat_equation_example(device, tmp_path):
    from matplotlib.image import imread

    plots = [tmp_path / f"{library}.png" for library in ("numpy", "gparray")]
    want, got = (run_example("heat_equation.py", each.stem, device, str(each)) for each in plots)
    assert len(want) == 3 and want[-1] < 1e-3
    np.testing.assert_allclose(got, want, 1e-3)
    first, second = map(imread, plots)
    assert first.std() > 0.1 and abs(first - second).mean() < 1e-4


@pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
def test_matplotlib_takes_our_arrays(device):
    from matplotlib.figure import Figure

    axes, x = Figure().subplots(), xp.linspace(0, 1, 9, device=device)
    assert axes.plot(x, x * x)[0].get_xydata().tolist() == xp.stack([x, x * x], 1).tolist()
    assert axes.hist(x, 2)[0].tolist() == [4, 5]
    assert axes.scatter(x, x, c=x).get_array().tolist() == x.tolist()
    assert len(axes.bar(x, x, 0.1)) == 9 and axes.contourf(x, x, xp.outer(x, x)).zmax == 1
    assert axes.axvline(x.mean()).get_xydata()[0, 0] == 0.5
    axes.fill_between(x, x - 1, x + 1)
    axes.errorbar(x, x, x / 10)
    axes.figure.draw_without_rendering()
