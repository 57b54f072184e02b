"""Work on x[mask] needs no compaction, and the array is otherwise like any other."""

import copy
import pickle
import warnings

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._runtime import selection_of
from gparray._scheduler import limits
from tests.support import assert_same, each_dtype, each_line, kernels_of, random_values, set_cap


def names(ns, device):
    generator = np.random.default_rng(0)
    arrays = {name: generator.integers(-4, 5, (6, 8)) * 1.0 for name in "xyz"}
    arrays |= {"k": generator.integers(-4, 5, (6, 8)), "v": np.arange(8.0)}
    arrays |= {"m": arrays["x"] > 0, "rows": arrays["x"][:, 0] > 0, "none": arrays["x"] > 9}
    arrays = {name: ns.asarray(each, device=device, copy=True) for name, each in arrays.items()}
    return arrays | {"ns": ns, "r": None}


def run_both(line, device):
    """Compares all the arrays after the line, in which | ends a statement. Gives its kernels."""
    ours, theirs, code = names(xp, device), names(np, "cpu"), line.replace("| ", "; ")

    def run():
        exec(code, ours)
        return tuple(ours[name] for name in "xyzkr" if isinstance(ours[name], xp.Array))

    kernels, _ = kernels_of(run)
    with np.errstate(all="ignore"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Setting the shape", DeprecationWarning)  # NumPy 2.5.
        exec(code, theirs)
    for name, wanted in theirs.items():
        if isinstance(wanted, (np.ndarray, np.generic)):
            assert_same(ours[name], wanted, ulps=4 * (wanted.dtype.kind == "f"))
    assert type(ours["r"]) is type(theirs["r"]) or isinstance(ours["r"], xp.Array)
    assert isinstance(ours["r"], xp.Array) or ours["r"] == theirs["r"]
    return kernels


@each_line("""
m = x > 0.5| x[m] = x[m] ** 0.5; x[m] += 2; x[m] *= y[m]; y[m] = ns.hypot(x[m], z[m]) - 1; x[m] = 7;
x[x < 0] = -x[x < 0]; x[(x < 0) & (y > 1)] -= y[(x < 0) & (y > 1)]; k[m] = x[m] / 2; k[m] //= k[m];
x[m] = ns.where(y[m] > 0, x[m], z[m]); x[rows] += y[rows] * v; x[none] = ns.log(x[none]);
x[m] = x[m] + y[0, 0, ...]; x.T[m.T] = ns.exp(y.T[m.T]); x[m] = ns.clip(y[m], -1, 1);
x[m] = x[m].astype(ns.int8); k[m] = k[m] ** 2; t = x[m]| t += 1| t *= t| x[m] = t| del t;
r = x[m].sum(); r = ns.sum(x[m] * y[m]); r = x[none].sum(); r = ns.prod(k[m]); r = ns.mean(x[m]);
r = k[m].mean(); r = ns.any(y[m] > 3); r = ns.all(x[m]); r = ns.count_nonzero(y[m]);
r = x[rows].sum();
r = x[rows].sum(axis=0); r = x[m].sum(axis=-1, keepdims=True); r = k[m].sum(dtype=ns.int8);
r = ns.sum(1 / x[x != 0]); r = x[m].max(); r = k[m].min();
r = (y[m] > 9).max()
""")
def test_one_kernel_does_it(device, line):
    (kernel,) = run_both(line, device)
    assert "scatter" not in kernel.operations


@each_line("""
r = ns.std(x[m]); r = x[m].var(ddof=1); r = x[rows].var(axis=0); x[1:][m[1:]] += 1;
r = x[rows].mean(axis=0, keepdims=True); r = x[rows].min(axis=0)
""")
def test_nothing_is_compacted(device, line):
    assert all("scatter" not in kernel.operations for kernel in run_both(line, device))


@pytest.mark.parametrize("is_fusing", [True, False])
@each_line("""
r = x[m]| x += 1; r = x[m]| x[0] = 9; r = x[m]| m[0] = True; r = x[m] * 2| m[...] = False;
r = x[m]| r += 1; r = x[m]| s = r + 1| r *= 3; r = x[m]| s = r[1:]| r += 1; r = x[m]| r[0] = 5;
r = x[m]| x[m] = r * 2; r = x[rows]| x[:, 1] = 0; r = x[m]| m.shape = (8, 6)| x.shape = (48,);
t = x[m]| m[:] = m[::-1].copy()| y[m] = t; y[m[::-1]] = x[m]; y.T[m.T] = x[m];
x[m] = x[::-1][m] + x[m];
t = x[x > 0]| x[:] = x[::-1].copy()| y[x > 0] = t; r = x[m] + x[m[:, ::-1]]; r = x[m] - x[m][::-1];
x[1:][m[1:]] = x[:-1][m[1:]]; x[m] = x[m] - x[m].mean(); r = x[m] + ns.ones(1, device=x.device);
r = x[rows] * x[:, 0][rows][:, None]; r = x[m] * ns.ones((2, 1), device=x.device);
r = x[rows].sum(axis=1);
r = len(x[m]); r = x[m].size; r = x[rows].shape; r = x[m].nbytes; r = x[rows].strides;
r = x[rows].T;
r = x[m].reshape(-1, 1); r = x[m] @ y[m]; r = x[rows] @ v; r = ns.sort(x[m]); r = ns.cumsum(k[m]);
r = ns.argmax(x[m]); r = ns.concat([x[m], y[m]]); r = ns.roll(x[m], 1); r = v[k[k > 0]];
v[k[k > 0]] = 1;
r = x[m][y[m] > 0]; r = float(v[v == 3][0]); r = bool(v[v == 3]); r = x[m].tolist();
r = x[m].copy();
r = ns.broadcast_to(v[v > 5], (3, 2)); r = ns.permute_dims(x[rows], (1, 0)); v[:2] = v[v > 5];
v[[1, 0]] = v[v > 5]; r = x[m]| ns.add(y[m], 1, out=r); r = x[m]| r[r > 2] = 0;
r = x[m]| r[...] = y[m];
x[m] = v[v == 3]; r = ns.median(x[m]); r = (x * 1j + 1)[m].prod(); r = (x * 1j)[m].imag;
r = x[none];
r = ns.zeros_like(x[m]); r = ns.linalg.norm(x[m]); r = x[:0][m[:0]].sum();
r = v[3, ...][v[3, ...] > 0];
r = x[m].max(initial=9); r = x[m].sum(where=y[m] > 0); r = k[m] > 2**70; r = x[:, m[0]] + 1;
r = 2 ** k[k > 0]; r = x[m]| r.shape = (1, -1); r = x[m].sum()| s = r| r += 1
""")
def test_it_acts_as_any_other_array(device, is_fusing, line):
    with xp.fusion(is_fusing):
        run_both(line, device)


@each_line("""
x[m] = x[~m][:3]; x[rows] = x[m]; x[m] + v; x[rows] + v[:3]; x[none].max();
x[none[:, 0]].min(axis=0);
k[m] += 0.5; k[m] & x[m]; k[m] ** k[::-1][m]; x[m].sum(axis=1); x[m[:3]]; x[m] = x[m] * 1j;
ns.broadcast_to(v, (6, 8))[m] = x[m]; t = x[m]| t.flags.writeable = False| t += 1
""")
def test_errors_come_from_the_call_and_change_nothing(device, line):
    ours, theirs, code = names(xp, device), names(np, "cpu"), line.replace("| ", "; ")
    with pytest.raises((ValueError, TypeError, IndexError, np.exceptions.ComplexWarning)) as wanted:
        exec(code, theirs)
    kind = next((k for k in (ValueError, IndexError) if isinstance(wanted.value, k)), TypeError)
    with pytest.raises(kind):
        exec(code, ours)
    for name in "xk":
        assert_same(ours[name], names(np, "cpu")[name])


@each_dtype(dtypes.ALL_DTYPES)
def test_reductions_equal_those_of_the_compacted_array(device, dtype):
    host = random_values(dtype, 12)
    if dtype in dtypes.FLOATING:
        host[::3] = np.nan  # What is left out must not reach the result.
    x, mask = xp.asarray(host, device=device, copy=True), xp.arange(12, device=device) % 3 > 0
    for name in ("sum", "max", "mean", "prod", "var", "all", "min")[: 7 if device == "cpu" else 2]:
        compacted = xp.asarray(host[np.arange(12) % 3 > 0], device=device)
        wanted = xp.to_numpy(getattr(xp, name)(compacted))
        ulps = 8 * (wanted.dtype in dtypes.FLOATING)
        assert_same(getattr(xp, name)(x[mask]), wanted, ulps=ulps)


def test_it_can_be_exported_copied_and_printed(device):
    ours, theirs = names(xp, device), names(np, "cpu")
    wanted = theirs["x"][theirs["m"]]
    for leave in (copy.copy, xp.from_dlpack, lambda y: pickle.loads(pickle.dumps(y))):
        assert_same(leave(ours["x"][ours["m"]]), wanted)
    assert str(ours["x"][ours["m"]]) == str(wanted)
    assert type(ours["x"][ours["m"]]) is xp.Array


def test_rows_are_gathered_without_copying_the_array(device):
    ours = names(xp, device)
    kernels, _ = kernels_of(lambda: ours["x"][ours["rows"]])
    assert max(kernel.bytes_written for kernel in kernels) < ours["x"].nbytes


def test_kept_selections_let_go_of_large_sources(device, monkeypatch):
    set_cap(monkeypatch, device, 1 << 16)
    kept = []
    for step in range(4):
        x = xp.asarray(np.arange(10_000.0) + step, device=device, copy=True)
        kept.append(x[x < step + 2])
    assert [selection_of(each) is None for each in kept] == [True, True, True, False]
    assert [each.tolist() for each in kept] == [[step, step + 1] for step in range(4)]


def test_few_selections_stay_uncompacted(device):
    x = xp.arange(5, device=device)
    kept = [x[x > step % 5] for step in range(40)]
    assert sum(selection_of(each) is not None for each in kept) == limits.MOST_UNSETTLED
    assert [len(each) for each in kept] == [4 - step % 5 for step in range(40)]


def test_gradient_passes_through_masked_updates_and_sums(device):
    outer = xp.asarray([3.0, 0.0, 5.0], device=device, copy=True)
    weights = outer[outer > 0]

    def loss(x):
        mask, y = x > 0, x * 1
        y[mask] = xp.sqrt(y[mask]) * weights
        return xp.sum(y[x > -2])

    assert_same(xp.grad(loss)(xp.asarray([4.0, -1, -3, 1], device=device)), [0.75, 1, 0, 2.5])
