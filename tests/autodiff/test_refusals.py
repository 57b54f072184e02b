"""What has no derivative, and what would lose one, is an error that names it."""

import inspect
import math
import pickle
import re

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import jacobian_product, on

MATRIX = np.array([[0.9, 0.2], [0.3, 0.7]])


def differentiate(function, device):
    return xp.grad(lambda x: xp.sum(function(x)))(*on(device, MATRIX))


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda x: abs(xp.linalg.eigvals(x)), "^eigvals has no derivative.*test_refusals.py, line"),
        (lambda x: np.linalg.qr(x, "raw")[0], "^qr has no"),
        (lambda x: xp.concat([x, xp.special.gamma(x)])[:1], "^gamma has no"),
        (lambda x: xp.special.betainc(x, 1.0, 0.5), "^betainc has no derivative in its argument 1"),
        (lambda x: (x.view(xp.int64) + 1).view(xp.float64), "^view has no"),
    ],
)
def test_no_derivative(function, message, device):
    with pytest.raises(NotImplementedError, match=message):
        differentiate(function, device)


def into_shared_memory(x):
    shared = xp.zeros(2, device=x.device)
    capsule = shared.__dlpack__()
    shared[0] = x[0, 0]
    return capsule


@pytest.mark.parametrize(
    ("function", "name"),
    [
        (xp.to_numpy, "to_numpy"),
        (lambda x: xp.to_numpy([x[0, 0]]), "to_numpy"),
        (np.asarray, "conversion to a NumPy array"),
        (lambda x: np.from_dlpack(x[1], device="cpu"), "DLPack"),
        (lambda x: np.emath.logn(2, x), "NumPy's logn"),
        (lambda x: math.exp(x[0, 0]), r"float\(\)"),
        (lambda x: complex(x[0, 0]), r"complex\(\)"),
        (lambda x: x.item(0), "item"),
        (lambda x: x.tolist(), "tolist"),
        (lambda x: xp.linspace(0, x[0, 0], 3), "linspace"),
        (pickle.dumps, "pickle"),
        (into_shared_memory, "a write to memory that another library shares"),
    ],
)
def test_leaving(function, name, device):
    with pytest.raises(TypeError, match=f"^{name} would take a traced array out of gparray"):
        differentiate(function, device)


def test_leaving_for_cupy(gpu, cupy):
    for function in (cupy.asarray, cupy.from_dlpack, lambda x: x.__cuda_array_interface__):
        with pytest.raises(TypeError, match="traced array"):
            differentiate(function, gpu)


def public_functions():
    for module in (xp, xp.linalg, xp.fft, xp.special):
        for name in module.__all__:
            function = getattr(module, name)
            is_function = inspect.isfunction(function) or isinstance(function, type(xp.add))
            # stop_gradient exists to disagree with finite differences.
            if is_function and not name.startswith(("_", "empty", "stop_gradient")):
                parameters = inspect.signature(function).parameters.values()
                count = sum(each.default is each.empty for each in parameters)
                yield name, function, count


def last_floats(function):
    def call(*arrays):
        result = function(*arrays)
        result = xp.real(result[-1] if isinstance(result, tuple) else result)
        return result if xp.isdtype(result.dtype, "real floating") else None

    return call


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("at_zero", [False, True])
def test_every_public_function_is_right_or_refuses(at_zero):
    """At 0 formulas tend to have special cases, and only smooth functions are compared."""
    outcomes = {}
    for name, function, count in public_functions():
        arrays = [MATRIX + 0.013 * place for place in range(count)]
        if at_zero and arrays:
            arrays[-1] = arrays[-1] * np.eye(2)
        call = last_floats(function)
        try:
            cotangent = np.random.default_rng(0).random(call(*on("cpu", *arrays)).shape)
        except (TypeError, ValueError, IndexError, AttributeError):
            continue  # It does not turn matrices of floats into floats.
        try:
            got = xp.vjp(call, *on("cpu", *arrays))[1](cotangent)
        except (NotImplementedError, TypeError) as error:
            is_named = re.match(f"{function.__name__} (has no derivative|would take)", str(error))
            outcomes[name] = bool(is_named) or str(error)
            continue
        nearby = [each + 1e-3 * (each == 0) for each in arrays]
        apart = [each + 1e-3 * (each == 0) * MATRIX for each in arrays]
        if call(*on("cpu", *apart)).shape != cotangent.shape:
            continue  # Ties decide the result's length, as for unique, so it is not smooth here.
        if name == "eigh" and at_zero:
            continue  # LAPACK's vectors change sign as soon as a matrix is not diagonal.
        want = jacobian_product(call, arrays, cotangent)
        if all(np.allclose(*pair, 1e-5, 1e-5) for pair in zip(got, want)):
            outcomes[name] = True
        elif np.allclose(want, jacobian_product(call, nearby, cotangent), 0.1, 0.1):
            outcomes[name] = False
    assert len(outcomes) > 120
    assert {name: outcome for name, outcome in outcomes.items() if outcome is not True} == {}
