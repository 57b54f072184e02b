"""Converts arrays to NumPy arrays and Python numbers."""

import sys
import warnings
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.dtypes import HostArray
from gparray._functions.arguments import conversion, foreign
from gparray._runtime import Array, check_exit, copy_to_numpy, lend_to_numpy, read_element


class HostCopyWarning(UserWarning):
    """Warns that a GPU array was copied to the host implicitly, as by ``numpy.asarray(x)``.

    ``to_numpy`` copies without a warning. To find every unplanned copy, make this an error:

    >>> import warnings
    >>> import gparray as xp
    >>> with warnings.catch_warnings(action="error", category=xp.HostCopyWarning):
    ...     xp.to_numpy(xp.arange(3))
    array([0, 1, 2])
    """


def to_numpy(x: "conversion.ArrayLike", /) -> HostArray:
    """Copies an array to a new NumPy array, without a ``HostCopyWarning``.

    Args:
        x: An array on any device, or anything that ``asarray`` accepts.

    >>> import gparray as xp
    >>> xp.to_numpy(xp.arange(3) * 2)
    array([0, 2, 4])
    """
    is_explicit = foreign.may_drop_extras(x)
    array = (
        x if isinstance(x, Array) else conversion.convert(x, None, HOST, is_explicit=is_explicit)
    )
    check_exit(array, "to_numpy")
    return copy_to_numpy(array)


def warn_of_copy(message: str) -> None:
    """Issues a HostCopyWarning, attributed to the first caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("gparray._"):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, HostCopyWarning, stacklevel=level)


def snapshot(x: Array, destination: str) -> HostArray:
    """A read-only copy, so that a write which was meant for the array fails."""
    check_exit(x, destination)
    data = copy_to_numpy(x)
    data.flags.writeable = False
    return data


def array_protocol(x: Array, dtype: DTypeLike | None, copy: bool | None) -> HostArray:
    """Implements ``Array.__array__``: a view on the cpu device, and a copy from a GPU."""
    check_exit(x, "conversion to a NumPy array")
    if x._is_scalar and copy is None:
        copy = True  # A scalar is immutable, so the result must not share its memory.
    if x._backend is HOST:
        if copy:
            return np.asarray(copy_to_numpy(x), dtype)
        return np.asarray(lend_to_numpy(x), dtype, copy=copy)
    if copy is False:
        raise ValueError(f"copy=False, but NumPy needs a copy of an array on {x.device}")
    warn_of_copy(
        f"an array of shape {x.shape} was copied from {x.device} to the host; "
        "use gparray.to_numpy(x) where that is intended"
    )
    result = np.asarray(copy_to_numpy(x), dtype)
    # A write that was meant for the device must fail, not vanish.
    result.flags.writeable = bool(copy)
    return result


def to_number(x: Array, kind: type) -> Any:
    """The only element, as a Python number of any class that ``kind`` can convert."""
    if x.shape and x.size != 1:
        error = ValueError if kind is bool else TypeError
        raise error(f"{kind.__name__}() needs an array of one element, not of shape {x.shape}")
    if x.dtype in dtypes.COMPLEX and kind in (int, float):
        raise TypeError(f"{kind.__name__}() of {x.dtype} would drop the imaginary part")
    return read_element(x)
