"""Runs and records the calls of ``apply`` that read a traced array."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gparray._api import conversion, dispatch
from gparray._api.array import Array
from gparray._autodiff import moves
from gparray._autodiff.partials import record_elementwise, record_library
from gparray._autodiff.refusals import refuse
from gparray._autodiff.tape import Pull, Sources, add_step, mark, source_of
from gparray._autodiff.unfusing import unfused
from gparray._core.casting import Scalar
from gparray._core.dtypes import COMPLEX, FLOATING
from gparray._engine import execute, joining, library, transfer
from gparray._engine.forms import OperandForm, Position
from gparray._engine.operands import Composite, Fused, Table, UnreadyError, sort_operands
from gparray._engine.recipes import result_recipe
from gparray._engine.strided import Strided
from gparray._ops.elementwise import ADD, COPY, GATHER, Elementwise
from gparray._ops.library import Library
from gparray._ops.views import Join, View


def apply(operation: Any, operands: Sequence[Any]) -> Any:
    """The result, or None if there is nothing to record."""
    if isinstance(operation, Elementwise):
        return _elementwise(operation, operands)
    # A view has its storage's mark.
    if isinstance(operation, View) or not any(sources := list(map(source_of, operands))):
        return None
    if isinstance(operation, Composite):
        call = operation.build(operation.name, *operands)
        assert isinstance(call.operation, Elementwise)
        return dispatch.apply(call.operation, *call.operands)
    if isinstance(operation, Library):
        results = library.call(Array, operation, operands)
        for each in results:
            if each.dtype in FLOATING:
                record_library(operation, operands, sources, each)
        return results
    if isinstance(operation, Join):
        *arrays, axis = operands
        result = joining.join(Array, operation.name, arrays, axis)
        pull = partial(moves.pull_join, sources, [x.shape[axis] for x in arrays], axis)
        return _moved(operation.name, result, sources, pull)
    assert sources[0] is not None
    pull = partial(moves.pull_copy, sources[0])
    return _moved(operation.name, transfer.copy_to(*operands), sources, pull)


def _moved(name: str, result: Array, sources: Sources, pull: Pull) -> Array:
    if result.dtype in COMPLEX:
        refuse(name, result, sources)
    else:
        add_step(mark(result, sources), pull)
    return result


def survey(operands: Sequence[Any]) -> tuple[list[OperandForm], list[Strided]]:
    """The operands' forms, and the traced arrays among them."""
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands(operands, forms, arrays, numbers)
    return forms, list(filter(source_of, arrays))


def _elementwise(operation: Elementwise, operands: Sequence[Any]) -> Array | None:
    try:
        forms, traced = survey(operands)
    except UnreadyError:
        operands = conversion.to_operands(operation.name, operands)[1]
        return dispatch.apply(operation, *operands)
    if not traced or result_recipe(operation, *forms).form[2] not in FLOATING:
        return None
    if operation is GATHER:
        return _gather(*operands)
    operands = unfused(operation, operands, forms, traced[0]._storage.backend)
    sources = list(map(source_of, operands))
    result = execute.compute(Array, operation, operands)
    if any(sources):
        record_elementwise(operation, operands, sources, result)
    return result


def _gather(table: Table, offsets: Any) -> Array:
    """The offsets are stored, since working them out again would check their bounds again."""
    position = Position(())
    if isinstance(offsets, Fused) and isinstance(offsets.operands[0], Position):
        assert offsets.operation is ADD
        position, offsets = offsets.operands[0], offsets.operands[1]
    picked, source = dispatch.apply(COPY, offsets), source_of(table.array)
    assert source is not None
    result = execute.compute(Array, GATHER, [table, Fused(ADD, position, picked)])
    pull = partial(moves.pull_gather, source, position.weights, picked)
    return _moved(GATHER.name, result, [source], pull)
