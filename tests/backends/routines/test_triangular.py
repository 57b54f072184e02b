"""The triangular solvers of both backends. SciPy stands in for CuPy's copy of its function."""

import sys

import numpy as np
import pytest
import scipy.linalg

from gparray._backends.cpu.kernels import triangular as on_cpu
from gparray._backends.cuda.libraries import triangular as on_cuda


@pytest.mark.parametrize("backend", [on_cpu, on_cuda])
@pytest.mark.parametrize("shape", [(3, 3), (150, 150), (2, 70, 70)])
@pytest.mark.parametrize("is_lower", [False, True])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_rows_are_solved(backend, shape, is_lower, is_transposed, monkeypatch):
    monkeypatch.setitem(sys.modules, "cupyx.scipy.linalg", scipy.linalg)
    generator = np.random.default_rng(0)
    a = (np.tril if is_lower else np.triu)(0.1j * generator.random(shape)) + np.eye(shape[-1])
    rows = generator.random((*shape[:-2], 2, shape[-1])) + 1j
    solutions = backend.solve_rows(a, rows, is_lower, is_transposed)
    np.testing.assert_allclose(solutions @ (a if is_transposed else a.mT), rows, 1e-12)
