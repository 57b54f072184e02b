"""The distributions with shape parameters, on each device and through the host compiler."""

import ctypes
import itertools

import numpy as np
import pytest
from scipy import stats

import gparray as xp
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._ops import random as ops
from gparray.random import default_rng
from tests.backends.kernels.host_compiler import compile_library
from tests.functions.random.laws import LAWS, LEAST_P, assert_follows
from tests.support import INF, NAN, assert_same, each_line, kernels_of

# The methods that are one step of a kernel, if they get these parameters.
STEPS = {
    "standard_gamma": (ops.GAMMA, lambda shape: shape >= 1),
    "vonmises": (ops.VON_MISES, lambda mu, kappa: mu == 0),
    "poisson": (ops.POISSON, None),
    "binomial": (ops.BINOMIAL, None),
    "hypergeometric": (ops.HYPERGEOMETRIC, None),
    "zipf": (ops.ZIPF, None),
}


def each_law(names, is_wanted=lambda name, parameters: True):
    pairs = [(name, each) for name in names for each in LAWS[name][1] if is_wanted(name, each)]
    return pytest.mark.parametrize(("name", "parameters"), pairs, ids=str)


@pytest.fixture
def count(device, pytestconfig):
    if pytestconfig.getoption("--long"):
        return 2**22
    return 2**17 if device == "cpu" else 2**19


def draw(name, parameters, size, device, seed=1):
    return getattr(default_rng(seed), name)(*parameters, size=size, device=device)


@each_law(LAWS)
def test_samples_follow_their_law(name, parameters, count, device):
    assert_follows(xp.to_numpy(draw(name, parameters, count, device)), LAWS[name][0](*parameters))


@pytest.mark.parametrize("name", [name for name, (_, tries) in LAWS.items() if len(tries) > 1])
def test_each_element_may_have_its_own_parameters(name, device):
    law, tries = LAWS[name]
    columns = list(map(np.array, zip(*tries)))
    samples = xp.to_numpy(draw(name, columns, (2**14, len(tries)), device))
    for column, parameters in zip(samples.T, tries):
        assert_follows(column, law(*parameters))


@pytest.fixture(scope="module")
def host_library(tmp_path_factory):
    code = '#pragma GCC optimize("O1")\n' + paste_headers(["random_continuous", "random_discrete"])
    for record, _ in STEPS.values():
        inputs, output = record.rule("", ())
        parameters = "".join(f", gp::{dtype} p{k}" for k, dtype in enumerate(inputs[3:]))
        arguments = "".join(f", p{k}" for k in range(len(inputs) - 3))
        code += f"""
extern "C" __attribute__((visibility("default")))
void {record.name}(gp::uint64* stream, gp::{output}* out, int count{parameters}) {{
  for (int i = 0; i < count; ++i)
    out[i] = gp::{record.name}(stream[0], stream[1], i{arguments});
}}"""
    return compile_library(code, str(tmp_path_factory.mktemp("random") / "samples.so"))


@pytest.mark.xdist_group("random_on_host")
@each_law(STEPS, lambda name, parameters: not STEPS[name][1] or STEPS[name][1](*parameters))
def test_the_cuda_source_follows_the_law_and_agrees_with_cpu(
    name, parameters, host_library, pytestconfig
):
    record = STEPS[name][0]
    inputs, output = record.rule("", ())
    samples = np.empty(2**24 if pytestconfig.getoption("--long") else 2**19, output)
    stream = np.random.SeedSequence(1).generate_state(2, np.uint64)
    operands = zip(inputs[3:], parameters[3 - len(inputs) :])
    host_library[record.name](
        stream.ctypes,
        samples.ctypes,
        ctypes.c_int(samples.size),
        *(np.ctypeslib.as_ctypes_type(dtype)(each) for dtype, each in operands),
    )
    assert_follows(samples, LAWS[name][0](*parameters))
    on_cpu = xp.to_numpy(draw(name, parameters, 5000, "cpu"))
    is_exact = output.kind == "i" and name != "zipf"
    np.testing.assert_allclose(samples[:5000], on_cpu, 0 if is_exact else 1e-10)


