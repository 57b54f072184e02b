"""Runs and records the calls of ``apply`` that read a traced array."""

from functools import partial
from typing import Any

from gparray._autodiff import moves
from gparray._autodiff.partials import record_elementwise, record_library
from gparray._autodiff.refusals import refuse
from gparray._autodiff.tape import Pull, TracedOperands, add_entry, mark, source_of
from gparray._autodiff.unfusing import unfused
from gparray._core.dtypes import COMPLEX, FLOATING
from gparray._functions.arguments import conversion
from gparray._ops.elementwise import ADD, COPY, GATHER, Elementwise
from gparray._ops.library import Library
from gparray._ops.views import Join, View
from gparray._runtime import (
    Array,
    Composite,
    Fused,
    Iota,
    Table,
    apply,
    apply_unrecorded,
    arrays_in,
    describe_call,
)


def record_operation(operation: Any, operands: tuple[Any, ...]) -> Any:
    """The result, or None if there is nothing to record."""
    if isinstance(operation, Elementwise):
        return _elementwise(operation, operands)
    # A view has its storage's mark.
    if isinstance(operation, View) or not any(sources := list(map(source_of, operands))):
        return None
    if isinstance(operation, Composite):
        call = operation.build(operation.name, *operands)
        assert isinstance(call.operation, Elementwise)
        return apply(call.operation, *call.operands)
    if isinstance(operation, Library):
        results = apply_unrecorded(operation, operands)
        for each in results:
            if each.dtype in FLOATING:
                record_library(operation, operands, sources, each)
        return results
    if isinstance(operation, Join):
        *arrays, axis = operands
        result = apply_unrecorded(operation, operands)
        pull = partial(moves.pull_join, sources, [x.shape[axis] for x in arrays], axis)
        return _moved(operation.name, result, sources, pull)
    assert sources[0] is not None
    pull = partial(moves.pull_copy, sources[0])
    return _moved(operation.name, apply_unrecorded(operation, operands), sources, pull)


def _moved(name: str, result: Array, sources: TracedOperands, pull: Pull) -> Array:
    if result.dtype in COMPLEX:
        refuse(name, result, sources)
    else:
        add_entry(mark(result, sources), pull)
    return result


def traced_among(operands: tuple[Any, ...]) -> list[Array] | None:
    """The traced arrays among nested operands, or None if some must be converted first."""
    arrays = arrays_in(operands)
    return None if arrays is None else list(filter(source_of, arrays))


def _elementwise(operation: Elementwise, operands: tuple[Any, ...]) -> Array | None:
    traced = traced_among(operands)
    if traced is None:
        return apply(operation, *conversion.to_operands(operation.name, operands)[1])
    if not traced:
        return None
    dtype, shape = describe_call(operation, operands)
    if dtype not in FLOATING:
        return None
    if operation is GATHER:
        return _gather(*operands)
    operands = unfused(operands, shape, traced[0]._backend)
    sources = list(map(source_of, operands))
    result: Array = apply_unrecorded(operation, operands)
    if any(sources):
        record_elementwise(operation, operands, sources, result)
    return result


def _gather(table: Table, offsets: Any) -> Array:
    """The offsets are stored, since working them out again would check their bounds again."""
    position = Iota(())
    if isinstance(offsets, Fused) and isinstance(offsets.operands[0], Iota):
        assert offsets.operation is ADD
        position, offsets = offsets.operands[0], offsets.operands[1]
    picked, source = apply(COPY, offsets), source_of(table.array)
    assert source is not None
    result = apply_unrecorded(GATHER, (table, Fused(ADD, position, picked)))
    pull = partial(moves.pull_gather, source, position.weights, picked)
    return _moved(GATHER.name, result, [source], pull)
