"""Runs and records the calls of ``apply`` that read a traced array."""

from functools import partial
from typing import Any

from gparray._autodiff.calls import are_plain, run_elementwise
from gparray._autodiff.data_movement import (
    copy_backward,
    gather_backward,
    join_backward,
    record_movement,
    shift_backward,
)
from gparray._autodiff.partials import record_library
from gparray._autodiff.routines.recording import has_rule, record_formula, record_routine
from gparray._autodiff.tape import as_traced
from gparray._autodiff.unfusing import run_unfused
from gparray._core.dtypes import FLOATING
from gparray._functions.arguments.conversion import to_operands
from gparray._ops.derivatives import Formula
from gparray._ops.elementwise import ADD, COPY, GATHER, Elementwise
from gparray._ops.library import Library
from gparray._ops.moves import SHIFTS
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

_MODES = {record: mode for mode, record in SHIFTS.items()}


def record_operation(operation: Any, operands: tuple[Any, ...]) -> Any:
    """Runs and records a call, and returns its result. Returns None if it needs no recording."""
    if isinstance(operation, Elementwise):
        if are_plain(operands):
            return run_elementwise(operation, operands)
        return _elementwise(operation, operands)
    if isinstance(operation, View):  # A view shares its storage's mark, so it needs no entry.
        return None
    traced_operands = list(map(as_traced, operands))
    if not any(traced_operands):
        return None
    if isinstance(operation, Composite):
        call = operation.build(operation.name, *operands)
        assert isinstance(call.operation, Elementwise)
        return apply(call.operation, *call.operands)
    if isinstance(operation, Formula):
        return record_formula(operation, operands[0], operands[1], traced_operands)
    if isinstance(operation, Library):
        if has_rule(operation, operands):
            return record_routine(operation, operands, traced_operands)
        results = apply_unrecorded(operation, operands)
        for each in results:
            if each.dtype in FLOATING:
                record_library(operation, operands, traced_operands, each)
        return results
    if isinstance(operation, Join):
        *arrays, axis = operands
        result = apply_unrecorded(operation, operands)
        rule = partial(join_backward, traced_operands, [x.shape[axis] for x in arrays], axis)
        return record_movement(result, traced_operands, rule)
    assert traced_operands[0] is not None
    rule = partial(copy_backward, traced_operands[0])
    return record_movement(apply_unrecorded(operation, operands), traced_operands, rule)


def traced_arrays_in(operands: tuple[Any, ...]) -> list[Array] | None:
    """The traced arrays among nested operands, or None if some must be converted first."""
    arrays = arrays_in(operands)
    return None if arrays is None else list(filter(as_traced, arrays))


def _elementwise(operation: Elementwise, operands: tuple[Any, ...]) -> Array | None:
    """Records a call whose operands must first be converted or taken apart."""
    arrays = traced_arrays_in(operands)
    if arrays is None:
        return apply(operation, *to_operands(operation.name, operands)[1])
    if not arrays:
        return None
    dtype, shape = describe_call(operation, operands)
    if dtype not in FLOATING:
        return None
    if operation is GATHER:
        return _gather(*operands)
    if operation in _MODES:
        return _shift(operation, operands)
    return run_unfused(operation, operands, shape, arrays[0]._backend)


def _gather(table: Table, offsets: Any) -> Array:
    """Records a gather. It saves the offsets, since recomputing them would recheck their bounds."""
    iota = Iota(())
    if isinstance(offsets, Fused) and isinstance(offsets.operands[0], Iota):
        assert offsets.operation is ADD
        iota, offsets = offsets.operands[0], offsets.operands[1]
    indices, traced = apply(COPY, offsets), as_traced(table.array)
    assert traced is not None
    result = apply_unrecorded(GATHER, (table, Fused(ADD, iota, indices)))
    rule = partial(gather_backward, traced, iota.weights, indices)
    return record_movement(result, [traced], rule)


def _shift(operation: Elementwise, operands: tuple[Any, ...]) -> Array:
    """Records a roll or a pad. ``_ops/moves.py`` describes the operands."""
    mode, traced = _MODES[operation], as_traced(operands[0].array)
    assert traced is not None
    rest = operands[3 if mode == "constant" else 2 :]
    shifts = [(iota.weights.index(1), int(shift)) for iota, shift in zip(rest[::4], rest[1::4])]
    rule = partial(shift_backward, traced, mode, shifts)
    return record_movement(apply_unrecorded(operation, operands), [traced], rule)
