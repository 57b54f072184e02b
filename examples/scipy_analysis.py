"""Finds the columns in which two groups differ, with unmodified SciPy on the default device."""

import os

os.environ["SCIPY_ARRAY_API"] = "1"  # Before SciPy is imported.

import warnings

import numpy as np
from scipy import stats

import gparray as xp

warnings.simplefilter("error", xp.HostCopyWarning)

samples = np.random.default_rng(0).lognormal(size=(2, 100_000, 16))
samples[1, :, [3, 11]] *= 1.05
control, treated = xp.log(xp.asarray(samples))

with xp.profile() as profile:
    skewness = stats.skew(control)
    outliers = xp.count_nonzero(abs(stats.zscore(control)) > 4)
    test = stats.ttest_ind(treated, control)
    interval = test.confidence_interval(0.99)
    correlation = stats.pearsonr(control, treated, axis=0)
    (differing,) = xp.nonzero(test.pvalue < 0.01 / 16)
    xp.synchronize()

print(f"On {control.device}, in {len(profile.kernels)} kernels:")
print(f"Largest skewness {abs(skewness).max():.3f}, with {outliers} outliers")
print(f"Largest correlation between the groups {abs(correlation.statistic).max():.4f}")
for column in differing.tolist():
    low, high = interval.low[column], interval.high[column]
    print(f"Column {column} differs by {low:.3f} to {high:.3f} (p = {test.pvalue[column]:.1e})")

on_numpy = stats.ttest_ind(*np.log(samples)[::-1])
np.testing.assert_allclose(xp.to_numpy(test.pvalue), on_numpy.pvalue, rtol=1e-8)
