"""What a selection leaves out contributes zero, even where its slope is infinite or NaN."""

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import assert_close, on, slope
from tests.support import INF, NAN, assert_same, each_line, kernels_of

# Its root has an infinite slope in the first column's lower rows, which every line leaves out.
X = np.array([[4.0, 9, 2.5], [0, 16, 3], [0, 6, 25]])
SELECTIONS = """
xp.triu(y); xp.tril(y.T); xp.triu(y, 1).T[1:]; xp.maximum(y, 1); xp.minimum(-1, -y);
xp.maximum(y, x + 0.5); xp.clip(y, 1, 4.5); xp.clip(y, min=1);
xp.clip(0 * x + 2.2, y, 9); xp.clip(0 * x - 2.2, -9, -y);
y[0]; y[:, 1:]; y[0, 0]; y[::-1, :0:-1].T; y[:0];
y[0] * y[:, 1]; y[0] + xp.triu(y); xp.diag(y); xp.linalg.trace(y); y[[0, 0]]; y[[0, 2], [0, 1]];
y[[1, 1, 2, 1]][:, 1:]; y[[1, 0, 1, 0]][1::2]; xp.take(y, [2, 1, 2], axis=1); y[keep];
xp.take_along_axis(y, [[0], [1], [2]], axis=1); y[:, keep[1]]; y[keep][1:]; y[x >= 0][:3];
xp.repeat(y, [2, 0, 0], axis=0); xp.max(y); xp.max(y, axis=0); xp.min(-y, axis=1);
xp.linalg.vector_norm(y, ord=xp.inf); xp.nanmax(y, axis=1); xp.nansum(xp.where(keep, y, xp.nan));
xp.nanstd(xp.where(keep, y, xp.nan), axis=1); xp.sum(y, axis=0)[1:]; xp.prod(y, axis=1)[0];
xp.std(y, axis=0)[[1, 2]]; xp.cumulative_sum(y, axis=0)[0]; xp.cumulative_prod(1 / y, axis=0)[0];
xp.cumulative_sum(y[:, ::-1], axis=1)[:, 1]; xp.broadcast_to(y, (2, 3, 3))[1, 0];
(y[:, None] * y)[..., 1:]; xp.concat([y, y * y])[::3]; xp.stack([y, y.T])[1, 1:];
xp.roll(y, 1, axis=1)[:, ::2]; xp.where(keep[1:], y[1:], 0); xp.reshape(y.T, -1)[3:];
(y @ x)[0]; (x @ (1 / y))[:, 1:]; ((1 / y) @ x[0])[0]; (y[None] @ xp.stack([x, x]))[:, 0];
put(y, np.s_[1:, 0], 1); put(y, np.s_[:, 0], y[0]); put(y, ([1, 2], [0, 0]), x[0, 1]);
put(y, ~keep, 2); put(y, ~keep, x[0, :2]); put(x * 1, np.s_[1:], y[1:])[:, 1:];
put(x * 1, [0, 0], y[1::-1]); put(x * 1, [2, 1], y[:2])[2]; put(y, 0, 1)[:, 1:]
"""


def put(target, key, values):
    target[key] = values
    return target


@each_line(SELECTIONS)
def test_first_and_second_derivatives(line, device):
    def total(x, root=xp.sqrt):
        names = {"xp": xp, "np": np, "put": put, "x": x, "y": root(x), "keep": x > 0}
        return xp.sum(xp.sin(eval(line, names)))

    def smooth(x):
        """The same function near ``X``, with a constant for each root that is left out."""
        return total(x, lambda x: xp.where(X > 0, xp.sqrt(x), 1e-3))

    def along(function):
        return lambda x: xp.sum(xp.grad(function)(x) * way)

    way = np.random.default_rng(0).standard_normal(X.shape)
    for function, reference in ((total, smooth), (along(total), along(smooth))):
        want = xp.grad(reference)(*on("cpu", X))
        assert_close(xp.grad(function)(*on(device, X)), xp.to_numpy(want), 1e-8)
    step = way * (X > 0)
    want = slope(lambda by: float(total(*on("cpu", X + by * step))), 1e-5)
    assert_close(xp.sum(xp.grad(total)(*on(device, X)) * step), want, 1e-6)


def test_pairs_of_particles(device):
    def energy(x):
        return xp.sum(xp.triu(1 / xp.abs(x[:, None] - x), k=1))

    (x,) = on(device, [1.0, 2, 4])
    assert_close(xp.grad(energy)(x), [1 + 1 / 9, 1 / 4 - 1, -1 / 4 - 1 / 9])
    assert_close(xp.grad(lambda x: xp.grad(energy)(x)[0])(x), [2 + 2 / 27, -2, -2 / 27])


def test_rows_of_missing_data_do_not_reach_the_weights(device):
    data, weights = on(device, [[1, 2], [NAN, INF], [3, 5]], [1.0, 1])
    is_known = xp.all(xp.isfinite(data), axis=1)
    assert_same(xp.grad(lambda w: xp.sum((data @ w)[is_known]))(weights), [4, 7])


@pytest.mark.parametrize("dtype", [xp.float16, xp.float32, xp.float64])
@pytest.mark.parametrize("key", [np.s_[:2], [0, 1, 1, 1]])
@pytest.mark.parametrize("zero", [0.0, -0.0])
def test_a_kept_element_whose_cotangent_is_zero_is_not_left_out(zero, key, dtype, device):
    x = xp.zeros(3, dtype=dtype, device=device)
    assert_same(xp.grad(lambda x: xp.sum(xp.sqrt(x)[key] * zero))(x), [NAN, NAN, 0], dtype)


@each_line("x[1:]; (x * 1)[1:]; x[[1]]; put(x, 0, 5); put(x * 1, [0], 5)")
def test_what_is_left_out_gets_a_positive_zero(line, device):
    gradient = xp.grad(lambda x: xp.sum(eval(line, {"x": x, "put": put})))(*on(device, [1.0, 2]))
    assert_same(gradient, [0, 1])


def test_nanstd_of_equal_values_has_no_slope(device):
    (x,) = on(device, [[3, NAN, 3], [NAN, 7, NAN], [1, 5, NAN]])
    gradient = xp.grad(lambda x: xp.sum(xp.nanstd(x, axis=1)))(x)
    assert_close(gradient, [[0, 0, 0], [0, 0, 0], [-0.5, 0.5, 0]])


@each_line("xp.maximum(y, 1); xp.clip(y, 1, 2)")
def test_the_mask_of_an_elementwise_selection_is_never_stored(line, device):
    (x,) = on(device, np.arange(4096.0))
    gradient = xp.grad(lambda x: xp.sum(eval(line, {"xp": xp, "y": xp.sqrt(x)})))
    (kernel,), _ = kernels_of(lambda: gradient(x))
    assert (kernel.bytes_read, kernel.bytes_written) == (x.nbytes, x.nbytes)
