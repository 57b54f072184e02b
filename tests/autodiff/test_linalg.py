"""The derivatives of solvers and decompositions, against finite differences and PyTorch."""

import numpy as np
import pytest

import gparray as xp
from gparray._autodiff.routines import factors
from tests.autodiff.differences import assert_close, check_along_line, check_second_order, on
from tests.support import ROOT, run_python

SQUARE, TALL, WIDE = (3, 3), (5, 3), (3, 5)


def sample(*shapes):
    generator = np.random.default_rng(3)
    return [generator.standard_normal(shape) for shape in shapes]


def adjoint(x):
    return x.conj().mT


def hermitian(x):
    return x + adjoint(x)


def positive(ns, x):
    return x @ adjoint(x) + ns.eye(x.shape[-1], dtype=x.dtype, device=x.device)


def flat(ns, *results):
    return ns.concat([each.reshape(-1) for each in results])


def projectors(vectors):
    """These do not depend on the vectors' signs or phases, which differ between libraries."""
    return vectors[..., :, None, :] * vectors[..., None, :, :].conj()


def eigh(ns, x):
    values, vectors = ns.linalg.eigh(hermitian(x))
    return flat(ns, values, projectors(vectors))


def svd(ns, x, full_matrices=False):
    u, values, vh = ns.linalg.svd(x, full_matrices=full_matrices)
    count = values.shape[-1]
    layers = u[..., :, None, :count] * vh.mT[..., None, :, :count]
    return flat(ns, values, layers, projectors(u), projectors(vh.mT))


def qr(ns, x, mode="reduced"):
    q, r = ns.linalg.qr(x, mode)
    count = min(x.shape[-2:])
    return flat(ns, projectors(q), q[..., :, None, :count] * r.mT[..., None, :, :count])


# Each takes a namespace, so that PyTorch can run it too.
CASES = {
    "solve": (lambda ns, a, b: ns.linalg.solve(a, b), SQUARE, (3, 2)),
    "inv": (lambda ns, a: ns.linalg.inv(a), SQUARE),
    "det": (lambda ns, a: ns.linalg.det(a), SQUARE),
    "slogdet": (lambda ns, a: flat(ns, *ns.linalg.slogdet(a)), SQUARE),
    "cholesky": (lambda ns, a: ns.linalg.cholesky(positive(ns, a)), SQUARE),
    "cholesky upper": (lambda ns, a: ns.linalg.cholesky(positive(ns, a), upper=True), SQUARE),
    "eigh": (eigh, SQUARE),
    "eigvalsh": (lambda ns, a: ns.linalg.eigvalsh(hermitian(a)), SQUARE),
    "svd square": (svd, SQUARE),
    "svd tall": (svd, TALL),
    "svd wide": (svd, WIDE),
    "svdvals": (lambda ns, a: ns.linalg.svdvals(a), WIDE),
    "qr tall": (qr, TALL),
    "qr wide": (qr, WIDE),
    "pinv tall": (lambda ns, a: ns.linalg.pinv(a), TALL),
    "pinv wide": (lambda ns, a: ns.linalg.pinv(a), WIDE),
    "matrix_power": (lambda ns, a: ns.linalg.matrix_power(a, -2), SQUARE),
    "nuclear norm": (lambda ns, a: ns.linalg.matrix_norm(a, ord="nuc"), TALL),
    "cond": (lambda ns, a: ns.linalg.cond(a), SQUARE),
}
# PyTorch has no derivative for these, or ignores a part of it.
FURTHER = {
    "svd null column": (lambda ns, a: svd(ns, a, True), (4, 3)),
    "svd null row": (lambda ns, a: svd(ns, a, True), (3, 4)),
    "svd first of all columns": (lambda ns, a: projectors(ns.linalg.svd(a).U[..., :2]), TALL),
    "qr complete": (lambda ns, a: qr(ns, a, "complete"), (4, 3)),
    "qr r": (lambda ns, a: projectors(ns.linalg.qr(a, "r").mT), TALL),
    "eigh of a triangle": (lambda ns, a: projectors(ns.linalg.eigh(a, "U")[1]), SQUARE),
    "cholesky of a triangle": (lambda ns, a: ns.linalg.cholesky(a + 9 * np.eye(3)), SQUARE),
}
STACKED = [*CASES, *FURTHER]


def of_parts(ns, function):
    """Makes a function of complex arrays take and give their parts along a first axis."""

    def call(*pairs):
        result = function(ns, *[each[0] + 1j * each[1] for each in pairs]) + 0j
        return ns.stack([result.real, result.imag])

    return call


