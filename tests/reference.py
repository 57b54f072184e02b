"""Errors against mpmath, on samples and along branch cuts."""

import math

import mpmath
import numpy as np

import gparray as xp
from gparray._core import dtypes

_COMPLEX_TOO = (
    "acos acosh asin asinh atan atanh cos cosh exp expm1 log log1p log10 sin sinh sqrt tan tanh"
)
UNARY = {
    **{name: getattr(mpmath, name) for name in _COMPLEX_TOO.split()},
    "abs": abs,
    "erf": mpmath.erf,
    "log2": lambda x: mpmath.log(x, 2),
    "reciprocal": lambda x: 1 / x,
    "rsqrt": lambda x: 1 / mpmath.sqrt(x),
    "sign": mpmath.sign,
    "square": lambda x: x * x,
}
BINARY = {
    "atan2": mpmath.atan2,
    "hypot": mpmath.hypot,
    "logaddexp": lambda a, b: max(a, b) + mpmath.log1p(mpmath.exp(-abs(a - b))),
    "pow": mpmath.power,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
}
FUNCTIONS = UNARY | BINARY
_REAL_ONLY = {"erf", "atan2", "hypot", "logaddexp"}
# Beyond these sizes the functions overflow or are constant, and mpmath is slow.
_GROWS_FAST = {"exp", "expm1", "sinh", "cosh", "tanh", "erf", "logaddexp"}


def accepts(name, dtype):
    return dtype not in dtypes.COMPLEX or name not in _REAL_ONLY


def _reals(generator, count, lowest, highest):
    """A third each: ordinary sizes, sizes near 1, and any size between the two powers of 2."""
    ordinary = generator.standard_normal(count) * 3
    near_one = 1 + generator.standard_normal(count) * 2.0 ** -generator.integers(1, 50, count)
    any_size = 2.0 ** generator.uniform(lowest, highest, count)
    values = np.choose(generator.integers(0, 3, count), [ordinary, near_one, any_size])
    return values * generator.choice([-1, 1], count)


def _operands(name, dtype, count):
    generator = np.random.default_rng(0)
    info, is_complex = xp.finfo(dtype), dtype in dtypes.COMPLEX
    lowest, highest = math.log2(info.smallest_normal * info.eps), math.log2(info.max) - 1e-6
    if name in _GROWS_FAST or (is_complex and name in ("sin", "cos", "tan")):
        highest = math.log2(math.log(info.max)) + 0.1
    if is_complex and name in ("multiply", "divide", "square", "reciprocal", "rsqrt"):
        lowest, highest = -60, 60  # As in NumPy, partial results overflow beyond about here.

    def draw(low=lowest, high=highest):
        parts = np.stack([_reals(generator, count, low, high) for _ in range(2)], axis=1)
        if not is_complex:
            return parts[:, 0].astype(dtype)
        # Every cut lies on an axis, and the sign of the zero picks its side.
        parts[::6, 0] *= 0
        parts[3::6, 1] *= 0
        return parts.view(np.complex128)[:, 0].astype(dtype)

    if name == "pow":
        base, exponent = (draw(-2, 2), draw(-4, 1)) if is_complex else (abs(draw()), draw(-8, 10))
        exponent[::2] = exponent[::2].real.round()  # Whole exponents take a path of their own.
        return [base, exponent]
    if name == "logaddexp":
        return [abs(draw()), draw()]  # A negative pair can cancel to zero.
    return [draw() for _ in range(2 if name in BINARY else 1)]


def _exact(value):
    if not isinstance(value, complex):
        return mpmath.mpf(value)
    nudge = mpmath.ldexp(min(abs(mpmath.mpc(value)), 1), -150)
    parts = (value.real, value.imag)
    return mpmath.mpc(*(part or nudge * math.copysign(1, part) for part in parts))


def _error(function, operands, got, info):
    sizes = [abs(part) for each in operands for part in (each.real, each.imag) if part]
    if not sizes or (len(sizes) == 1 and sizes[0] == 1):
        return 0  # Poles and branch points are special cases, which have their own tests.
    with mpmath.workprec(250 + 2 * max(abs(math.frexp(size)[1]) for size in sizes)):
        want = function(*map(_exact, operands))
        if isinstance(want, mpmath.mpc) and not isinstance(operands[0], complex):
            return 0 if math.isnan(got) else math.inf
        size = max(abs(want.real), abs(want.imag), info.smallest_normal)
        if size > info.max:
            return 0 if not np.isfinite(got) or abs(got) >= info.max else math.inf
        ulp = mpmath.ldexp(info.eps, mpmath.frexp(size)[1] - 1)
        error = max(abs(got.real - want.real), abs(got.imag - want.imag)) / ulp
        return float(error) if np.isfinite(got) else math.inf


def worst_error(name, dtype, device, count):
    """In ulp (of the larger part, if complex), with the operands that gave it."""
    operands = _operands(name, dtype, count)
    result = getattr(xp, name)(*(xp.asarray(each, device=device) for each in operands))
    rows = list(zip(*(each.tolist() for each in operands)))
    info, values = xp.finfo(dtype), xp.to_numpy(result).tolist()
    errors = [_error(FUNCTIONS[name], row, got, info) for row, got in zip(rows, values)]
    return max(errors), rows[np.argmax(errors)]
