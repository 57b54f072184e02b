"""The standard's special cases, in every floating dtype, on arrays long enough to be packed."""

import math

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, NAN, PACKED_LENGTH, assert_same, each_dtype

PI = math.pi
ZEROS = [(0.0, 0.0), (-0.0, -0.0)]
INFINITIES = [(INF, INF), (-INF, -INF)]
NO_INFINITIES = [(INF, NAN), (-INF, NAN)]
OUTSIDE_UNIT = [(1.5, NAN), (-1.5, NAN), *NO_INFINITIES]
LOGARITHM = [(-2, NAN), (-INF, NAN), (0.0, -INF), (-0.0, -INF), (1, 0.0), (INF, INF)]
WHOLE = [*ZEROS, *INFINITIES, (3, 3), (-3, -3)]

# Rows are the operands, then the result. A NaN row is added for each of these.
UNARY = {
    "abs": [(-0.0, 0.0), (-INF, INF)],
    "acos": [*OUTSIDE_UNIT, (1, 0.0)],
    "acosh": [(0.5, NAN), (-INF, NAN), (1, 0.0), (INF, INF)],
    "asin": [*OUTSIDE_UNIT, *ZEROS],
    "asinh": [*ZEROS, *INFINITIES],
    "atan": [*ZEROS, (INF, PI / 2), (-INF, -PI / 2)],
    "atanh": [*OUTSIDE_UNIT, *ZEROS, (1, INF), (-1, -INF)],
    "ceil": [*WHOLE, (-0.5, -0.0)],
    "cos": [(0.0, 1), (-0.0, 1), *NO_INFINITIES],
    "cosh": [(0.0, 1), (-0.0, 1), (INF, INF), (-INF, INF)],
    "erf": [*ZEROS, (INF, 1), (-INF, -1)],
    "exp": [(0.0, 1), (-0.0, 1), (INF, INF), (-INF, 0.0)],
    "expm1": [*ZEROS, (INF, INF), (-INF, -1)],
    "floor": [*WHOLE, (0.5, 0.0)],
    "log": LOGARITHM,
    "log1p": [*ZEROS, (-2, NAN), (-1, -INF), (INF, INF)],
    "log2": [*LOGARITHM, (8, 3)],
    "log10": LOGARITHM,
    "negative": [(0.0, -0.0), (-0.0, 0.0), (INF, -INF)],
    "reciprocal": [(0.0, INF), (-0.0, -INF), (INF, 0.0), (-INF, -0.0)],
    "round": [*WHOLE, (0.5, 0.0), (-0.5, -0.0), (1.5, 2), (2.5, 2)],
    "rsqrt": [(0.0, INF), (-0.0, -INF), (INF, 0.0), (-1, NAN)],
    "sign": [(0.0, 0.0), (-0.0, 0.0), (-INF, -1), (6, 1)],
    "sin": [*ZEROS, *NO_INFINITIES],
    "sinh": [*ZEROS, *INFINITIES],
    "sqrt": [*ZEROS, (-1, NAN), (-INF, NAN), (INF, INF)],
    "square": [(-0.0, 0.0), (-INF, INF)],
    "tan": [*ZEROS, *NO_INFINITIES],
    "tanh": [*ZEROS, (INF, 1), (-INF, -1)],
    "trunc": [*WHOLE, (-0.5, -0.0)],
}


def with_signs(rows):
    """Each row in all four sign combinations, where the result's sign is their product."""
    return [(a * s, b * t, c * s * t) for a, b, c in rows for s in (1.0, -1.0) for t in (1.0, -1.0)]


