"""Runs a line of code with NumPy and with gparray, and compares all that it gives and changes."""

import warnings

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, builtin_kind


def _assert_agrees(got, want, ulps):
    if isinstance(want, (tuple, list)):
        assert isinstance(got, tuple) == isinstance(want, tuple)
        for ours, theirs in zip(got, want, strict=True):
            _assert_agrees(ours, theirs, ulps)
    elif want is None:
        assert got is None
    else:
        assert isinstance(got, xp.Array) and got._is_scalar == np.isscalar(want)
        assert_same(got, want, ulps=ulps * (want.dtype.kind in "fc"))


def check(line, device, arrays, *, module=xp, ulps=0, **names):
    """The line calls the module ``m``. If NumPy raises an error, so must gparray, of that class."""
    theirs = {name: x.copy() for name, x in arrays.items()}
    ours = {name: xp.asarray(x, device=device, copy=True) for name, x in arrays.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            want = eval(line, {"m": np, "np": np, **theirs, **_in(np, names)})
        except (TypeError, ValueError, IndexError):
            want = pytest.ExceptionInfo.from_current()
    scope = {"m": module, "np": np, **ours, **_in(module, names)}
    if isinstance(want, pytest.ExceptionInfo):
        with pytest.raises(builtin_kind(want)):
            eval(line, scope)
        theirs = arrays
    else:
        _assert_agrees(eval(line, scope), want, ulps)
    for name, x in ours.items():
        assert_same(x, theirs[name], ulps=ulps * (x.dtype.kind in "fc"))


def _in(module, names):
    return {alias: getattr(module, name) for alias, name in names.items()}
