"""``where``, ``initial``, ``mean`` and complex input in the reductions, against NumPy."""

import warnings

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import gparray as xp
from tests.support import INF, NAN, assert_same, grid, kernels_of

TOTALS = ["sum", "prod", "nansum", "nanprod"]
EXTREMES = ["max", "min", "nanmax", "nanmin"]
SPREADS = ["var", "std", "nanvar", "nanstd"]
VALUES = [0, 1, 2, 3, -1, -2.5, NAN]


@st.composite
def calls(draw, name, dtypes):
    shape = draw(hnp.array_shapes(min_dims=0, max_dims=3, min_side=0, max_side=3))
    dtype = np.dtype(draw(st.sampled_from(dtypes)))
    values = st.sampled_from(VALUES if dtype.kind in "fc" else VALUES[:4])
    x = draw(hnp.arrays(float, shape, elements=values)).astype(dtype)
    if dtype.kind == "c":
        x.imag = draw(hnp.arrays(float, shape, elements=values))
    axes = draw(st.none() | hnp.valid_tuple_axes(len(shape)))
    options = {"axis": axes, "keepdims": draw(st.booleans())}
    if draw(st.booleans()):
        options["where"] = draw(hnp.arrays(bool, shape[draw(st.integers(0, len(shape))) :]))
    if name in TOTALS + EXTREMES and draw(st.booleans()):
        options["initial"] = draw(values)
    if name in SPREADS and draw(st.booleans()):
        options["mean"] = np.ones_like(np.sum(x, axes, keepdims=True), np.result_type(x, 1.0))
    return x, options


@pytest.mark.parametrize("name", [*TOTALS, *EXTREMES, *SPREADS, "mean", "nanmean", "all", "any"])
def test_agrees_with_numpy(name, device):
    on_cpu = device == "cpu"
    dtypes = ["?", "i1", "u8", "f4", "f8", "c16"] if on_cpu else ["f4", "c16"]

    @settings(max_examples=60 if on_cpu else 5, derandomize=True, deadline=None, database=None)
    @given(calls(name, dtypes))
    def check(call):
        host, options = call
        x = xp.asarray(host, device=device, copy=True)
        try:
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                want = getattr(np, name)(host, **options)
        except ValueError:
            with pytest.raises(ValueError):
                getattr(xp, name)(x, **options)
            return
        got = getattr(xp, name)(x, **options)
        assert got._is_scalar == isinstance(want, np.generic)
        np.testing.assert_allclose(xp.to_numpy(got), want, 1e-5, 1e-6, strict=True)

    check()


@pytest.mark.parametrize("name", ["max", "min", "argmax", "argmin"])
@pytest.mark.parametrize("dtype", ["c8", "c16"])
def test_complex_extremes_are_numpys_very_elements(name, dtype, device):
    parts = np.random.default_rng(0).choice([1, 1, 2, -0.0, INF, -INF, NAN], (60, 3, 2))
    host = parts.view(complex)[..., 0].astype(dtype)
    x = xp.asarray(host, device=device)
    for axis in (1, None):
        assert_same(getattr(x, name)(axis), getattr(host, name)(axis))


def test_a_mask_hides_what_is_not_finite_and_costs_no_kernel(device):
    x = xp.asarray([1, NAN, 3, INF], device=device)
    kernels, total = kernels_of(lambda: x.sum(where=xp.isfinite(x), initial=10))
    assert (len(kernels), float(total)) == (1, 14)
    assert [float(f(x, where=[1, 0, 1, 0])) for f in (xp.mean, xp.var, xp.prod)] == [2, 1, 3]


def test_gradients_pass_only_through_the_chosen_elements(device):
    x = xp.asarray([1.0, NAN, 3, 5], device=device)
    slope = xp.grad(lambda v: xp.mean(v, where=v < 4) + xp.max(v, initial=0, where=v < 4))
    assert slope(x).tolist() == [0.5, 0, 1.5, 0]


def test_bad_arguments_leave_out_as_it_was(device):
    x, out = grid(device, 2, 3)[0], xp.full(3, 7, device=device)
    for options, error, cause in [
        ({"where": x}, TypeError, "where must hold bools"),
        ({"where": [True, False]}, ValueError, r"where has shape \(2,\)"),
        ({"where": xp.ones((2, 2, 3), bool, device=device)}, ValueError, "where has shape"),
        ({"initial": [1, 2, 3]}, ValueError, "initial must be one number"),
        ({"initial": 2**70}, OverflowError, "too large"),
    ]:
        with pytest.raises(error, match=cause):
            x.sum(0, out=out, **options)
    assert out.tolist() == [7, 7, 7]
