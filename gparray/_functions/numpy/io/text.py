"""Formatting arrays and numbers. Each function copies its input to the host, and calls NumPy's."""

from typing import Any

import numpy as np

from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.numpy.io.files import on_host


def array2string(a: ArrayLike, *args: Any, **kwargs: Any) -> str:
    """The elements as text. It takes the arguments of ``numpy.array2string``."""
    return np.array2string(on_host(a), *args, **kwargs)


def array_repr(arr: ArrayLike, *args: Any, **kwargs: Any) -> str:
    """NumPy's ``repr`` of the array. It takes the arguments of ``numpy.array_repr``."""
    return np.array_repr(on_host(arr), *args, **kwargs)


def array_str(a: ArrayLike, *args: Any, **kwargs: Any) -> str:
    """NumPy's ``str`` of the array. It takes the arguments of ``numpy.array_str``."""
    return np.array_str(on_host(a), *args, **kwargs)


def format_float_positional(x: ArrayLike, *args: Any, **kwargs: Any) -> str:
    """A number as decimal text. It takes the arguments of ``numpy.format_float_positional``."""
    return np.format_float_positional(on_host(x), *args, **kwargs)


def format_float_scientific(x: ArrayLike, *args: Any, **kwargs: Any) -> str:
    """A number with an exponent. It takes the arguments of ``numpy.format_float_scientific``."""
    return np.format_float_scientific(on_host(x), *args, **kwargs)
