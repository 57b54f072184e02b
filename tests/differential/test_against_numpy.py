"""Seeded random calls of NumPy's names, on arrays in any layout, agree with NumPy."""

import warnings

import numpy as np
import pytest
from hypothesis import given, note
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import gparray as xp
from tests.strategies import axes_of, axis_of, seeded, shapes, values, views

FLOATS = [np.float32, np.float64]
REAL = [np.int32, np.uint8, *FLOATS]
NUMERIC = [*REAL, np.complex128]
ANY = [np.bool_, *NUMERIC]
flags = st.booleans()
one_of = st.sampled_from


def arrays(shape=None, dtypes=ANY, special=False):
    shape = (
        st.just(shape)
        if isinstance(shape, tuple)
        else shapes(max_dims=3)
        if shape is None
        else shape
    )
    return st.tuples(shape, one_of(dtypes)).flatmap(lambda pair: values(*pair, special))


def options(draw, **choices):
    """Each keyword may be left out."""
    return draw(st.fixed_dictionaries({}, optional=choices))


# Each gives the arguments and the keywords of a call.
def array(draw):
    x = draw(arrays())
    keywords = options(draw, dtype=st.just(complex), ndmin=st.integers(0, 4), order=one_of("CFK"))
    return [x.tolist() if draw(flags) else x], keywords


def copy(draw):
    return [draw(arrays(special=True))], options(draw, order=one_of("CFK"))


def ravel(draw):
    return [draw(arrays())], options(draw, order=one_of("CF"))


def transpose(draw):
    x = draw(arrays())
    return [x], options(draw, axes=st.permutations(range(x.ndim)))


def joined(draw, shape, axis):
    extents = draw(st.lists(st.integers(0, 3), min_size=1, max_size=3))
    own = [tuple(n if k == axis else old for k, old in enumerate(shape)) for n in extents]
    return [[draw(arrays(each)) for each in own]], options(draw, dtype=one_of([complex, "f4"]))


def concatenate(draw):
    shape = draw(shapes(1, 3))
    axis = draw(axis_of(len(shape)))
    arguments, keywords = joined(draw, shape, axis % len(shape))
    return [*arguments, draw(one_of([axis, axis, None]))], keywords


def vstack(draw):
    shape = draw(shapes(0, 3))
    return joined(draw, shape, 0 if len(shape) > 1 else None)


def hstack(draw):
    shape = draw(shapes(0, 3))
    return joined(draw, shape, int(len(shape) > 1))


def split(draw):
    x = draw(arrays(shapes(1, 3, max_side=6)))
    cuts = draw(st.integers(1, 3) | st.lists(st.integers(-7, 7), max_size=3))
    return [x, np.array(cuts, int) if draw(flags) else cuts], options(draw, axis=axis_of(x.ndim))


def cumsum(draw):
    x = draw(arrays(shapes(1, 3, max_side=3)))
    return [x], options(draw, axis=st.none() | axis_of(x.ndim), dtype=st.just(complex))


def dot(draw):
    first, second = draw(shapes(0, 3)), list(draw(shapes(0, 3)))
    if first and second:
        second[-min(len(second), 2)] = first[-1]
    return [draw(arrays(first)), draw(arrays(tuple(second)))], {}


def outer(draw):
    return [draw(arrays(shapes(0, 2))) for _ in range(2)], {}


def pair(draw, dtypes, special=True):
    both = draw(hnp.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_dims=3))
    return [draw(arrays(shape, dtypes, special)) for shape in both.input_shapes], {}


def absolute(draw):
    return [draw(arrays(special=True))], {}


def arcsin(draw):
    return [draw(arrays(dtypes=FLOATS, special=True))], {}


def arctan2(draw):
    return pair(draw, FLOATS)


def mod(draw):
    return pair(draw, REAL)


def power(draw):
    return pair(draw, REAL, special=False)


def isclose(draw):
    (a, b), _ = pair(draw, ANY)
    a, b = draw(one_of([(a, b), (a, a), (a, 1), (a, np.nan), (1.5, b), (a, np.array(a + 1e-6))]))
    tolerances = one_of([0, 0.3, 1])
    return [a, b], options(draw, rtol=tolerances, atol=tolerances, equal_nan=flags)


def array_equal(draw):
    (a, b), _ = pair(draw, ANY)
    return [a, draw(one_of([b, a, a.astype(complex), a[None]]))], options(draw, equal_nan=flags)


def nan_to_num(draw):
    numbers = one_of([-1, 2.5])
    keywords = options(draw, copy=flags, nan=numbers, posinf=numbers, neginf=numbers)
    return [draw(arrays(special=True))], keywords


def unique(draw):
    x = draw(arrays(special=draw(flags)))
    x = np.array(x > 0 if draw(flags) and x.dtype.kind != "c" else x)
    keywords = options(draw, return_index=flags, return_inverse=flags, return_counts=flags)
    if x.ndim > 1 and x.size:
        return [x], keywords | options(draw, axis=axis_of(x.ndim))
    # NumPy gives the values alone in no fixed order, if they are complex and hold NaN.
    return [x], keywords | options(draw, equal_nan=flags) | {"return_index": x.dtype.kind == "c"}


