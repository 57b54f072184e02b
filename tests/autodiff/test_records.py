"""Each record's derivative against finite differences."""

import inspect
from functools import partial

import mpmath
import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from gparray._ops import elementwise as ops
from gparray._ops.reductions import REDUCTIONS
from gparray._runtime import apply
from tests.autodiff.differences import assert_close, check_pullback, on, slope
from tests.support import assert_same, each_dtype, kernels_of

# These take positions or tables, and other tests reach them through their functions.
INDIRECT = {ops.RAMP, ops.KEEP_LOWER} | {r for r in ops.BY_NAME.values() if r.header == "indirect"}
INDIRECT |= {r for r in ops.BY_NAME.values() if r.header.startswith("random")}


def gives_floats(record):
    try:
        return record.rule("", [dtypes.FLOAT64] * getattr(record, "arity", 1)).output.kind == "f"
    except TypeError:
        return False


RECORDS = [each for each in ops.BY_NAME.values() if gives_floats(each) and each not in INDIRECT]
PARTIALS = [
    pytest.param(record, place, id=f"{record.name}-{place}")
    for record in RECORDS
    for place, each in enumerate(record.derivative or ())
    if each
]


def test_every_record_of_floats_has_a_derivative():
    assert len(RECORDS) > 70
    for record in RECORDS:
        assert len(record.derivative) == record.arity and any(record.derivative), record.name
    assert all(each.derivative for each in REDUCTIONS.values() if gives_floats(each))


def with_operand(record, place, operands):
    return lambda x: apply(record, *operands[:place], x, *operands[place + 1 :])


def smooth_points(record, place):
    """Random operands that are well inside the function's domain, and away from its jumps."""
    generator = np.random.default_rng(0)
    sizes = np.where(generator.random((record.arity, 1500)) < 0.5, 1, 6)
    operands = generator.uniform(-1, 1, sizes.shape) * sizes
    if record.header == "beta":
        operands[:-1] = abs(operands[:-1]) + 1
    operands = operands.astype(np.float32).astype(np.float64)
    function = with_operand(record, place, on("cpu", *operands))
    shifts = np.arange(-3, 4)[:, None] * 0.01
    with np.errstate(all="ignore"):
        around = xp.to_numpy(function(*on("cpu", operands[place] + shifts)))
        is_smooth = (abs(np.diff(around, 4, axis=0)) < 1e-5).all(axis=0)
    assert is_smooth.sum() > 100
    return operands[:, is_smooth][:, :100]


def derivative(record, place, operands, order=1):
    function = with_operand(record, place, operands)
    for _ in range(order):
        function = xp.grad(lambda x, inner=function: xp.sum(inner(x)))
    return function


@pytest.mark.parametrize(("record", "place"), PARTIALS)
def test_first_and_second_derivatives(record, place, device):
    operands = smooth_points(record, place)
    for order in (1,) if record.name == "psi" else (1, 2):  # polygamma has no derivative.
        lower = derivative(record, place, on("cpu", *operands), order - 1)
        want = slope(lambda by, lower=lower: xp.to_numpy(lower(*on("cpu", operands[place] + by))))
        given = on(device, *operands)
        assert_close(derivative(record, place, given, order)(given[place]), want)


@pytest.mark.parametrize(("record", "place"), PARTIALS)
def test_float32_with_numbers_for_the_other_operands(record, place, device):
    operands = smooth_points(record, place)[:, 0]
    (x,), numbers = on("cpu", operands[place]), operands.tolist()
    want = xp.to_numpy(derivative(record, place, on("cpu", *operands))(x))
    got = derivative(record, place, numbers)(xp.astype(x, xp.float32).to_device(device))
    assert got.dtype == xp.float32
    assert_close(got, want, 1e-5)


# The derivative of psi comes from a library.
UNARY = [each for each in RECORDS if each.arity == 1 and each.name != "psi"]


@pytest.mark.parametrize("record", UNARY, ids=lambda each: each.name)
def test_a_unary_backward_pass_is_one_kernel(record, device):
    x, g = on(device, *np.random.default_rng(0).random((2, 4096), np.float32))
    y, pullback = xp.vjp(partial(apply, record), x)
    xp.evaluate(y)
    reads = len(inspect.signature(record.derivative[0]).parameters.keys() & {"g", "x", "y"})
    for _ in range(4):
        (kernel,), _ = kernels_of(lambda: pullback(g))
        assert (kernel.bytes_read, kernel.bytes_written) == (reads * x.nbytes, x.nbytes)


@pytest.mark.parametrize("name", ["sum", "prod", "max", "min", "mean", "var", "std"])
@pytest.mark.parametrize(("axis", "keepdims"), [(None, False), (1, False), ((2, 0), True)])
def test_reductions(name, axis, keepdims, device):
    x = np.random.default_rng(0).standard_normal((2, 3, 2))
    check_pullback(partial(getattr(xp, name), axis=axis, keepdims=keepdims), [x], device)


@pytest.mark.parametrize(
    ("name", "exact", "x"),
    [
        ("tanh", mpmath.tanh, [-30, -9, 0, 12]),
        ("expit", lambda x: 1 / (1 + mpmath.exp(-x)), [-60, 0, 25]),
        ("expm1", mpmath.expm1, [-40, 2.0**-80]),
        ("asinh", mpmath.asinh, [-(2.0**100), 2.0**70]),
        ("asin", mpmath.asin, [1 - 2.0**-20]),
        ("log_ndtr", lambda x: mpmath.log(mpmath.ncdf(x)), [-1e5, -90, -29, -27, -6.5, -5.5, 4]),
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 1e-5), (np.float64, 1e-12)])
def test_tails_keep_their_digits(name, exact, x, dtype, tolerance, device):
    with mpmath.workdps(120):
        want = [float(mpmath.diff(exact, each)) for each in x]
    (x,) = on(device, np.array(x, dtype))
    got = derivative(ops.BY_NAME[name], 0, [x])(x)
    np.testing.assert_allclose(xp.to_numpy(got), want, tolerance)


def test_higher_derivatives_at_zero(device):
    (x,) = on(device, 0.0)
    assert float(derivative(ops.TANH, 0, [x], 3)(x)) == pytest.approx(-2)
    assert [float(derivative(ops.POW, 0, [x, 2], order)(x)) for order in (1, 2, 3)] == [0, 2, 0]


@each_dtype(dtypes.NARROW)
def test_narrow_floats_round_once(dtype, device):
    x = np.array([0.25, 0.5, -1.5, 3], dtype)
    got = xp.grad(lambda x: xp.sum(xp.atan(x)))(*on(device, x))
    assert_same(got, (1 / (1 + x.astype(np.float32) ** 2)).astype(dtype))