EITHER_NAN = [(NAN, 2, NAN), (2, NAN, NAN)]
QUOTIENTS = with_signs(
    [(INF, INF, NAN), (0, 0, NAN), (0, 2, 0), (2, 0, INF), (INF, 2, INF), (2, INF, 0), (6, 2, 3)]
)
SUMS = [
    *[(INF, -INF, NAN), (-INF, INF, NAN), (INF, INF, INF), (-INF, -INF, -INF), (INF, 2, INF)],
    *[(2, -INF, -INF), (-0.0, -0.0, -0.0), (-0.0, 0.0, 0.0), (0.0, -0.0, 0.0), (2, -2, 0.0)],
]
UPPER_ANGLES = [
    *[(2, 0.0, PI / 2), (2, -0.0, PI / 2), (0.0, 2, 0.0), (0.0, 0.0, 0.0), (0.0, -0.0, PI)],
    *[(0.0, -2, PI), (2, INF, 0.0), (2, -INF, PI), (INF, 2, PI / 2), (INF, INF, PI / 4)],
    (INF, -INF, 3 * PI / 4),
]
BINARY = {
    "add": EITHER_NAN + SUMS,
    "subtract": EITHER_NAN + [(a, -b, c) for a, b, c in SUMS],
    "multiply": EITHER_NAN + with_signs([(INF, 0, NAN), (INF, INF, INF), (2, INF, INF), (0, 2, 0)]),
    "divide": EITHER_NAN + QUOTIENTS,
    "floor_divide": EITHER_NAN + QUOTIENTS,
    "remainder": [
        *EITHER_NAN,
        *with_signs([(INF, INF, NAN), (0, 0, NAN), (2, 0, NAN), (INF, 2, NAN)]),
        *[(0.0, 2, 0.0), (-0.0, 2, 0.0), (0.0, -2, -0.0), (-0.0, -2, -0.0), (4, -2, -0.0)],
        *[(2, INF, 2), (2, -INF, -INF), (-2, INF, INF), (-2, -INF, -2)],
    ],
    "atan2": EITHER_NAN + UPPER_ANGLES + [(-y, x, -angle) for y, x, angle in UPPER_ANGLES],
    "copysign": [(2, -0.0, -2), (-2, 0.0, 2), (0.0, -INF, -0.0), (2, -NAN, -2), (-2, NAN, 2)],
    "hypot": [*EITHER_NAN, (-INF, NAN, INF), (NAN, INF, INF), (-0.0, -3, 3), (-3, 0.0, 3)],
    "logaddexp": [*EITHER_NAN, (INF, 2, INF), (-INF, INF, INF), (-INF, -INF, -INF), (-INF, 2, 2)],
    "maximum": [*EITHER_NAN, (-0.0, 0.0, 0.0), (0.0, -0.0, 0.0)],
    "minimum": [*EITHER_NAN, (-0.0, 0.0, -0.0), (0.0, -0.0, -0.0)],
    "nextafter": [*EITHER_NAN, (-0.0, 0.0, 0.0), (0.0, -0.0, -0.0), (2, 2, 2)],
    "pow": [
        *[(2, NAN, NAN), (NAN, 0.0, 1), (NAN, -0.0, 1), (NAN, 2, NAN), (1, INF, 1), (1, NAN, 1)],
        *[(-2, INF, INF), (2, -INF, 0.0), (-1, INF, 1), (-1, -INF, 1), (0.5, INF, 0.0)],
        *[(-0.5, -INF, INF), (INF, 0.5, INF), (INF, -1, 0.0), (-INF, 3, -INF), (-INF, 5, -INF)],
        *[(-INF, 0.5, INF), (-INF, 2, INF), (-INF, -3, -0.0), (-INF, -2, 0.0), (0.0, 5, 0.0)],
        *[(0.0, -1, INF), (-0.0, 3, -0.0), (-0.0, 5, -0.0), (-0.0, 0.5, 0.0), (-0.0, -3, -INF)],
        *[(-0.0, -2, INF), (-2, 0.5, NAN)],
    ],
}
PREDICATES = {
    "isnan": [(NAN, True), (INF, False), (0.0, False)],
    "isinf": [(NAN, False), (-INF, True), (2, False)],
    "isfinite": [(NAN, False), (INF, False), (-0.0, True)],
    "signbit": [(0.0, False), (-0.0, True), (-INF, True), (NAN, False), (-NAN, True)],
    "equal": [(NAN, NAN, False), (INF, INF, True), (-0.0, 0.0, True)],
    "not_equal": [(NAN, NAN, True), (-INF, -INF, False), (-0.0, 0.0, False)],
    "less": [(NAN, 2, False), (2, NAN, False), (-0.0, 0.0, False), (-INF, 2, True)],
    "greater_equal": [(NAN, 2, False), (2, NAN, False), (-0.0, 0.0, True)],
}

