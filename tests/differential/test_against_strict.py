"""Random calls give what array-api-strict gives, in any layout."""

import warnings

import array_api_strict as strict
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from tests.strategies import axes_of, axis_of, seeded, shapes, values, views

REAL = ("int8", "uint32", "int64", "float32", "float64")
NUMERIC = (*REAL, "complex64")
ANY = (*NUMERIC, "bool")
REAL_FLOATING = ("float32", "float64")
COMPLEX = ("complex64", "complex128")
FLOATING = REAL_FLOATING + COMPLEX
flags = st.booleans()

# Each draws a function's positional and keyword arguments. NumPy arrays stand for arrays.
CALLS = {}


def calls(*names):
    def register(draw_call):
        CALLS.update(dict.fromkeys(names, draw_call))
        return draw_call

    return register


def array(draw, names, shape=None, special=False, **limits):
    shape = draw(shapes(**limits)) if shape is None else tuple(shape)
    return draw(values(shape, draw(st.sampled_from(names)), special))


def alike(draw, x, shape, special=False):
    return array(draw, [x.dtype], shape, special)


def reduction(names, special=True, min_side=0, **options):
    def draw_call(draw):
        x = array(draw, names, special=special, min_side=min_side)
        drawn = {name: draw(strategy) for name, strategy in options.items()}
        return [x], {"axis": draw(axes_of(x.ndim)), "keepdims": draw(flags), **drawn}

    return draw_call


calls("sum")(reduction(NUMERIC))
calls("prod")(reduction(("int8", "uint32", "float64", "complex128"), special=False))
calls("max", "min")(reduction(REAL, min_side=1))
calls("all", "any", "count_nonzero")(reduction(ANY))
calls("mean")(reduction(FLOATING, special=False))
calls("var", "std")(reduction(REAL_FLOATING, correction=st.sampled_from([0, 0.5, -1]), min_side=1))
orders = st.sampled_from([2, 1, 0, -1, 3, 0.5, np.inf, -np.inf])
calls("linalg.vector_norm")(reduction(FLOATING, special=False, min_side=1, ord=orders))


@calls("argmax", "argmin")
def _(draw):
    x = array(draw, REAL, special=True, min_side=1)
    return [x], {
        "axis": draw(st.none() | axis_of(x.ndim)) if x.ndim else None,
        "keepdims": draw(flags),
    }


@calls("cumulative_sum", "cumulative_prod")
def _(draw):
    x = array(draw, NUMERIC, min_dims=1)
    return [x], {"axis": draw(axis_of(x.ndim)), "include_initial": draw(flags)}


@calls("sort", "argsort")
def _(draw):
    x = array(draw, REAL, special=True, min_dims=1, max_side=7)
    return [x], {"axis": draw(axis_of(x.ndim)), "descending": draw(flags)}


@calls("unique_all", "unique_counts", "unique_inverse", "nonzero")
def _(draw):
    return [array(draw, ANY, min_dims=1)], {}


@calls("isin")
def _(draw):
    x = array(draw, ("int8", "int64"))
    return [x, array(draw, ("int8", "uint32"), max_dims=2, max_side=2)], {}


@calls("searchsorted")
def _(draw):
    x = array(draw, REAL, special=True, min_dims=1, max_dims=1, max_side=20)
    options = {"side": draw(st.sampled_from(["left", "right"]))}
    wanted = alike(draw, x, draw(shapes()), special=True)
    if draw(flags):
        return [x, wanted], options | {"sorter": np.argsort(x)}
    return [np.sort(x), wanted], options


def with_extent(draw, x, axis):
    shape = list(x.shape)
    shape[axis] = draw(st.integers(0, 3))
    return shape


@calls("concat")
def _(draw):
    x = array(draw, ANY, min_dims=1)
    axis = draw(axis_of(x.ndim))
    others = [alike(draw, x, with_extent(draw, x, axis)) for _ in range(draw(st.integers(0, 3)))]
    return [[x, *others]], {"axis": draw(st.sampled_from([axis, None]))}


@calls("stack")
def _(draw):
    x = array(draw, REAL_FLOATING)
    return [[x, array(draw, FLOATING, x.shape)]], {"axis": draw(axis_of(x.ndim + 1))}


