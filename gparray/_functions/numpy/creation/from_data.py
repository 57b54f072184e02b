"""Making arrays from other arrays, and from data that NumPy reads on the host."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._functions.arguments import foreign
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.arguments.memory_order import Order
from gparray._functions.numpy.copying import array
from gparray._functions.numpy.indexing.index_arrays import indices
from gparray._functions.standard import utility
from gparray._functions.standard.creation import asarray
from gparray._functions.standard.elementwise import isfinite
from gparray._runtime import Array

_REQUIREMENTS = {
    name: name[0]
    for each in ("C_CONTIGUOUS", "F_CONTIGUOUS", "ALIGNED", "WRITEABLE", "OWNDATA", "ENSUREARRAY")
    for name in (each, each[0])
} | {"CONTIGUOUS": "C", "FORTRAN": "F"}


def asanyarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """As ``asarray``, but it refuses the subclasses that NumPy would keep, such as quantities."""
    if isinstance(a, np.ndarray) and foreign.is_foreign(a):
        raise foreign.ForeignError.about(a)
    return array(a, dtype, copy=copy, order=order, device=device)


def ascontiguousarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """The array in C order, with one axis or more. It is copied only if it must be."""
    return array(a, dtype, copy=None, order="C", ndmin=1)


def asfortranarray(a: ArrayLike, dtype: DTypeLike | None = None) -> Array:
    """The array in Fortran order, with one axis or more. It is copied only if it must be."""
    return array(a, dtype, copy=None, order="F", ndmin=1)


def asarray_chkfinite(a: ArrayLike, dtype: DTypeLike | None = None, order: Order = None) -> Array:
    """As ``asarray``, but NaN or infinity is a ValueError. Waits for the device."""
    x = array(a, dtype, copy=None, order=order)
    if not utility.all(isfinite(x)):
        raise ValueError("asarray_chkfinite: the array holds NaN or infinity")
    return x


def require(
    a: ArrayLike, dtype: DTypeLike | None = None, requirements: Iterable[str] | None = None
) -> Array:
    """The array, or a copy if it lacks one of the flags, such as "C", "F", "W" or "O"."""
    given = [each.upper() for each in requirements or ()]
    if unknown := set(given) - _REQUIREMENTS.keys():
        raise ValueError(f"require: there is no requirement {unknown.pop()!r}")
    wanted = {_REQUIREMENTS[each] for each in given}
    if wanted >= {"C", "F"}:
        raise ValueError("require: an array cannot be asked for in both C and Fortran order")
    order: Order = "F" if "F" in wanted else "C" if "C" in wanted else "A"
    x = array(a, dtype, copy=None, order=order if wanted else None)
    return x if all(x.flags[each] for each in wanted & {"W", "O"}) else x.copy(order)


def fromfunction(
    function: Callable[..., Any],
    shape: Iterable[int],
    *,
    dtype: DTypeLike = float,
    device: DeviceLike | None = None,
    **kwargs: Any,
) -> Any:
    """Calls the function once, with an array of each point's coordinate for each axis."""
    return function(*indices(shape, dtype, device=device), **kwargs)


def frombuffer(
    buffer: Any,
    dtype: DTypeLike = float,
    count: int = -1,
    offset: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A vector over a host buffer's bytes. It shares them on ``cpu``, and is a copy on a GPU."""
    return asarray(np.frombuffer(buffer, dtype, count, offset), device=device)


def fromiter(
    iter: Iterable[Any], dtype: DTypeLike, count: int = -1, *, device: DeviceLike | None = None
) -> Array:
    """A vector of the numbers that an iterable gives, which are collected on the host."""
    return asarray(np.fromiter(iter, dtype, count), device=device)


def fromstring(
    string: str | bytes,
    dtype: DTypeLike = float,
    count: int = -1,
    *,
    sep: str = "",
    device: DeviceLike | None = None,
) -> Array:
    """A vector of the numbers in a text, between which ``sep`` stands."""
    return asarray(np.fromstring(string, dtype, count, sep=sep), device=device)