def prepared(ns, name, kind):
    function, *shapes = (CASES | FURTHER)[name]
    leading = {"lone": (), "stack": (2, 2), "complex": (2, 2)}[kind]
    arrays = sample(*[leading + shape for shape in shapes])
    if kind == "complex":
        return of_parts(ns, function), arrays
    return lambda *given: function(ns, *given), arrays


def check(function, arrays, device):
    check_along_line(function, arrays, device)
    check_second_order(lambda *given: 0.05 * function(*given), arrays, device)


@pytest.mark.parametrize("kind", ["lone", "stack", "complex"])
@pytest.mark.parametrize("name", STACKED)
def test_first_and_second_derivatives(name, kind, device):
    check(*prepared(xp, name, kind), device)


@pytest.mark.parametrize("kind", ["stack", "complex"])
@pytest.mark.parametrize("name", CASES)
def test_against_pytorch(name, kind, device):
    torch = pytest.importorskip("torch")
    (ours, arrays), (theirs, _) = prepared(xp, name, kind), prepared(torch, name, kind)
    result, pullback = xp.vjp(ours, *on(device, *arrays))
    (g,), tensors = sample(result.shape), [torch.tensor(x, requires_grad=True) for x in arrays]
    wanted = torch.autograd.grad(theirs(*tensors), tensors, torch.tensor(g))
    for got, want in zip(pullback(*on(device, g)), wanted, strict=True):
        assert_close(got, want.resolve_neg().numpy())


@pytest.mark.parametrize("name", ["solve", "det", "cholesky", "eigh", "svd tall", "pinv wide"])
def test_single_precision(name, device):
    function, arrays = prepared(xp, name, "lone")
    gradient = xp.grad(lambda *given: xp.sum(xp.sin(function(*given))))
    got = gradient(*on(device, *[each.astype(np.float32) for each in arrays]))
    assert got.dtype == xp.float32
    assert_close(got, xp.to_numpy(gradient(*on("cpu", *arrays))), 2e-3)


@pytest.mark.parametrize("scale", [1e-100, 1e100])
@pytest.mark.parametrize("name", ["svd tall", "qr tall", "eigh", "pinv tall"])
def test_matrices_that_are_scaled_first(name, scale, device):
    function, (a,) = prepared(xp, name, "lone")
    sizes = abs(xp.to_numpy(function(*on("cpu", scale * a)))) + 1e-300
    check_along_line(lambda x: function(scale * x) / sizes, [a], device)


@pytest.mark.parametrize(
    "shapes", [(SQUARE, (3,)), (SQUARE, (2, 3, 2)), ((2, 3, 3), (3,)), ((2, 1, 3, 3), (2, 3, 1))]
)
def test_solve_broadcasts(shapes, device):
    check(xp.linalg.solve, sample(*shapes), device)


def routines_of(function, arrays, device):
    """The solvers that a gradient runs."""
    gradient = xp.grad(lambda *given: xp.sum(function(*given)))
    with xp.profile() as profile:
        gradient(*on(device, *arrays))
    names = {name for kernel in profile.kernels for name in kernel.operations}
    return names & {"solve", "inv", "slogdet", "cholesky", "solve_triangular"}


@pytest.mark.parametrize("stack", [(), (2,)])
@pytest.mark.parametrize("triangle", [np.tril, np.triu])
def test_a_large_triangle_needs_no_factorisation(triangle, stack, device):
    a, b = sample((*stack, 130, 130), (*stack, 130, 2))
    a = triangle(0.05 * a) + np.eye(130)
    check(xp.linalg.solve, [a, b], device)  # The zeros have a gradient too.
    assert routines_of(xp.linalg.solve, [a, b], device) == {"solve_triangular"}
    a[..., 5, :] = 0
    with pytest.raises(np.linalg.LinAlgError, match="singular"):
        routines_of(xp.linalg.solve, [a, b], device)


@pytest.mark.parametrize("stack", [(), (2,)])
@pytest.mark.parametrize("unit", [1, 1j])
def test_a_large_positive_matrix_needs_no_lu_factorisation(unit, stack, device):
    def function(a, b):
        matrix = a if unit == 1 else a + 1j * (xp.tril(a, k=-1) - xp.triu(a, k=1))
        sign, logarithm = xp.linalg.slogdet(matrix)
        return (flat(xp, xp.linalg.solve(matrix, b), sign, logarithm) * (1 + unit)).real

    a, b = sample((*stack, 130, 130), (*stack, 130, 2))
    a = hermitian(0.02 * a)
    check(function, [a + 2 * np.eye(130), b], device)  # The changes are not symmetric.
    assert routines_of(function, [a + 2 * np.eye(130), b], device) == {
        "cholesky",
        "solve_triangular",
    }
    check_along_line(function, [a + np.diag(np.resize([2, -2], 130)), b], device)


