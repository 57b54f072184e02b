"""Shapes, dtypes and errors are those of NumPy's Generator."""

from collections import deque

import numpy as np
import pytest

import gparray as xp
from gparray.random import default_rng
from tests.support import INF, NAN, assert_same, builtin_kind, each_line, grid

GOOD = """
random(); random(0); random((2, 3)); random([2, 3], "float32"); random(size=(), dtype=float);
standard_normal(); standard_normal(np.int8(3), np.float32); uniform(); uniform(1, [2, 3]);
uniform([[0], [1]], [2, 3, 4]); uniform(high=v, size=(2, 3)); normal(1, 0); normal(v, v);
normal(NAN, NAN, 2); normal(scale=np.float32(2), size=(0, 3)); normal([], 1); normal(True, 2);
lognormal(v); lognormal(sigma=2, size=4); exponential(); exponential(m); exponential(0, 2);
integers(5); integers(-3, 3, (2, 2)); integers(2, dtype=bool); integers(0, endpoint=True);
integers(256, size=3, dtype="uint8"); integers(v, 9); integers(-1, m, dtype=np.int8);
integers([[0], [1]], v + 1, (4, 2, 3)); integers(5, 1, 0); integers(2.5); integers(1, v * 2.5);
integers(v, 2**64, dtype=np.uint64); integers(np.uint8(200), np.int16(300));
choice(5); choice(v); choice(m); choice(m, 4, axis=1); choice(m, (2, 2)); choice([1.5, 2], 3);
choice(5, (2, 2), False); choice(v, 3, False, shuffle=False); choice(0, 0); choice([], 0);
choice(3, p=v / 6); choice(v, 2, False, [0.5, 0, 0.5]); choice(3, 2, p=np.float32([1, 1, 1]) / 3);
choice(m, replace=False, axis=-1); choice(np.int64(4), 0, False); choice(2**62, 2, False);
permutation(0); permutation(4); permutation(v); permutation(m, 1); permutation([1.5, 2]);
permutation(range(3)); permutation(m[:0]); permuted(m); permuted(m, axis=0); permuted([1.5, 2]);
permuted(m[:0], axis=1); standard_exponential(2, "f4", "inv"); standard_gamma(v, None, "f4");
standard_gamma(2, out=v * 1.0); gamma(v, m); gamma(1, size=()); beta(v, 1, (2, 3)); beta([], 1);
chisquare(True); f(v, [[1], [2]]); standard_t(np.float32(2)); standard_cauchy(); laplace(v);
logistic(); gumbel(size=0); rayleigh(m); pareto(v); power(2, 2); weibull(v); wald(1, v);
triangular(0, v, 9); vonmises(v, 1); noncentral_chisquare(v, 0); noncentral_f(1, 2, m); poisson();
poisson(m); poisson(v * 0.5, (2, 3)); binomial(v, 0.5); binomial(3, v / 4); binomial(2.5, 0.5);
negative_binomial(v, 0.5); geometric(v / 3); hypergeometric(v, m, 2); logseries(v / 4); zipf(v + 1);
multinomial(3, v / 6); multinomial(v, [0.5, 0.5], (2, 3)); multinomial(3, m / 15, (4, 2));
multinomial(3, [1], 0); dirichlet(v); dirichlet([1, 2], (2, 0)); multivariate_hypergeometric(v, 2);
multivariate_hypergeometric(v, 2, (2, 1), "count"); multivariate_normal(v, np.eye(3));
multivariate_normal([0], [[1]], (2, 0))
"""
BAD = """
random(-1); random(2.5); random(3, int); random(3, np.float16); random(dtype=complex);
standard_normal((2, -1)); standard_normal("3"); random(2, out=v * 1.0); random(out=v);
uniform(3, 1); uniform(v, 2); uniform(0, INF); uniform(NAN, 1); uniform(-1e308, 1e308);
uniform(0, v * INF); uniform(v, [1, 2]); uniform(0, v, 2); uniform(1j, 2); normal(0, -1);
normal(0, -v); normal(v, 1, (3, 2)); normal(m, 1, 3); normal(v * 1j); normal(size=-2);
lognormal(0, -1); lognormal(0, [1, -1]); exponential(-1e-9); exponential(1 - v);
integers(0); integers(3, 3); integers(3, 2, endpoint=True); integers(v, 3); integers(v - 1);
integers(257, dtype=np.uint8); integers(-1, 3, dtype=np.uint8); integers(3, dtype=bool);
integers(2**63 + 1); integers(-v, 5, dtype=np.uint8); integers(v * 100, dtype=np.int8);
integers(3, dtype=float); integers(NAN); integers(INF); integers(v, 9, 2); integers();
choice(0); choice(-2, 3); choice([]); choice(2.5); choice(3, 4, False); choice(m, axis=2);
choice(3, p=[0.5, 0.5]); choice(2, p=[[0.5, 0.5]]); choice(2, p=[1.5, -0.5]); choice(3, -1);
choice(2, p=[0.5, 0.6]); choice(2, p=[NAN, 1]); choice(3, 2, False, [1, 0, 0]);
permutation(2.5); permutation(m, 2); shuffle(3); shuffle((1, 2)); shuffle(m, 2);
shuffle([1, 2], 1); shuffle(v[0, ...]); shuffle(xp.broadcast_to(v, (2, 3))); permuted(m, axis=2);
permuted(m, out=v); permuted(v * 0.5, out=v); standard_gamma(-1); standard_gamma(1, dtype=int);
standard_gamma(m, out=v * 1.0); standard_gamma(1, out=v); gamma(1, -1); gamma(-v); gamma(v, 1, 2);
beta(0, 1); beta(1, v - 1); beta(1j, 1); chisquare(0); f(0, 1); f(1, 0); standard_t(0); power(0);
noncentral_chisquare(0, 1); noncentral_chisquare(1, -1); noncentral_f(1, 0, 1); laplace(0, -1);
logistic(0, -v); gumbel(0, -1); rayleigh(-1); pareto(0); weibull(-1); wald(0, 1); wald(1, 0);
triangular(1, 0, 2); triangular(0, v, 2); triangular(1, 1, 1); vonmises(0, -1); poisson(-1);
poisson(NAN); poisson(1e19); poisson(v * INF); binomial(-1, 0.5); binomial(1, 1.5);
binomial(1, NAN); binomial(-v, 0.5); binomial(2**63, 0.5); binomial(v * 1.5, 0.5);
negative_binomial(0, 0.5); negative_binomial(NAN, 0.5); negative_binomial(1, 0);
negative_binomial(1e18, 0.01); geometric(0); geometric(v / 2); logseries(1); logseries(NAN);
zipf(1); zipf(NAN); hypergeometric(-1, 3, 1); hypergeometric(v, 1, 3); hypergeometric(1, 1, -1);
hypergeometric(2**62, 2**62, 1); multinomial(-1, [1]); multinomial(1, [0.6, 0.6, 0]);
multinomial(1, [NAN, 0]); multinomial(1, [0, -0.1]); multinomial(1, []); multinomial(1, 0.5);
multinomial(v, [1], 2); dirichlet([-1, 1]); dirichlet(m); dirichlet(2); dirichlet(v, -1);
multivariate_hypergeometric(v, 7); multivariate_hypergeometric(v, -1);
multivariate_hypergeometric(v, 1.5); multivariate_hypergeometric(v * 0.5, 1);
multivariate_hypergeometric(m, 1); multivariate_hypergeometric(-v, 0);
multivariate_hypergeometric(v, 1, method="best"); multivariate_normal(0, 1);
multivariate_normal(v, m); multivariate_normal(v * 1j, np.eye(3));
multivariate_normal(v, np.eye(3), method="qr"); multivariate_normal([0], [[-1]], None, "raise");
multivariate_normal([0], [[-1]], method="cholesky"); multivariate_normal([0], [[1]], None, "no")
"""


