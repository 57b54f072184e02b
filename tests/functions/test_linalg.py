from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray import linalg
from gparray._core import dtypes
from tests.support import INF, NAN, assert_same, each_dtype, random_values, run_python

LIBRARY_DTYPES = {dtypes.FLOAT32, dtypes.FLOAT64, *dtypes.COMPLEX}
# The GPU has other routines for stacks, and for matrices of more than 32 rows.
STACKS = pytest.mark.parametrize("batch", [(), (2, 3)], ids=["one", "stack"])
SIZES = pytest.mark.parametrize("size", [1, 5, 40])


def normal(dtype, *shape):
    parts = np.random.default_rng(sum(shape)).standard_normal((2, *shape))
    return (parts[0] + 1j * parts[1] if dtype in dtypes.COMPLEX else parts[0]).astype(dtype)


def assert_close(got, want, dtype):
    """In double precision, relative to the largest element."""
    got = xp.to_numpy(got) if isinstance(got, xp.Array) else got
    want = np.broadcast_to(want, got.shape).astype(complex)
    assert abs(got - want).max() <= 2000 * np.finfo(dtype).eps * abs(want).max()


def wide(*arrays):
    return [xp.to_numpy(x).astype(complex) for x in arrays]


def assert_orthonormal(columns, dtype):
    assert_close(columns.conj().mT @ columns, np.eye(columns.shape[-1]), dtype)


@each_dtype(LIBRARY_DTYPES)
@STACKS
@pytest.mark.parametrize("shape", [(1, 1), (5, 3), (3, 5), (45, 34), (34, 45)])
@pytest.mark.parametrize("kind", ["plain", "rank one", "zero", "huge", "tiny"])
def test_svd_and_qr_rebuild_the_matrix(dtype, batch, shape, kind, device):
    host, info = normal(dtype, *batch, *shape), np.finfo(dtype)
    if kind == "rank one":
        host = host[..., :1] * np.ones(shape[1], dtype)
    host *= {"zero": 0, "huge": info.max / 64, "tiny": info.smallest_normal * 8}.get(kind, 1)
    x, count = xp.asarray(host, device=device), min(shape)
    for is_full in (False, True):
        u, s, vh = wide(*linalg.svd(x, full_matrices=is_full))
        assert_close((u[..., :count] * s[..., None, :]) @ vh[..., :count, :], host, dtype)
        assert (s.real[..., :-1] >= s.real[..., 1:]).all()
        q, r = wide(*linalg.qr(x, mode="complete" if is_full else "reduced"))
        assert_close(q @ r, host, dtype)
        assert (r == np.triu(r)).all()
        for columns in (u, vh.mT, q):
            assert_orthonormal(columns, dtype)
        assert u.shape[-1] == q.shape[-1] == (shape[0] if is_full else count)
    assert_close(linalg.svdvals(x), s, dtype)
    assert_same(linalg.matrix_rank(x), np.full(batch, {"zero": 0, "rank one": 1}.get(kind, count)))
    assert_same(x, host)


@each_dtype(LIBRARY_DTYPES)
@STACKS
@SIZES
@pytest.mark.parametrize("scale", [1, 2.0**100, 2.0**-100])
def test_eigenvectors(dtype, batch, size, scale, device):
    host = normal(dtype, *batch, size, size) * scale
    values, vectors = linalg.eig(xp.asarray(host, device=device))
    assert values.dtype == vectors.dtype == np.promote_types(dtype, np.complex64)
    values, vectors = wide(values, vectors)
    assert_close(host @ vectors, vectors * values[..., None, :], dtype)
    assert_close(np.linalg.norm(vectors, axis=-2), 1, dtype)
    (alone,) = wide(linalg.eigvals(xp.asarray(host, device=device)))
    assert_close(np.sort(abs(alone)), np.sort(abs(values)), dtype)

    hermitian = host + host.conj().mT
    lower = xp.asarray(np.where(np.tri(size), hermitian, NAN).astype(dtype), device=device)
    values, vectors = wide(*linalg.eigh(lower))
    assert_close(hermitian @ vectors, vectors * values[..., None, :], dtype)
    assert_orthonormal(vectors, dtype)
    assert_close(linalg.eigvalsh(lower), np.sort(values.real), dtype)


@each_dtype(LIBRARY_DTYPES)
@STACKS
@pytest.mark.parametrize("size", [1, 5, 300])
def test_solving(dtype, batch, size, device):
    host = normal(dtype, *batch, size, size) / size + 2 * np.eye(size, dtype=dtype)[::-1]
    x, b = xp.asarray(host, device=device), normal(dtype, *batch, size, 2)
    assert_close(linalg.inv(x) @ x, np.eye(size), dtype)
    assert_close(x @ linalg.solve(x, b), b, dtype)
    for got, want in zip(linalg.slogdet(x), np.linalg.slogdet(host.astype(complex))):
        assert_close(got, want, dtype)
    definite = host @ host.conj().mT
    assert_close(
        linalg.cholesky(xp.asarray(np.tril(definite), device=device)),
        np.linalg.cholesky(definite),
        dtype,
    )
    assert_same(x, host)