@calls("diff")
def _(draw):
    x = array(draw, NUMERIC, min_dims=1)
    axis = draw(axis_of(x.ndim))
    ends = {
        end: alike(draw, x, with_extent(draw, x, axis))
        for end in ("prepend", "append")
        if draw(flags)
    }
    return [x], {"axis": axis, "n": draw(st.integers(1, 3)), **ends}


@calls("tile")
def _(draw):
    return [array(draw, ANY), draw(shapes(max_side=3))], {}


@calls("repeat")
def _(draw):
    x = array(draw, ANY, min_dims=1)
    axis = draw(st.none() | axis_of(x.ndim))
    counts = abs(array(draw, ["int8"], [x.size if axis is None else x.shape[axis]]))
    return [x, draw(st.integers(0, 3) | st.just(counts))], {"axis": axis}


@calls("roll")
def _(draw):
    x = array(draw, ANY, min_dims=1, max_dims=5, max_side=4)
    axis, shifts = draw(axes_of(x.ndim).filter(lambda axis: axis != ())), st.integers(-9, 9)
    many = st.tuples(*[shifts] * len(axis)) if isinstance(axis, tuple) else st.nothing()
    return [x, draw(shifts | many)], {"axis": axis}


@calls("take", "take_along_axis")
def _(draw):
    x = array(draw, ANY, min_dims=1, min_side=4)
    axis = draw(axis_of(x.ndim))
    shape = (
        with_extent(draw, x, axis)
        if draw.function == "take_along_axis"
        else [draw(st.integers(0, 9))]
    )
    return [x, array(draw, ("int8", "int64"), shape)], {"axis": axis}


def broadcastable(draw, shape):
    return [draw(st.sampled_from([1, n])) for n in shape[draw(st.integers(0, len(shape))) :]]


@calls("matmul")
def _(draw):
    batch, (rows, inner, columns) = draw(shapes(max_dims=2)), draw(shapes(3, 3))
    a = array(
        draw, NUMERIC, draw(st.sampled_from([[inner], [*broadcastable(draw, batch), rows, inner]]))
    )
    other = draw(st.sampled_from([[inner], [*broadcastable(draw, batch), inner, columns]]))
    return [a, alike(draw, a, other)], {}


@calls("tensordot")
def _(draw):
    a = array(draw, NUMERIC, max_dims=3)
    summed = draw(st.permutations(range(a.ndim)))[: draw(st.integers(0, a.ndim))]
    b = alike(draw, a, (*draw(shapes(max_dims=2)), *(a.shape[axis] for axis in summed)))
    return [a, b], {"axes": (summed, list(range(-len(summed), 0)))}


@calls("vecdot", "linalg.cross")
def _(draw):
    batch, after = draw(shapes(max_dims=2)), draw(shapes(max_dims=1))
    a = array(draw, NUMERIC, (*batch, 3, *after))
    return [a, alike(draw, a, (*broadcastable(draw, batch), 3, *after))], {"axis": -1 - len(after)}


@calls("linalg.outer")
def _(draw):
    a = array(draw, NUMERIC, min_dims=1, max_dims=1)
    return [a, alike(draw, a, draw(shapes(1, 1)))], {}


@calls("linalg.diagonal", "linalg.trace")
def _(draw):
    return [array(draw, NUMERIC, min_dims=2)], {"offset": draw(st.integers(-6, 6))}


def definite(draw):
    """Hermitian, positive definite and well conditioned."""
    *batch, n = draw(shapes(1, 3, max_side=4))
    x = array(draw, FLOATING, (*batch, n, n))
    return x @ x.conj().mT + 20 * np.eye(n, dtype=x.dtype)


@calls("linalg.inv", "linalg.det", "linalg.slogdet")
def _(draw):
    return [definite(draw)[..., ::-1]], {}


@calls("linalg.eigvalsh")
def _(draw):
    return [definite(draw)], {}


@calls("linalg.cholesky")
def _(draw):
    return [definite(draw)], {"upper": draw(flags)}


@calls("linalg.matrix_power")
def _(draw):
    return [definite(draw) / 32, draw(st.integers(-3, 6))], {}


