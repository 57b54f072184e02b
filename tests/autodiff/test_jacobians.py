"""jacobian and hessian."""

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import assert_close, jacobian_product, on


def mixed(x):
    y = xp.sin(x.T) * x[0, :, None]
    y[1] += xp.sum(x * x)
    return y[::-1]


def test_a_jacobian_agrees_with_finite_differences(device):
    x = np.random.default_rng(0).standard_normal((2, 3))
    rows = [jacobian_product(mixed, [x], each.reshape(3, 2))[0] for each in np.eye(6)]
    assert_close(xp.jacobian(mixed)(*on(device, x)), np.reshape(rows, (3, 2, 2, 3)))


def test_a_hessian_agrees_with_finite_differences(device):
    x = np.random.default_rng(0).standard_normal((2, 3))
    loss = lambda x: xp.sum(mixed(x) ** 2)  # noqa: E731
    rows = [jacobian_product(xp.grad(loss), [x], each.reshape(2, 3))[0] for each in np.eye(6)]
    assert_close(xp.hessian(loss)(*on(device, x)), np.reshape(rows, (2, 3, 2, 3)))


def test_the_hessian_of_a_vector_has_the_results_axis_first(device):
    got = xp.hessian(lambda x: x * x[0] ** 2)(*on(device, [2.0, 3.0]))
    assert got.tolist() == [[[12, 0], [0, 0]], [[6, 4], [4, 0]]]


def test_trees_have_the_results_structure_outside(device):
    calls = []

    def function(label, p, b):
        calls.append(label)
        return {"y": [p["a"] * b], "constant": xp.ones(3, device=device)}, label

    a, b = on(device, np.float32([1, 2]), 3.0)
    got, aux = xp.jacobian(function, (1, 2), has_aux=True)("text", {"a": a}, b)
    ((by_p, by_b),) = got["y"]
    assert (by_p["a"].tolist(), by_b.tolist()) == ([[3, 0], [0, 3]], [1, 2])
    assert (by_p["a"].dtype, by_b.dtype, by_b.device) == (np.float32, np.float64, device)
    assert got["constant"][0]["a"].tolist() == [[0, 0]] * 3
    assert calls == [aux] == ["text"]


def test_a_hessian_in_several_arguments(device):
    function = lambda a, b, *, k: (k * xp.sum(a * a) * b, a + 1)  # noqa: E731
    got, aux = xp.hessian(function, (0, 1), has_aux=True)(*on(device, [1.0, 2.0], 3.0), k=0.5)
    blocks = [[block.tolist() for block in row] for row in got]
    assert blocks == [[[[3, 0], [0, 3]], [1, 2]], [[1, 2], 0]]
    assert aux.tolist() == [2, 3]


def test_an_infinite_slope_stays_in_its_row(device):
    (x,) = on(device, [0.0, 4.0])
    assert xp.jacobian(xp.sqrt)(x).tolist() == [[np.inf, 0], [0, 0.25]]
    assert xp.hessian(lambda x: xp.sum(xp.sqrt(x)))(x).tolist() == [[-np.inf, 0], [0, -1 / 32]]


@pytest.mark.parametrize(
    ("function", "given", "want"),
    [
        (lambda x: x[:0], [1.0, 2.0], np.zeros((0, 2))),
        (lambda x: xp.sum(x)[None], np.zeros(0), np.zeros((1, 0))),
        (lambda x: xp.broadcast_to(x, (2, 2)), [1.0, 2.0], [np.eye(2)] * 2),
        (lambda x: x, [1.0, 2.0], np.eye(2)),
        (lambda x: x * x, 3.0, 6),
    ],
)
def test_edge_shapes(device, function, given, want):
    assert_close(xp.jacobian(function)(*on(device, given)), want, 0)


def test_errors_name_the_transform():
    with pytest.raises(TypeError, match="hessian needs real floating-point inputs"):
        xp.hessian(xp.sum)(xp.arange(3))
    with pytest.raises(TypeError, match="jacobian needs real floating-point results"):
        xp.jacobian(lambda x: x > 0)(1.0)
