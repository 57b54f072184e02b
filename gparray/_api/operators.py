"""Python's operators. They give NotImplemented for what is no array, so that it gets its turn."""

from typing import Any, cast

import numpy as np

from gparray._api import operands, products
from gparray._api.array import Array
from gparray._api.conversion import is_array_like
from gparray._api.dask_arrays import is_dask
from gparray._api.dispatch import apply, write
from gparray._core.promotion import is_same_kind_cast
from gparray._ops.elementwise import COPY, POW, Elementwise

_NOT_IMPLEMENTED = cast(Array, NotImplemented)
_USUAL_TYPES = frozenset({Array, float, int})


def _for_others(name: str, x1: Any, x2: Any) -> Array | None:
    """None if the operation is ours to do."""
    if is_dask(x1) or is_dask(x2):
        return cast(Array, getattr(np, name)(x1, x2))
    return None if is_array_like(x1) and is_array_like(x2) else _NOT_IMPLEMENTED


def binary(operation: Elementwise, x1: Any, x2: Any) -> Array:
    is_usual = type(x1) in _USUAL_TYPES and type(x2) in _USUAL_TYPES
    if not is_usual and (answer := _for_others(operation.name, x1, x2)) is not None:
        return answer
    if operation is POW:
        x1, x2 = operands.for_power(x1, x2)
    return apply(operation, x1, x2)


def in_place(operation: Elementwise, target: Array, other: Any) -> Array:
    if type(other) not in _USUAL_TYPES and not is_array_like(other):
        return _NOT_IMPLEMENTED
    if operation is POW:
        _, other = operands.for_power(target, other)
    write(target, operation, target, other)
    return target


def comparison(operation: Elementwise, x: Array, other: Any) -> Array:
    is_usual = type(other) in _USUAL_TYPES
    if not is_usual and (answer := _for_others(operation.name, x, other)) is not None:
        return answer
    return operands.compare(operation, x, other)


def matmul(x1: Any, x2: Any) -> Array:
    answer = _for_others("matmul", x1, x2)
    return products.matmul(x1, x2) if answer is None else answer


def matmul_in_place(target: Array, other: Any) -> Array:
    if not is_array_like(other):
        return _NOT_IMPLEMENTED
    product = products.matmul(target, other)
    if product.shape != target.shape:
        raise ValueError(f"in-place matmul gives shape {product.shape}, not {target.shape}")
    if not is_same_kind_cast(product.dtype, target.dtype):
        raise TypeError(f"in-place matmul gives {product.dtype}, which {target.dtype} cannot hold")
    write(target, COPY, product)
    return target
