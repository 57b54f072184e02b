"""Implements Array's operators. Other libraries' operands can override them, as in NEP 13."""

import operator
from typing import Any, cast

import numpy as np

from gparray._backends.registry import HOST
from gparray._core.promotion import is_same_kind_cast
from gparray._functions.arguments import foreign, host_copies
from gparray._functions.arguments.conversion import as_result, convert, is_array_like
from gparray._functions.arguments.host_data import NotNumbersError
from gparray._functions.standard import linear_algebra, operands
from gparray._functions.standard.creation import full
from gparray._ops.elementwise import (
    COPY,
    EQUAL,
    FLOOR_DIVIDE,
    MULTIPLY,
    NOT_EQUAL,
    POW,
    REMAINDER,
    Elementwise,
)
from gparray._runtime import Array, apply, copy_to_numpy, write

_NOT_IMPLEMENTED = cast(Array, NotImplemented)


def _for_others(name: str, x1: Any, x2: Any) -> Any:
    """Lets the operand that is not an Array override the operator.

    Returns its result, or NotImplemented for Python to try its reflected operator, or None if
    gparray should compute the result.
    """
    other = x2 if isinstance(x1, Array) else x1
    if foreign.handles_ufuncs(other):
        return getattr(np, name)(x1, x2)
    return None if is_array_like(other) and not foreign.is_foreign(other) else NotImplemented


def _is_repetition(count: Any, items: Any) -> bool:
    """Whether ``count * items`` repeats a list or a tuple, as it does for a NumPy scalar."""
    return isinstance(items, (list, tuple)) and count._is_scalar


def binary(operation: Elementwise, x1: Any, x2: Any) -> Array:
    if (answer := _for_others(operation.name, x1, x2)) is not None:
        return cast(Array, answer)
    if operation is MULTIPLY and (_is_repetition(x1, x2) or _is_repetition(x2, x1)):
        return _NOT_IMPLEMENTED  # Python then repeats the sequence.
    if operation is POW:
        x1, x2 = operands.for_power(x1, x2)
    return apply(operation, x1, x2)


def divmod(x1: Any, x2: Any) -> tuple[Array, Array]:
    if (answer := _for_others("divmod", x1, x2)) is not None:
        return cast(tuple[Array, Array], answer)
    return apply(FLOOR_DIVIDE, x1, x2), apply(REMAINDER, x1, x2)


def _is_for_us_to_store(other: Any) -> bool:
    """Whether an in-place operator must handle this operand, and not return NotImplemented.

    That includes a foreign operand, which then raises. Otherwise Python would bind the name to the
    operand's own result, and the target's views would not see the update.
    """
    return is_array_like(other) or foreign.is_foreign(other)


def in_place(operation: Elementwise, target: Array, other: Any) -> Array:
    if not _is_for_us_to_store(other):
        return _NOT_IMPLEMENTED
    if operation is POW:
        _, other = operands.for_power(target, other)
    write(target, operation, target, other)
    return target


def compare(operation: Elementwise, x: Array, other: Any) -> Array:
    """The six comparisons. ``==`` and ``!=`` compare each element even with what is no number."""
    if operation not in (EQUAL, NOT_EQUAL) or type(other) is int or foreign.is_foreign(other):
        answer = _for_others(operation.name, x, other)
        return operands.compare(operation, x, other) if answer is None else cast(Array, answer)
    if isinstance(other, (str, bytes)) or _equals_only_itself(other):
        return as_result(full(x.shape, operation is not EQUAL, device=x.device))
    try:
        return operands.compare(operation, x, other)
    except NotNumbersError:
        return _compare_with_objects(operation, x, other)


def _equals_only_itself(obj: object) -> bool:
    kind = type(obj)
    is_single = not is_array_like(obj) and not hasattr(kind, "__len__")
    is_default = kind.__eq__ is object.__eq__ and kind.__ne__ is object.__ne__
    return obj is None or (is_single and is_default)


def _compare_with_objects(operation: Elementwise, x: Array, other: Any) -> Array:
    """Only Python can compare a number with a Fraction, say, so this runs on the host."""
    backend = x._backend
    if backend is not HOST:
        host_copies.warn_of_copy(
            f"a comparison with objects that are not plain numbers ran on a copy from {x.device}"
        )
    compare = operator.eq if operation is EQUAL else operator.ne
    return as_result(convert(compare(copy_to_numpy(x), other), backend=backend))


def matmul(x1: Any, x2: Any) -> Array:
    answer = None if type(x1) is type(x2) else _for_others("matmul", x1, x2)
    return linear_algebra.matmul(x1, x2) if answer is None else cast(Array, answer)


def matmul_in_place(target: Array, other: Any) -> Array:
    if not _is_for_us_to_store(other):
        return _NOT_IMPLEMENTED
    product = linear_algebra.matmul(target, other)
    if product.shape != target.shape:
        raise ValueError(f"in-place matmul gives shape {product.shape}, not {target.shape}")
    if not is_same_kind_cast(product.dtype, target.dtype):
        raise TypeError(f"in-place matmul gives {product.dtype}, which {target.dtype} cannot hold")
    write(target, COPY, product)
    return target
