"""How grad, value_and_grad and vjp are called, and what they leave behind."""

import gc
import weakref
from collections import OrderedDict, namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import gparray as xp
from gparray._runtime import dispatch
from tests.autodiff.differences import on
from tests.support import ROOT, assert_same, run_python


def test_argnums_aux_and_keywords(device):
    def function(a, label, b, *, scale):
        return xp.sum(a * b) * scale, {"label": label, "a": a + 1}

    a, b = on(device, [1.0, 2.0], [3.0, 4.0])
    gradient, aux = xp.grad(function, has_aux=True)(a, "text", b, scale=2)
    assert (gradient.tolist(), aux["label"], aux["a"].tolist()) == ([6, 8], "text", [2, 3])
    (value, _), gradients = xp.value_and_grad(function, (-1, 0), True)(a, "text", b, scale=1)
    assert (float(value), [each.tolist() for each in gradients]) == (11, [[1, 2], [3, 4]])
    assert type(xp.grad(function, (0,), True)(a, 0, b, scale=1)[0]) is tuple
    assert xp.grad(function).__name__ == "function"


def test_containers_keep_their_types(device):
    Layer = namedtuple("Layer", "weight bias")
    a, b, c = on(device, 2.0, 3.0, [1.0, 1.0])
    given = {"layers": [Layer(a, None), (b,)], "more": OrderedDict(unused=c)}
    got = xp.grad(lambda tree: tree["layers"][0].weight * tree["layers"][1][0])(given)
    assert (got["layers"], type(got["layers"][0])) == ([(3, None), (2,)], Layer)
    assert type(got["more"]) is OrderedDict and got["more"]["unused"].tolist() == [0, 0]
    assert given["layers"][0].weight is a


def test_numbers_and_numpy_arrays_are_inputs():
    assert float(xp.grad(xp.grad(lambda x: x**3))(2.0)) == 12
    assert float(xp.grad(lambda x: 1.5)(2.0)) == 0
    host = np.arange(6, dtype=np.float32)[::-2]
    assert_same(xp.grad(lambda x: np.sum(np.square(x)))(host), 2 * host)


def test_control_flow(device):
    def root(square):
        x = square
        while abs(x * x - square) > 1e-12:
            x = (x + square / x) / 2
        assert int(x) == 3 and x and f"{x:.1f}" == "3.0" and "3." in repr(x)
        return x if xp.sort(xp.stack([x, square]))[0] < 5 else -x

    assert float(xp.grad(root)(*on(device, 9.0))) == pytest.approx(1 / 6)


def test_a_pullback_outlives_writes_and_can_be_called_again(device):
    x, g = on(device, [1.0, 2.0], [1.0, 10.0])
    (square, rest), pullback, aux = xp.vjp(
        lambda x: ((x * x, {"same": x, "exp": xp.exp(x)}), "aux"), x, has_aux=True
    )
    x[0] = square[1] = rest["exp"][0] = 50
    rest["same"] *= 2
    for scale in (1, 2):
        (got,) = pullback([g, {"exp": g * scale, "same": np.ones(2)}])
        want = np.array([2, 40]) + 1 + scale * np.exp([1, 2]) * [1, 10]
        np.testing.assert_allclose(xp.to_numpy(got), want)
    assert aux == "aux"


def test_gradients_share_memory_with_nothing(device):
    x, g = on(device, [1.0, 2.0], [3.0, 4.0])
    first, second = xp.vjp(xp.add, x, x)[1](g)
    third, fourth = xp.grad(lambda a, b: xp.sum((a + b) * g), (0, 1))(x, x)
    first[0] = third[0] = 0
    assert second.tolist() == fourth.tolist() == g.tolist() == [3, 4]


def test_the_callers_array_is_a_constant_and_stays_as_it_is(device):
    (x,) = on(device, [1.0, 2.0])

    def function(y):
        y *= x
        return xp.sum(y) + float(x[0])

    assert xp.grad(function)(x).tolist() == x.tolist() == [1, 2]