def test_a_large_singular_matrix_is_no_positive_one(device):
    a = np.eye(130)
    a[:2, :2] = 2  # Cholesky's second pivot is a rounding error, and the LU's is zero.
    value, _ = xp.value_and_grad(lambda x: xp.linalg.slogdet(x).logabsdet)(*on(device, a))
    assert float(value) == -np.inf


@pytest.mark.parametrize("has_panels", [False, True])
def test_large_cholesky_factors(has_panels, monkeypatch, device):
    if has_panels:
        monkeypatch.setattr(factors, "_PANEL_ROWS", 100)
    check(lambda x: xp.linalg.cholesky(positive(xp, 0.1 * x)), sample((150, 150)), device)


def gradient_at(function, a, device):
    return xp.to_numpy(xp.grad(lambda x: xp.sum(xp.sin(function(x))))(*on(device, a)))


def with_spectrum(values, shape=None):
    """A matrix with these singular values. It is symmetric, unless it is given a shape."""
    rows, columns = shape or (len(values),) * 2
    u, v = (np.linalg.qr(x).Q[:, : len(values)] for x in sample((rows, rows), (columns, columns)))
    return (u * values) @ (v if shape else u).T


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (lambda x: xp.linalg.eigh(x).eigenvectors[:, 0], with_spectrum([1, 1, 3])),
        (lambda x: xp.linalg.eigh(x).eigenvectors, np.eye(3)),
        (lambda x: xp.linalg.svd(x).Vh[0], with_spectrum([2, 2, 1], TALL)),
        (lambda x: xp.linalg.svd(x).U[:, 2], with_spectrum([2, 1, 0], TALL)),
        (lambda x: xp.linalg.svd(x).U[:, 3], with_spectrum([3, 2, 1], TALL)),
        (lambda x: xp.linalg.svd(x).Vh[3], with_spectrum([3, 2, 0], (3, 4))),
        (lambda x: xp.linalg.qr(x).Q, np.array([[1.0, 2], [2, 4], [3, 6]])),
        (lambda x: xp.linalg.qr(x).R, np.zeros(TALL)),
        (lambda x: xp.linalg.qr(x, "complete").Q, *sample(TALL)),
        (lambda x: xp.linalg.slogdet(x).logabsdet, np.ones(SQUARE)),
        (lambda x: xp.linalg.eigh(x + 1j * x.T**2).eigenvectors[1].real, *sample(SQUARE)),
        (lambda x: xp.linalg.svd(x + 1j * x.T**2).U[1].real, *sample(SQUARE)),
    ],
)
def test_nan_where_there_is_no_derivative(function, a, device):
    first = xp.grad(lambda x: xp.sum(function(x)))
    second = xp.grad(lambda x: xp.sum(first(x)))
    for derivative in (first, second):
        assert np.isnan(xp.to_numpy(derivative(*on(device, a)))[np.tril_indices_from(a)]).all()


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (lambda x: xp.linalg.eigh(x).eigenvectors[:, 2] ** 2, with_spectrum([0, 0, 3])),
        (lambda x: xp.sum(xp.exp(xp.linalg.eigvalsh(x))), with_spectrum([1, 1, 0.5])),
        (lambda x: xp.linalg.svd(x).U[:, 0] ** 2, with_spectrum([2, 0, 0], TALL)),
        (lambda x: xp.linalg.svd(x).Vh[2] ** 2, with_spectrum([2, 1, 0], TALL)),
        (lambda x: xp.linalg.matrix_norm(x, ord="nuc"), np.eye(3)),
        (xp.linalg.det, np.stack([np.ones(SQUARE), np.diag([0, 1.0, 2]), *sample(SQUARE)])),
        (lambda x: xp.linalg.pinv(x, rtol=0.3), with_spectrum([2, 1, 0.2], TALL)),
        (lambda x: xp.linalg.pinv(x, rtol=0.3), with_spectrum([2, 0, 0], WIDE)),
    ],
)
def test_derivatives_that_survive_equal_or_zero_values(function, a, device):
    check_along_line(function, [a], device)


