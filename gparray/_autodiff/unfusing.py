"""Splits a call with ``Fused`` operands into single operations, each with its own tape entry.

The operations stay deferred, so the scheduler fuses them again.
"""

from functools import cache
from typing import Any

from gparray._autodiff.partials import record_reduction
from gparray._autodiff.tape import as_traced
from gparray._backends.base import Backend
from gparray._core.dtypes import FLOATING, INT64, DType
from gparray._core.shapes import Shape
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array, Fused, Iota, apply, apply_unrecorded, new_dense, write


def unfused(operands: tuple[Any, ...], shape: Shape, backend: Backend) -> tuple[Any, ...]:
    """Turns the operands into plain arrays and numbers. They all broadcast to ``shape``."""
    return tuple([_plain(each, backend, shape) for each in operands])


def _plain(operand: Any, backend: Backend, shape: Shape) -> Any:
    if isinstance(operand, Iota):
        indices = new_dense(backend, shape, INT64)
        write(indices, COPY, operand)
        return indices
    if not isinstance(operand, Fused):
        return operand
    first, *others = [_plain(each, backend, shape) for each in operand.operands]
    if isinstance(operand.operation, Reduction):
        assert operand.along is not None
        return _reduce(operand.operation, first, operand.along)
    if isinstance(first, Array) and operand.operation is CAST_TO[first.dtype]:
        return first
    return apply(operand.operation, first, *others)


@cache
def _result_dtype(operation: Reduction, dtype: DType) -> DType:
    return operation.rule(operation.name, [dtype]).output


def _reduce(operation: Reduction, x: Array, along: Along) -> Array:
    dtype = _result_dtype(operation, x.dtype)
    result: Array = apply_unrecorded(CAST_TO[dtype], (Fused(operation, x, along=along),))
    if dtype in FLOATING and (traced := as_traced(x)):
        record_reduction(operation, along, x, traced, result)
    return result
