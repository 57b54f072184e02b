"""Takes a call with ``Fused`` operands apart, so that each step is one operation.

The steps stay deferred, and the planner joins them again.
"""

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from gparray._api.array import Array
from gparray._api.dispatch import apply, write
from gparray._autodiff.partials import record_reduction
from gparray._autodiff.tape import source_of
from gparray._backends.base import Backend
from gparray._core.dtypes import FLOATING, INT64
from gparray._core.shapes import Shape, broadcast_shapes
from gparray._engine import execute
from gparray._engine.forms import Along, OperandForm, Position
from gparray._engine.formula import Formula
from gparray._engine.operands import Fused
from gparray._ops.elementwise import CAST_TO, COPY, Elementwise
from gparray._ops.reductions import Reduction


def unfused(
    operation: Elementwise, operands: Sequence[Any], forms: Sequence[OperandForm], backend: Backend
) -> Sequence[Any]:
    """The operands as arrays and numbers."""
    if not any(isinstance(each, (Fused, Position)) for each in operands):
        return operands
    shape = _work_shape(operation, *forms)
    return [_plain(each, backend, shape) for each in operands]


@lru_cache(maxsize=1024)
def _work_shape(operation: Elementwise, *forms: OperandForm) -> Shape:
    return broadcast_shapes(operation.name, Formula(operation, forms).shapes)


def _plain(operand: Any, backend: Backend, shape: Shape) -> Any:
    if isinstance(operand, Position):
        positions = Array._empty(backend, shape, INT64)
        write(positions, COPY, operand)
        return positions
    if not isinstance(operand, Fused):
        return operand
    first, *others = [_plain(each, backend, shape) for each in operand.operands]
    if isinstance(operand.operation, Reduction):
        assert operand.along is not None
        return _reduce(operand.operation, first, operand.along)
    if isinstance(first, Array) and operand.operation is CAST_TO[first.dtype]:
        return first
    return apply(operand.operation, first, *others)


def _reduce(operation: Reduction, x: Array, along: Along) -> Array:
    dtype = operation.rule(operation.name, [x.dtype]).output
    result = execute.compute(Array, CAST_TO[dtype], [Fused(operation, x, along=along)])
    if dtype in FLOATING and (source := source_of(x)):
        record_reduction(operation, along, x, source, result)
    return result
