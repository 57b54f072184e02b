"""Runs and records the calls of ``write`` that read or change a traced array."""

from collections.abc import Callable
from functools import partial
from typing import Any

from gparray._autodiff import moves
from gparray._autodiff.operations import traced_among
from gparray._autodiff.refusals import leaving, refuse
from gparray._autodiff.regions import Region
from gparray._autodiff.tape import Traced, add_entry, mark, source_of
from gparray._core.dtypes import COMPLEX, FLOATING
from gparray._functions.arguments import conversion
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
    """False if there is nothing to record."""
    traced = traced_among((target, *operands))
    if traced is None:
        _, (_, *ready) = conversion.to_operands(operation.name, (target, *operands))
        write(target, operation, *ready, any_cast=any_cast)
        return True
    if not traced or not target.size or target.dtype not in FLOATING:
        return False
    check_writable(target)
    if is_shared(target):
        raise leaving("a write to memory that another library shares")
    if operation is SCATTER:
        _scatter(target, *operands)
        return True
    check_update(target, operation, operands, any_cast)
    values = operands[0]
    if not (isinstance(values, Array) and operation in (COPY, CAST_TO[target.dtype])):
        if not traced_among(operands):
            _assign(target, None, partial(write_unrecorded, target, operation, operands, any_cast))
            return True
        values = apply(operation, *operands)
    if storage_key(values) is not storage_key(target) or values._layout != target._layout:
        copying = copy_or_cast(values.dtype, target.dtype)
        _assign(target, source_of(values), partial(write_unrecorded, target, copying, (values,)))
    return True


def _assign(target: Array, source: Traced | None, run: Callable[[], None]) -> None:
    old = source_of(target)
    run()
    if target.nbytes < storage_bytes(target):
        _mark_part(target, old, source, moves.pull_write)
    elif source is None:
        set_mark(target, None)
    elif target.dtype in COMPLEX:
        refuse("assignment", target, [source])
    else:
        add_entry(mark(target, [source]), partial(moves.pull_copy, source))


def _scatter(target: Array, offsets: Any, values: Any, is_wanted: Array | bool) -> None:
    old, source = source_of(target), source_of(values)
    offsets = apply(COPY, offsets)
    condition = is_wanted is True or apply(COPY, is_wanted)
    write_unrecorded(target, SCATTER, (offsets, values, is_wanted))
    _mark_part(target, old, source, partial(moves.pull_scatter, offsets, condition))


def _mark_part(
    target: Array, old: Traced | None, source: Traced | None, pull: Callable[..., None]
) -> None:
    if old and old.node.dtype in COMPLEX:
        refuse("assignment", target, [old, source]).dtype = old.node.dtype
    elif target.dtype in COMPLEX:
        refuse("assignment", target, [old, source])
    elif old or source:
        size = storage_bytes(target) // target.dtype.itemsize
        node = mark(target, [old, source], Region((size,), (int(size > 1),), 0))
        add_entry(node, partial(pull, old, source, Region.of(target)))
