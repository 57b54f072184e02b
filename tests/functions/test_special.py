"""gparray.special against scipy.special: values, dtypes, fusion, and what runs on the host."""

import inspect
import itertools
import warnings

import numpy as np
import pytest
import scipy.special
from numpy.lib import NumpyVersion
from scipy.special._support_alternative_backends import _special_funcs

import gparray as xp
from tests.support import INF, NAN, assert_same, host_copy_warning, kernels_of, run_python

FUSING = "erf erfc erfinv expit logit xlogy xlog1py entr rel_entr ndtr log_ndtr ndtri gammaln psi"
ON_HOST = {"hyp1f1", "spence"}
COMPLEX_ON_DEVICE = ["gamma", "rgamma", "loggamma", "psi", "sinc", "xlogy", "xlog1py"]
COMPLEX_ON_HOST = ["erf", "erfc", "erfcx", "ndtr", "log_ndtr", "exp1", "expi", "spence", "zeta"]
# The places of the arguments that are whole numbers.
COUNTS = {
    **dict.fromkeys(["bdtr", "bdtrc", "bdtri"], (1,)),
    **dict.fromkeys(["nbdtr", "nbdtrc", "nbdtri", "lpmv"], (0, 1)),
    **dict.fromkeys(["expn", "pdtri", "yn", "polygamma"], (0,)),
}
ELEMENTWISE = sorted(set(xp.special.__all__) - {"multigammaln"})
EDGES = [-20, -2.5, -1, -0.3, 0, 1e-8, 0.3, 1, 2, 2.5, 20]


def arity(name):
    return len(inspect.signature(getattr(xp.special, name)).parameters)


def from_scipy(name, *arguments):
    with warnings.catch_warnings(action="ignore"):
        return np.asarray(getattr(scipy.special, name)(*arguments))


def from_gparray(name, device, *arguments):
    given = [xp.asarray(x, device=device) if isinstance(x, np.ndarray) else x for x in arguments]
    with host_copy_warning(device if name in ON_HOST else "cpu", name):
        result = getattr(xp.special, name)(*given)
    assert result.device == device
    return xp.to_numpy(result)


def sample(name, dtype):
    """Edge values, then random ones of either sign, then some within most domains."""
    count, generator = arity(name), np.random.default_rng(0)
    edges = np.array(list(itertools.product(EDGES, repeat=count))).T
    signed = generator.standard_normal((count, 300)) * 10 ** generator.uniform(-1, 1.3, 300)
    positive = 10 ** generator.uniform(-1, 2, (count, 600))
    positive[-1, 300:] = generator.random(300)
    arguments = list(np.concatenate([edges, signed, positive], axis=1).astype(dtype))
    for place in COUNTS.get(name, ()):
        arguments[place] = arguments[place].astype(np.int64)
    return arguments


def test_every_function_that_scipy_looks_up_is_there():
    assert len(xp.special.__all__) == 91
    assert {each.name for each in _special_funcs} <= set(xp.special.__all__)


def is_comparable(name, arguments):
    """False where SciPy's value is wrong, or differs between its releases or from its own docs."""
    first, last = arguments[0], arguments[-1]
    if name in ("betaincinv", "fdtri", "stdtrit"):
        return (np.abs(arguments[:-1]) > 0.2).all(axis=0) & (last != 0)
    if name in ("betaln", "binom", "poch"):  # At poles the limit depends on the way there.
        return (first % 1 != 0) & (last % 1 != 0) & ((first + last) % 1 != 0) | (first > 0) & (
            last > 0
        )
    if name == "polygamma":  # Huge terms cancel there.
        return (first < 10) | (last % 1 != 0.5) | (last > 0)
    if name == "stdtr":
        return abs(last) > 1e-4
    if name == "lpmv":
        return abs(last) <= 1
    return np.ones(first.shape, bool)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", ELEMENTWISE)
def test_values_agree_with_scipy(name, dtype, device):
    arguments = sample(name, dtype)
    arguments = [each[is_comparable(name, arguments)] for each in arguments]
    got = from_gparray(name, device, *arguments)
    assert got.dtype == from_scipy(name, *arguments).dtype
    wide = [each.astype(np.float64) if each.dtype == dtype else each for each in arguments]
    with np.errstate(over="ignore"):
        want = from_scipy(name, *wide).astype(got.dtype)
    # Near a zero of the function only the absolute error is small.
    tolerance = 3e-6 if dtype == np.float32 else 1e-9
    has_zeros = name in ("sinc", "cosdg", "sindg", "j0", "j1", "y0", "y1", "yn", "psi", "gammaln")
    least = tolerance / 10 if has_zeros else 1e-37 if dtype == np.float32 else 1e-300
    is_wrong = ~np.isclose(got, want, tolerance, least, equal_nan=True)
    assert not is_wrong.any(), [each[is_wrong][:6] for each in (*arguments, got, want)]
    assert np.isfinite(want).sum() > 100


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_nan_gives_nan(name, device):
    arguments = np.where(np.eye(arity(name)), NAN, 1.0)
    assert np.isnan(from_gparray(name, device, *arguments)).all()