def run(call, rng, module, **where):
    v, m = module.asarray([1, 2, 3], **where), module.asarray([[1, 2, 3], [4, 5, 6]], **where)
    if where and not call.startswith("shuffle"):
        call = f"{call[:-1]}{'' if call.endswith('()') else ', '}**where)"
    names = {"np": np, "xp": module, "INF": INF, "NAN": NAN}
    return eval(f"rng.{call}", names | {"rng": rng, "v": v, "m": m, "where": where})


@each_line(GOOD, "call")
def test_shape_and_dtype(call, device):
    got = run(call, default_rng(0), xp, device=device)
    want = np.asarray(run(call, np.random.default_rng(0), np))
    assert (got.shape, got.dtype, got.device) == (want.shape, want.dtype, device)


@each_line(BAD, "call")
def test_error_is_numpys_and_uses_no_draw(call, device):
    with pytest.raises(Exception) as theirs:
        run(call, np.random.default_rng(0), np)
    rng = default_rng(0)
    with pytest.raises(builtin_kind(theirs)):
        run(call, rng, xp, device=device)
    assert rng.random(device=device) == default_rng(0).random(device=device)


@pytest.mark.parametrize(
    ("seed", "kind"), [(-1, ValueError), (1.5, TypeError), ("a", TypeError), ([1, -1], ValueError)]
)
def test_bad_seeds(seed, kind):
    with pytest.raises(kind, match="a seed is one or more non-negative integers"):
        default_rng(seed)