def histogram(draw):
    x = draw(arrays(dtypes=REAL, special=draw(flags)))
    rules = one_of(["auto", "fd", "rice", "scott", "sqrt", "sturges"])
    bins = st.integers(1, 40) | rules | arrays(shapes(1, 1, 1), REAL).map(np.sort)
    weights = arrays(x.shape, [np.int32, np.float32, np.complex128])
    bounds = one_of([(-2, 2), (0.25, 7), (1, 1), (2, 1)])
    keywords = options(draw, bins=bins, range=bounds, weights=weights)
    is_spaced = np.all(np.diff(edges) > 0) if np.ndim(edges := keywords.get("bins")) else True
    return [x], keywords | options(draw, density=st.just(is_spaced and "weights" not in keywords))


def quantile(draw, whole=1):
    x = draw(arrays(shapes(0, 3, min_side=1), REAL))
    if x.dtype.kind == "f" and draw(st.integers(0, 3)) == 0:
        x.flat[0] = np.nan
    shares = st.integers(0, 16).map(lambda sixteenths: sixteenths * whole / 16)
    q = (
        shares
        | st.lists(shares, min_size=1, max_size=3)
        | hnp.arrays(float, (2, 1), elements=shares)
    )
    methods = one_of(["linear", "lower", "higher", "nearest", "midpoint"])
    return [x, draw(q)], options(draw, axis=axes_of(x.ndim), method=methods, keepdims=flags)


def percentile(draw):
    return quantile(draw, 100)


def interp(draw):
    points = np.unique(draw(arrays(shapes(1, 1, 1, 9), REAL)))
    heights = draw(arrays(points.shape, NUMERIC, special=draw(flags)))
    heights = np.nan_to_num(heights, posinf=9, neginf=-9) if heights.dtype.kind == "c" else heights
    x = draw(arrays(dtypes=REAL, special=True))
    keywords = options(draw, left=st.just(-7), right=st.just(7.5), period=one_of([7.3, -2.1]))
    return [np.array(x * draw(one_of([1, 0.7]))), points, heights], keywords


def corrcoef(draw):
    count, rowvar = draw(st.integers(2, 6)), draw(flags)
    choices = [(count,), *((rows, count)[:: 1 if rowvar else -1] for rows in (2, 3))]
    given = [draw(arrays(one_of(choices), NUMERIC)) for _ in range(draw(st.integers(1, 2)))]
    return given, {"rowvar": rowvar} | options(draw, dtype=st.just(complex))


def cov(draw):
    given, keywords = corrcoef(draw)
    count = given[0].shape[-1 if keywords["rowvar"] else 0]
    weights = hnp.arrays(int, count, elements=st.integers(1, 4))
    return given, keywords | options(
        draw, bias=flags, ddof=one_of([0, 1]), fweights=weights, aweights=weights.map(np.sqrt)
    )


def norm(draw):
    x = draw(arrays(shapes(1, 3, min_side=1), NUMERIC))
    orders = one_of([None, 1, 2, -1, 3, 0, np.inf, -np.inf, "fro", "nuc"])
    axes = st.none() | axis_of(x.ndim) | st.permutations(range(x.ndim)).map(lambda p: tuple(p[:2]))
    return [x], options(draw, ord=orders, axis=axes, keepdims=flags)


CALLS = {
    each.__name__: each
    for each in (
        *(array, copy, ravel, transpose, concatenate, vstack, hstack, split, cumsum, dot, outer),
        *(absolute, arctan2, mod, power, isclose, array_equal, nan_to_num, unique, histogram),
        *(quantile, percentile, interp, corrcoef, cov, norm),
    )
}
CALLS |= {"cumprod": cumsum, "allclose": isclose}
CALLS |= {f"arc{name}": arcsin for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")}


def on_device(draw, given, device):
    if isinstance(given, dict):
        return {key: on_device(draw, each, device) for key, each in given.items()}
    if isinstance(given, list):
        return [on_device(draw, each, device) for each in given]
    return draw(views(given, device)) if isinstance(given, np.ndarray) else given


def assert_agrees(got, want, device, is_single=False):
    if isinstance(want, (tuple, list)):
        assert isinstance(got, list if isinstance(want, list) else tuple)
        for ours, theirs in zip(got, want, strict=True):
            assert_agrees(ours, theirs, device, is_single)
    elif type(want) is bool:
        assert got is want
    elif type(got) is float:
        np.testing.assert_equal(got, want)
    else:
        assert got.device == device
        tolerance = 1e-5 if is_single or got.dtype in (np.float32, np.complex64) else 1e-12
        np.testing.assert_allclose(xp.to_numpy(got), want, tolerance, tolerance, strict=True)


@pytest.mark.parametrize("name", CALLS)
@seeded(50)
@given(data=st.data())
def test_agrees_with_numpy(name, device, data):
    arguments, keywords = CALLS[name](data.draw)
    note(f"{name}(*{arguments}, **{keywords})")
    ours, theirs = (getattr(each.linalg if name == "norm" else each, name) for each in (xp, np))
    given, named = (on_device(data.draw, each, device) for each in (arguments, keywords))
    named |= {"device": device} if name == "array" else {}
    try:
        with warnings.catch_warnings(action="ignore"):
            want = theirs(*arguments, **keywords)
    except (TypeError, ValueError) as error:
        with pytest.raises(TypeError if isinstance(error, TypeError) else ValueError):
            ours(*given, **named)
        return
    is_single = any(getattr(each, "dtype", None) == np.float32 for each in arguments)
    assert_agrees(ours(*given, **named), want, device, is_single)
    if isinstance(arguments[0], np.ndarray):  # It has changed only where NumPy's has.
        assert_agrees(given[0], arguments[0], device)