@pytest.mark.parametrize("name", [name for name in ELEMENTWISE if arity(name) == 1])
def test_large_and_infinite_input(name, device):
    x = np.array([-INF, -1000.5, -180, -0.0, 1e-300, 90, 180, 499, 501, 1000, 1e7, INF])
    got, want = from_gparray(name, device, x), from_scipy(name, x)
    # At infinity SciPy gives NaN or 0 for some functions whose limits CUDA gives.
    is_compared = np.isfinite(x) | ~(np.isnan(want) | (name in ("sindg", "cosdg")))
    least = 1e-11 if name in ("sinc", "j0", "j1", "y0", "y1") else 1e-300
    np.testing.assert_allclose(got[is_compared], want[is_compared], 1e-9, least)


@pytest.mark.parametrize("name", ELEMENTWISE)
def test_integers_and_numbers_promote_as_in_scipy(name):
    count = arity(name)
    # We follow 1.18. Before it, short integers and numbers gave float64 in many functions.
    is_recent = NumpyVersion(scipy.__version__) >= "1.18.0"
    short, numbers = (["int8", "uint16"], [1, 1.0]) if is_recent else ([], [])
    for first, other in itertools.product([*short, "int32", "int64", "float32"], repeat=2):
        arguments = [np.ones(2, first), *[np.ones(2, other)] * (count - 1)]
        assert from_gparray(name, "cpu", *arguments).dtype == from_scipy(name, *arguments).dtype
    for dtype, number in itertools.product([*short[:1], "int32", "float32"], numbers):
        arguments = [*[number] * (count - 1), np.ones(2, dtype)]
        assert from_gparray(name, "cpu", *arguments).dtype == from_scipy(name, *arguments).dtype


@pytest.mark.parametrize("name", FUSING.split())
def test_functions_fuse_and_keep_every_bit(name, device):
    x = xp.asarray(np.random.default_rng(0).random(3000, np.float32), device=device, copy=True)

    def job():
        return getattr(xp.special, name)(*[x * 0.9, x][: arity(name)]) + x

    (kernel,), fused = kernels_of(job)
    assert name in kernel.operations
    with xp.fusion(False):
        assert_same(fused, xp.to_numpy(job()))


@pytest.mark.parametrize("name", COMPLEX_ON_DEVICE + COMPLEX_ON_HOST)
def test_complex_input(name, device):
    z = np.random.default_rng(0).standard_normal((2 if name.startswith("x") else 1, 50, 2)) @ [
        2,
        2j,
    ]
    z[0, 0] = 0 if name.startswith("x") else 2
    with host_copy_warning(device if name in COMPLEX_ON_HOST else "cpu"):
        got = getattr(xp.special, name)(*xp.asarray(z, device=device))
    assert got.device == device
    np.testing.assert_allclose(xp.to_numpy(got), from_scipy(name, *z), 1e-10)


def test_fractional_legendre_degrees_run_on_the_host(device):
    x = np.linspace(-0.9, 0.9, 7)
    with host_copy_warning(device, "fractional"):
        got = xp.special.lpmv(-1, 17.4, xp.asarray(x, device=device))
    assert_same(got, scipy.special.lpmv(-1, 17.4, x))


def test_riemann_zeta(device):
    x = np.array([-INF, -40.5, -20, -11, -2.0001, -2, -1, -0.5, 0, 0.5, 1, 2, 30, INF, NAN])
    np.testing.assert_allclose(from_gparray("zeta", device, x), scipy.special.zeta(x), 1e-10)


def test_multigammaln(device):
    a = np.array([[2.5, 4], [7, 100]])
    for d in (1, 4, np.asarray(3)):
        got = from_gparray("multigammaln", device, a, d)
        np.testing.assert_allclose(got, scipy.special.multigammaln(a, d), 1e-13)
    with pytest.raises(ValueError, match="must exceed"):
        from_gparray("multigammaln", device, a, 6)
    with pytest.raises(ValueError, match="positive integer"):
        from_gparray("multigammaln", device, a, 1.5)


def test_shapes_strides_and_narrow_floats(device):
    host = np.random.default_rng(0).random((3, 4, 5))
    x = xp.asarray(host, device=device, copy=True)
    got = xp.special.gammainc(x.T, x[::-1, 0, 0])
    assert got.strides == x.T.strides
    np.testing.assert_allclose(xp.to_numpy(got), from_scipy("gammainc", host.T, host[::-1, 0, 0]))
    assert xp.special.gammainc(x[:0], 2).shape == (0, 4, 5)
    assert float(xp.special.gamma(x[0, 0, 0] * 0 + 5)) == pytest.approx(24)
    assert float(xp.special.gamma(5)) == pytest.approx(24)
    for function in (xp.special.gamma, xp.special.ndtr):
        assert function(x.astype(xp.bfloat16)).dtype == xp.bfloat16
    with pytest.raises(ValueError, match=r"gammainc: shapes \(3, 4, 5\) and \(2,\)"):
        xp.special.gammainc(x, [1, 2])
    for function in (xp.special.i0, xp.special.entr):
        with pytest.raises(TypeError, match=f"{function.__name__} needs real"):
            function(x * 1j)


def test_the_cpu_device_asks_for_scipy_at_the_call():
    code = """
import sys
sys.modules["scipy"] = None
import gparray as xp
x = xp.zeros(2, device="cpu")
print(xp.special.expit(x) + xp.special.erf(x))
for function in (xp.special.ndtr, xp.special.gamma):
    try:
        function(x)
    except ImportError as error:
        print("pip install scipy" in str(error))
"""
    assert run_python(code).splitlines() == ["[0.5 0.5]", "True", "True"]