def test_nested_derivatives_keep_their_variables_apart(device):
    (one,) = on(device, 1.0)
    assert float(xp.grad(lambda x: x * xp.grad(lambda y: x + y)(x))(one)) == 1
    assert float(xp.grad(lambda x: x * xp.grad(lambda y: x * y * y)(one))(3 * one)) == 12
    # The outer variable's sort is a constant to the inner derivative.
    inner = lambda x: xp.grad(lambda y: y * xp.sort(x[None])[0])(one)  # noqa: E731
    assert [float(each) for each in xp.grad(lambda x: (x, inner(x)), has_aux=True)(one)] == [1, 1]
    _, pullback = xp.vjp(lambda x: x**3, 2 * one)
    assert float(xp.grad(lambda g: pullback(g)[0])(one)) == 12


def test_threads(device):
    with ThreadPoolExecutor(4) as pool:
        cube = xp.grad(lambda x: sum(x * x * x for _ in range(20)))
        assert list(map(float, pool.map(cube, on(device, *np.arange(8.0))))) == [
            60 * k * k for k in range(8)
        ]
        in_pool = xp.grad(lambda x: sum(pool.map(lambda k: k * x, range(5))))
        assert float(in_pool(*on(device, 1.0))) == 10


def test_a_long_loop_needs_no_recursion():
    def function(x):
        for _ in range(3000):
            x = x * 1.001
        return x

    assert float(xp.grad(function)(*on("cpu", 1.0))) == pytest.approx(1.001**3000)


def test_nothing_is_left_behind(device):
    kept = []

    def function(x, fails):
        y = xp.exp(x)
        kept.extend([y + 1, weakref.ref(y._storage)])
        return xp.sum(y) if not fails else 1 / 0

    (x,) = on(device, [0.0])
    gc.disable()  # Memory must return at once, so there may be no cycles.
    try:
        assert xp.grad(function)(x, False).tolist() == [1]
        assert kept[1]() is None
    finally:
        gc.enable()
    with pytest.raises(ZeroDivisionError):
        xp.grad(function)(x, True)
    assert dispatch.get_recorder() is None
    assert float(xp.grad(lambda x: xp.sum(x * kept[2].item()))(x)[0]) == 2


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xp.grad(3), TypeError, "grad takes a function"),
        (lambda: xp.grad(xp.sum, 0.5), TypeError, "argnums"),
        (lambda: xp.grad(xp.sum, 1)(1.0), TypeError, "argnums has 1, but 1 arguments"),
        (lambda: xp.grad(xp.add, (1, -1))(1.0, 2.0), ValueError, "twice"),
        (lambda: xp.grad(xp.sum)(3), TypeError, "floating-point inputs, not int64"),
        (lambda: xp.grad(xp.abs)(1j), TypeError, "floating-point inputs, not complex128"),
        (lambda: xp.grad(xp.exp)(xp.ones(1)), TypeError, r"0-d array, not shape \(1,\)"),
        (lambda: xp.grad(lambda x: (x, x))(1.0), TypeError, "not tuple.*has_aux"),
        (lambda: xp.grad(lambda x: None)(1.0), TypeError, "0-d array, not NoneType"),
        (lambda: xp.grad(lambda x: x > 0)(1.0), TypeError, "floating-point results, not bool"),
        (lambda: xp.grad(xp.exp, has_aux=True)(1.0), TypeError, "must return a pair"),
        (lambda: xp.vjp(xp.exp, xp.ones(2))[1](1.0), ValueError, r"shape \(\), but .* \(2,\)"),
        (lambda: xp.vjp(xp.exp, 1.0)[1](1j), TypeError, "real floating-point, not complex128"),
        (lambda: xp.vjp(lambda x: [x, x], 1.0)[1]([1.0]), ValueError, "list of length 2"),
        (lambda: xp.vjp(lambda x: [{"a": x}], 1.0)[1]([{}]), ValueError, r"\[0\] must be a dict"),
        (lambda: xp.grad(lambda x: x.__iadd__(1j))(1.0), TypeError, "in-place add gives complex"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_the_fitting_example(device):
    code = (ROOT / "examples/fit_model.py").read_text()
    assert f"Converged on {device}" in run_python(code, GPARRAY_DEVICE=str(device))


def test_a_tree_that_contains_itself():
    tree = []
    tree.append(tree)
    for function in (xp.stop_gradient, xp.grad(xp.sum), xp.custom_vjp(xp.sum)):
        with pytest.raises(RecursionError):
            function(tree)
