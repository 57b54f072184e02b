"""NumPy's routines are compositions: they are exact at the edges, fuse, and have gradients."""

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import check_pullback
from tests.support import assert_same, each_line, kernels_of, sample_operands

pytestmark = pytest.mark.usefixtures("as_default")

DIFFERENTIABLE = """
np.gradient(x, axis=0); np.gradient(x, [0, 1, 3, 4], axis=1, edge_order=2); np.trapezoid(x, x * x);
np.average(x, 1, x[0] ** 2); np.ptp(x, 0); np.unwrap(4 * x); np.ediff1d(x, x[0]); np.sinc(x);
np.delete(x, [0, 2], 1); np.insert(x, [1, 1], x[:2] ** 2, 0); np.resize(x, 30); np.rot90(x);
np.block([[x, x[:, :1]]]); np.r_[x[0], 1, x[1]]; np.select([x > 0], [x * x], x); np.vander(x[0]);
np.choose([0, 2, 1, 0], x); np.piecewise(x, [x > 0], [np.sin, np.cos]); np.fmax(x, x[::-1] / 2);
np.logaddexp2(x, x[0]); np.ldexp(x, [1, -2, 0, 3]); np.modf(3 * x)[0]; np.float_power(x, 2);
np.apply_along_axis(np.cumsum, 0, x); np.deg2rad(x); np.fabs(x);
written(np.place, x, x > 0, x[0] ** 2); written(np.put, x, [1, 5, 1], x[2]);
written(np.putmask, x, x > 0, x[0]); written(np.fill_diagonal, x, x[1]); np.i0(x * (x > 0))
"""
FUSED = """
np.select([x > 1, x > 0], [x, -x], 2); np.heaviside(np.fmin(x, 1), 0.5) + np.cbrt(x);
np.hanning(x.size) * x; np.logaddexp2(np.fmod(x, 2), np.deg2rad(x)); np.isposinf(x) | np.isreal(x)
"""


def written(function, x, *arguments):
    copy = x.copy()
    function(copy, *arguments)
    return copy


@each_line(DIFFERENTIABLE)
def test_has_a_gradient(line, device):
    x = np.random.default_rng(0).standard_normal((3, 4))
    check_pullback(lambda x: eval(line, {"np": xp, "x": x, "written": written}), [x], device)


@each_line(FUSED)
def test_is_one_kernel(line, device):
    x = xp.asarray(np.linspace(-2, 2, 100_000), device=device, copy=True)
    for _ in range(4):
        kernels, _ = kernels_of(lambda: eval(line, {"np": xp, "x": x}))
    assert len(kernels) == 1


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@np.errstate(all="ignore")
def test_exact_functions_at_the_edges_of_the_range(dtype, device):
    a, b = sample_operands(*[np.dtype(dtype)] * 2)
    shifts = np.resize(
        [0, 1, -1, -24, 25, -149, 277, -1074, -1075, 2098, 2**40, -(2**40), 7], a.size
    )
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    assert_same(xp.ldexp(x, shifts), np.ldexp(a, shifts))
    assert_same(xp.fmod(x, y), np.fmod(a, b))
    assert_same(xp.heaviside(x, y), np.heaviside(a, b))
    assert_same(xp.spacing(x), np.spacing(a))
    for name in ("frexp", "modf"):
        for got, want in zip(getattr(xp, name)(x), getattr(np, name)(a), strict=True):
            assert_same(got, want)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_whole_roots_and_powers_are_exact(dtype, device):
    roots = np.arange(-200, 201, dtype=dtype)
    # The cpu device uses NumPy's own cube root, which can be off by one unit in the last place.
    want = np.cbrt(roots**3) if device == "cpu" else roots
    assert_same(xp.cbrt(xp.asarray(roots**3, device=device)), want)
    info = np.finfo(dtype)
    exponents = np.arange(info.minexp - info.nmant, info.maxexp)
    powers = xp.exp2(xp.asarray(exponents, dtype, device=device))
    assert_same(powers, np.ldexp(dtype(1), exponents))


def test_every_byte_packs_and_unpacks(device):
    host = np.arange(256, dtype=np.uint8)
    for order in ("big", "little"):
        bits = xp.unpackbits(xp.asarray(host, device=device), bitorder=order)
        assert_same(bits, np.unpackbits(host, bitorder=order))
        assert_same(xp.packbits(bits, bitorder=order), host)
    # A bool may be stored as any byte.
    assert_same(xp.packbits(xp.asarray(host, device=device).view(bool)), np.packbits(host))


def test_values_that_overlap_the_target_are_its_old_ones(device):
    for function in (xp.place, xp.putmask):
        x = xp.arange(5, device=device)
        function(x[1:], [True] * 4, x)
        assert_same(x, [0, 0, 1, 2, 3])


def test_row_stack_is_deprecated(device):
    with pytest.warns(DeprecationWarning, match="use vstack"):
        assert_same(xp.row_stack([xp.zeros(1, device=device), [1]]), [[0], [1]])
