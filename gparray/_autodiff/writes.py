"""Runs and records the calls of ``write`` that read or change a traced array."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from gparray._api import conversion, dispatch
from gparray._api.array import Array
from gparray._autodiff import moves
from gparray._autodiff.operations import survey
from gparray._autodiff.places import Place
from gparray._autodiff.refusals import leaving, refuse
from gparray._autodiff.tape import Source, add_step, mark, source_of
from gparray._core.dtypes import COMPLEX, FLOATING
from gparray._engine import execute
from gparray._engine.operands import UnreadyError
from gparray._engine.recipes import update_recipe
from gparray._ops.elementwise import CAST_TO, COPY, SCATTER, Elementwise, copy_or_cast


def write(target: Array, operation: Elementwise, operands: Sequence[Any], any_cast: bool) -> bool:
    """False if there is nothing to record."""
    try:
        forms, traced = survey([target, *operands])
    except UnreadyError:
        _, (_, *ready) = conversion.to_operands(operation.name, (target, *operands))
        dispatch.write(target, operation, *ready, any_cast=any_cast)
        return True
    if not traced or not target.size or target.dtype not in FLOATING:
        return False
    execute.check_writable(target)
    if target._storage.is_shared:
        raise leaving("a write to memory that another library shares")
    if operation is SCATTER:
        _scatter(target, *operands)
        return True
    form = (target._shape, target._strides, target._dtype)
    update_recipe(operation, form, any_cast, False, *forms[1:])  # Raises the write's own errors.
    values = operands[0]
    if not (isinstance(values, Array) and operation in (COPY, CAST_TO[target.dtype])):
        if not survey(operands)[1]:
            _assign(target, None, partial(execute.update, target, operation, operands, any_cast))
            return True
        values = dispatch.apply(operation, *operands)
    if values._storage is not target._storage or values._layout != target._layout:
        copying = copy_or_cast(values.dtype, target.dtype)
        _assign(target, source_of(values), partial(execute.update, target, copying, [values]))
    return True


def _assign(target: Array, source: Source | None, run: Callable[[], None]) -> None:
    old = source_of(target)
    run()
    if target.nbytes < target._storage.value.nbytes:
        _mark_part(target, old, source, moves.pull_write)
    elif source is None:
        target._storage.value.mark = None
    elif target.dtype in COMPLEX:
        refuse("assignment", target, [source])
    else:
        add_step(mark(target, [source]), partial(moves.pull_copy, source))


def _scatter(target: Array, offsets: Any, values: Any, is_wanted: Array | bool) -> None:
    old, source = source_of(target), source_of(values)
    offsets = dispatch.apply(COPY, offsets)
    condition = is_wanted is True or dispatch.apply(COPY, is_wanted)
    execute.scatter(target, (offsets, values, is_wanted))
    _mark_part(target, old, source, partial(moves.pull_scatter, offsets, condition))


def _mark_part(
    target: Array, old: Source | None, source: Source | None, pull: Callable[..., None]
) -> None:
    if old and old.node.dtype in COMPLEX:
        refuse("assignment", target, [old, source]).dtype = old.node.dtype
    elif target.dtype in COMPLEX:
        refuse("assignment", target, [old, source])
    elif old or source:
        size = target._storage.value.nbytes // target.dtype.itemsize
        node = mark(target, [old, source], Place((size,), (int(size > 1),), 0))
        add_step(node, partial(pull, old, source, Place.of(target)))
