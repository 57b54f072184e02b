"""Dtype rules, integers, scalars, and the functions with arguments of their own."""

import enum

import numpy as np
import pytest

import gparray as xp
from gparray._core import dtypes
from tests.support import INF, NAN, assert_same, each_dtype, edge_values, grid, sample_operands

FLOAT_ONLY = [
    "exp",
    "expm1",
    "log",
    "log1p",
    "log2",
    "log10",
    "sqrt",
    "rsqrt",
    "erf",
    "sin",
    "cos",
    "tan",
    "asin",
    "acos",
    "atan",
    "sinh",
    "cosh",
    "tanh",
    "asinh",
    "acosh",
    "atanh",
]
INTEGER_BINARY = [
    "add",
    "subtract",
    "multiply",
    "floor_divide",
    "remainder",
    "maximum",
    "minimum",
    "less",
    "equal",
    "bitwise_and",
    "bitwise_or",
    "bitwise_xor",
    "bitwise_left_shift",
    "bitwise_right_shift",
]


@each_dtype(dtypes.INTEGRAL)
def test_unary_functions_on_integers(dtype, device):
    host = edge_values(dtype)
    x = xp.asarray(host, device=device, copy=True)
    for name in ["abs", "negative", "positive", "sign", "square", "bitwise_invert"]:
        assert_same(getattr(xp, name)(x), getattr(np, name)(host))
    for name in ["floor", "ceil", "round", "trunc", "conj"]:
        result = getattr(xp, name)(x)
        assert_same(result, host)
        result[...] = 0
        assert_same(x, host)
    assert xp.real(x) is x


@each_dtype(dtypes.EXACT)
@np.errstate(all="ignore")
def test_reciprocal_and_predicates_on_integers(dtype, device):
    host = edge_values(dtype)
    x = xp.asarray(host, device=device)
    assert_same(xp.reciprocal(x), 1 / host.astype(np.float32))
    for name in ["isnan", "isinf", "isfinite"]:
        assert_same(getattr(xp, name)(x), getattr(np, name)(host))


@pytest.mark.parametrize("name", FLOAT_ONLY)
@pytest.mark.parametrize("dtype", ["bool", "int32"])
def test_float_only_functions_refuse_integers(name, dtype, device):
    with pytest.raises(TypeError, match=rf"{name} .*{dtype}.*astype"):
        getattr(xp, name)(xp.empty(0, dtype=dtype, device=device))


@pytest.mark.parametrize("name", ["atan2", "hypot", "logaddexp", "copysign", "nextafter"])
def test_some_binary_functions_need_one_floating_operand(name, device):
    function, whole = getattr(xp, name), xp.ones(2, dtype=xp.int8, device=device)
    assert function(whole, xp.astype(whole, xp.float32)).dtype == xp.float32
    assert function(whole, 2.0).dtype == xp.float64
    with pytest.raises(TypeError, match="floating"):
        function(whole, whole)


@each_dtype(dtypes.INTEGRAL)
@np.errstate(all="ignore")
def test_integer_arithmetic_follows_numpy(dtype, device):
    a, b = sample_operands(dtype, dtype)
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    for name in [*INTEGER_BINARY, "divide"]:
        assert_same(getattr(xp, name)(x, y), getattr(np, name)(a, b))


