"""Units, labels and masks survive a call, or the call fails."""

import operator
from functools import cache

import numpy as np
import pytest

import gparray as xp
from gparray._functions.arguments.foreign import is_foreign
from tests.support import assert_same, each_line

# Most of these libraries compute on the host.
pytestmark = pytest.mark.filterwarnings("ignore::gparray.HostCopyWarning")
need = pytest.importorskip


@cache
def units():
    return need("pint").UnitRegistry()


class Tagged(np.ndarray):
    def __array_finalize__(self, source):
        self.tag = getattr(source, "tag", None)


class OptsOut:
    __array_ufunc__ = None

    def __array__(self, dtype=None, copy=None):
        return np.array([1.0, 2])

    def __radd__(self, other):
        return self

    __rmul__ = __rtruediv__ = __rpow__ = __rmatmul__ = __rdivmod__ = __gt__ = __eq__ = __radd__


WITH_UNITS = {
    "pint": lambda data: data * units().km,
    "astropy": lambda data: data * need("astropy.units").km,
    "unyt": lambda data: data * need("unyt").km,
}
WRAPPERS = WITH_UNITS | {
    "xarray": lambda data: need("xarray").DataArray(data, dims="site"),
    "pandas": lambda data: need("pandas").Series(data, index=["a", "b"]),
    "matrix": lambda data: data.view(np.matrix),
    "masked": lambda data: np.ma.array(data, mask=False),
    "subclass": lambda data: data.view(Tagged),
    "opts out": lambda data: OptsOut(),
}


@pytest.fixture(params=WRAPPERS)
def other(request):
    return WRAPPERS[request.param](np.array([1.0, 2]))


@pytest.fixture
def x(device):
    return xp.asarray([3.0, 5], device=device)


@each_line("x * q; q * x; x / q; xp.multiply(x, q); xp.divide(q, 2); xp.sqrt(q); xp.dot(2, q)")
def test_the_result_keeps_its_type_or_the_call_fails(x, other, line):
    try:
        result = eval(line, {"x": x, "q": other, "xp": xp})
    except TypeError:
        assert_same(x, [3, 5])
    except ValueError:
        assert isinstance(other, np.matrix)  # Its product needs other shapes.
    else:
        assert type(result) is type(other)


@each_line(
    "xp.sum(q); xp.concat([x, q]); xp.stack([q, q]); xp.where(x > 3, x, q); xp.where(q, x, x);"
    "xp.clip(x, q); xp.matmul(x, q); xp.reshape(q, -1); xp.sort(q); xp.full(2, q); xp.ones_like(q);"
    "xp.astype(q, 'float32'); xp.isclose(x, q); xp.add(x, q, out=x); xp.add(x, [q]); x + [q];"
    "xp.linalg.norm(q); xp.fft.fft(q); xp.special.gamma(q); xp.random.default_rng(0).normal(q);"
    "xp.interp(q, x, x); xp.grad(xp.sum)(q); x += q; x **= q; x @= q; x[...] = q; x[:] = [q];"
    "xp.copy(q); x[[0, 1]] = q; x[x > 0] = q"
)
def test_what_could_not_keep_it_is_refused(x, other, line):
    with pytest.raises(TypeError, match="would drop"):
        exec(line, {"x": x, "q": other, "xp": xp})
    assert_same(x, [3, 5])


def test_asarray_takes_the_numbers(device, other, recwarn):
    assert_same(xp.asarray(other, device=device).ravel(), [1, 2])


@pytest.mark.parametrize("library", WITH_UNITS)
@each_line(
    "xp.asarray([q, q]); x == [q, q]; xp.arange(q); xp.linspace(0, q); xp.percentile(x, q);"
    "xp.fft.fftfreq(4, q); xp.pad(x, 1, constant_values=q); x[q * [0, 1]]; x.fill(q)"
)
def test_a_quantity_is_no_plain_number(x, library, line):
    with pytest.raises(TypeError):
        exec(line, {"x": x, "q": WITH_UNITS[library](2.0), "xp": xp})


def test_pint_computes_on_our_arrays(x):
    angle = x * (30 * units().deg)
    assert_same(angle.magnitude, [90, 150])
    assert_same(xp.sin(angle).magnitude, np.sin(np.radians([90, 150])), ulps=4)
    total = xp.sum(x)
    total *= units().km
    assert total.units == units().km
    with pytest.raises(need("pint").DimensionalityError):
        x + 2 * units().km


@pytest.mark.parametrize("library", ["xarray", "pandas", "masked"])
@pytest.mark.parametrize("name", ["add", "sub", "pow", "mod", "lt", "eq", "ne"])
def test_operators_give_the_other_types_result(x, library, name):
    other, call = WRAPPERS[library](np.array([3.0, 2])), getattr(operator, name)
    host = xp.to_numpy(x)
    for got, want in ((call(x, other), call(host, other)), (call(other, x), call(other, host))):
        assert type(got) is type(want)
        assert_same(got, np.asarray(want), ulps=4 * (name == "pow"))
    assert [type(each) for each in divmod(x, other)] == [type(other)] * 2


def test_a_mask_and_a_matrix_product_survive(x):
    assert (x + np.ma.array([1, 2], mask=[0, 1])).tolist() == [4, None]
    assert (x * np.array([[1, 2], [0, 1]]).view(np.matrix)).tolist() == [[3, 11]]


@pytest.mark.parametrize("name", ["add", "mul", "truediv", "pow", "matmul", "lt", "eq", "divmod"])
def test_an_operand_that_opts_out_answers(x, name):
    other = OptsOut()
    assert getattr(operator, name, divmod)(x, other) is other


def test_a_type_with_only_the_ufunc_hook_answers(x):
    class Metres(float):
        def __array_ufunc__(self, ufunc, method, *inputs):
            return ufunc.__name__

    assert [x - Metres(2), x >= Metres(2), xp.hypot(x, Metres(2))] == [
        "subtract",
        "greater_equal",
        "hypot",
    ]
    for value in (Metres(2), [Metres(2)]):
        with pytest.raises(TypeError, match="Metres"):
            x[:] = value


def test_plain_arrays_are_read(x, tmp_path):
    class Bare(np.ndarray):
        pass

    class Tensor:
        __array_priority__ = 1000
        __dlpack__, __dlpack_device__ = (data := np.ones(2)).__dlpack__, data.__dlpack_device__

    mapped = np.memmap(tmp_path / "data", float, "w+", shape=2)
    mapped[:] = 1
    for plain in (mapped, np.ones(2).view(Bare), Tensor()):
        assert_same(x + plain, [4, 6])
        assert_same(xp.concat([x, plain]), [3, 5, 1, 1])
    assert not is_foreign(object.__new__(type("Gpu", (), vars_of_a_gpu_array())))


def vars_of_a_gpu_array():
    return {"__cuda_array_interface__": {}, "__array_ufunc__": len, "__array_priority__": 100}


def test_an_index_may_have_labels(x):
    assert_same(x[WRAPPERS["pandas"](np.array([False, True]))], [5])


def test_dask_gets_its_turn_or_is_computed(x):
    lazy = need("dask.array").from_array(x * 1, chunks=1)
    for result in (x + lazy, xp.add(x, lazy)):
        assert_same(result.compute(scheduler="synchronous"), [6, 10])
    assert_same(xp.concat([x, lazy]), [3, 5, 3, 5])
    with pytest.raises(TypeError, match="would drop"):
        xp.sum(need("dask.array").ma.masked_less(np.arange(2), 1))
