"""Runs and records the calls of ``write`` that read or change a traced array."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gparray._autodiff.data_movement import (
    copy_backward,
    record_movement,
    scatter_backward,
    write_backward,
)
from gparray._autodiff.errors import escape_error
from gparray._autodiff.operations import traced_arrays_in
from gparray._autodiff.regions import Region
from gparray._autodiff.tape import Traced, add_entry, as_traced, new_mark
from gparray._core.dtypes import FLOATING, component_dtype
from gparray._functions.arguments.conversion import to_operands
from gparray._ops.elementwise import CAST_TO, COPY, SCATTER, Elementwise, copy_or_cast
from gparray._runtime import (
    Array,
    apply,
    check_update,
    check_writable,
    is_shared,
    set_mark,
    storage_bytes,
    storage_key,
    write,
    write_unrecorded,
)


def record_write(
    target: Array, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool
) -> bool:
    """Runs and records a write. Returns False, having done nothing, if it needs no recording."""
    arrays = traced_arrays_in((target, *operands))
    if arrays is None:
        _, (_, *ready) = to_operands(operation.name, (target, *operands))
        write(target, operation, *ready, any_cast=any_cast)
        return True
    if not arrays or not target.size or target.dtype not in FLOATING:
        return False
    check_writable(target)
    if is_shared(target):
        raise escape_error("a write to memory that another library shares")
    if operation is SCATTER:
        _scatter(target, *operands)
        return True
    check_update(target, operation, operands, any_cast)
    values = operands[0]
    if not (isinstance(values, Array) and operation in (COPY, CAST_TO[target.dtype])):
        if not traced_arrays_in(operands):
            _assign(target, None, partial(write_unrecorded, target, operation, operands, any_cast))
            return True
        values = apply(operation, *operands)
    if storage_key(values) is not storage_key(target) or values._layout != target._layout:
        copying = copy_or_cast(values.dtype, target.dtype)
        _assign(target, as_traced(values), partial(write_unrecorded, target, copying, (values,)))
    return True


def _assign(target: Array, traced: Traced | None, run: Callable[[], None]) -> None:
    """Records an assignment, which ``run`` carries out. ``traced`` is None for constant values."""
    previous = as_traced(target)
    run()
    if target.nbytes < storage_bytes(target):
        _record_partial_write(target, previous, traced, write_backward)
    elif traced is None:
        set_mark(target, None)
    else:
        record_movement(target, [traced], partial(copy_backward, traced))


def _scatter(target: Array, offsets: Any, values: Any, condition: Array | bool) -> None:
    previous, traced = as_traced(target), as_traced(values)
    offsets = apply(COPY, offsets)
    saved_condition = condition is True or apply(COPY, condition)
    write_unrecorded(target, SCATTER, (offsets, values, condition))
    _record_partial_write(
        target, previous, traced, partial(scatter_backward, offsets, saved_condition)
    )


def _record_partial_write(
    target: Array, previous: Traced | None, traced: Traced | None, rule: Callable[..., None]
) -> None:
    """Marks a new version of the whole storage, which depends on the previous one."""
    if previous or traced:
        dtype = component_dtype(target.dtype)  # Complex storage may be written one part at a time.
        size = storage_bytes(target) // dtype.itemsize
        mark = new_mark(target, [previous, traced], Region((size,), (int(size > 1),), 0))
        mark.dtype = dtype
        add_entry(mark, partial(rule, previous, traced, Region.of(target)))
