"""Gradients through broadcasting, views, indexing, products and writes."""

import numpy as np
import pytest
import scipy.special
from scipy import stats

import gparray as xp
from tests.autodiff.differences import assert_close, check_pullback, check_second_order, on
from tests.support import assert_same, kernels_of

MASK = np.array([[1, 0, 1, 1], [0, 0, 1, 0], [1, 1, 0, 1]], bool)


def updated(*statements):
    """Runs each on y, which is computed from a."""

    def function(a, b):
        y = xp.sin(a)
        earlier = y * y
        for statement in statements:
            exec(statement, globals(), {"xp": xp, "a": a, "b": b, "y": y})
        return y * a + earlier

    return function


def recurrence(a, b):
    states = xp.zeros_like(a)
    states[0] = b
    for step in range(1, 3):
        states[step] = xp.tanh(states[step - 1] * a[step]) + states[step - 1, ::-1]
    return states


def changes_a_constant(a, b):
    weights, order = xp.ones_like(a), xp.asarray([2, 0, 0], device=a.device)
    first = (weights * a)[order] * (weights @ b)[:, None]
    weights[1] = 5
    order[0] = 1
    second = weights * a
    weights *= 3
    return first + second * weights


# Each takes a of shape (3, 4) and b of shape (4,).
FUNCTIONS = {
    "broadcast": lambda a, b: a[:, None] * b + b[:, None, None, None] * a[0, 0],
    "broadcast_to": lambda a, b: xp.broadcast_to(b, (2, 3, 4)) * xp.broadcast_to(a[:, :1], (3, 4)),
    "unused": lambda a, b: b * b,
    "transposes": lambda a, b: a.T * xp.flip(a).T + xp.flip(b)[:, None],
    "reshapes": lambda a, b: xp.reshape(a, (2, 6)) * xp.reshape(a.T, (2, 6)),
    "slices": lambda a, b: a[::2, ::-2] * a[1:, 1:3] + b[1:3] * a[-1, 2],
    "empty": lambda a, b: xp.sum(a[:0] * b) + xp.concat([a[:0], a])[1] + xp.sum(a[[], :]),
    "diagonal": lambda a, b: xp.diag(b)[1:, 1:] * xp.linalg.diagonal(a) + xp.linalg.trace(a),
    "triangles": lambda a, b: xp.tril(a) * xp.triu(a * b, k=-1),
    "rows": lambda a, b: a[[2, 0, 2, 2, -1]] * b[[1, 1, 3, 0]],
    "columns": lambda a, b: a[::-1, [[3, 3], [0, 3]]],
    "elements": lambda a, b: a[[0, 2, 0], [1, 3, 1]] * a.T[[[1], [1]], [0, 0, 2]],
    "of a broadcast": lambda a, b: xp.broadcast_to(b, (3, 4))[:, [1, 1, 2]],
    "take_along_axis": lambda a, b: xp.take_along_axis(a, [[0, 0], [3, 1], [2, 2]], axis=1),
    "take_along_axis, one line": lambda a, b: xp.take_along_axis(a, [[0, 0, 3]], axis=1),
    "masks": lambda a, b: a[MASK] * xp.sum(a[:, MASK[0]] * b[MASK[2]]),
    "sorted by argsort": lambda a, b: b[xp.argsort(b)],
    "concat": lambda a, b: xp.concat([a, b[None] ** 2, xp.ones_like(a), a[::-1]]),
    "stack": lambda a, b: xp.stack([b, a[0], b * b], axis=1),
    "nested list": lambda a, b: xp.multiply(b[0], [[a[0, 0], 2.0], [b[1], a[1, 1]]]),
    "tile and repeat": lambda a, b: xp.tile(b, 2) * xp.repeat(a, 2, axis=1),
    "counted repeat": lambda a, b: xp.repeat(a, [2, 0, 3], axis=0),
    "roll and pad": lambda a, b: xp.pad(xp.roll(a, 1, axis=1), 1, mode="reflect"),
    "diff": lambda a, b: xp.diff(a, n=2, prepend=b[0]),
    "cumulative_sum": lambda a, b: xp.cumulative_sum(a, axis=0, include_initial=True),
    "cumulative_prod": lambda a, b: xp.cumulative_prod(a, axis=1) * xp.prod(b),
    "reductions": lambda a, b: xp.std(a, axis=0, correction=1) * xp.max(a) + xp.var(b),
    "nan reductions": lambda a, b: xp.nanmean(xp.where(MASK, a, xp.nan), axis=1),
    "norms": lambda a, b: sum(xp.linalg.vector_norm(a, axis=0, ord=p) for p in (1, 2, 3, xp.inf)),
    "matmul": lambda a, b: (a @ a.T) @ a @ b + b @ a.T + b @ b,
    "stacked matmul": lambda a, b: xp.reshape(a, (3, 1, 2, 2)) @ xp.stack([a[:2], a[1:]]),
    "vecdot": lambda a, b: xp.vecdot(a, b) + xp.linalg.cross(a[:, 0], b[1:]),
    "einsum": lambda a, b: xp.einsum("ii,j,ij->j", a[:, 1:], b, a),
    "convolve": lambda a, b: xp.convolve(xp.reshape(a, -1), b),
    "bincount": lambda a, b: xp.bincount([40, 3, 40, 0], b),
    "recurrence": recurrence,
    "changes a constant": changes_a_constant,
    "whole updates": updated("y *= b", "y /= 2 + y * y", "y[::-1] += y", "y **= 2"),
    "partial updates": updated("y[1] *= b", "y[:, 1:] += y[:, :-1]", "y[0, 0] = b[2]"),
    "saved result overwritten": updated("z = xp.exp(y); z[0] = b; y += z", "y /= 3 + a; y[1] = 0"),
    "overwritten": updated("y[1:, 2] = 7", "b[...] = 2", "y *= b"),
    "writes to an input": updated("a[0] *= b", "a -= y"),
    "indexed writes": updated("y[[2, 0, 2]] = a * b", "y[[1, 1], [0, 0]] = b[3]", "y[[0]] = 1"),
    "indexed updates": updated("y[:, [3, 3, 1]] += a[:, 1:] ** 2"),
    "masked writes": updated("y[MASK] = b[0]", "y[~MASK] *= a.ravel()[:5]"),
    "logsumexp": lambda a, b: scipy.special.logsumexp(a, axis=1, b=b * b),
    "softmax": lambda a, b: scipy.special.softmax(a, axis=0) * scipy.special.log_softmax(b),
    "zscore": lambda a, b: stats.zscore(a, axis=1, ddof=1) * stats.zscore(b),
}