def test_other_bad_calls():
    with pytest.raises(ValueError, match="n_children must not be negative"):
        default_rng(0).spawn(-1)
    with pytest.raises(TypeError, match="use default_rng"):
        xp.random.Generator(0)


def test_bounds_must_be_finite_in_the_dtype(device):
    for ends in ((0, 1e39), (1e39, 1e39), (3e38, 4e38), (-3e38, 3e38)):
        with pytest.raises(OverflowError, match="not finite in float32"):
            default_rng(0).uniform(*ends, dtype=xp.float32, device=device)


def test_parameters_choose_the_device(gpu):
    rng = default_rng(0)
    for device in ("cpu", gpu):
        x = xp.ones(3, device=device)
        for result in (rng.normal(x), rng.choice(3, p=x / 3), rng.permutation(x)):
            assert result.device == device
    with pytest.raises(ValueError, match="different devices"):
        rng.normal(x, device="cpu")


def test_out(device):
    x = xp.zeros((4, 6), xp.float32, device=device)
    view = x[::2].T
    assert default_rng(0).standard_normal(dtype=xp.float32, out=view) is view
    assert_same(view, xp.to_numpy(default_rng(0).standard_normal((6, 2), "f4", device=device)))
    assert not x[1::2].any()


def test_a_result_does_not_see_later_writes_to_its_parameters(device):
    centres = xp.asarray([0.0, 100.0], device=device)
    samples = default_rng(0).normal(centres, 0)
    centres[0] = 5
    assert_same(samples, [0.0, 100.0])


def test_selections_keep_slices_whole(device):
    x, host = grid(device, 7, 9)
    order = default_rng(0).permutation(9, device="cpu").tolist()
    assert_same(default_rng(0).permutation(x, axis=1), host[:, order])
    picks = default_rng(0).choice(7, (2, 3), device="cpu").tolist()
    assert_same(default_rng(0).choice(x, (2, 3)), host[picks])
    assert_same(x, host)
    items, queue, want = list("abcdefghi"), deque(range(9)), host[:, order]
    for each, axis in ((x[::-1], 1), (host, -1), (items, 0), (queue, 0)):
        assert default_rng(0).shuffle(each, axis) is None
    assert_same(x, want)
    assert (host.tolist(), items) == (want.tolist(), ["abcdefghi"[k] for k in order])
    assert list(queue) == order


def test_permuted_gives_each_slice_its_own_order(device):
    x, host = grid(device, 40, 9)
    rows = xp.to_numpy(default_rng(0).permuted(x, axis=1))
    assert np.array_equal(np.sort(rows, axis=1), host)
    assert len(np.unique(rows % 9, axis=0)) == 40
    assert default_rng(0).permuted(x, out=x) is x
    assert_same(x, xp.to_numpy(default_rng(0).permutation(360, device=device)).reshape(40, 9))


def test_choices_among_strings_and_objects_are_numpys():
    names, places = ["a", "bc", "d"], default_rng(0).choice(3, 5, p=[0.2, 0.3, 0.5], device="cpu")
    got = default_rng(0).choice(names, 5, p=[0.2, 0.3, 0.5])
    assert got.dtype == "U2" and got.tolist() == [names[k] for k in places.tolist()]
    assert isinstance(default_rng(0).choice(np.array(names)), str)
    assert default_rng(0).choice([len, max]) in (len, max)
    order = default_rng(0).permutation(3, device="cpu").tolist()
    assert default_rng(0).permutation(names).tolist() == [names[k] for k in order]


def test_bytes():
    words = xp.to_numpy(default_rng(0).integers(2**64, size=2, dtype=xp.uint64, device="cpu"))
    assert [default_rng(0).bytes(n) for n in (0, 11)] == [b"", words.tobytes()[:11]]


def test_gradients_pass_through_the_parameters(device):
    def loss(parameters):
        return xp.sum(default_rng(0).normal(parameters[0], parameters[1], 50))

    total = float(xp.sum(default_rng(0).standard_normal(50, device=device)))
    assert_same(xp.grad(loss)(xp.asarray([1.0, 2.0], device=device)), [50, total], ulps=64)