@pytest.mark.parametrize(
    ("function", "a"),
    [
        (xp.linalg.pinv, np.eye(4, 3)),
        (lambda x: xp.linalg.pinv(x, rtol=0.1), with_spectrum([2, 2, 0], TALL)),
        (lambda x: xp.linalg.pinv(x, rtol=0.1), with_spectrum([2, 0, 0], WIDE)),
        (lambda x: xp.linalg.pinv(x[:, :2] @ x[:3, 1:].T), *sample(TALL)),
        (lambda x: xp.linalg.eigvalsh(x)[2], with_spectrum([1, 1, 3])),
        (xp.linalg.det, np.zeros((1, 1))),
        (xp.linalg.det, np.stack([np.eye(3), np.diag([0, 1.0, 1]), with_spectrum([2, 1, 1e-9])])),
        (lambda x: xp.linalg.det(x * (1 + 2j)).imag, np.arange(0.1, 1, 0.1).reshape(3, 3)),
    ],
)
def test_second_derivatives_that_survive_equal_or_zero_values(function, a, device):
    check(function, [a], device)


@pytest.mark.parametrize("diagonal", [[1.2345678e-160, 1e-162], [1e-200, 3e-200], [2.0, 0.0]])
def test_cofactors_of_a_determinant_that_underflows(diagonal, device):
    got = xp.grad(xp.linalg.det)(*on(device, np.diag(diagonal)))
    np.testing.assert_allclose(xp.to_numpy(got), np.diag(diagonal[::-1]), 1e-10, 1e-250)


def test_equal_values_share_and_zero_is_a_corner(device):
    (a,) = on(device, np.diag([2.0, 2, 0]))
    for function in (lambda x: xp.linalg.eigvalsh(x)[2], lambda x: xp.linalg.svdvals(x)[0]):
        assert_close(xp.grad(function)(a), np.diag([0.5, 0.5, 0]))
    assert_close(xp.grad(lambda x: xp.sum(xp.linalg.svdvals(x)))(a), np.diag([1.0, 1, 0]))


@pytest.mark.parametrize("function", [xp.linalg.eigvalsh, xp.linalg.svdvals])
def test_a_second_derivative_at_equal_values_is_nan(function, device):
    gradient = xp.grad(lambda x: xp.sum(function(x) ** 2))
    assert np.isnan(gradient_at(gradient, np.eye(2), device)[:, 0]).all()


def test_a_matrix_of_a_stack_affects_only_its_own_gradient(device):
    def regular_logarithms(x):
        sign, logarithm = xp.linalg.slogdet(x)
        return xp.sum(xp.where(sign != 0, logarithm, 0.0))

    (a,) = on(device, np.stack([np.ones((2, 2)), 2 * np.eye(2)]))
    assert_close(xp.grad(regular_logarithms)(a), np.stack([np.zeros((2, 2)), np.eye(2) / 2]))
    got = xp.to_numpy(xp.grad(lambda x: xp.sum(xp.linalg.slogdet(x).logabsdet))(a))
    assert np.isnan(got[0]).all() and np.allclose(got[1], np.eye(2) / 2)


def test_results_and_inputs_may_be_overwritten(device):
    def function(x):
        a = positive(xp, x)
        factor, values = xp.linalg.cholesky(a), xp.linalg.eigvalsh(a)
        a[0] = 0
        factor[1:] *= values
        return factor

    check(function, sample(SQUARE), device)


@pytest.mark.parametrize("shapes", [(TALL, (5,)), (WIDE, (3, 2))])
def test_lstsq(shapes, device):
    def function(a, b):
        solution, residuals, _, values = xp.linalg.lstsq(a, b)
        return flat(xp, solution, residuals, values)

    check(function, sample(*shapes), device)


@pytest.mark.parametrize("a", [np.eye(5, 3), with_spectrum([2, 0, 0], TALL)])
def test_least_squares_at_equal_or_zero_values(a, device):
    def function(a, b):
        return xp.linalg.lstsq(a, b, 0.1).solution

    check(function, [a, *sample((5, 2))], device)


def test_polyfit_and_tensorsolve(device):
    check(lambda x, y: xp.polyfit(x, y, 2), sample((6,), (6,)), device)
    check(xp.linalg.tensorsolve, sample((2, 2, 4), (2, 2)), device)


@pytest.mark.parametrize("name", ["inv", "det", "cholesky", "eigvalsh", "svdvals", "pinv"])
@pytest.mark.parametrize("shape", [(0, 0), (0, 2, 2)])
def test_empty_matrices(name, shape, device):
    assert gradient_at(getattr(xp.linalg, name), np.zeros(shape), device).shape == shape


def test_the_gaussian_process_example(device):
    code = (ROOT / "examples/gaussian_process.py").read_text()
    assert f"Converged on {device}" in run_python(code, GPARRAY_DEVICE=str(device))