@pytest.mark.parametrize("call", [("poisson", [9e18]), ("binomial", [2**63 - 1, 0.3])], ids=str)
def test_huge_counts_have_random_low_bits(call, device):
    residues = xp.to_numpy(draw(*call, 2**14, device)) % 64
    assert stats.chisquare(np.bincount(residues, minlength=64)).pvalue > LEAST_P


@each_line(
    """
    standard_gamma(0); standard_gamma(INF); standard_gamma(NAN); standard_gamma(1e-300);
    gamma(2, 0); gamma([0, NAN, INF, 1e308, 2], [1, 1, 1, 1, 0]); beta(NAN, 1); beta(1e-300, 1);
    beta(1, 1e-300); beta(1e300, 1e300); chisquare(NAN); noncentral_chisquare(1, NAN); f(1, NAN);
    f(1e-300, 1e17); noncentral_f(1e-300, 1e17, 0);
    standard_t(NAN); weibull(0); weibull(INF); weibull([0, NAN]); pareto(INF); power(INF);
    rayleigh(0); laplace(3, 0); gumbel(3, 0); logistic(3, 0); vonmises(1, NAN); vonmises(NAN, 1);
    vonmises(1, 1e308); vonmises(1, INF); wald(NAN, 1); wald(2, 1e300); triangular(0, NAN, 1);
    poisson(0); poisson(1e-300); binomial(0, 0.5); binomial(9, 0); binomial(2**63 - 1, 1);
    binomial(99.9, 1); negative_binomial(3, 1); geometric(1); geometric(1e-300); logseries(0);
    geometric([1, 1e-300]); zipf(2000); zipf(INF); hypergeometric(0, 0, 0); hypergeometric(5, 0, 3);
    hypergeometric(0, 5, 3); hypergeometric(90, 70, 160); hypergeometric(90, 70, 0);
    multinomial(0, [0.5, 0.5]); multinomial(7, [0, 1, 0]); multinomial(7, [0, 0, 0]);
    multinomial(7, [0.2]); multinomial([1, 2], [[1, 0], [0, 1]]); dirichlet([0, 3, 0]);
    dirichlet([0, 0]); dirichlet([1e-320]); dirichlet([]); dirichlet([1, NAN]);
    multivariate_hypergeometric([3, 0, 4], 7); multivariate_hypergeometric([3], 2);
    multivariate_hypergeometric([], 0); multivariate_normal([1, 2], [[0, 0], [0, 0]])
    """,
    "call",
)
def test_certain_outcomes_are_numpys(call, as_default):
    got, want = (
        eval(f"rng.{call}", {"rng": module.random.default_rng(0), "INF": INF, "NAN": NAN})
        for module in (xp, np)
    )
    assert_same(got, np.asarray(want), ulps=2 * (got.dtype == float))


def test_the_tiniest_shapes_choose_an_end_in_proportion(device):
    rng, size = default_rng(0), 20_000
    ends = xp.to_numpy(rng.beta(1e-320, 3e-320, size, device=device))
    corners = xp.to_numpy(rng.dirichlet([1e-320, 2e-320, 1e-320], size, device=device))
    for samples in (ends, corners[:, 0]):
        assert set(samples) == {0, 1}
        assert stats.binomtest(int(samples.sum()), size, 0.25).pvalue > LEAST_P


@pytest.mark.parametrize("name", ["beta", "vonmises", "negative_binomial", "hypergeometric"])
def test_fusion_and_views_change_no_bit(name, device):
    def samples():
        return draw(name, LAWS[name][1][3], (20, 52), device)

    with xp.fusion(False):
        whole = xp.to_numpy(samples())
    for view in (lambda x: x, lambda x: x.T[1::3, ::-1].copy(), lambda x: x.max(axis=0)):
        assert_same(view(samples()), view(whole))


@pytest.mark.parametrize("name", ["beta", "negative_binomial"])
def test_an_estimate_stores_no_sample(name, device):
    kernels, _ = kernels_of(lambda: draw(name, LAWS[name][1][0], 2**15, device).mean())
    assert [(kernel.bytes_read, kernel.bytes_written) for kernel in kernels] == [(0, 8)]


