"""The SVD of very tall matrices: with NumPy standing in for CuPy, and on a GPU."""

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda.libraries import tall_svd

SPECTRA = [[4, 3, 2, 1], [1, 1, 1, 1], [1, 0.5, 1e-3, 2e-5], [1, 1e-3, 1e-6, 1e-9], [2, 1, 0, 0]]


def with_singular_values(values, rows, dtype):
    random = np.random.default_rng(0)

    def orthonormal(length):
        real, imaginary = random.standard_normal((2, length, len(values)))
        return np.linalg.qr(real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).Q

    return (orthonormal(rows) * values @ orthonormal(len(values))).astype(dtype)


def check(x, svd, svdvals):
    (u, values, vh), want = svd(x), np.linalg.svd(x, full_matrices=False)
    assert [(a.shape, a.dtype) for a in (u, values, vh)] == [(a.shape, a.dtype) for a in want]
    tolerance = max(4 * np.finfo(x.dtype).eps, 2 * np.finfo(float).eps * max(x.shape) ** 0.5)
    for got in (values, svdvals(x)):
        np.testing.assert_allclose(got, want.S, 0, tolerance * want.S[0], strict=True)
    u, vh = u.astype(complex), vh.astype(complex)
    assert np.linalg.norm(u * values @ vh - x) <= tolerance * want.S[0]
    for gram in (u.conj().T @ u, vh @ vh.conj().T):
        np.testing.assert_allclose(gram, np.eye(len(values)), 0, tolerance)


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize("values", [*SPECTRA, [0, 0], [3]], ids=str)
def test_on_the_host(values, dtype, monkeypatch):
    monkeypatch.setattr(tall_svd, "cupy", np)
    monkeypatch.setattr(tall_svd, "_PART_ROWS", 1000)  # The last part has fewer rows than columns.
    x = with_singular_values(values, 3002, dtype)
    for each in (x, x.T):
        check(each, lambda a: tall_svd.decompose(a, True), lambda a: tall_svd.decompose(a, False))


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex128])
@pytest.mark.parametrize("values", SPECTRA[2:], ids=str)
def test_on_a_gpu(values, dtype, gpu, monkeypatch):
    monkeypatch.setattr(tall_svd, "_PART_ROWS", 2**17)
    x = with_singular_values(values, 2**18 + 2, dtype)
    for each in (x, x.T):
        check(
            each,
            lambda a: map(xp.to_numpy, xp.linalg.svd(xp.asarray(a, device=gpu), False)),
            lambda a: xp.to_numpy(xp.linalg.svdvals(xp.asarray(a, device=gpu))),
        )


def test_least_squares_of_16_million_rows(gpu):
    x = xp.linspace(-1, 2, 2**24, dtype=xp.float64, device=gpu)
    y = ((2 * x - 3) * x + 5) * x - 7
    np.testing.assert_allclose(xp.to_numpy(xp.polyfit(x, y, 3)), [2, -3, 5, -7], 1e-10)
    deficient = xp.stack([x, x, x * x, xp.ones_like(x)], axis=1)
    solution, residuals, rank, _ = xp.linalg.lstsq(deficient, 4 * x + 1)
    np.testing.assert_allclose(xp.to_numpy(solution), [2, 2, 0, 1], 0, 1e-10)
    assert (int(rank), residuals.size, int(xp.linalg.matrix_rank(deficient))) == (3, 0, 3)