@calls("linalg.solve")
def _(draw):
    a = definite(draw)[..., ::-1]
    n, stack = (
        a.shape[-1],
        draw(st.sampled_from([broadcastable(draw, a.shape[:-2]), (2, *a.shape[:-2])])),
    )
    return [a, alike(draw, a, draw(st.sampled_from([[n], [*stack, n, 2]])))], {}


@calls("linalg.svdvals")
def _(draw):
    return [array(draw, FLOATING, min_dims=2)], {}


@calls("linalg.pinv", "linalg.matrix_rank")
def _(draw):
    return [array(draw, FLOATING, min_dims=2, min_side=1)], {"rtol": 0.0123}


@calls("linalg.matrix_norm")
def _(draw):
    order = draw(st.sampled_from(["fro", "nuc", 1, -1, 2, -2, np.inf, -np.inf]))
    return [array(draw, FLOATING, min_dims=2, min_side=1)], {"ord": order, "keepdims": draw(flags)}


norms = st.sampled_from(["backward", "ortho", "forward"])
lengths = st.sampled_from([1, 2, 3, 4, 7, 8])


def signal(draw):
    is_real = draw.function in ("fft.rfft", "fft.rfftn", "fft.ihfft")
    return array(draw, REAL_FLOATING if is_real else COMPLEX, min_dims=1, min_side=2, max_side=4)


@calls("fft.fft", "fft.ifft", "fft.rfft", "fft.irfft", "fft.hfft", "fft.ihfft")
def _(draw):
    x = signal(draw)
    return [x], {"n": draw(st.none() | lengths), "axis": draw(axis_of(x.ndim)), "norm": draw(norms)}


@calls("fft.fftn", "fft.ifftn", "fft.rfftn", "fft.irfftn")
def _(draw):
    x = signal(draw)
    axes = draw(st.permutations(range(x.ndim)))[: draw(st.integers(1, x.ndim))]
    s = draw(st.none() | st.tuples(*[lengths | st.just(-1)] * len(axes)))
    return [x], {"s": s, "axes": axes, "norm": draw(norms)}


@calls("fft.fftshift", "fft.ifftshift")
def _(draw):
    x = array(draw, FLOATING, min_dims=1)
    return [x], {"axes": draw(st.none() | axis_of(x.ndim))}


class Drawer:
    def __init__(self, data, function):
        self._data, self.function = data, function

    def __call__(self, strategy):
        return self._data.draw(strategy)


def call(namespace, name, convert, arguments, options):
    def converted(value):
        if isinstance(value, list) and value and isinstance(value[0], np.ndarray):
            return list(map(convert, value))
        return convert(value) if isinstance(value, np.ndarray) else value

    function = namespace
    for part in name.split("."):
        function = getattr(function, part)
    results = function(*map(converted, arguments), **{k: converted(v) for k, v in options.items()})
    return results if isinstance(results, tuple) else (results,)


@pytest.mark.parametrize("name", CALLS)
@seeded(40)
@given(data=st.data())
def test_agrees_with_array_api_strict(name, data, device):
    arguments, options = CALLS[name](Drawer(data, name))
    with warnings.catch_warnings(action="ignore"):
        wanted = call(strict, name, strict.asarray, arguments, options)
    inputs = []

    def place(host):
        inputs.append(data.draw(views(host, device)))
        return inputs[-1]

    results = call(xp, name, place, arguments, options)
    assert len(results) == len(wanted)
    assert getattr(results, "_fields", None) == getattr(wanted, "_fields", None)
    for result, want in zip(results, map(np.from_dlpack, wanted)):
        assert (result.device, result.shape, result.dtype) == (device, want.shape, want.dtype)
        # As in NumPy, these give their input back where they have nothing to do.
        is_input = name in ("diff", "linalg.matrix_power") and any(result is x for x in inputs)
        assert min(result.strides, default=0) >= 0 or name == "linalg.diagonal" or is_input
        if want.dtype.kind in "biu":
            np.testing.assert_array_equal(xp.to_numpy(result), want)
        else:
            size = abs(want[np.isfinite(want)]).max(initial=1)
            tolerance = 300 * np.finfo(want.dtype).eps * size
            np.testing.assert_allclose(xp.to_numpy(result), want, rtol=0, atol=tolerance)
