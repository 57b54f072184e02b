"""Our own kernels for special functions against mpmath: on a GPU, and built for the host."""

import mpmath
import numpy as np
import pytest
import scipy.special

import gparray as xp
from tests.backends.kernels import host_compiler
from tests.backends.kernels.recording import record
from tests.support import INF, NAN, assert_same_values

pytestmark = pytest.mark.xdist_group("special_accuracy")
mp = mpmath.mp.clone()
mp.dps = 60


def invert(function, value, start):
    return mp.findroot(lambda x: mp.log(function(x) / value), start, tol=1e-50)


def student_tail(df, t):
    return mp.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) / 2


def beta_upper(a, b, x):
    """mpmath's own series converges too slowly for large parameters."""
    scale = mp.loggamma(a + b) - mp.loggamma(a) - mp.loggamma(b)
    points = [min(x + k * mp.sqrt(a * b / (a + b) ** 3), 1) for k in range(14)]
    first = (a - 1) * mp.log(x) + (b - 1) * mp.log1p(-x)
    density = lambda t: mp.exp((a - 1) * mp.log(t) + (b - 1) * mp.log1p(-t) - first)  # noqa: E731
    with mp.workdps(30):
        area = mp.quad(density, points, method="gauss-legendre")
    return area * mp.exp(scale + first)


def spread(generator, low, high):
    return 10 ** generator.uniform(low, high, 200)


def cases(dtype):
    """Each function's exact form, its arguments, and the most ulps by which it may miss."""
    generator, is_single = np.random.default_rng(1), dtype == np.float32
    tiny = spread(generator, -44 if is_single else -320, -0.3)
    tiny[:4] = np.finfo(dtype).smallest_normal * np.array([0.9, 1, 1.1, 2])
    unit = np.concatenate([tiny, generator.random(200), 0.5 + spread(generator, -7, -1)])
    line = np.concatenate([generator.uniform(-1, 1, 400) * (15 if is_single else 39), -tiny])
    near = 1 + generator.standard_normal(600) * 0.01
    other = np.where(generator.random(600) < 0.5, unit * near, unit[::-1])
    return {
        "erfc": (mp.erfc, [line * 0.72], 6),
        "erfinv": (mp.erfinv, [unit * np.sign(near - 1)], 8),
        "expit": (lambda x: 1 / (1 + mp.exp(-x)), [line * (7 if is_single else 19)], 4),
        "logit": (lambda p: mp.log(p / (1 - p)), [unit], 4),
        "xlogy": (lambda x, y: x * mp.log(y), [near, unit], 3),
        "xlog1py": (lambda x, y: x * mp.log1p(y), [near, unit], 3),
        "entr": (lambda x: -x * mp.log(x), [unit], 3),
        "rel_entr": (lambda x, y: x * mp.log(x / y), [unit, other], 5),
        "ndtr": (mp.ncdf, [line], 8),
        "log_ndtr": (lambda x: mp.log1p(-mp.ncdf(-x)) if x > 0 else mp.log(mp.ncdf(x)), [line], 8),
        "ndtri": (lambda p: invert(mp.ncdf, p, scipy.special.ndtri(float(p))), [unit], 8),
        "gammaln": (mp.loggamma, [np.concatenate([unit, unit * 50 + 1e-3])], 8),
        "psi": (mp.digamma, [np.concatenate([unit + 1e-37, near * 1.46, 1 / (unit + 1e-37)])], 5),
    }


@pytest.fixture(params=["host compiler", "cuda"])
def run_kernel(request, tmp_path):
    """Takes a function's name and NumPy arrays, and gives what the CUDA source computes."""

    def call(name, arguments, device):
        return getattr(xp.special, name)(*(xp.asarray(x, device=device) for x in arguments))

    def on_host(name, *arguments):
        (run,) = record(lambda device: call(name, arguments, device))
        folder = tmp_path / f"{name}{len(list(tmp_path.iterdir()))}"
        folder.mkdir()
        host_compiler.execute(run, host_compiler.build([run], folder))
        return run.memories[-1].view(arguments[0].dtype)

    if request.param == "cuda":
        gpu = request.getfixturevalue("gpu")
        return lambda name, *arguments: xp.to_numpy(call(name, arguments, gpu))
    return on_host


def exactly(function, *arguments):
    return np.array([float(function(*map(mp.mpf, map(float, each)))) for each in zip(*arguments)])


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("name", cases(np.float32))
def test_fused_functions_are_within_a_few_ulps(name, dtype, run_kernel):
    exact, arguments, most = cases(dtype)[name]
    arguments = [each.astype(dtype) for each in arguments]
    got, want = run_kernel(name, *arguments), exactly(exact, *arguments)
    errors = abs(got - want) / np.spacing(abs(want).astype(dtype))
    assert errors.max() <= most, [each[errors.argmax()] for each in (errors, *arguments, got, want)]


def test_p_values_keep_their_digits_in_far_tails_and_large_samples(run_kernel):
    def check(name, exact, *arguments):
        arguments = np.array(np.broadcast_arrays(*arguments), float).reshape(len(arguments), -1)
        np.testing.assert_allclose(run_kernel(name, *arguments), exactly(exact, *arguments), 1e-10)

    df, t = (
        np.array([[0.3], [1], [7], [300]]),
        -np.array([1e-200, 1e-9, 0.5, 1.7, 3, 30, 1e4, 1e200]),
    )
    check("stdtr", student_tail, df, t)
    check("stdtr", student_tail, [[4e6], [1e15]], [-1e-3, -1.2, -1.8, -4])
    deviations, sizes = np.array([-3, -0.01, 0, 0.3, 2, 12]), np.array([[1e3], [1e6], [3e11]])
    check("betaincc", beta_upper, sizes, 3 * sizes, 0.25 + deviations / np.sqrt(21 * sizes))
    upper = lambda a, b, x: mp.betainc(b, a, 0, 1 - x, regularized=True)  # noqa: E731
    check("betaincc", upper, [[1e-12], [0.01], [3]], 40, [1e-30, 1e-3, 0.02, 0.5, 0.999])


@pytest.mark.parametrize(
    ("inverse", "forward", "count"),
    [("stdtrit", "stdtr", 1), ("betaincinv", "betainc", 2), ("fdtri", "fdtr", 2)],
)
def test_inverses_undo_their_functions(inverse, forward, count, run_kernel):
    generator = np.random.default_rng(0)
    parameters = [np.tile(spread(generator, 0.3, 7), 2) for _ in range(count)]
    p = np.concatenate([spread(generator, -200, 0), generator.random(200)])
    x = run_kernel(inverse, *parameters, p)
    np.testing.assert_allclose(run_kernel(forward, *parameters, x), p, 1e-8)


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("betainc", 3),
        ("betaincc", 3),
        ("betaincinv", 3),
        ("fdtr", 3),
        ("fdtrc", 3),
        ("fdtri", 3),
        ("stdtr", 2),
        ("stdtrit", 2),
    ],
)
def test_both_devices_agree_at_the_ends_of_domains(name, count, run_kernel):
    arguments = [each.ravel() for each in np.meshgrid(*[[-INF, -1, 0, 1, 2, INF, NAN]] * count)]
    want = getattr(xp.special, name)(*(xp.asarray(each, device="cpu") for each in arguments))
    assert_same_values(run_kernel(name, *arguments), xp.to_numpy(want), 64)
