"""The kernels for long stacks of tiny matrices: built by the host compiler, and on a GPU."""

import ctypes
from functools import partial

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.tiny_stacks import TinyRoutine, choose_routine
from gparray._core import dtypes
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.support import kernels_of

COUNT = limits.TINY_STACK_LENGTH + 7
F4, F8, C8, C16 = dtypes.FLOAT32, dtypes.FLOAT64, dtypes.COMPLEX64, dtypes.COMPLEX128
SQUARE = [(F4, 3, 3), (F8, 1, 1), (F8, 6, 6), (C8, 2, 2), (C16, 4, 4)]
OBLONG = [(F8, 5, 2), (C16, 2, 3)]
ROUTINES = [
    *(
        TinyRoutine(name, *kind, 2 if name == "solve" else 0)
        for name in ("solve", "inv", "slogdet", "cholesky", "qr", "eigh", "eig", "svd")
        for kind in SQUARE
    ),
    *(TinyRoutine(name, *kind, k) for name in ("qr", "svd") for kind in OBLONG for k in (0, 1)),
    TinyRoutine("solve", F8, 2, 2, 5),
    TinyRoutine("qr_triangle", F8, 5, 2, 0),
    TinyRoutine("eigvalsh", F4, 3, 3, 0),
    *(TinyRoutine("eig", F8, n, n, 0) for n in (2, 3, 4)),
    TinyRoutine("eigvals", F8, 5, 5, 0),
    TinyRoutine("svdvals", C16, 2, 3, 0),
]


def label(routine):
    return "-".join(map(str, routine))


def random_stack(dtype, rows, columns):
    real, imaginary = np.random.default_rng(columns).standard_normal((2, COUNT, rows, columns))
    return (real + 1j * imaginary if dtype in dtypes.COMPLEX else real).astype(dtype)


def awkward_stack(dtype, rows, columns):
    """Its first matrices are singular or graded, or have repeated values."""
    a = random_stack(dtype, rows, columns)
    a[0], a[1], a[2], a[3] = 0, 1, np.eye(rows, columns), np.eye(rows, columns)[::-1]
    a[4, :, 0], a[5, -1], a[6] = 0, a[5, 0], np.triu(a[6])
    a[7:20] *= np.geomspace(1, 1e-30, columns)
    a[20:40] *= np.geomspace(1e-30, 1, rows)[:, None]
    a[40:60] = a[40:60, :, :1] * a[40:60, :1]
    return a


def assert_close(got, want, dtype, scale=1):
    assert got.shape == want.shape
    assert (abs(got - want) <= max(8 * np.finfo(dtype).eps, 2e-14) * scale).all()


def check_general_eigen(routine, run):
    dtype, side = routine.dtype, routine.rows
    a, cycle = awkward_stack(dtype, side, side), np.roll(np.eye(side), 1, 0)
    a[60], a[61], a[62], a[63] = cycle, -cycle.T, np.eye(side, k=1), np.tri(side)
    grades = np.geomspace(1, 1e-12, side)
    a[64:80] *= grades[:, None] / grades  # Their eigenvalues do not change.
    a[80:160] = np.round(a[80:160])
    values, *vectors = results = run(a)
    assert [(x.shape[1:], x.dtype) for x in results] == routine.results()
    a, values = a.astype(np.promote_types(dtype, F8)), values.astype(C16)
    size = np.linalg.norm(a, axis=(1, 2))[:, None]
    # Each value is exact for a nearby matrix, and none is missing.
    shifted = a[:, None] - values[..., None, None] * np.eye(side)
    assert_close(np.linalg.svdvals(shifted)[..., -1], np.zeros(values.shape), dtype, size)
    assert_close(values.sum(1), np.linalg.trace(a), dtype, size[:, 0])
    assert (values[62] == 0).all() and (values[63] == 1).all()
    plain = np.r_[60, 61, 64:80, 160:COUNT]
    gaps = abs(values[plain, None] - np.linalg.eigvals(a[plain])[..., None]).min(2)
    assert_close(gaps, np.zeros(gaps.shape), dtype, 100)
    if dtype not in dtypes.COMPLEX:
        assert (np.sort(values) == np.sort(values.conj())).all()
    for v in vectors:
        # As in LAPACK, balancing a graded matrix costs its vectors some accuracy.
        even = np.r_[:7, 40:COUNT]
        assert_close((a @ v)[even], (v * values[:, None])[even], dtype, 10 * size[even, None])
        assert_close(np.linalg.norm(v, axis=1), np.ones(values.shape), dtype)
        assert dtype in dtypes.COMPLEX or not v.mT[values.imag == 0].imag.any()


