"""custom_vjp and stop_gradient."""

from functools import partial

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import assert_close, check_pullback, check_second_order, on


def with_rules(fun, fwd, bwd, **options):
    wrapped = xp.custom_vjp(fun, **options)
    wrapped.defvjp(fwd, bwd)
    return wrapped


def on_host(function, x):
    """Stands for any library that gparray cannot trace."""
    return xp.asarray(function(xp.to_numpy(x)), device=x.device)


sine = with_rules(partial(on_host, np.sin), lambda x: (sine(x), x), lambda x, g: (g * cosine(x),))
cosine = with_rules(
    partial(on_host, np.cos), lambda x: (cosine(x), x), lambda x, g: (-g * sine(x),)
)


def test_stop_gradient_makes_constants_for_every_order(device):
    (x,) = on(device, 3.0)
    cube = lambda x: x * x * xp.stop_gradient(x)  # noqa: E731
    assert [float(each(x)) for each in (cube, xp.grad(cube), xp.hessian(cube))] == [27, 18, 6]
    assert float(xp.grad(lambda x: x * float(xp.stop_gradient(x + 1)))(x)) == 4


def test_stop_gradient_copies_a_tree(device):
    def function(x):
        tree = xp.stop_gradient({"part": [x[1:], None], "label": "text", "count": x > 0})
        assert (tree["label"], tree["part"][1], tree["count"].dtype) == ("text", None, bool)
        tree["part"][0] *= 10
        return xp.sum(x[1:] * tree["part"][0])

    assert xp.grad(function)(*on(device, [1.0, 2.0])).tolist() == [0, 20]


def test_rules_may_leave_gparray_at_any_order(device):
    arrays = [np.linspace(-1, 2, 6).reshape(2, 3)]
    function = lambda x: sine(x.T[::-1] * 2) * cosine(x[0])[:, None]  # noqa: E731
    check_pullback(function, arrays, device)
    check_second_order(function, arrays, device)
    assert_close(xp.grad(xp.grad(xp.grad(sine)))(*on(device, 0.5)), -np.cos(0.5))


def test_an_outer_derivative_traces_the_rules(device):
    def fwd(a, b):
        power = xp.exp(a)
        return power * b, (power, b)

    product = with_rules(lambda a, b: xp.exp(a) * b, fwd, lambda r, g: (g * r[0] * r[1], g * r[0]))
    check_second_order(product, [np.array([0.5, -1.0]), np.array([2.0, 0.3])], device)
    a, b = on(device, 0.0, 3.0)
    assert float(xp.grad(lambda b: xp.grad(lambda a: product(a, b) ** 2)(a))(b)) == 12


def test_only_differentiation_calls_the_rules(device):
    clipped = with_rules(
        lambda limit, x: x,
        lambda limit, x: (x + 100, None),
        lambda limit, _, g: (xp.clip(g, -limit, limit),),
        nondiff_argnums=(0,),
    )
    x, weights = on(device, [1.0, 2.0], [0.5, 7.0])
    assert clipped(2, x).tolist() == [1, 2]
    value, gradient = xp.value_and_grad(lambda x: xp.sum(clipped(2, x) * weights))(x)
    assert (float(value), gradient.tolist()) == (764.5, [0.5, 2])
    assert xp.grad(lambda w: xp.sum(clipped(2, x) * w))(weights).tolist() == [1, 2]


def test_trees_and_several_results_take_one_call_of_bwd(device):
    seen = []

    def fun(pair, scale):
        a, b = pair["a"], pair["b"][0]
        return {"sum": a + b, "rest": [a * scale, b * 2, a > 0]}

    def bwd(scale, g):
        seen.append(g)
        return {"a": g["sum"] + scale * g["rest"][0], "b": None}, None

    both = with_rules(fun, lambda pair, scale: (fun(pair, scale), scale), bwd)

    def loss(pair):
        result = both(pair, 3.0)
        return xp.sum(result["sum"]) + result["rest"][0][1] * 2

    a, b = on(device, np.float32([1, 2]), np.float32([3, 4]))
    got = xp.grad(loss)({"a": a, "b": [b]})
    assert (got["a"].tolist(), got["b"][0].tolist()) == ([1, 7], [0, 0])
    ((_, unused, boolean),) = [g["rest"] for g in seen]
    assert (unused.tolist(), unused.dtype, unused.device) == ([0, 0], np.float32, device)
    assert boolean is None


def test_writes_inside_and_after_the_call_change_no_gradient(device):
    (scratch,) = on(device, [0.0, 0.0])

    def fun(x):
        x *= x
        return x[::-1]

    def fwd(x):
        scratch[...] = x
        return fun(x), scratch

    def bwd(saved, g):
        saved *= 2
        g[...] = g[::-1] * saved
        scratch[...] = g
        return (scratch,)

    square = with_rules(fun, fwd, bwd)

    def function(x):
        first, second = square(x), square(x + 1)
        first[0] *= 10
        x[...] = 0
        return first + second

    x, g = on(device, [1.0, 2.0], [1.0, 100.0])
    assert (square(x).tolist(), x.tolist()) == ([4, 1], [1, 2])
    result, pullback = xp.vjp(function, x)
    assert result.tolist() == [49, 5]
    assert [pullback(g)[0].tolist() for _ in range(2)] == [[600, 46]] * 2
    assert g.tolist() == [1, 100]