@each_dtype(dtypes.SIGNED)
def test_cases_that_c_leaves_undefined(dtype, device):
    low, bits = xp.iinfo(dtype).min, xp.iinfo(dtype).bits
    x = xp.asarray([low, -9, 9, 9], dtype=dtype, device=device)
    divisors, shifts = (
        xp.asarray(v, dtype=dtype, device=device) for v in ([-1, 4, -4, 0], [bits, 96] * 2)
    )
    assert_same(x // divisors, [low, -3, -3, 0])
    assert_same(x % divisors, [0, 3, -3, 0])
    assert_same(x << shifts, [0, 0, 0, 0])
    assert_same(x >> shifts, [-1, -1, 0, 0])
    assert int(abs(x)[0]) == low


def test_integers_wrap_between_operations(device):
    small = xp.asarray([250, 3], dtype=xp.uint8, device=device)
    assert_same((small + small) // 2, [122, 3], xp.uint8)
    assert_same(-xp.abs(small), [6, 253], xp.uint8)
    top = xp.asarray([2**31 - 1], dtype=xp.int32, device=device)
    assert_same(top + 1 > top, [False])


def test_integers_compare_by_value(device):
    unsigned = xp.asarray([2**64 - 2, 2**60 + 1, 4], dtype=xp.uint64, device=device)
    signed = xp.asarray([-2, 2**60, 4], device=device)
    assert_same(unsigned == 2**64 - 2, [True, False, False])
    assert_same(unsigned > -3, [True] * 3)
    assert_same(xp.less(10**400, signed), [False] * 3)
    assert_same(signed != 2**63, [True] * 3)
    assert_same(unsigned == signed, [False, False, True])
    assert_same(unsigned > signed, [True, True, False])
    assert_same((signed > 0) < 2, [True] * 3)


def test_float_division_agrees_with_python(device):
    a, b = [2.0, 6.0, -7.5, 1e17, 5e-324], [0.2, 0.1, 2.0, 7e3, -3.0]
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    assert_same(x // y, [p // q for p, q in zip(a, b)])
    assert_same(x % y, [p % q for p, q in zip(a, b)])


def test_negative_integer_exponents_are_refused(device):
    base = xp.full(200_001, 2, device=device)
    exponent = xp.full_like(base, 3)
    assert_same(base**exponent, [8] * 200_001)
    exponent[100_000] = -1
    for bad in (-1, exponent):
        with pytest.raises(ValueError, match="negative"):
            xp.pow(base, bad)
        with pytest.raises(ValueError, match="negative"):
            base **= bad
    assert_same(base[:2] ** -1.0, [0.5, 0.5])


def test_small_whole_powers_are_products(device):
    host = np.random.default_rng(0).standard_normal(999).astype(np.float32)
    x, squared = xp.asarray(host, device=device), host * host
    for exponent, want in [(2, squared), (3, squared * host), (4, squared * squared)]:
        assert_same(x**exponent, want)
        assert_same(x ** xp.asarray(exponent, dtype=xp.float32, device=device), want)


def test_python_scalars_adapt_and_keep_every_bit(device):
    for dtype, step in [(xp.float32, 2.0**-23), (xp.float64, 2.0**-52)]:
        assert_same(xp.ones(2, dtype=dtype, device=device) * (1 + step) - 1, [step] * 2, dtype)
    assert_same(xp.asarray([49.0, 98.0], device=device) / 49.0, [1, 2])
    small = xp.ones(1, dtype=xp.int8, device=device)
    assert_same(small + enum.IntEnum("Level", "low high").high, [3], xp.int8)
    assert_same(small / 1000, [0.001], xp.float64)
    assert_same(small * np.float32(2), [2], xp.float32)
    assert_same(xp.astype(small, xp.bfloat16) * 2j, [2j], xp.complex64)
    with pytest.raises(OverflowError, match=r"300 .*int8"):
        small + 300


def test_numbers_stand_in_for_arrays():
    assert_same(xp.sqrt(256), 16.0, xp.float64)
    assert_same(xp.add(1, True), 2, xp.int64)
    assert_same(xp.where(False, 1, 2.5), 2.5, xp.float64)


def test_broadcasting(device):
    (x, a), (y, b) = grid(device, 3, 1, 5), grid(device, 4, 1)
    assert_same(x - y, a - b)
    assert (x[:0] - y).shape == (0, 4, 5)
    with pytest.raises(ValueError, match=r"add: shapes \(3, 1, 5\) and \(4,\)"):
        x + y[:, 0]


def test_where(device):
    x, host = grid(device, 3, 4, dtype=np.float32)
    assert_same(xp.where(x > 4, x, -0.0), np.where(host > 4, host, -0.0))
    assert_same(xp.where(x[0], 1, x), np.where(host[0], 1, host))


def test_clip_propagates_nan(device):
    x, low, high = xp.asarray([[NAN, 4, 4, 9], [2, NAN, 2, 2], [7, 7, NAN, 7]], device=device)
    assert_same(xp.clip(x, low, high), [NAN, NAN, NAN, 7])
    assert_same(xp.minimum(xp.maximum(x, low), high), [NAN, NAN, NAN, 7])


@each_dtype(dtypes.ORDERED)
def test_clip_without_bounds_copies(dtype, device):
    assert_same(xp.clip(xp.asarray(edge_values(dtype), device=device)), edge_values(dtype))


@pytest.mark.parametrize("dtype", [xp.int8, xp.float8_e4m3fn, xp.float16])
def test_clip_promotes_with_its_bounds(dtype, device):
    x = xp.asarray([-96, 2, 96], dtype=dtype, device=device)
    assert_same(xp.clip(x, -100_000, 100_000), [-96, 2, 96], dtype)
    assert_same(xp.clip(x, 2.5, 1e9), [2.5, 2.5, 96], xp.float64 if dtype is xp.int8 else dtype)
    assert_same(xp.clip(x, 4, xp.asarray(1e9, device=device)), [4, 4, 96], xp.float64)


def test_clip_refuses_a_bound_that_no_element_could_reach(device):
    with pytest.raises(OverflowError, match="300"):
        xp.clip(xp.ones(2, dtype=xp.uint8, device=device), 300)


@pytest.mark.parametrize("decimals", [-3, -1, 1, 2, 6])
@pytest.mark.parametrize("dtype", [xp.int32, xp.float32, xp.float64, xp.complex128])
def test_round_follows_numpy(decimals, dtype, device):
    host = np.array([1234.5678, -0.125, 2.675, 25, 35, -2500, 0.04]).astype(dtype)
    assert_same(xp.round(xp.asarray(host, device=device), decimals=decimals), host.round(decimals))


def test_round_does_not_overflow_on_the_way(device):
    def rounded(values, dtype, decimals):
        return xp.round(xp.asarray(values, dtype=dtype, device=device), decimals)

    assert_same(rounded([60000, 1.2344, INF], xp.float16, 2), np.float16([60000, 1.23, INF]))
    assert_same(rounded([448, 0.4375], xp.float8_e4m3fn, 3), [448, 0.4375])
    assert_same(rounded([1e300, 1.5], xp.float64, 400), [1e300, 1.5])
    assert_same(rounded([-1e300, 1.5], xp.float64, -400), [-0.0, 0.0])
    assert_same(rounded([3e38, 1.26e-40], xp.float32, 41), np.float32([3e38, 1.3e-40]))
    assert_same(rounded([2**62 + 1], xp.int64, -1), [round(2**62 + 1, -1)])
    assert_same(rounded([2**62], xp.int64, -25), [0])


def test_complex_numbers_have_no_whole_quotient(device):
    z = xp.empty(2, dtype=xp.complex64, device=device)
    for function in (xp.floor_divide, xp.remainder):
        with pytest.raises(TypeError, match="complex64"):
            function(z, z)