def check(routine, run):
    """``run`` takes the operands, and gives a list of the results."""
    name, dtype, rows, columns, option = routine
    if name in ("eig", "eigvals"):
        return check_general_eigen(routine, run)
    close, wide = partial(assert_close, dtype=dtype), np.promote_types(dtype, F8)
    a = awkward_stack(dtype, rows, columns)
    if name in ("solve", "inv", "cholesky"):
        a = random_stack(dtype, rows, columns)
        a = a @ a.conj().mT + np.eye(rows, dtype=dtype) if name == "cholesky" else a
    if name.startswith("eig"):
        a = a + a.conj().mT
    given = [np.tril(a) if name.startswith(("eig", "chol")) else a]
    given += [random_stack(dtype, rows, option)] * (name == "solve")
    results = run(*given)
    assert [(x.shape[1:], x.dtype) for x in results] == routine.results()
    a, (first, *rest) = a.astype(wide), (x.astype(wide) for x in results)
    size = np.linalg.norm(a, axis=(1, 2), keepdims=True)

    def assert_orthonormal(q):
        close(q.conj().mT @ q, np.eye(q.shape[-1]) * np.ones((COUNT, 1, 1)))

    if name in ("solve", "inv"):
        b = given[1] if name == "solve" else np.eye(rows) * np.ones_like(a)
        close(a @ first, b, scale=size * np.linalg.norm(first, axis=(1, 2), keepdims=True))
    elif name == "cholesky":
        close(first, np.linalg.cholesky(a), scale=size)
    elif name == "slogdet":
        assert (first[0], rest[0][0]) == (0, -np.inf)
        close(
            (first * np.exp(rest[0]))[:, None, None],
            np.linalg.det(a)[:, None, None],
            scale=size**rows,
        )
    elif name == "qr":
        assert_orthonormal(first)
        close(first @ rest[0], a, scale=np.linalg.norm(a, axis=1, keepdims=True))
        want = np.linalg.qr(a[60:], "complete" if option else "reduced")
        close(rest[0][60:], want.R, scale=100)
        assert not np.tril(rest[0], -1).any()
    elif name == "qr_triangle":
        close(first[60:], np.linalg.qr(a[60:], "r"), scale=100)
    elif name.startswith("eig"):
        close(first, np.linalg.eigvalsh(a), scale=size[:, 0])
        if rest:
            assert_orthonormal(rest[0])
            close(a @ rest[0], rest[0] * first[:, None], scale=size)
    else:
        close(rest[0] if rest else first, np.linalg.svdvals(a), scale=size[:, 0])
        if rest:
            (values, vh), count = rest, min(rows, columns)
            assert_orthonormal(first)
            assert_orthonormal(vh.conj().mT)
            close(first[..., :count] * values[:, None] @ vh[:, :count], a, scale=size)
    if routine.can_fail:
        given[0][-1] = 0 if rows == 1 else given[0][-1, :1] * (-1 if name == "cholesky" else 1)
        with pytest.raises(np.linalg.LinAlgError):
            run(*given)


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    headers = paste_headers(["tiny_stack"])
    code = BLOCKS_PRELUDE + headers
    for number, routine in enumerate(ROUTINES):
        kernel = f"kernel{number}"
        code += routine.source().removeprefix(headers).replace(routine.kernel_name, kernel)
        code += f"""
extern "C" __attribute__((visibility("default"))) void entry{number}(void** p) {{
  run_grid({-(-COUNT // limits.TINY_THREADS)}, 1, {limits.TINY_THREADS},
           [&] {{ {kernel}(p[0], p[1], p[2], p[3], p[4], (int*)p[5], {COUNT}); }});
}}"""
    return compile_library(code, str(tmp_path_factory.mktemp("tiny") / "a.so"))


