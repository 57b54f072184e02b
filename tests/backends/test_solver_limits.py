"""The GPU's solvers on very long stacks, and on matrices that are too large for them."""

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.libraries import solvers


def positive_definite(count, side, dtype=np.float64):
    a = np.random.default_rng(0).normal(size=(count, side, side)).astype(dtype)
    return a @ a.mT + np.eye(side, dtype=dtype)


def _from_eigh(library, a):
    values, vectors = library.linalg.eigh(a)
    return vectors * values[..., None, :] @ vectors.mT


def _from_svd(library, a):
    u, values, vh = library.linalg.svd(a[..., :2], full_matrices=False)
    return u * values[..., None, :] @ vh


JOBS = {
    "eigh": _from_eigh,
    "svd": _from_svd,
    "solve": lambda library, a: library.linalg.solve(a, a[..., :2] + 1),
    **{
        name: lambda library, a, name=name: getattr(library.linalg, name)(a)
        for name in ("eigvalsh", "svdvals", "inv", "det", "cholesky")
    },
    "qr": lambda library, a: library.matmul(*library.linalg.qr(a)),
    "eigvals": lambda library, a: library.sort(library.linalg.eigvals(a).real),
}


@pytest.mark.parametrize("name", JOBS)
def test_a_stack_in_parts(name, gpu, monkeypatch):
    # The last part is a single matrix.
    monkeypatch.setattr(limits, "SOLVER_PART_BYTES", 420)
    monkeypatch.setattr(limits, "EIGH_PART_BYTES", 2**15)
    host = positive_definite(25, 3)
    got = JOBS[name](xp, xp.asarray(host, device=gpu))
    np.testing.assert_allclose(xp.to_numpy(got), JOBS[name](np, host), 1e-9, 1e-9)


def test_a_bad_matrix_in_the_last_part(gpu, monkeypatch):
    monkeypatch.setattr(limits, "SOLVER_PART_BYTES", 420)
    host = positive_definite(25, 3)
    host[-1] = 0
    with pytest.raises(xp.linalg.LinAlgError, match="singular"):
        xp.linalg.inv(xp.asarray(host, device=gpu))


@pytest.mark.parametrize("name", [name for name in JOBS if name not in ("qr", "eigvals")])
def test_two_million_small_matrices_take_bounded_scratch(name, cupy, gpu):
    host, pool = positive_definite(1000, 3), cupy.cuda.MemoryPool()
    stack = xp.tile(xp.asarray(host, device=gpu), (2000, 1, 1))
    xp.evaluate(stack)
    pool.set_limit(5 * stack.nbytes + 2**28)
    with cupy.cuda.using_allocator(pool.malloc):
        got = JOBS[name](xp, stack)
        xp.evaluate(got)
    assert len(got) == len(stack)
    for part in (got[:1000], got[-1000:]):
        np.testing.assert_allclose(xp.to_numpy(part), JOBS[name](np, host), 1e-9, 1e-9)


@pytest.mark.parametrize("shape", [(2**24, 200), (2**26, 40), (2, 2**30, 3), (2**27, 40)])
def test_a_qr_whose_workspace_size_would_wrap_is_refused(shape):
    solvers.check_size("qr", np.broadcast_to(0.0, (2**23, 200)))
    with pytest.raises(ValueError, match=rf"qr: .*{shape[-1]}\) is too large for cuSOLVER"):
        solvers.check_size("qr", np.broadcast_to(0.0, shape))


def test_a_matrix_past_the_32_bit_workspace_is_refused(gpu):
    if xp.memory_info(gpu).free < 40 * 2**30:
        pytest.skip("needs 40 GiB")
    with pytest.raises(ValueError, match=r"svdvals: .*\(33000, 33000\) is too large for cuSOLVER"):
        xp.linalg.svdvals(xp.eye(33000, device=gpu))
    assert xp.linalg.svdvals(xp.eye(2, device=gpu)).tolist() == [1, 1]
    xp.release_memory(gpu)
