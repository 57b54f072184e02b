"""CuPy's helpers for code that takes both NumPy's arrays and a GPU library's."""

from types import ModuleType
from typing import Any

import numpy as np

from gparray._core.dtypes import HostArray
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.numpy.io.files import on_host
from gparray._runtime import Array


def asnumpy(
    a: ArrayLike,
    stream: Any = None,
    order: Any = "C",
    out: HostArray | None = None,
    *,
    blocking: bool = True,
) -> HostArray:
    """Copies an array to a NumPy array, as CuPy's function does, without a ``HostCopyWarning``.

    Args:
        a: A gparray array. Anything else goes through ``numpy.asarray``.
        stream: As for ``Array.get``.
        order: The result's memory order.
        out: A NumPy array to copy a gparray array into.
        blocking: As for ``Array.get``.

    >>> import gparray as xp
    >>> xp.asnumpy(xp.arange(3))
    array([0, 1, 2])
    """
    if isinstance(a, Array):
        return a.get(stream, order, out, blocking=blocking)
    return np.asarray(on_host(a), order=order)


def get_array_module(*args: object) -> ModuleType:
    """``gparray`` if one of the arguments is a gparray array, and otherwise ``numpy``.

    Args:
        *args: Any objects.

    >>> import gparray as xp
    >>> xp.get_array_module(1.5, xp.arange(3)).__name__
    'gparray'
    """
    return next((each.__array_namespace__() for each in args if isinstance(each, Array)), np)
