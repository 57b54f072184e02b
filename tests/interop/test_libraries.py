"""Unmodified scikit-learn and SciPy. Their own suites run through ``conformance.libraries``."""

import numpy as np
import pytest
import sklearn
from scipy import stats

import gparray as xp
from benchmarks import library_jobs
from tests.support import ROOT, kernels_of, run_python

JOBS = library_jobs.TARGETED | library_jobs.OTHERS
pytestmark = pytest.mark.usefixtures("as_default")


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", JOBS)
def test_job_gives_numpys_result_on_the_device(name, device, monkeypatch):
    """A copy to the host would warn, and so fail."""
    monkeypatch.setattr(library_jobs, "KERNEL_ROWS", 300)
    data = [x.astype(float) if x.dtype == np.float32 else x for x in library_jobs.make_data(20_000)]
    want = JOBS[name](library_jobs.Data(*data))
    with sklearn.config_context(array_api_dispatch=True):
        got = JOBS[name](
            library_jobs.Data(*(xp.asarray(x, device=device, copy=True) for x in data))
        )
    for ours, theirs in zip(got, want) if isinstance(want, tuple) else [(got, want)]:
        assert type(ours) is float or (type(ours), ours.device) == (xp.Array, device)
        np.testing.assert_allclose(xp.to_numpy(ours), theirs, atol=1e-7 * np.max(np.abs(theirs)))


def test_scipys_checks_store_no_intermediate(device):
    x = xp.asarray(np.random.default_rng(0).random((3000, 20)), device=device, copy=True)
    kernels, _ = kernels_of(lambda: stats.zscore(x))
    assert [each.bytes_written for each in kernels if each.bytes_written > 1000] == [x.nbytes]


def test_the_pipeline_example(device):
    code = (ROOT / "examples/sklearn_pipeline.py").read_text()
    printed = run_python(code, GPARRAY_DEVICE=str(device))
    assert "'pca__n_components': 12" in printed and f"device='{device}'" in printed


def test_the_analysis_example(device):
    printed = run_python(
        (ROOT / "examples/scipy_analysis.py").read_text(), GPARRAY_DEVICE=str(device)
    )
    assert [line.split()[1] for line in printed.splitlines() if "differs" in line] == ["3", "11"]
