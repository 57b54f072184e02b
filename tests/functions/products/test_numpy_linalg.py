"""The names and arguments that NumPy adds to the standard's linalg and fft agree with NumPy's."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from tests.functions.products.agreement import NUMERIC, REAL, array, assert_agrees, generic, one_of
from tests.strategies import seeded
from tests.support import INF, NAN, assert_same

sides, batches = st.integers(0, 3), one_of([(), (), (2,), (0,)])


def _matrices(draw, is_square=False):
    rows = draw(sides)
    return generic(draw, *draw(batches), rows, rows if is_square else draw(sides))


def eigh(draw):
    triangle = draw(one_of("LUlux"))

    def call(m, a):
        values, vectors = m.linalg.eigh(a, triangle)
        return vectors * values[..., None, :] @ vectors.conj().mT, m.linalg.eigvalsh(
            a, UPLO=triangle
        )

    return call, _matrices(draw, is_square=True)


def qr(draw):
    mode, scale = draw(one_of(["r", "raw", "other"])), draw(one_of([1, 2.0**40]))
    return lambda m, a: m.linalg.qr(a * scale, mode), _matrices(draw)


def hermitian_svd(draw):
    def call(m, a):
        u, values, vh = m.linalg.svd(a, hermitian=True)
        return u * values[..., None, :] @ vh, m.linalg.svd(a, compute_uv=False, hermitian=True)

    return call, _matrices(draw, is_square=True)


def pinv(draw):
    options = draw(one_of([{"rcond": 0.42}, {"rtol": 0.42}, {"rcond": 0.1, "rtol": 0.1}]))
    is_hermitian = draw(st.booleans())
    a = generic(draw, *draw(one_of([(), (2,)])), 3, 3 if is_hermitian else 2)
    return lambda m, a: m.linalg.pinv(a, hermitian=is_hermitian, **options), a


def matrix_rank(draw):
    options = draw(one_of([{}, {"tol": 13.3}, {"tol": [1, 22.2]}, {"tol": 1, "rtol": 1}]))
    a = draw(one_of([generic(draw, 2, 3, 3), array(draw, 2), array(draw)]))
    is_hermitian = draw(st.booleans())
    return lambda m, a: m.linalg.matrix_rank(a, hermitian=is_hermitian, **options), a


def cond(draw):
    order = draw(one_of([None, 1, -1, 2, -2, INF, -INF, "fro", "nuc", 3]))
    a = generic(draw, *draw(one_of([(), (2,)])), 3, draw(one_of([3, 3, 3, 2, 0])))
    return lambda m, a: m.linalg.cond(a, order), a


def tensorsolve(draw):
    axes, shape = draw(
        one_of([(None, (2, 3, 6)), ((0,), (6, 2, 3)), (None, (2, 3, 3, 2)), (None, (2, 6, 3))])
    )
    a = (
        np.moveaxis(generic(draw, 6, 6).reshape(2, 3, 6), -1, 0)
        if axes
        else generic(draw, 6, 6).reshape(shape)
    )
    return lambda m, a, b: m.linalg.tensorsolve(a, b, axes), a, array(draw, 2, 3)


def tensorinv(draw):
    shape, count = draw(one_of([(2, 3, 6), (6, 3, 2), (3, 2, 2, 3)])), draw(st.integers(0, 2))
    return lambda m, a: m.linalg.tensorinv(a, count), generic(draw, 6, 6).reshape(shape)


def fourier_2d(draw):
    name = draw(one_of(["fft2", "ifft2", "rfft2", "irfft2"]))
    choices = {
        "s": one_of([(2, 3), (4, -1), (0, 2)]),
        "axes": one_of([(1, 0), (0, 1), (-1, -2)]),
        "norm": one_of([None, "ortho", "forward"]),
    }
    options = draw(st.fixed_dictionaries({}, optional=choices))
    a = array(
        draw, *draw(one_of([(3, 4), (2, 3, 3), (4,)])), dtypes=REAL if name == "rfft2" else NUMERIC
    )
    return lambda m, a: getattr(m.fft, name)(a=a, **options), a


def fourier_into(draw):
    name = draw(one_of(["fft", "ifft", "rfft", "irfft", "ihfft", "fftn", "rfftn", "irfftn"]))
    a = array(draw, 3, 4, dtypes=[np.float64])
    out = array(draw, *getattr(np.fft, name)(a).shape, dtypes=[np.int32, np.complex128])
    return lambda m, a, out: getattr(m.fft, name)(a, out=out), a, out


def fourier_of_no_axes(draw):
    name = draw(one_of(["fftn", "ifftn", "rfftn", "irfftn"]))
    return lambda m, a: getattr(m.fft, name)(a, axes=()), array(draw, 2, 3, dtypes=[float])


CASES = [
    *(eigh, qr, hermitian_svd, pinv, matrix_rank, cond, tensorsolve, tensorinv),
    *(fourier_2d, fourier_into, fourier_of_no_axes),
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
@seeded(30)
@given(data=st.data())
def test_agrees_with_numpy(case, device, data):
    assert_agrees(data.draw, device, *case(data.draw))


def test_the_condition_of_singular_matrices(device):
    stack = np.array([np.eye(2), np.ones((2, 2)), np.zeros((2, 2)), [[NAN, 0], [0, 1]]])
    x = xp.asarray(stack, device=device)
    assert_same(xp.linalg.cond(x, 1), [1, INF, INF, NAN])
    assert_same(xp.linalg.cond(x[::2]), [1, INF])


def test_a_singular_matrix_is_an_error_with_nothing_to_solve_for(device):
    with pytest.raises(xp.linalg.LinAlgError, match="singular"):
        xp.linalg.solve(xp.zeros((2, 2), device=device), xp.zeros((2, 0), device=device))


@pytest.mark.parametrize("name", ["linalg", "fft"])
def test_no_name_of_numpy_is_missing(name):
    assert set(getattr(np, name).__all__) <= set(getattr(xp, name).__all__)