@each_dtype(LIBRARY_DTYPES)
@STACKS
@pytest.mark.parametrize("size", [2, 300])
def test_singular_input(dtype, batch, size, device):
    x = xp.zeros((*batch, size, size), dtype=dtype, device=device)
    linalg.diagonal(x)[...] = 1
    xp.reshape(x, (-1,))[-1] = 0
    for name, others in [("inv", ()), ("solve", (x,)), ("matrix_power", (-2,))]:
        with pytest.raises(linalg.LinAlgError, match=f"{name}: the matrix is singular"):
            getattr(linalg, name)(x, *others)
    with pytest.raises(
        np.linalg.LinAlgError, match="cholesky: the matrix is not positive definite"
    ):
        linalg.cholesky(x)
    last = (-1,) * len(batch)
    assert [complex(each[last]) for each in (linalg.det(x), *linalg.slogdet(x))] == [0, 0, -INF]
    assert_close(linalg.pinv(x), xp.to_numpy(x), dtype)


@pytest.mark.parametrize("bad", [NAN, INF])
@STACKS
def test_input_that_is_not_finite(bad, batch, device):
    x = xp.ones((*batch, 3, 3), device=device)
    x[..., 2, 1] = bad
    for name in ["svd", "svdvals", "eig", "eigvals", "eigh", "eigvalsh", "pinv", "matrix_rank"]:
        with pytest.raises(linalg.LinAlgError, match=f"{name}: .* holds NaN or infinity"):
            getattr(linalg, name)(x)
    assert not xp.all(xp.isfinite(linalg.qr(x).R))


def test_default_tolerance(device):
    small = 2.5 * float(np.finfo(np.float32).eps)
    for size, rank in [(2, 2), (3, 1)]:
        x = xp.zeros((size, 2), dtype=xp.float32, device=device)
        x[0, 0], x[1, 1] = 1, small
        assert int(linalg.matrix_rank(x)) == rank
        assert (float(linalg.pinv(x)[1, 1]) > 0) == (rank == 2)
    assert_same(linalg.matrix_rank(x, rtol=xp.asarray([0.0, 0.5, 2.0], device=device)), [2, 1, 0])


