import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests import reference
from tests.support import assert_same, each_dtype, random_values

WIDE = [dtype for dtype in dtypes.STANDARD_DTYPES if dtype in dtypes.FLOATING]
CORRECTLY_ROUNDED = {"sqrt", "reciprocal", "square", "multiply", "divide", "abs", "sign"}


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(name, d) for name in reference.FUNCTIONS for d in WIDE if reference.accepts(name, d)],
    ids=str,
)
def test_against_mpmath(name, dtype, device):
    bound = 0.5 if name in CORRECTLY_ROUNDED else 4
    if dtype in dtypes.COMPLEX:
        bound = 64 if name == "pow" else 6
    error, operands = reference.worst_error(name, dtype, device, 240)
    assert error <= bound, operands


def every_value(dtype):
    return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)


@each_dtype(dtypes.NARROW)
@pytest.mark.parametrize("name", ["exp", "log", "sin", "cos", "tanh", "sqrt"])
@np.errstate(all="ignore")
def test_narrow_floats_round_the_float32_result(name, dtype, device):
    x = xp.asarray(every_value(dtype), device=device)
    function = getattr(xp, name)
    assert_same(function(x), xp.to_numpy(function(xp.astype(x, xp.float32))).astype(dtype))
    exact = getattr(np, name)(every_value(dtype).astype(np.float64))
    assert_same(function(x), exact.astype(dtype), ulps=1)


@each_dtype(dtypes.NARROW)
@np.errstate(all="ignore")
def test_casts_to_narrow_floats_round_once(dtype, device):
    values = every_value(dtype).astype(np.float64)
    assert_same(xp.astype(xp.asarray(every_value(dtype), device=device), xp.float64), values)
    values = np.unique(values[np.isfinite(values) & (values > 0)])
    below, above = values[:-1], values[1:]
    tie = (below + above) / 2
    for given, want in [
        (np.nextafter(tie, 0), below),
        (np.nextafter(tie, np.inf), above),
        (tie, tie.astype(np.float32).astype(dtype)),
    ]:
        assert_same(xp.astype(xp.asarray(given, device=device), dtype), want.astype(dtype))


@each_dtype({dtypes.FLOAT32, dtypes.FLOAT64})
def test_log2_of_powers_of_two_is_whole(dtype, device):
    info = np.finfo(dtype)
    twos = np.arange(info.minexp - info.nmant, info.maxexp)
    assert_same(xp.log2(xp.asarray(2.0**twos, dtype=dtype, device=device)), twos.astype(dtype))


def test_log10_of_powers_of_ten_is_whole(device):
    powers = xp.asarray([float(f"1e{n}") for n in range(-22, 23)], device=device)
    assert_same(xp.log10(powers), np.arange(-22.0, 23))


@each_dtype({dtypes.FLOAT32, dtypes.FLOAT64})
def test_powers_that_fit_are_exact(dtype, device):
    limit = 2 / xp.finfo(dtype).eps
    rows = [(b, n, b**n) for b in range(-40, 41) for n in range(54) if abs(b**n) <= limit]
    rows += [(2, n, 2.0**n) for n in range(-149, 128)]
    rows += [(n * n, 0.5, n) for n in range(2000)]
    base, exponent, want = np.array(rows, dtype).T
    assert_same(xp.pow(xp.asarray(base, device=device), exponent), want)


@each_dtype({dtypes.FLOAT32, dtypes.FLOAT64})
def test_hypot_with_a_negligible_side(dtype, device):
    host = np.append(abs(random_values(dtype, 5000)), np.finfo(dtype).max)
    x = xp.asarray(host, device=device)
    assert_same(xp.hypot(x, 0.0), host)
    assert_same(xp.hypot(x * 2.0**-40, -x), host)