def test_neighbours_and_successive_calls_are_independent(device):
    rng = default_rng(0)
    first, second = (xp.to_numpy(rng.poisson(25, 2**16, device=device)) for _ in range(2))
    for pair in ((first, second), (first[::2], first[1::2])):
        table = stats.contingency.crosstab(*(each.clip(18, 32) for each in pair)).count
        assert stats.chi2_contingency(table).pvalue > LEAST_P


def test_float32_samples_are_rounded(device):
    got = default_rng(1).gamma(2, size=9, dtype=xp.float32, device=device)
    assert_same(got, xp.to_numpy(draw("gamma", [2], 9, device)).astype(np.float32))


def test_gradients_pass_through_formulas_but_not_rejection(device):
    scale = xp.asarray(2.0, device=device)
    for name in ("gamma", "gumbel"):
        slope = xp.grad(lambda scale, name=name: draw(name, [0.5, scale], 50, device).sum())(scale)
        sums = [float(draw(name, [0.5, each], 50, device).sum()) for each in (1, 2)]
        assert float(slope) == pytest.approx(sums[1] - sums[0])
    with pytest.raises(NotImplementedError, match=r"^standard_t has no derivative"):
        xp.grad(lambda df: draw("standard_t", [df], 50, device).sum())(scale)


@pytest.mark.parametrize("method", ["svd", "eigh", "cholesky"])
def test_multivariate_normal(method, device):
    mean, cov = np.array([1.0, -2, 0]), np.array([[2, 1, -0.5], [1, 3, 0], [-0.5, 0, 0.4]])
    x = default_rng(0).multivariate_normal(mean, cov, (2, 2**14), method=method, device=device)
    x = xp.to_numpy(x).reshape(-1, 3)
    for direction in [*np.eye(3), np.array([1, -1, 2]), np.array([1, 1, 0])]:
        law = stats.norm(mean @ direction, np.sqrt(direction @ cov @ direction))
        assert_follows(x @ direction, law)


@pytest.mark.parametrize("method", ["svd", "eigh"])
def test_covariances_that_are_singular_or_invalid(method, as_default):
    sample = default_rng(0).multivariate_normal
    x = xp.to_numpy(sample([0, 1], [[1, 2], [2, 4]], 99, method=method))
    np.testing.assert_allclose(x[:, 1], 1 + 2 * x[:, 0], atol=1e-6)
    with pytest.warns(RuntimeWarning, match="positive-semidefinite") as caught:
        sample([0, 0], [[1, 2], [2, 1]], method=method)
    assert caught[0].filename == __file__
    assert sample([0, 0], [[1, 2], [2, 1]], check_valid="ignore", method=method).shape == (2,)


def test_dirichlet(device):
    alpha = np.array([0.05, 2, 0.7, 30])
    x = xp.to_numpy(default_rng(0).dirichlet(alpha, 2**15, device=device))
    np.testing.assert_allclose(x.sum(axis=1), 1, 1e-15)
    for own in ([0], [1], [2], [3], [0, 2]):
        share = alpha[own].sum()
        assert_follows(x[:, own].sum(axis=1), stats.beta(share, alpha.sum() - share))


@pytest.mark.parametrize("name", ["multinomial", "multivariate_hypergeometric"])
def test_vectors_of_counts_have_the_joint_law(name, device):
    items = np.array([4, 6, 0, 3, 7])
    is_multinomial = name == "multinomial"
    parameters = [3, items / 20] if is_multinomial else [items, 3]
    law = (stats.multinomial if is_multinomial else stats.multivariate_hypergeom)(*parameters)
    x = xp.to_numpy(draw(name, parameters, 2**15, device))
    outcomes = [each for each in itertools.product(range(4), repeat=5) if sum(each) == 3]
    outcomes = np.array([each for each in outcomes if not each[2]])
    counts = (x[:, None] == outcomes).all(axis=2).sum(axis=0)
    assert counts.sum() == len(x)
    assert stats.chisquare(counts, law.pmf(outcomes) * len(x)).pvalue > LEAST_P


def test_many_categories_take_few_kernels():
    chances = np.arange(1, 10_002) / (5001 * 10_001)
    kernels, counts = kernels_of(lambda: draw("multinomial", [10**12, chances], None, "cpu"))
    assert len(kernels) < 150 and int(counts.sum()) == 10**12
    assert stats.chisquare(xp.to_numpy(counts), chances * 10**12).pvalue > LEAST_P
