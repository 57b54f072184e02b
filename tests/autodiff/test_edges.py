"""Derivatives at zeros, ties and the ends of domains: as documented, and beside PyTorch's."""

import itertools

import numpy as np
import pytest

import gparray as xp
from tests.autodiff.differences import on
from tests.autodiff.test_records import RECORDS
from tests.support import INF, NAN

EDGES = [-2.0, -1.0, -0.0, 0.0, 0.5, 1.0, 2.0]
NAMES = {each.name: each.arity for each in RECORDS if each.header != "beta"}
PUBLIC = sorted(NAMES.keys() & {*xp.__all__, *xp.special.__all__} - {"astype", "copy", "where"})
# PyTorch 2.11 lacks the function, or its derivative.
NOT_IN_PYTORCH = {"cbrt", "rel_entr", "floor_divide", "nextafter"}


def gradients(function, device, *operands):
    arrays = on(device, *(np.array(each, float) for each in operands))
    found = xp.grad(lambda *given: xp.sum(function(*given)), range(len(arrays)))(*arrays)
    return np.array([xp.to_numpy(each) for each in found])


def named(name):
    return getattr(xp, name, None) or getattr(xp.special, name)


def norm(order):
    return lambda x: xp.linalg.vector_norm(x, ord=order)


@pytest.mark.parametrize(
    ("function", "operands", "want"),
    [
        (xp.abs, [0], [0]),
        (xp.sqrt, [0], [INF]),
        (xp.log, [0], [INF]),
        (xp.acos, [1], [-INF]),
        (xp.pow, [0, 0], [0, 0]),
        (xp.pow, [0, 1], [1, 0]),
        (xp.pow, [-3, 2], [-6, NAN]),
        (lambda x: x**0, [0], [0]),
        (xp.maximum, [1, 1], [0.5, 0.5]),
        (xp.clip, [1, 1, 2], [1, 0, 0]),
        (xp.clip, [0, 1, 1], [0, 1, 0]),
        (xp.clip, [0, 2, 1], [0, 0, 1]),
        (xp.hypot, [0, 0], [0, 0]),
        (xp.atan2, [0, 0], [0, 0]),
        (xp.nextafter, [1, 1], [1, 0]),
        (xp.logaddexp, [-INF, -INF], [0.5, 0.5]),
        (xp.logaddexp, [-INF, 3], [0, 1]),
        (xp.special.xlogy, [0, 0], [0, 0]),
        (xp.special.rel_entr, [0, 2], [-INF, 0]),
        (lambda x: xp.round(x, 2) + xp.floor(x), [0.123], [0]),
        (xp.special.sindg, [0], [np.pi / 180]),
        (xp.grad(xp.special.sinc), [0], [-(np.pi**2) / 3]),
        (xp.grad(lambda r: xp.special.pseudo_huber(2.0, r)), [0], [1]),
        (xp.max, [[3, 1, 3]], [[0.5, 0, 0.5]]),
        (xp.min, [[NAN, 1]], [[NAN, NAN]]),
        (xp.prod, [[2, 0, 3]], [[0, 6, 0]]),
        (xp.prod, [[0, 0, 3]], [[0, 0, 0]]),
        (xp.prod, [[2.0**-600, 2.0**-600]], [[2.0**-600, 2.0**-600]]),
        (xp.cumulative_prod, [[2, 0, 3]], [[1, 8, 0]]),
        (xp.std, [[2, 2]], [[0, 0]]),
        (norm(2), [[0, 0]], [[0, 0]]),
        (norm(3), [[0, 0]], [[0, 0]]),
        (norm(0.5), [[0, 4]], [[0, 1]]),
        (lambda x: xp.where(x > 0, xp.sqrt(x), 0), [[-1, 0, 4]], [[0, 0, 0.25]]),
        (lambda x: xp.where(x.T > 0, xp.log(x * x).T, x.T), [[[0, 2]] * 2], [[[1, 1]] * 2]),
        (lambda x: xp.sqrt(x) ** 2, [0], [NAN]),
        (lambda x: xp.sqrt(x)[1:], [[0, 4]], [[0, 0.25]]),
    ],
)
def test_documented_values(function, operands, want, device):
    np.testing.assert_allclose(gradients(function, device, *operands), want, 1e-14)


@pytest.fixture(scope="module")
def torch():
    return pytest.importorskip("torch")


def from_pytorch(torch, function, *operands):
    tensors = [torch.tensor(each, dtype=torch.float64, requires_grad=True) for each in operands]
    found = torch.autograd.grad(function(*tensors).sum(), tensors, materialize_grads=True)
    return np.array([each.numpy() for each in found])


def is_documented_difference(name, operands):
    if name == "clip":
        return operands[1] == operands[2]
    if name in ("hypot", "xlogy", "xlog1py"):
        return (operands[0] == 0) & (operands[1] == (-1 if name == "xlog1py" else 0))
    return np.zeros(operands.shape[1], bool)


@pytest.mark.parametrize("name", sorted(set(PUBLIC) - NOT_IN_PYTORCH))
def test_elementwise_functions_agree_with_pytorch(name, device, torch):
    operands = np.array(list(itertools.product(EDGES, repeat=NAMES[name]))).T
    is_defined = ~np.isnan(xp.to_numpy(named(name)(*on("cpu", *operands))))
    operands = operands[:, is_defined & ~is_documented_difference(name, operands)]
    theirs = getattr(torch, name, None) or getattr(torch.special, name)
    got, want = gradients(named(name), device, *operands), from_pytorch(torch, theirs, *operands)
    is_wrong = ~np.isclose(got, want, 1e-7, 0, equal_nan=True).all(axis=0)
    assert not is_wrong.any(), [each[:, is_wrong] for each in (operands, got, want)]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (xp.max, lambda x: x.amax()),
        (xp.min, lambda x: x.amin()),
        (xp.prod, lambda x: x.prod()),
        (xp.cumulative_prod, lambda x: x.cumprod(0)),
        (xp.std, lambda x: x.std(correction=0)),
        (xp.var, lambda x: x.var(correction=0)),
        *((norm(p), lambda x, p=p: x.norm(p)) for p in (0.5, 1, 2, 3, INF)),
    ],
)
def test_reductions_agree_with_pytorch(ours, theirs, device, torch):
    for x in itertools.product([-2.0, 0.0, 2.0], repeat=3):
        want = from_pytorch(torch, theirs, x)
        np.testing.assert_allclose(gradients(ours, device, x), want, 1e-12, 1e-15, err_msg=str(x))
