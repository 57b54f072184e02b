"""Histograms, quantiles, partitions and distinct values agree with NumPy, and need no sort."""

import numpy as np
import pytest

import gparray as xp
from gparray._functions.numpy.histograms import WIDTHS
from gparray._functions.numpy.quantiles import METHODS
from tests.functions.binning.comparing import check
from tests.support import NAN, assert_same, each_line, kernels_of

RANDOM = np.random.default_rng(0)
X = RANDOM.integers(40, 999, (3, 5000)) / 8
ARRAYS = {
    "x": X,
    "gaps": np.where(RANDOM.random(X.shape) < [[0], [0.3], [1]], NAN, X),
    "k": RANDOM.integers(-30, 90, X.shape, np.int16) * 3,
    "out": np.zeros(3),
}


@each_line("""
m.histogram(x, 256); m.histogram(x.astype("f4"), 7, (9, 50)); m.histogram(k, 30, density=True);
m.histogram(gaps, [-np.inf, 7, 7, 50]); m.histogram(gaps); m.histogram(k, np.array([0, 3, 90]));
m.histogram(x, [3]); m.histogram(x[:0]); m.histogram(x, 5, weights=x); m.histogram(x, weights=k);
m.histogram(x, 4, weights=x * (1 + 2j)); m.histogram(x, np.array([3, 2])); m.histogram(x, 0);
m.histogram(x[:0], weights=x[:0]); m.histogram(x.astype("f2"), 3); m.histogram(k * 0);
m.histogram_bin_edges(k, 4); m.histogram2d(x[0], x[1]); m.histogram2d(x[0], k[0], (2, [0, 9, 99]));
m.histogram2d(*x[:2], [9, 20, 90], weights=k[0]); m.histogram2d(*x[:2], 3, [(9, 70), None], True);
m.histogram2d(x[0], x[1, 1:]); m.histogramdd(x.T, (2, 3, 4)); m.histogramdd(x[0], 3);
m.histogramdd([x[0], x[1]], 200, weights=x[2]); m.histogramdd(x.T, (2, 3));
m.histogramdd(x.T[:0]); m.histogramdd(gaps.T, 2, [(0, 99)] * 3); m.histogramdd(x.T.astype("f4"));
m.digitize(gaps, [9, 9, 50]); m.digitize(k, [90, 3, 0], True); m.digitize(k, [90, 3, 0]);
m.digitize(x, [1, 3, 2]); m.digitize(x[0, 0], [1, 200]); m.digitize(x, []); m.digitize(x * 1j, [1]);
m.digitize(k, x[0, :9] * np.nan); m.digitize(k, [3, 3, 9, np.nan]); m.digitize(k, -m.sort(x[0]))
""")
def test_histograms(line, device):
    check(line, device, ARRAYS, ulps=4)


@pytest.mark.parametrize("rule", WIDTHS)
def test_rules_for_the_number_of_bins(rule, device):
    x = np.random.default_rng(1).gamma(2, size=300)
    check(f"m.histogram(x, {rule!r}), m.histogram(x, {rule!r}, (1, 5))", device, {"x": x})


@pytest.mark.parametrize("method", METHODS)
@each_line("""
m.quantile(x, [0, 0.1, 0.5, 1], 1, method=METHOD); m.percentile(k[:, :9], 25, method=METHOD);
m.quantile(x[:, :10], np.linspace(0, 1, 41), 1, method=METHOD);
m.nanpercentile(gaps[:, :20], np.arange(0, 101, 2.5), 1, method=METHOD, keepdims=True);
m.nanquantile(gaps, 0.37, 1, out, method=METHOD)
""")
def test_every_method(method, line, device):
    check(line.replace("METHOD", repr(method)), device, ARRAYS, ulps=16)


