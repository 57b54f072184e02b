"""NumPy's ``order`` argument, and the memory order of results.

That order decides whether ``ravel`` and ``reshape`` copy.
"""

from typing import Literal, TypeAlias

from gparray._backends.base import Backend
from gparray._backends.registry import get_backend
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import lies_in_order, memory_order
from gparray._ops.elementwise import COPY
from gparray._runtime import Array, apply, new_dense, write

Order: TypeAlias = Literal["C", "F", "A", "K", "c", "f", "a", "k"] | None


def to_order(caller: str, order: object, default: str = "K", allowed: str = "CFAK") -> str:
    """Reads ``order`` as one capital letter among those ``allowed``. None means ``default``."""
    if order is None:
        return default
    if not isinstance(order, str):
        raise TypeError(f"{caller}: order must be a string, not {order!r}")
    if len(order) != 1 or order.upper() not in allowed:
        *others, last = map(repr, allowed)
        raise ValueError(f"{caller}: order must be {', '.join(others)} or {last}, not {order!r}")
    return order.upper()


def is_c_contiguous(x: Array) -> bool:
    return lies_in_order(x.shape, x.strides, x.itemsize) or not x.size


def is_f_contiguous(x: Array) -> bool:
    return lies_in_order(x.shape[::-1], x.strides[::-1], x.itemsize) or not x.size


def resolve_order(order: str, *models: Array) -> str:
    """Replaces "A" with "F" if all the models are in Fortran order only, and else with "C"."""
    if order != "A":
        return order
    is_fortran = all(map(is_f_contiguous, models)) and not all(map(is_c_contiguous, models))
    return "F" if is_fortran else "C"


def new_in_order(backend: Backend, shape: Shape, dtype: DType, order: str) -> Array:
    """An array in "C" or "F" order whose values are not set."""
    if order == "C" or len(shape) < 2:
        return new_dense(backend, shape, dtype)
    x = new_dense(backend, shape[::-1], dtype)
    x._become(x.T)  # The transpose itself would be a view, and so have a ``base``.
    return x


def in_order(x: Array, order: object, copy: bool | None = None, caller: str = "copy") -> Array:
    """``x`` in NumPy's ``order``: itself if it is so already and ``copy`` is not true, or a copy.

    "K" and None keep any layout, and "A" keeps both C and Fortran order.
    """
    letter = "C" if order == "C" else resolve_order(to_order(caller, order), x)
    is_ready = letter == "K" or (is_c_contiguous(x) if letter == "C" else is_f_contiguous(x))
    if is_ready and not copy:
        return x
    if copy is False:
        raise ValueError(f"copy=False, but strides {x.strides} need a copy to be in that order")
    if is_ready and letter != "F":
        result = apply(COPY, x)
    else:
        result = new_in_order(x._backend, x.shape, x.dtype, letter)
        write(result, COPY, x)
    result._is_scalar = x._is_scalar
    return result


def ordered_like(result: Array, model: Array | None = None) -> Array:
    """``result``, or a deferred copy, with its axes in the order of ``model``'s, or in C order."""
    if result.ndim < 2:
        return result
    order = None if model is None else tuple(memory_order(model.shape, [model.strides]))
    if lies_in_order(result.shape, result.strides, result.itemsize, order):
        return result
    strides = None if order is None else tuple(len(order) - order.index(k) for k in sorted(order))
    out = new_dense(get_backend(result.device), result.shape, result.dtype, strides)
    write(out, COPY, result)
    return out
