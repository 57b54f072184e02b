"""NumPy's products, convolutions and forms of einsum agree with NumPy's."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from tests.functions.products.agreement import NUMERIC, array, assert_agrees, one_of
from tests.strategies import seeded, shapes
from tests.support import NAN, assert_same, kernels_of

ANY = [np.bool_, np.int8, *NUMERIC]
MODES = ["full", "same", "valid"]
sides = st.integers(0, 3)


def _convolution(name):
    def case(draw):
        a, v = (array(draw, draw(st.integers(0, 7)), dtypes=ANY) for _ in "av")
        mode = draw(one_of([*MODES, 0, 1, 2, "other"]))
        return lambda m, a, v: getattr(m, name)(a, v, mode), a, v

    case.__name__ = name
    return case


def inner(draw):
    last = draw(sides)
    a, b = (
        array(draw, *draw(shapes(max_dims=2)), *draw(one_of([[], [last], [last]])), dtypes=ANY)
        for _ in "ab"
    )
    return lambda m, a, b: m.inner(a, b), a, b


def vdot(draw):
    shape = draw(shapes(max_dims=3))
    other = draw(one_of([shape, shape[::-1], (2,)]))
    return lambda m, a, b: m.vdot(a, b), array(draw, *shape, dtypes=ANY), array(draw, *other)


def kron(draw):
    a, b = (array(draw, *draw(shapes(max_dims=3, max_side=3)), dtypes=ANY) for _ in "ab")
    return lambda m, a, b: m.kron(a, b), a, b


def cross(draw):
    axis, batch = draw(one_of([0, -1])), draw(one_of([(), (0,), (4,), (2, 1)]))
    a, b = (array(draw, *batch, draw(one_of([3, 3, 2, 4]))) for _ in "ab")
    options = draw(one_of([{"axis": axis}, {"axisa": axis, "axisb": axis, "axisc": 0}]))
    a, b = (np.moveaxis(x, -1, axis) for x in (a, b))

    def call(m, a, b):
        if m is xp:
            return xp.cross(a, b, **options)
        # NumPy 2.5 takes no vectors of 2 elements, so they get their z of 0 here.
        u, v = (np.insert(x, 2, 0, axis) if x.shape[axis] == 2 else x for x in (a, b))
        product = np.cross(u, v, **options)
        if a.shape[axis] == b.shape[axis] == 2:
            return np.moveaxis(product, options.get("axis", 0), -1)[..., 2]
        return product

    return call, a, b


def matvec_and_vecmat(draw):
    rows, columns = draw(sides), draw(sides)
    matrix = array(draw, *draw(one_of([(), (2,), (3, 1)])), rows, columns)
    u, v = (
        array(draw, *draw(one_of([(), (2,)])), n) for n in (rows, draw(one_of([columns] * 5 + [4])))
    )
    return lambda m, a, u, v: (m.matvec(a, v), m.vecmat(u, a)), matrix, u, v


def matmul_into(draw):
    a, b = (array(draw, *draw(one_of([(3,), (3, 3), (2, 3, 3)]))) for _ in "ab")
    shape = draw(one_of([(), (), (2,)])) + (a @ b).shape
    dtype = draw(one_of([None, None, np.float32, np.complex128]))
    options = {"dtype": dtype, "casting": draw(one_of(["same_kind", "same_kind", "safe"]))}
    return lambda m, a, b, out: m.matmul(a, b, out, **options), a, b, array(draw, *shape)


def matmul_along(draw):
    axes = [tuple(draw(st.permutations(range(-3, 0)))[:2]) for _ in range(3)]
    return lambda m, a, b: m.matmul(a, b, axes=axes), array(draw, 2, 2, 2), array(draw, 2, 2, 2)


def multi_dot(draw):
    extents = draw(st.lists(st.integers(1, 5), min_size=2, max_size=6))
    arrays = [array(draw, *pair, dtypes=[int, float]) for pair in pairwise(extents)]
    arrays[0] = arrays[0][0] if draw(st.booleans()) else arrays[0]
    arrays[-1] = arrays[-1][..., 0] if draw(st.booleans()) else arrays[-1]
    return lambda m, *arrays: m.linalg.multi_dot(arrays), *arrays


def einsum_with_lists(draw):
    labels = st.lists(one_of([0, 1, 30, ...]), max_size=3)
    first, second, output = draw(labels), draw(labels), draw(st.lists(labels, max_size=1))
    a, b = (array(draw, *[2] * len(each)) for each in (first, second))
    return lambda m, a, b: m.einsum(a, first, b, second, *output), a, b


def einsum_into(draw):
    text, shape = draw(one_of([("ij,jk", (2, 2)), ("ij,ij", ()), ("ij,ji->i", (2,))]))
    casting = draw(one_of(["no", "safe", "same_kind"]))
    arrays = array(draw, 2, 2), array(draw, 2, 2), array(draw, *shape)
    return lambda m, a, b, out: m.einsum(text, a, b, out=out, casting=casting), *arrays


CASES = [
    *map(_convolution, ("convolve", "correlate")),
    *(inner, vdot, kron, cross, matvec_and_vecmat, matmul_into, matmul_along, multi_dot),
    *(einsum_with_lists, einsum_into),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
@seeded(40)
@given(data=st.data())
def test_agrees_with_numpy(case, device, data):
    assert_agrees(data.draw, device, *case(data.draw))


@pytest.mark.parametrize("order", "CFA")
def test_the_order_of_an_einsum(order, device):
    host = np.asfortranarray(np.arange(6.0).reshape(2, 3))
    x = xp.asarray(host.T, device=device).T
    got, want = xp.einsum("ij,kj", x, x, order=order), np.einsum("ij,kj", host, host, order=order)
    assert got.strides == want.strides
    assert_same(got, want)


def test_einsum_refuses_bad_lists(device):
    x = xp.ones(2, device=device)
    for arguments in [(), (x,), (x, [52]), (x, [-1])]:
        with pytest.raises(ValueError, match="einsum"):
            xp.einsum(*arguments)
    for arguments in [(x, 0), (x, ["i"])]:
        with pytest.raises(TypeError, match="einsum"):
            xp.einsum(*arguments)


def test_einsum_path_reads_only_shapes(device):
    hosts = [np.ones(shape) for shape in ((2, 9), (9, 9), (9, 1))]
    arrays = [xp.asarray(x, device=device) for x in hosts]
    assert xp.einsum_path("ij,jk,kl", *arrays) == np.einsum_path("ij,jk,kl", *hosts)


def test_multi_dot_takes_the_cheap_order(device):
    column, row = (xp.asarray(np.ones(shape), device=device) for shape in ((500, 2), (2, 500)))
    for arrays in ([column, row, column], [row, column, row]):
        kernels, _ = kernels_of(lambda: xp.linalg.multi_dot(arrays))  # noqa: B023
        assert max(kernel.bytes_written for kernel in kernels) == column.nbytes


def test_vectors_of_two_elements_are_deprecated(device):
    with pytest.warns(DeprecationWarning, match="2 elements"):
        assert_same(xp.cross(xp.asarray([1, 2], device=device), [3, 4]), -2)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("lengths", [(7, 4), (3, 6), (4, 4)])
@pytest.mark.parametrize("name", ["convolve", "correlate"])
def test_the_gradient_of_a_convolution(name, lengths, mode, device):
    a, v = (np.arange(1.0, n + 1) ** 2 for n in lengths)
    ours, theirs = getattr(xp, name), getattr(np, name)
    weights = np.arange(2.0, 2 + len(theirs(a, v, mode)))
    primals = tuple(xp.asarray(x, device=device) for x in (a, v))
    of_a, of_v = xp.grad(lambda pair: xp.sum(ours(*pair, mode) * weights))(primals)
    assert_same(of_a, np.array([theirs(unit, v, mode) @ weights for unit in np.eye(len(a))]))
    assert_same(of_v, np.array([theirs(a, unit, mode) @ weights for unit in np.eye(len(v))]))


def test_results_that_are_left_out_add_no_nan_to_the_gradient(device):
    def selected(pair):
        y = xp.convolve(xp.sqrt(pair[0]), pair[1], "valid")
        return xp.sum(xp.where(xp.isnan(y), 0.0, y))

    primals = tuple(xp.asarray(x, device=device) for x in ([0.0, NAN, 1, 4, 16], [1.0, 2]))
    of_signal, of_taps = xp.grad(selected)(primals)
    assert_same(of_signal + 0, [0, 0, 1, 0.75, 0.125])
    assert_same(of_taps, [6.0, 3.0])
