"""The polynomial functions and poly1d agree with NumPy's."""

import operator
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gparray as xp
from tests.functions.products.agreement import REAL, array, assert_agrees, generic, one_of
from tests.strategies import seeded, shapes
from tests.support import assert_same, kernels_of


def _terms(draw, least=0):
    return array(draw, draw(st.integers(least, 4)))


def _wrapper(draw):
    """Gives the coefficients as they are, or as a poly1d."""
    return draw(one_of([lambda m, p: p, lambda m, p: m.poly1d(p)]))


def arithmetic(draw):
    name, first, second = (
        draw(one_of(["polyadd", "polysub", "polymul"])),
        _wrapper(draw),
        _wrapper(draw),
    )
    return lambda m, p, q: getattr(m, name)(first(m, p), second(m, q)), _terms(draw), _terms(draw)


def polydiv(draw):
    wrap, divisor = _wrapper(draw), _terms(draw, 1)
    divisor[0] = 2
    return lambda m, p, q: m.polydiv(wrap(m, p), q), _terms(draw), divisor


def polyval(draw):
    wrap, x = _wrapper(draw), array(draw, *draw(shapes(max_dims=2)))
    return lambda m, p, x: m.polyval(wrap(m, p), x), _terms(draw), x


def calculus(draw):
    wrap, order = _wrapper(draw), draw(st.integers(-1, 3))
    constants = draw(one_of([None, 2, [1.5, 2], [1j, 2, 3]]))

    def call(m, p):
        return m.polyder(wrap(m, p), order), m.polyint(wrap(m, p), order, constants)

    return call, _terms(draw)


def poly(draw):
    given = draw(one_of([_terms(draw), generic(draw, 3, 3), array(draw, 2, 3)]))
    given = np.append(given, given.conj()) if given.ndim == 1 and draw(st.booleans()) else given
    return lambda m, x: m.poly(x), given


def roots(draw):
    zeros = draw(st.lists(one_of([1, -2, 5, 3j, 7 + 1j]), max_size=3, unique=True))
    zeros += [each.conjugate() for each in zeros if each.imag and draw(st.booleans())]
    p = np.pad(np.atleast_1d(np.poly(zeros)), draw(st.tuples(*[st.integers(0, 2)] * 2)))
    p = p.astype(draw(one_of(REAL))) if np.isrealobj(p) else p

    def call(m, p):  # The order of the roots depends on the device.
        found = m.roots(p)
        return found[m.argsort(found.real + found.imag / 9)]

    return call, p * draw(one_of([1, 1, 1, 0]))


def polyfit(draw):
    count, degree = draw(one_of([0, 3, 6, 6])), draw(st.integers(-1, 2))
    x = (np.arange(count) - 2).astype(draw(one_of(REAL)))
    y = array(draw, draw(one_of([count] * 5 + [2])), *draw(one_of([(), (2,)])))
    options = draw(one_of([{}, {"full": True}, {"cov": True}, {"cov": "unscaled"}, {"rcond": 0.5}]))
    options = options | draw(one_of([{}, {"w": np.arange(1, count + 1)}]))
    return lambda m, x, y: m.polyfit(x, y, degree, **options), x, y


def operators(draw):
    operate = draw(one_of([operator.add, operator.sub, operator.mul, operator.truediv]))
    number, divisor = draw(one_of([2, 0.5, 1j])), _terms(draw, 1)
    divisor[0] = 2

    def call(m, p, q):
        p, q = m.poly1d(p), m.poly1d(q)
        return operate(p, q), operate(p, number), operate([1, 2], q), number - p, number * p

    return call, _terms(draw), divisor


def methods(draw):
    power = draw(st.integers(-1, 3))

    def call(m, given):
        p = m.poly1d(given)
        others = -p, p**power, p.deriv(), p.integ(2, 1), p(p), m.poly1d(given, True)
        return p(2), p[power], p[9], p.c, p.order, len(p), list(p), p == +p, p != -p, *others

    return call, _terms(draw, 1)


CASES = [arithmetic, polydiv, polyval, calculus, poly, roots, polyfit, operators, methods]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.__name__)
@seeded(40)
@given(data=st.data())
def test_agrees_with_numpy(case, device, data):
    assert_agrees(data.draw, device, *case(data.draw))


def test_a_poly1d_prints_changes_and_pickles_as_in_numpy(device):
    ours = xp.poly1d(xp.asarray([0, 1.5, -2], device=device), variable="t")
    theirs = np.poly1d([0, 1.5, -2], variable="t")
    for p in (ours, theirs):
        p[3], p[0] = 4, 1
        p.coeffs *= 2
        with pytest.raises(AttributeError):
            p.coeffs = p.coeffs + 1
        with pytest.raises(ValueError, match="negative powers"):
            p[-1] = 1
    assert (str(ours), repr(ours)) == (str(theirs), repr(theirs))
    assert pickle.loads(pickle.dumps(ours)) == ours
    assert isinstance(np.polyadd(theirs, ours.coeffs), xp.poly1d)


def test_a_fit_of_too_high_a_degree_warns(device):
    with pytest.warns(np.exceptions.RankWarning, match="rank is 2, not 3"):
        xp.polyfit(xp.asarray([1, 2], device=device), [3, 4], 2)


def test_polyval_is_one_kernel_and_has_a_gradient(device):
    p, x = (xp.asarray(np.arange(1.0, n), device=device, copy=True) for n in (5, 100))
    kernels, _ = kernels_of(lambda: xp.polyval(p, x))
    assert len(kernels) == 1
    slopes = xp.grad(lambda x: xp.sum(xp.polyval(p, x)))(x)
    assert_same(slopes, np.polyval([3, 4, 3], np.arange(1.0, 100)))