def test_results_that_share_memory_have_their_own_cotangents(device):
    twice = with_rules(lambda x: (x, x), lambda x: ((x, x), None), lambda _, g: (g[0] - g[1],))
    function = lambda x: xp.stack(twice(x)) @ xp.asarray([5.0, 3.0], device=device)  # noqa: E731
    assert float(xp.grad(function)(*on(device, 1.0))) == 2


def test_fixed_arrays_are_saved_as_they_were(device):
    scaled = with_rules(
        xp.multiply, lambda x, k: (x * k, None), lambda k, _, g: (g * k,), nondiff_argnums=(1,)
    )
    for factor in (np.array([2.0]), *on(device, [2.0])):
        _, pullback = xp.vjp(lambda x, k=factor: scaled(x, k), *on(device, [1.0]))
        factor[0] = 9
        assert pullback(*on(device, [1.0]))[0].tolist() == [2]


def test_keywords_and_defaults_reach_the_rules_by_position():
    @partial(xp.custom_vjp, nondiff_argnums=(1,))
    def scaled(x, factor=2.0, *, label=""):
        """Multiplies."""
        return x * factor

    scaled.defvjp(lambda x, factor: (x * factor, None), lambda factor, _, g: (-g * factor,))
    assert (scaled.__name__, scaled.__doc__) == ("scaled", "Multiplies.")
    assert float(xp.grad(scaled)(1.0)) == -2
    assert float(xp.grad(lambda x: scaled(factor=3.0, x=x))(1.0)) == -3
    with pytest.raises(TypeError, match="label cannot be passed by position"):
        scaled(1.0, label="text")


def test_bwd_gets_the_dtype_of_the_result(device):
    def bwd(_, g):
        assert g.dtype == np.float16
        return (xp.astype(g, xp.float64) * 3,)

    same = with_rules(xp.positive, lambda x: (x, None), bwd)
    got = xp.grad(lambda x: xp.sum(same(x)))(*on(device, np.float16([1, 2])))
    assert (got.tolist(), got.dtype) == ([3, 3], np.float16)


@pytest.mark.parametrize(
    ("fwd", "bwd", "error", "message"),
    [
        (lambda x: x, None, TypeError, "fwd must return a pair"),
        (None, lambda _, g: g, TypeError, "of exp: bwd must return a tuple of length 1"),
        (None, lambda _, g: (g, g), TypeError, "not a tuple of length 2"),
        (None, lambda _, g: (g[:1],), ValueError, r"\[0\] has shape \(1,\), but .* has \(2,\)"),
        (None, lambda _, g: (1.0,), ValueError, r"has shape \(\), but the argument has"),
        (None, lambda _, g: (g > 0,), TypeError, "real floating-point, not bool"),
        (None, lambda _, g: ({"x": g},), TypeError, "must be an array, as the argument is"),
    ],
)
def test_bad_rules(fwd, bwd, error, message):
    wrapped = with_rules(xp.exp, fwd or (lambda x: (x, None)), bwd or (lambda _, g: (g,)))
    with pytest.raises(error, match=message):
        xp.grad(lambda x: xp.sum(wrapped(x)))(xp.ones(2))


def test_a_gradient_is_never_lost_silently():
    def closes_over(x, y):
        return with_rules(lambda a: a * y, lambda a: (a * y, None), lambda _, g: (g,))(x)

    with pytest.raises(TypeError, match="traced array that is not an argument"):
        xp.grad(closes_over, (0, 1))(1.0, 2.0)
    with pytest.raises(TypeError, match="traced array that is not an argument"):
        xp.grad(lambda x: xp.grad(lambda y: closes_over(x, y))(2.0))(1.0)
    fixed = with_rules(xp.add, lambda a, b: (a + b, 0), lambda a, _, g: (g,), nondiff_argnums=[0])
    with pytest.raises(TypeError, match="nondiff_argnums is traced"):
        xp.grad(lambda x: fixed(x, x))(1.0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: xp.custom_vjp(3), TypeError, "takes a function, not int"),
        (lambda: xp.custom_vjp(xp.exp, (-1,)), ValueError, "nondiff_argnums has -1"),
        (lambda: xp.custom_vjp(xp.exp, (1,))(1.0), TypeError, "has 1, but 1 arguments"),
        (lambda: xp.custom_vjp(xp.exp).defvjp(xp.exp, None), TypeError, "two functions"),
        (lambda: xp.grad(xp.custom_vjp(xp.exp))(1.0), TypeError, "call defvjp first"),
    ],
)
def test_bad_calls(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_complex_cotangents_multiply_by_the_plain_derivative(device):
    def fwd(z):
        return square(z), z

    square = with_rules(xp.square, fwd, lambda z, g: (g * 2 * z,))
    function = lambda a, b: (square(a + 1j * b) * (2 - 3j)).real  # noqa: E731
    arrays = [np.array([0.5, -0.3]), np.array([0.2, 0.4])]
    check_pullback(function, arrays, device)
    check_second_order(function, arrays, device)