# Parts of the input, then of the result. Each function also commutes with conj.
UNKNOWN = [(NAN, 2, NAN, NAN), (NAN, NAN, NAN, NAN)]
COMPLEX = {
    "acos": [
        *[(0, 0, PI / 2, -0.0), (0, NAN, PI / 2, NAN), (2, INF, PI / 2, -INF), (2, NAN, NAN, NAN)],
        *[(-INF, 2, PI, -INF), (INF, 2, 0, -INF), (-INF, INF, 3 * PI / 4, -INF)],
        *[(INF, INF, PI / 4, -INF), (NAN, INF, NAN, -INF)],
    ],
    "acosh": [
        *[(0, 0, 0, PI / 2), (2, INF, INF, PI / 2), (-INF, 2, INF, PI), (INF, 2, INF, 0)],
        *[(-INF, INF, INF, 3 * PI / 4), (INF, NAN, INF, NAN), (NAN, INF, INF, NAN)],
    ],
    "asinh": [
        *[(0, 0, 0, 0), (2, INF, INF, PI / 2), (2, NAN, NAN, NAN), (INF, 2, INF, 0)],
        *[(INF, INF, INF, PI / 4), (NAN, 0, NAN, 0)],
    ],
    "atanh": [
        *[(0, 0, 0, 0), (0, NAN, 0, NAN), (1, 0, INF, 0), (2, INF, 0, PI / 2), (2, NAN, NAN, NAN)],
        *[(INF, 2, 0, PI / 2), (INF, INF, 0, PI / 2), (INF, NAN, 0, NAN)],
    ],
    "cosh": [(0, 0, 1, 0), (2, INF, NAN, NAN), (INF, 0, INF, 0), (INF, 2, -INF, INF)],
    "sinh": [(0, 0, 0, 0), (2, INF, NAN, NAN), (INF, 0, INF, 0), (INF, 2, -INF, INF)],
    "tanh": [(0, 0, 0, 0), (2, INF, NAN, NAN), (0, INF, 0, NAN), (INF, 2, 1, 0), (NAN, 0, NAN, 0)],
    "exp": [
        *[(-0.0, 0, 1, 0), (2, INF, NAN, NAN), (INF, 0, INF, 0), (-INF, 2, -0.0, 0)],
        *[(INF, 2, -INF, INF), (NAN, 0, NAN, 0)],
    ],
    "expm1": [
        *[(-0.0, 0, 0, 0), (2, INF, NAN, NAN), (INF, 0, INF, 0), (-INF, 2, -1, 0)],
        *[(INF, 2, -INF, INF), (NAN, 0, NAN, 0)],
    ],
    "log": [
        *[(-0.0, 0, -INF, PI), (0, 0, -INF, 0), (2, INF, INF, PI / 2), (-INF, 2, INF, PI)],
        *[(INF, 2, INF, 0), (INF, INF, INF, PI / 4), (INF, NAN, INF, NAN), (NAN, INF, INF, NAN)],
    ],
    "log1p": [
        *[(-1, 0, -INF, 0), (2, INF, INF, PI / 2), (-INF, 2, INF, PI), (INF, 2, INF, 0)],
        *[(-INF, INF, INF, 3 * PI / 4), (INF, NAN, INF, NAN), (1e-20, 0, 1e-20, 0)],
    ],
    "sqrt": [
        *[(-0.0, 0, 0, 0), (NAN, INF, INF, INF), (2, NAN, NAN, NAN), (-INF, 2, 0, INF)],
        *[(INF, 2, INF, 0), (INF, NAN, INF, NAN), (-4, 0, 0, 2)],
    ],
}


def check(name, rows, dtype, device, result_dtype=None, ulps=0):
    table = np.array(rows, np.complex128 if dtype in dtypes.COMPLEX else np.float64)
    if dtype == dtypes.FLOAT8_E4M3FN:  # It has no infinity to give.
        table = table[~np.isinf(table[:, :-1]).any(axis=1)]
    *operands, want = (np.resize(column, PACKED_LENGTH).astype(dtype) for column in table.T)
    got = getattr(xp, name)(*(xp.asarray(each, device=device) for each in operands))
    assert_same(got, want.astype(result_dtype or dtype), ulps=ulps)


