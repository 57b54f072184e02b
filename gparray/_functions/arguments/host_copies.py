"""Arrays as NumPy arrays and Python numbers."""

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
    """An array on a GPU was copied to the host without being asked to by name."""


def to_numpy(x: "conversion.ArrayLike", /) -> HostArray:
    """A NumPy copy of ``x``, from any device."""
    is_explicit = foreign.may_drop_extras(x)
    array = (
        x if isinstance(x, Array) else conversion.convert(x, None, HOST, is_explicit=is_explicit)
    )
    check_exit(array, "to_numpy")
    return copy_to_numpy(array)


def warn_of_copy(message: str) -> None:
    """Blames the first caller outside this package."""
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
    check_exit(x, "conversion to a NumPy array")
    if x._is_scalar and copy is None:
        copy = True  # No write to an array reaches the scalar that it was made from.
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