@pytest.mark.xdist_group("tiny_stacks")
@pytest.mark.parametrize("routine", ROUTINES, ids=label)
def test_on_the_host(routine, library):
    def run(*stacks):
        results = [np.full((COUNT + 1, *shape), 77, dtype) for shape, dtype in routine.results()]
        has_failed = np.zeros((), np.int32)
        arrays = [*(stacks * 2)[:2], *(results * 3)[:3], has_failed]
        addresses = (ctypes.c_void_p * 6)(*(x.ctypes.data for x in arrays))
        library[f"entry{ROUTINES.index(routine)}"](addresses)
        assert all((x[-1] == 77).all() for x in results)
        if has_failed:
            raise np.linalg.LinAlgError
        return [x[:-1] for x in results]

    check(routine, run)


@pytest.mark.parametrize("routine", [each for each in ROUTINES if each.dtype == F4], ids=label)
def test_a_matrix_stays_in_registers_except_in_eig(routine):
    ptx = compile_source(routine.source(), "sm_90")
    assert "st.global" in ptx and (".local" in ptx) == (routine.name == "eig")


@pytest.mark.parametrize("routine", ROUTINES, ids=label)
def test_on_a_gpu(routine, gpu):
    function = {
        "qr": partial(xp.linalg.qr, mode="complete" if routine.option else "reduced"),
        "qr_triangle": partial(xp.linalg.qr, mode="r"),
        "svd": partial(xp.linalg.svd, full_matrices=bool(routine.option)),
    }.get(routine.name) or getattr(xp.linalg, routine.name)

    def run(*stacks):
        results = function(*(xp.asarray(x, device=gpu) for x in stacks))
        return list(map(xp.to_numpy, results if isinstance(results, tuple) else [results]))

    check(routine, run)


def test_which_stacks_get_a_kernel():
    assert choose_routine("qr", F4, [(COUNT, 3, 2)], ["complete"]) == ("qr", F4, 3, 2, 1)
    assert choose_routine("svd", F4, [(COUNT, 3, 2)], [False]) == ("svd", F4, 3, 2, 0)
    assert choose_routine("solve", F8, [(COUNT, 3, 3), (COUNT, 3, 1)], []) == ("solve", F8, 3, 3, 1)
    assert choose_routine("solve", F8, [(COUNT, 3, 3), (COUNT, 3, 99)], []) is None
    assert choose_routine("eig", F8, [(25, 3, 3)], []) == ("eig", F8, 3, 3, 0)
    for dtype, shape in [(F8, (3, 3)), (F8, (25, 3, 3)), (F8, (COUNT, 7, 7)), (C8, (COUNT, 5, 5))]:
        assert choose_routine("inv", dtype, [shape], []) is None


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.complex128])
def test_a_long_stack_multiplies_in_one_fused_kernel(dtype, device, monkeypatch):
    a, b = (np.random.default_rng(n).integers(-9, 10, (70, 70, 3, n)).astype(dtype) for n in (3, 2))
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    monkeypatch.setattr(type(x._backend), "fused_products", (0, 0))  # As a GPU has.
    for left, right, want in [(x, y, a @ b), (x.mT[:, :1], y, a.mT[:, :1] @ b)]:
        kernels, product = kernels_of(partial(xp.matmul, left, right))
        assert len(kernels) == 1 and "matmul" not in kernels[0].operations
        assert (product.dtype, product.strides) == (want.dtype, want.copy().strides)
        np.testing.assert_array_equal(xp.to_numpy(product), want)
    kernels, _ = kernels_of(lambda: x[0] @ y[0])
    assert "matmul" in kernels[-1].operations
