"""Python's operators. They give NotImplemented for what is no array, so that it gets its turn."""

from typing import Any, cast

from gparray._api import operands, products
from gparray._api.array import Array
from gparray._api.conversion import is_array_like
from gparray._api.dispatch import apply, write
from gparray._core.promotion import is_same_kind_cast
from gparray._ops.elementwise import COPY, POW, Elementwise

_NOT_IMPLEMENTED = cast(Array, NotImplemented)
_USUAL_TYPES = frozenset({Array, float, int})


def binary(operation: Elementwise, x1: Any, x2: Any) -> Array:
    is_usual = type(x1) in _USUAL_TYPES and type(x2) in _USUAL_TYPES
    if not is_usual and not (is_array_like(x1) and is_array_like(x2)):
        return _NOT_IMPLEMENTED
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
    if type(other) not in _USUAL_TYPES and not is_array_like(other):
        return _NOT_IMPLEMENTED
    return operands.compare(operation, x, other)


def matmul(x1: Any, x2: Any) -> Array:
    return products.matmul(x1, x2) if is_array_like(x1) and is_array_like(x2) else _NOT_IMPLEMENTED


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