def samples():
    generator = np.random.default_rng(0)
    return [generator.standard_normal((3, 4)), generator.standard_normal(4)]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_pullback(name, device):
    check_pullback(FUNCTIONS[name], samples(), device)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_second_order(name, device):
    check_second_order(FUNCTIONS[name], samples(), device)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_without_fusion_and_in_another_order(name):
    a, b = samples()
    with xp.fusion(False):
        check_second_order(FUNCTIONS[name], [a, b], "cpu")
        check_pullback(FUNCTIONS[name], [np.asfortranarray(a), b[::-1]], "cpu")


def test_casts(device):
    def function(single, double):
        total = xp.zeros(3, dtype=xp.float16, device=device)
        total += single * 2
        return xp.sum(total * double + xp.astype(xp.astype(double, xp.int32), xp.float32))

    single, double = np.array([1, 2, 3], np.float32), np.array([0.5, -4, 8])
    gradients = xp.grad(function, (0, 1))(*on(device, single, double))
    assert_same(gradients[0], (2 * double).astype(np.float32))
    assert_same(gradients[1], 2.0 * single.astype(float))


def test_between_devices(gpu):
    gradient = xp.grad(lambda x: xp.sum(x.to_device(gpu) ** 2))(*on("cpu", [1.0, 3.0]))
    assert gradient.device == "cpu" and gradient.tolist() == [2, 6]


def test_many_repeats_add_up_the_same_way_each_time(device):
    generator = np.random.default_rng(0)
    rows, g = generator.integers(0, 50, 20_000) ** 2 // 25, generator.standard_normal((20_000, 8))
    want = np.zeros((100, 8))
    np.add.at(want, rows, g)
    _, pullback = xp.vjp(lambda table: table[rows], xp.zeros((100, 8), device=device))
    (first,), (second,) = pullback(g), pullback(g)
    assert_close(first, want, 1e-12)
    assert_same(first, xp.to_numpy(second))


def test_a_bad_index_is_still_an_error(device):
    with pytest.raises(IndexError, match="index 3 is out of range"):
        xp.grad(lambda x: xp.sum(x[[0, 3]]))(xp.ones(3, device=device))


@pytest.mark.parametrize("shift", [0, 1000, -1000])
def test_logsumexp_where_its_plain_formula_overflows(shift, device):
    x = np.array([[1, 2, 2, -np.inf], [0, -3, 0.5, 4]]) + shift
    gradient = xp.grad(lambda x: xp.mean(scipy.special.logsumexp(x, axis=1)))(*on(device, x))
    assert_close(gradient, scipy.special.softmax(x, axis=1) / 2, 1e-12)


def gelu(x):
    return 0.5 * x * (1 + xp.tanh(0.7978845608 * (x + 0.044715 * x * x * x)))


@pytest.mark.parametrize("order", "CF")
def test_the_gradient_of_a_summed_gelu_is_one_kernel(order, device):
    (x,) = on(device, np.array(np.random.default_rng(0).random((64, 80), np.float32), order=order))
    (kernel,), gradient = kernels_of(lambda: xp.grad(lambda x: xp.sum(gelu(x)))(x))
    assert (kernel.bytes_read, kernel.bytes_written) == (x.nbytes, x.nbytes)
    assert gradient.strides == x.strides


def test_a_constant_matrix_is_not_copied(device):
    matrix, weights = on(device, np.ones((500, 200)), np.ones(200))
    kernels, _ = kernels_of(lambda: xp.grad(lambda w: xp.sum(xp.tanh(matrix @ w)))(weights))
    assert sum(each.bytes_written for each in kernels) < matrix.nbytes / 10


def test_a_loop_over_rows_moves_each_row_a_few_times(device):
    def function(x):
        y = xp.empty_like(x)
        for row in range(len(x)):
            y[row] = x[row] * x[row - 1]
        return xp.sum(y)

    x = xp.ones((100, 64), device=device)
    kernels, gradient = kernels_of(lambda: xp.grad(function)(x))
    assert sum(each.bytes_written for each in kernels) < 12 * x.nbytes
    assert_same(gradient, np.full(x.shape, 2.0))
