"""The special functions on the host. They come from SciPy, which is imported on first use."""

import importlib
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from gparray._core.dtypes import HostArray


@cache
def load(name: str) -> Callable[..., Any]:
    """Imports the function of this name from ``scipy.special``."""
    try:
        function: Callable[..., Any] = getattr(importlib.import_module("scipy.special"), name)
    except ImportError as error:
        raise ImportError(
            f"special.{name} runs on the host through SciPy; install it with pip install scipy"
        ) from error
    return function


def in_float64(name: str, *blocks: HostArray, out: HostArray) -> None:
    """Calls SciPy in float64, since some float32 loops lose subnormals or most of their digits."""
    out[...] = load(name)(*[block.astype(np.float64, copy=False) for block in blocks])


def expit(x: HostArray, out: HostArray) -> None:
    small = np.exp(-np.abs(x))
    np.divide(np.where(np.signbit(x), small, 1), 1 + small, out=out)


def erfinv(y: HostArray, out: HostArray) -> None:
    in_float64("erfinv", y, out=out)
    np.copysign(out, y, out=out)  # SciPy gives +0 for -0.


def gammaln(x: HostArray, out: HostArray) -> None:
    in_float64("gammaln", x, out=out)
    size = np.abs(x)
    np.copyto(out, -np.log(size), where=size < 1e-30)  # SciPy overflows for subnormals.


def stdtrit(df: HostArray, p: HostArray, out: HostArray) -> None:
    in_float64("stdtrit", df, p, out=out)
    np.copysign(out, p - 0.5, out=out)  # SciPy gives +inf for 0.


def betaincinv(a: HostArray, b: HostArray, p: HostArray, out: HostArray) -> None:
    in_float64("betaincinv", a, b, p, out=out)
    out[~((a > 0) & (b > 0) & np.isfinite(a) & np.isfinite(b))] = np.nan
