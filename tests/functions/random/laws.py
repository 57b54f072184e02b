"""The exact distributions of samples, and a test of fit that looks at the tails too."""

import numpy as np
from scipy import special, stats

# There are some hundreds of checks, so a sound generator fails one of them for one seed in 300.
LEAST_P = 1e-5
_TAILS = np.array([2e-5, 1e-4, 1e-3, 1e-2])
_SHARES = np.concatenate([_TAILS, np.linspace(0.02, 0.98, 49), 1 - _TAILS[::-1]])


class Law:
    """A distribution that SciPy lacks, or computes slowly or badly."""

    def __init__(self, cdf):
        self.cdf = cdf


def _zipf(a):
    beyond = special.zeta(a, 2.0**63)
    return Law(lambda k: 1 - (special.zeta(a, k + 1) - beyond) / (special.zeta(a) - beyond))


def _nearly_normal(mean, variance):
    """A count whose skew is too small to see."""
    return Law(lambda k: special.ndtr((k + 0.5 - mean) / np.sqrt(variance)))


def _poisson(lam):
    return stats.poisson(lam) if lam < 1e6 else _nearly_normal(lam, lam)


def _binomial(n, p):
    variance = n * p * (1 - p)
    if variance > 1e8:
        return _nearly_normal(n * p, variance)
    return stats.binom(n, p) if n < 1e12 else stats.poisson(n * p)


def _hypergeometric(good, bad, taken):
    total = good + bad
    if total < 1e6:
        return stats.hypergeom(total, good, taken)
    if taken < 1e3:
        return stats.binom(taken, good / total)
    mean = taken * good / total
    return _nearly_normal(mean, mean * bad / total * (total - taken) / total)


def _von_mises(mu, kappa):
    if kappa > 1e6 or not kappa:
        return stats.norm(mu, kappa**-0.5) if kappa else stats.uniform(-np.pi, 2 * np.pi)
    law = stats.vonmises(kappa, mu)
    return Law(lambda x: law.cdf(x) - law.cdf(-np.pi))


def _gamma(shape, scale=1):
    if shape > 1e9:
        return stats.norm(shape * scale, np.sqrt(shape) * scale)
    return stats.gamma(shape, scale=scale)


# For each method, its law and the parameters to try. They straddle each switch of algorithm.
LAWS = {
    "standard_gamma": (_gamma, [[1], [1.01], [2.5], [300], [1e20], [0.999], [0.3], [0.001]]),
    "gamma": (_gamma, [[2, 3], [0.5, 1e-9]]),
    "beta": (stats.beta, [[2, 5], [0.5, 0.5], [1, 1], [0.3, 40], [1e6, 3], [0.002, 0.003]]),
    "chisquare": (stats.chi2, [[1], [7.5]]),
    "noncentral_chisquare": (stats.ncx2, [[3, 2], [0.2, 0.5], [1, 400]]),
    "f": (stats.f, [[3, 9], [0.05, 0.04]]),
    "noncentral_f": (stats.ncf, [[3, 9, 2], [0.5, 1, 4]]),
    "standard_t": (stats.t, [[0.1], [1], [5], [1e15]]),
    "standard_cauchy": (stats.cauchy, [[]]),
    "standard_exponential": (stats.expon, [[]]),
    "laplace": (stats.laplace, [[1, 2]]),
    "logistic": (stats.logistic, [[1, 2]]),
    "gumbel": (stats.gumbel_r, [[1, 2]]),
    "rayleigh": (lambda scale: stats.rayleigh(0, scale), [[2]]),
    "pareto": (stats.lomax, [[0.1], [3], [1e18]]),
    "power": (stats.powerlaw, [[0.05], [3]]),
    "weibull": (stats.weibull_min, [[0.1], [3]]),
    "triangular": (
        lambda left, mode, right: stats.triang((mode - left) / (right - left), left, right - left),
        [[-1, 0, 3], [2, 2, 3], [0, 1e200, 1e200]],
    ),
    "wald": (
        lambda mean, scale: stats.invgauss(mean / scale, scale=scale),
        [[2, 3], [1e9, 1e-3], [1, 1e4]],
    ),
    "vonmises": (_von_mises, [[0, 0], [0, 1e-9], [0, 0.5], [3, 4], [-20, 1], [0, 40], [0, 1e30]]),
    "poisson": (_poisson, [[1e-3], [1], [19.99], [20], [47.3], [1e5], [1e12], [9.2e18]]),
    "binomial": (
        _binomial,
        [
            *([1, 0.3], [39, 0.5], [40, 0.5], [200, 0.9], [1001, 0.021], [30, 0.999]),
            *([10**6, 0.4], [10**18, 3e-18], [10**18, 5e-17], [2**63 - 1, 0.6]),
        ],
    ),
    "negative_binomial": (stats.nbinom, [[0.1, 0.5], [5, 0.2], [1e4, 0.999], [2, 1e-9]]),
    "geometric": (stats.geom, [[0.9], [0.2], [1e-15]]),
    "hypergeometric": (
        _hypergeometric,
        [
            *([5, 3, 4], [32, 32, 32], [33, 33, 33], [900, 40, 700], [40, 90_000, 50]),
            *([700, 300, 400], [10**9 - 1, 10**8, 20], [9 * 10**8, 8 * 10**8, 10**9]),
        ],
    ),
    "logseries": (stats.logser, [[0.01], [0.6], [0.995]]),
    "zipf": (_zipf, [[1.001], [1.2], [2], [9]]),
}


def assert_follows(samples, law):
    """A chi-square test whose cells end at quantiles of the first quarter of the samples."""
    first, rest = np.split(samples, [samples.size // 4])
    edges = np.unique(np.quantile(first, _SHARES, method="nearest"))
    # A sample that rounds to 0, 1 or infinity stands for a whole interval.
    if samples.dtype.kind == "f":
        edges = edges[(abs(edges) > 1e-300) & (abs(edges) < 1e300) & (abs(edges - 1) > 1e-12)]
    below = np.minimum(law.cdf(edges.astype(float)), 1)
    counts = np.diff(np.searchsorted(np.sort(rest), edges, "right"), prepend=0, append=rest.size)
    shares = np.diff(below, prepend=0, append=1).clip(0)
    # Each cell by itself is tested exactly, which matters for the thin ones in the tails.
    cells = stats.binom(rest.size, shares)
    chances = np.minimum(cells.cdf(counts), cells.sf(counts - 1))
    assert chances.min() > LEAST_P / 100, (edges, counts, shares * rest.size)
    is_full = shares * rest.size > 20
    expected = shares[is_full] * rest.size
    statistic = np.sum((counts[is_full] - expected) ** 2 / expected)
    assert stats.chi2.sf(statistic, is_full.sum()) > LEAST_P
    assert not np.isnan(samples).any()