@each_dtype(dtypes.REAL_FLOATING)
@pytest.mark.parametrize("name", UNARY)
def test_unary(name, dtype, device):
    check(name, [*UNARY[name], (NAN, NAN)], dtype, device, ulps=name == "atan")


@each_dtype(dtypes.REAL_FLOATING)
@pytest.mark.parametrize("name", BINARY)
def test_binary(name, dtype, device):
    check(name, BINARY[name], dtype, device, ulps=name == "atan2")


@each_dtype(dtypes.REAL_FLOATING)
@pytest.mark.parametrize("name", PREDICATES)
def test_predicate(name, dtype, device):
    check(name, PREDICATES[name], dtype, device, dtypes.BOOL)


@each_dtype(dtypes.COMPLEX)
@pytest.mark.parametrize("name", COMPLEX)
def test_complex(name, dtype, device):
    rows = np.array([(complex(a, b), complex(c, d)) for a, b, c, d in COMPLEX[name] + UNKNOWN])
    check(name, [*rows, *rows.conj()], dtype, device, ulps=1)


@each_dtype(dtypes.COMPLEX)
def test_complex_sign_and_abs(dtype, device):
    unknown = complex(NAN, NAN)
    signs = [(complex(-0.0, -0.0), 0j), (complex(NAN, 1), unknown), (complex(INF, NAN), unknown)]
    check("sign", [*signs, (complex(0, -3), complex(0, -1))], dtype, device)
    z = [complex(NAN, -INF), complex(-0.0, -3), complex(2, NAN), 3 + 4j]
    assert_same(xp.abs(xp.asarray(z, dtype=dtype, device=device)), [INF, 3, NAN, 5])


@each_dtype(dtypes.REAL_FLOATING)
def test_subnormals_survive(dtype, device):
    info = xp.finfo(dtype)
    least = info.smallest_normal * info.eps
    x = xp.full(PACKED_LENGTH, info.smallest_normal, dtype=dtype, device=device) * info.eps
    for result, want in [
        (x, least),
        (x + x, 2 * least),
        (x > 0, True),
        (xp.astype(x, xp.float64), least),
        (xp.astype(x, xp.bool), True),
        (xp.nextafter(xp.zeros_like(x), 1), least),
        (xp.sin(x), least),
        (xp.ceil(x), 1),
        (x / x, 1),
    ]:
        assert_same(result, [want] * PACKED_LENGTH)


@each_dtype(dtypes.REAL_FLOATING)
@pytest.mark.parametrize("name", ["log", "log2", "log10", "sqrt", "rsqrt", "acosh"])
def test_tiny_negative_numbers_are_not_zero(name, dtype, device):
    info = xp.finfo(dtype)
    check(name, [(-info.smallest_normal * scale, NAN) for scale in (info.eps, 1)], dtype, device)


def test_nothing_is_folded(device):
    x = xp.asarray([INF, NAN, -6.0, -0.0], device=device)
    assert_same(x * 0, [NAN, NAN, -0.0, -0.0])
    assert_same(x - x, [NAN, NAN, 0.0, 0.0])
    assert_same(x / x, [NAN, NAN, 1, NAN])
    assert_same(x == x, [True, False, True, True])
    for zero, want in [(0.0, INF), (-0.0, -INF), (xp.zeros_like(x), INF)]:
        assert float((1.0 / (x + zero))[3]) == want


@pytest.mark.parametrize(("dtype", "value"), [(xp.float32, 1 + 2**-13), (xp.float64, 1 + 2**-30)])
def test_equal_products_cancel(dtype, value, device):
    a, b, c, d = (xp.full(5, value, dtype=dtype, device=device) for _ in range(4))
    assert_same(a * b - c * d, [0.0] * 5)


@pytest.mark.parametrize("length", [1, 3, PACKED_LENGTH])
def test_scalar_exponent_takes_no_shortcut(length, device):
    for base, want in [(-INF, INF), (-0.0, 0.0)]:
        assert_same(xp.full(length, base, device=device) ** 0.5, [want] * length)
