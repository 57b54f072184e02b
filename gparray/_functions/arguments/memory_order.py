"""Gives results NumPy's memory order, which decides whether ``ravel`` and ``reshape`` copy."""

from gparray._backends.registry import get_backend
from gparray._core.strides import lies_in_order, memory_order
from gparray._ops.elementwise import COPY
from gparray._runtime import Array, new_dense, write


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
