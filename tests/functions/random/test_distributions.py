"""Seeded samples against ``scipy.stats``. A sound generator fails one check in 10,000."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy import stats

import gparray as xp
from gparray.random import default_rng
from tests.support import assert_same

LEAST_P = 1e-4
CONTINUOUS = {
    "random": ((), stats.uniform()),
    "uniform": ((-3, 5), stats.uniform(-3, 8)),
    "standard_normal": ((), stats.norm()),
    "normal": ((2, 0.5), stats.norm(2, 0.5)),
    "lognormal": ((1, 0.7), stats.lognorm(0.7, scale=np.e)),
    "exponential": ((3,), stats.expon(scale=3)),
}
each_float = pytest.mark.parametrize("dtype", [xp.float32, xp.float64])


def assert_fits(counts, shares=None):
    counts = np.asarray(counts)
    expected = None if shares is None else np.divide(shares, np.sum(shares)) * counts.sum()
    assert LEAST_P < stats.chisquare(counts, expected).pvalue < 1 - LEAST_P


def assert_tails_fit(samples, law, shares):
    for share in shares:
        for beyond in (samples < law.ppf(share), samples > law.isf(share)):
            count = int(xp.count_nonzero(beyond))
            assert stats.binomtest(count, samples.size, share).pvalue > LEAST_P, (share, count)


@each_float
@pytest.mark.parametrize("name", CONTINUOUS)
def test_continuous(name, dtype, device):
    parameters, law = CONTINUOUS[name]
    x = getattr(default_rng(11), name)(*parameters, size=2**20, dtype=dtype, device=device)
    samples = xp.to_numpy(x)
    assert samples.dtype == dtype and np.all((samples >= law.ppf(0)) & (samples < law.ppf(1)))
    shares = law.cdf(samples.astype(float))
    assert stats.kstest(shares, "uniform").pvalue > LEAST_P
    assert_tails_fit(x, law, [1e-2, 1e-3, 1e-4, 1e-5])
    # Neighbours come from one block, and pairs of normal samples from one radius.
    cells = np.minimum(shares * 8, 7).astype(int).reshape(-1, 4)
    assert_fits(np.bincount(cells @ 8 ** np.arange(4)))


@each_float
@pytest.mark.parametrize("name", ["standard_normal", "exponential"])
def test_far_tails(name, dtype, gpu):
    """These samples would take over 250 GB."""
    parameters, law = CONTINUOUS[name]
    for seed, share in enumerate([1e-6, 1e-8, 1e-9, 1e-10]):
        x = getattr(default_rng(seed), name)(*parameters, size=2**36, dtype=dtype, device=gpu)
        count = int(xp.count_nonzero((abs(x) if law.mean() == 0 else x) > law.isf(share)))
        both = share * (2 if law.mean() == 0 else 1)
        assert stats.binomtest(count, x.size, both).pvalue > LEAST_P, (share, count)


def test_uniform_never_gives_its_upper_end(device):
    """Between these ends there are only four numbers, and each must get a quarter."""
    x = default_rng(0).uniform(2**22, 2**22 + 2, 10**5, dtype=xp.float32, device=device)
    values, counts = xp.unique_counts(x - 2**22)
    assert_same(values, [0, 0.5, 1, 1.5])
    assert_fits(counts.tolist())
    assert_same(default_rng(0).uniform(3, 3, 2, device=device), [3.0, 3.0])


@pytest.mark.parametrize(
    ("low", "high", "dtype"),
    [(0, 1, xp.bool), (-128, 127, xp.int8), (3, 9, xp.uint16), (2**63 - 7, 2**63 - 1, xp.int64)],
)
def test_integers_are_equally_likely(low, high, dtype, device):
    x = default_rng(0).integers(low, high, 10**5, dtype, endpoint=True, device=device)
    values, counts = np.unique(xp.to_numpy(x), return_counts=True)
    assert (values.dtype, values.tolist()) == (dtype, list(range(low, high + 1)))
    assert_fits(counts)


def test_integers_of_a_huge_range_have_no_bias(device):
    """A remainder would favour the lowest third, and a product without rejection one residue."""
    x = default_rng(0).integers(3 * 2**62, size=10**5, dtype=xp.uint64, device=device)
    for classes in (x // 2**62, x % 3):
        assert_fits(xp.unique_counts(classes).counts.tolist())


def test_arrays_as_parameters(device):
    rng, size = default_rng(0), (20_000, 3)
    first, second = np.array([-5, 0, 2]), np.array([1, 3, 4])
    low = xp.asarray(first, device=device)
    for x, law in (
        (rng.normal(low, second, size), stats.norm(first, second)),
        (rng.uniform(low, second.tolist(), size), stats.uniform(first, second - first)),
        (rng.lognormal(low, 0.5, size), stats.lognorm(0.5, scale=np.exp(first))),
        (rng.exponential(second, size, device=device), stats.expon(scale=second)),
    ):
        assert x.device == device
        assert stats.kstest(law.cdf(xp.to_numpy(x)), "uniform", axis=0).pvalue.min() > LEAST_P
    for column, start, end in zip(xp.to_numpy(rng.integers(low, second, size)).T, first, second):
        counts = np.bincount(column - start)
        assert len(counts) == end - start
        assert_fits(counts)


def test_choice_with_replacement(device):
    rng, shares = default_rng(0), [0.5, 0, 0.3, 0.199, 0.001, 0]
    assert_fits(xp.bincount(rng.choice(7, 10**5, device=device)).tolist())
    counts = np.array(xp.bincount(rng.choice(6, 10**5, p=shares, device=device), None, 6).tolist())
    assert counts[[1, 5]].tolist() == [0, 0]
    assert_fits(counts[[0, 2, 3, 4]], [0.5, 0.3, 0.199, 0.001])


def tally(draw, outcomes, count=600):
    counts = Counter(tuple(draw().tolist()) for _ in range(count))
    assert counts.keys() <= set(outcomes)
    return [counts[each] for each in outcomes]


def test_every_order_is_equally_likely(device):
    rng, orders = default_rng(0), list(itertools.permutations(range(4)))
    assert_fits(tally(lambda: rng.permutation(4, device=device), orders))
    order = xp.to_numpy(rng.permutation(10**5, device=device))
    assert np.array_equal(np.sort(order), np.arange(10**5))
    assert_fits(np.bincount(order // 10**4 * 10 + np.arange(10**5) % 10))


@pytest.mark.parametrize("count", [4, 8], ids=["by sorting", "by leaving out repeats"])
def test_choice_without_replacement(count, device):
    rng, pairs = default_rng(0), list(itertools.permutations(range(count), 2))
    assert_fits(tally(lambda: rng.choice(count, 2, replace=False, device=device), pairs))


def test_weighted_choice_without_replacement_is_as_if_one_by_one(device):
    rng, p = default_rng(0), [0.6, 0.3, 0.1, 0]
    pairs = list(itertools.permutations(range(3), 2))
    counts = tally(lambda: rng.choice(4, 2, replace=False, p=p, device=device), pairs)
    assert_fits(counts, [p[a] * p[b] / (1 - p[a]) for a, b in pairs])


def test_a_few_from_a_huge_population(device):
    x = xp.to_numpy(default_rng(0).choice(10**15, (50, 100), replace=False, device=device))
    assert np.unique(x).size == 5000
    assert stats.kstest(x.ravel() / 1e15, "uniform").pvalue > LEAST_P
