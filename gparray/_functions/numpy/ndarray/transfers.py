"""The methods that move an array's elements to or from the host."""

from typing import Any

import numpy as np

from gparray._core.dtypes import HostArray
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import Order, in_order, resolve_order, to_order
from gparray._runtime import Array


def _check_fit(caller: str, x: Array, host: Any) -> None:
    if not isinstance(host, np.ndarray):
        raise TypeError(f"{caller} needs a NumPy array, not a {type(host).__name__}")
    if host.dtype != x.dtype:
        raise TypeError(f"{caller}: the NumPy array has dtype {host.dtype}, not {x.dtype}")
    if host.shape != x.shape:
        raise ValueError(f"{caller}: the NumPy array has shape {host.shape}, not {x.shape}")


def to_host(caller: str, x: Array, order: Order, out: HostArray | None = None) -> HostArray:
    """A host copy in this order, or in ``out``. The device reorders the elements, being faster."""
    if out is None:
        return to_numpy(in_order(x, order, caller=caller))
    _check_fit(caller, x, out)
    out[...] = to_numpy(x)
    return out


def from_host(x: Array, host: HostArray) -> None:
    _check_fit("set", x, host)
    x[...] = host


def to_bytes(x: Array, order: Order) -> bytes:
    is_fortran = resolve_order(to_order("tobytes", order, "C"), x) == "F"
    return to_host("tobytes", x.T if is_fortran else x, "C").tobytes()
