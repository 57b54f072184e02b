"""Splits a call with ``Fused`` operands into single operations, each with its own tape entry.

The operations stay deferred, so the scheduler fuses them again.
"""

from gparray._autodiff.tape cimport as_traced

from functools import lru_cache

from gparray._autodiff.calls import run_elementwise
from gparray._autodiff.partials import record_reduction
from gparray._core.dtypes import FLOAT32, FLOAT64, FLOATING, INT64
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.reductions import Reduction
from gparray._runtime import Array, Fused, Iota, apply, apply_unrecorded, new_dense, write


def run_unfused(operation, tuple operands, shape, backend):
    """Runs and records a call whose operands all broadcast to ``shape``."""
    first = operands[0]
    if isinstance(first, Fused) and isinstance(first.operation, Reduction):
        x = _plain(first.operands[0], backend, shape)
        # A reduction's rule works in the operand's dtype, so a cast back to it needs no entry.
        if operation is CAST_TO[x.dtype] and x.dtype in (FLOAT32, FLOAT64):
            if _result_dtype(first.operation, x.dtype) in FLOATING:
                return _reduce(first.operation, x, first.along, x.dtype)
        operands = Fused(first.operation, x, along=first.along), *operands[1:]
    return run_elementwise(operation, tuple([_plain(each, backend, shape) for each in operands]))


cdef _plain(operand, backend, shape):
    if isinstance(operand, Iota):
        indices = new_dense(backend, shape, INT64)
        write(indices, COPY, operand)
        return indices
    if not isinstance(operand, Fused):
        return operand
    first, *others = [_plain(each, backend, shape) for each in operand.operands]
    if isinstance(operand.operation, Reduction):
        dtype = _result_dtype(operand.operation, first.dtype)
        return _reduce(operand.operation, first, operand.along, dtype)
    if isinstance(first, Array) and operand.operation is CAST_TO[first.dtype]:
        return first
    return apply(operand.operation, first, *others)


@lru_cache(maxsize=1024)
def _result_dtype(operation, dtype):
    return operation.rule(operation.name, [dtype]).output


cdef _reduce(operation, x, along, dtype):
    result = apply_unrecorded(CAST_TO[dtype], (Fused(operation, x, along=along),))
    traced = as_traced(x)
    if dtype in FLOATING and traced is not None:
        record_reduction(operation, along, x, traced, result)
    return result