@pytest.mark.parametrize(("dtype", "real"), [(xp.int8, xp.float64), (xp.bfloat16, xp.bfloat16)])
def test_integers_and_narrow_floats(dtype, real, device):
    x = xp.asarray([[4, 0], [0, 16]], dtype=dtype, device=device)
    assert_same(linalg.inv(x), [[0.25, 0], [0, 0.0625]], real)
    assert_same(linalg.det(x), 64.0, real, ulps=4)
    assert_same(linalg.cholesky(x), [[2.0, 0], [0, 4]], real)
    assert_same(linalg.svdvals(x), [16.0, 4], real, ulps=2)
    assert_same(linalg.matrix_power(x // 4, 3), [[1, 0], [0, 64]], dtype)
    assert_same(xp.fft.fft(x[0]), [4 + 0j, 4 + 0j], xp.result_type(real, 1j))


@each_dtype(dtypes.EXACT)
@pytest.mark.parametrize(
    "shapes", [((70, 130), (130, 67)), ((2, 1, 9, 33), (3, 33, 5)), ((130,), (130,))]
)
def test_integer_products_are_exact(dtype, shapes, device):
    a, b = (random_values(dtype, np.prod(shape)).reshape(shape) for shape in shapes)
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    assert_same(x @ y, a @ b)
    with mock.patch.object(x._backend, "can_multiply", return_value=False):
        assert_same(x @ y, a @ b)


def test_a_tall_integer_product(device):
    a = np.arange(2 * 4_300_000, dtype=np.int32).reshape(-1, 2)
    assert_same(xp.asarray(a, device=device) @ [[1, 2], [3, 4]], a @ [[1, 2], [3, 4]])


@each_dtype(dtypes.FLOATING)
def test_products_of_views(dtype, device):
    a, b = (np.sign(normal(np.float32, 3, 70, 66)).astype(dtype)[:n] for n in (3, 1))
    x, y = xp.asarray(a, device=device), xp.asarray(b, device=device)
    for view in (lambda m: m[:, :66], lambda m: m[:, 3:68, 1:].mT, lambda m: m[::-1, :66:2, ::-2]):
        want = view(a).astype(complex) @ view(b).astype(complex)
        assert_same(abs(view(x) @ view(y)), abs(want).astype(dtypes.component_dtype(dtype)))


def test_float32_products_keep_all_their_bits(gpu):
    code = """
import gparray as xp
x = xp.full((512, 512), 1 + 2.0**-20, dtype=xp.float32)
print(x.device, bool(xp.all(x @ xp.eye(512, dtype=xp.float32) == x)))
"""
    assert run_python(code, CUPY_TF32="1") == f"{gpu} True"


def test_subnormal_products_survive(device):
    x = xp.full((64, 64), 2.0**-70, dtype=xp.float32, device=device)
    assert_same(x @ x, np.full((64, 64), 2.0**-134, np.float32))


def test_matmul_operators(device):
    host = np.arange(9).reshape(3, 3)
    x = xp.asarray(host, device=device, copy=True)
    view = x[::-1]
    assert_same(host @ x, host @ host)
    x @= x.T
    assert_same(view, (host @ host.T)[::-1])
    with pytest.raises(ValueError, match=r"in-place matmul gives shape \(3,\)"):
        x @= x[0]
    with pytest.raises(TypeError, match="in-place matmul gives float64"):
        x @= np.eye(3)


def test_a_routine_that_only_the_host_has_warns(device):
    x = xp.asarray([[0.0, 1], [-1, 0]], device=device)
    lacking = mock.patch.object(x._backend, "can_call", return_value=False)
    with lacking, pytest.warns(xp.HostCopyWarning, match="eigvals runs on the host") as caught:
        values = linalg.eigvals(x)
    assert (values.device, caught[0].filename) == (device, __file__)
    assert_same(xp.sort(xp.imag(values)), [-1.0, 1.0], ulps=2)


@STACKS
@each_dtype(LIBRARY_DTYPES)
@pytest.mark.parametrize("scaled", ["all", "row", "column"])
@pytest.mark.parametrize("power", [0.75, -0.75])
def test_badly_scaled_systems(batch, dtype, scaled, power, device):
    host = normal(dtype, *batch, 3, 3) + 3 * np.eye(3, dtype=dtype)
    scale = 2.0 ** int(power * np.finfo(dtype).maxexp)
    factors = {"all": scale, "row": [[1], [scale], [1]], "column": [1, scale, 1]}[scaled]
    factors = np.broadcast_to(factors, (3, 3)).astype(host.real.dtype)
    x = xp.asarray(host * factors, device=device)
    assert_close(xp.to_numpy(linalg.inv(x)) * factors.T, np.linalg.inv(host), dtype)
    sign, logarithm = np.linalg.slogdet(host)
    assert_close(linalg.slogdet(x).sign, sign, dtype)
    assert_close(linalg.slogdet(x).logabsdet, logarithm + np.log(factors.diagonal()).sum(), dtype)


@each_dtype(LIBRARY_DTYPES)
@pytest.mark.parametrize("bad", [NAN, INF])
def test_a_system_that_is_not_finite_gives_nan(dtype, bad, device):
    host = normal(dtype, 2, 3, 3)
    host[0, 1, 1] = bad
    x = xp.asarray(host, device=device)
    for result in (linalg.inv(x[0]), linalg.inv(x)[0], linalg.solve(x, x[1])[0]):
        assert xp.all(xp.isnan(result))
    assert_close(linalg.inv(x)[1], np.linalg.inv(host[1]), dtype)


@each_dtype(LIBRARY_DTYPES)
@STACKS
@pytest.mark.parametrize(
    "rows", [[[1, 2], [2, 4]], [[3, 3, 3]] * 3, [[1, 0, 1], [0, 1, 1], [1, 1, 2]]]
)
def test_dependent_rows_are_singular(dtype, batch, rows, device):
    x = xp.tile(xp.asarray(rows, dtype=dtype, device=device), (*batch, 1, 1))
    for call in (linalg.inv, lambda x: linalg.solve(x, x)):
        with pytest.raises(linalg.LinAlgError, match="singular"):
            call(x)
    assert not xp.any(linalg.det(x))


@pytest.mark.parametrize("condition", [1, 1e3, 1e7])
@pytest.mark.parametrize("dtype", [np.float32, np.complex64, np.complex128])
def test_a_tall_matrix(dtype, condition, device):
    parts = np.random.default_rng(0).standard_normal((2, 20_000, 60))
    mixing = np.geomspace(1, 1 / condition, 60)[:, None] * np.linalg.qr(parts[0, :60]).Q
    host = ((parts[0] if dtype == np.float32 else parts[0] + 1j * parts[1]) @ mixing).astype(dtype)
    x, tolerance = xp.asarray(host, device=device, copy=True), 300 * np.finfo(dtype).eps
    u, values, vh = map(xp.to_numpy, xp.linalg.svd(x, full_matrices=False))
    for got in (values, xp.to_numpy(xp.linalg.svdvals(x))):
        want = np.linalg.svdvals(host)
        np.testing.assert_allclose(got, want, atol=tolerance * want[0], strict=True)
    np.testing.assert_allclose(u * values @ vh, host, atol=tolerance)
    np.testing.assert_allclose(u.conj().T @ u, np.eye(60), atol=tolerance)
    product = x @ x[0]
    x[0] = 0  # On a GPU the product is still pending.
    np.testing.assert_allclose(xp.to_numpy(product), host @ host[0], atol=10 * tolerance)
    x[9, 9] = NAN
    with pytest.raises(xp.linalg.LinAlgError, match=r"svd: .* holds NaN"):
        xp.linalg.svd(x, full_matrices=False)