@each_line("""
m.median(x); m.median(gaps, 1); m.median(k, 1, out); m.median(x, 0, keepdims=True); m.median(k > 0);
m.median(x.astype("f2"), 1); m.median(x[:, :9] + 1j * k[:, :9], 1); m.nanmedian(gaps, 1);
m.nanmedian(gaps); m.nanmedian(k); m.quantile(gaps, [[0.2], [0.7]], 1); m.quantile(x, [[[0.5]]]);
m.quantile(k, 1); m.quantile(x, []); m.quantile(x, 1.5); m.nanquantile(k, [0.5, 0.25], 1);
m.quantile(x[0, :11], np.float32([0.1, 0.3, 0.7]), method="lower");
m.quantile(gaps, [0, 0.3, 1], 1, method="inverted_cdf", weights=k % 2);
m.nanpercentile(gaps[:2], [0, 30, 100], 1, method="inverted_cdf", weights=x[:2]);
m.quantile(x, [0.2], 1, method="inverted_cdf", weights=x[0]);
m.quantile(k, [0.5], method="inverted_cdf", weights=x); m.quantile(x, 0.5, weights=x);
m.quantile(x, 0.5, method="inverted_cdf", weights=k);
m.quantile(x, 0.5, method="inverted_cdf", weights=0 * x);
m.unique(k, True, True, True); m.unique(k.T, return_counts=True); m.unique_all(k % 2);
m.unique(k * 0, True, True, True); m.unique(gaps, True, True, True); m.argsort(x[0, 0]);
m.unique(gaps[:2, :40].T * 1j + k[0, :40, None] % 2, axis=0);
m.unique(m.where(k[:, :9] > 30, np.nan, 1).T + 1j * (k[:, 9:18].T % 4), axis=0);
m.histogram2d(k[0], x[0].astype("f4")); m.quantile(k.reshape(3, 2, -1), [0, 0.5], 2).ravel("K");
m.partition(x, 5000); m.partition(x, 1.5); m.argpartition(x, 1, 2); m.partition(x, 1, kind="a");
m.sort(x, order="a"); m.isin(k, [0, 3], False, True); m.searchsorted(x[0], 1, sorter=x[0]);
m.argmax(k + 1j * x, 1); m.argmin(k + 1j * gaps); m.argmin(k % 2 + 1j * x, 0, keepdims=True)
""")
def test_agrees_with_numpy(line, device):
    check(line, device, ARRAYS, ulps=4)


@pytest.mark.parametrize("name", ["gaps", "k"])
@pytest.mark.parametrize(("kth", "axis"), [(0, 1), (4000, 1), (-1, None), ([9, 70], 1), (1, 0)])
def test_partition(name, kth, axis, device):
    host = ARRAYS[name]
    x, ordered, along = xp.asarray(host, device=device), np.sort(host, axis), axis or 0
    indices = xp.to_numpy(xp.argpartition(x, kth, axis))
    for got in (xp.to_numpy(xp.partition(x, kth, axis)), np.take_along_axis(host, indices, axis)):
        for rank in np.atleast_1d(kth) % ordered.shape[along]:
            cuts = [rank, rank + 1]
            for part, want in zip(np.split(got, cuts, along), np.split(ordered, cuts, along)):
                np.testing.assert_array_equal(np.sort(part, along), want)
    assert_same(xp.asarray(np.sort(indices, along)), np.indices(ordered.shape)[along])


@each_line("""
xp.histogram(x, 256); xp.median(x); xp.nanpercentile(x, [5, 95], 1); xp.partition(x, 9);
xp.argpartition(x, 9); xp.unique(k, True, True, True); xp.bincount(abs(k[0]), x[0])
""")
def test_nothing_is_sorted(line, device):
    arrays = {name: xp.asarray(x, device=device) for name, x in ARRAYS.items()}
    kernels, _ = kernels_of(lambda: eval(line, {"xp": xp, **arrays}))
    names = {name for kernel in kernels for name in kernel.operations}
    assert names & {"histogram", "select", "partition", "count", "scatter_add"}
    assert not names & {"sort", "argsort"}


@each_line("""
m.histogram(v, 256); m.median(v); m.quantile(v, np.linspace(0, 1, 7), method="lower");
m.median(v.reshape(1024, -1), 1); m.partition(v, 10**6)[10**6 + 1 :].min();
v[m.argpartition(v, 99)[:99]].max(); m.unique((v * 99).astype(int), True, False, True)
""")
def test_many_blocks(line, gpu):
    check(line, gpu, {"v": np.random.default_rng(2).standard_normal(2**23, np.float32)})


def test_digitize_checks_its_edges_once_until_they_change(device):
    x, edges = (xp.asarray(each, device=device) for each in ([0.5, 2.5], [0.0, 1.0, 2.0]))
    assert xp.digitize(x, edges).tolist() == [1, 3]
    kernels, _ = kernels_of(lambda: xp.digitize(x, edges))
    assert len(kernels) == 1
    assert xp.digitize(x, edges[::-1]).tolist() == [2, 0]
    edges *= -1
    assert xp.digitize(-x, edges).tolist() == [1, 3]
    edges[1] = 5
    for _ in range(2):
        with pytest.raises(ValueError, match="all rise or all fall"):
            xp.digitize(x, edges)
