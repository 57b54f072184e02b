"""Runs one call in NumPy and in gparray, and compares everything that it gives."""

import warnings

import numpy as np
import pytest
from hypothesis import note
from hypothesis import strategies as st

import gparray as xp
from tests.strategies import values, views

REAL = [np.int32, np.float32, np.float64]
NUMERIC = [*REAL, np.complex128]
_ERRORS = (ValueError, TypeError, IndexError)
one_of = st.sampled_from


def array(draw, *shape, dtypes=NUMERIC):
    return draw(values(shape, draw(one_of(dtypes))))


def generic(draw, *shape):
    """Matrices that are far from singular, and whose singular values are distinct."""
    generator, dtype = np.random.default_rng(draw(st.integers(0, 999))), draw(one_of(NUMERIC))
    real, imaginary = generator.uniform(-2, 2, (2, *shape))
    x = real + 9 * np.eye(*shape[-2:]) * np.arange(1, shape[-1] + 1)
    return (x + 1j * imaginary if dtype is np.complex128 else x).astype(dtype)


def _leaves(result):
    if isinstance(result, (tuple, list)):
        return [leaf for each in result for leaf in _leaves(each)]
    return [result]


def assert_agrees(draw, device, call, *hosts):
    """``call`` takes a library and then the arrays, which gparray gets in random layouts."""
    note(repr(hosts))
    arrays, hosts = [draw(views(x, device)) for x in hosts], [x.copy() for x in hosts]
    with warnings.catch_warnings(action="ignore"):
        warnings.simplefilter("error", xp.HostCopyWarning)
        try:
            want = call(np, *hosts)
        except _ERRORS as error:
            with pytest.raises(next(each for each in _ERRORS if isinstance(error, each))):
                call(xp, *arrays)
            return
        got = call(xp, *arrays)
    kinds = [np.asarray(x).dtype for x in (*hosts, *_leaves(want)) if not isinstance(x, np.poly1d)]
    tolerance = 1e-4 if np.float32 in kinds or np.complex64 in kinds else 1e-10
    for ours, theirs in zip(_leaves(got), _leaves(want), strict=True):
        assert isinstance(ours, xp.poly1d) == isinstance(theirs, np.poly1d)
        pair = (ours.coeffs, theirs.coeffs) if isinstance(ours, xp.poly1d) else (ours, theirs)
        _assert_close(*pair, tolerance)
        if isinstance(theirs, np.ndarray):
            assert ours.device == device and not ours._is_scalar
            for x, host in zip(arrays, hosts):
                assert np.shares_memory(ours, x) == np.shares_memory(theirs, host)
        elif isinstance(ours, xp.Array):
            assert ours._is_scalar
    for x, host in zip(arrays, hosts):
        _assert_close(x, host, tolerance)


def _assert_close(ours, theirs, tolerance):
    want = np.asarray(theirs)
    scale = np.max(abs(want.astype(complex)), where=np.isfinite(want), initial=1)
    np.testing.assert_allclose(xp.to_numpy(ours), want, 0, tolerance * scale, strict=True)
