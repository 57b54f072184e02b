"""Turns a call into the value of a new array, or of an existing one."""

from collections.abc import Sequence
from typing import TypeVar

from gparray._backends.base import Backend
from gparray._core.casting import Scalar
from gparray._core.encoding import encode
from gparray._core.strides import broadcast_strides, byte_span
from gparray._engine.deferral import express, must_run_at_once
from gparray._engine.evaluation import evaluate
from gparray._engine.graph import graphs
from gparray._engine.operands import Operand, Table, sort_operands
from gparray._engine.recipes import result_recipe, scatter_recipe, update_recipe
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._engine.values import Value
from gparray._ops.elementwise import COPY, Elementwise

ArrayT = TypeVar("ArrayT", bound=Strided)


def compute(
    array_class: type[ArrayT], backend: Backend, operation: Elementwise, operands: Sequence[Operand]
) -> ArrayT:
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    recipe = result_recipe(operation, *sort_operands(operands, arrays, numbers))
    scalars = encode(numbers, recipe.encoders) if numbers else ()
    if recipe.is_empty:
        return array_class._over(Storage(backend, Value(0, None)), recipe.layout)
    graph = graphs[backend]
    with graph.lock:
        for place in recipe.tables:
            arrays[place]._storage.for_reading()
        storage = Storage(backend, express(graph, recipe, arrays, scalars))
        if must_run_at_once(recipe, arrays):
            evaluate(graph, storage.value, True)
    return array_class._over(storage, recipe.layout)


def update(
    target: Strided, operation: Elementwise, operands: Sequence[Operand], *, any_cast: bool
) -> None:
    """Store the result in ``target``, as if all operands were read first."""
    check_writable(target)
    storage = target._storage
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    forms = sort_operands(operands, arrays, numbers)
    form = (target._shape, target._strides, target._dtype)
    recipe = update_recipe(operation, form, any_cast, False, *forms)
    scalars = encode(numbers, recipe.encoders) if numbers else ()
    if recipe.is_empty:
        return
    # Python ends `x[key] += y` by assigning the view to itself.
    if operation is COPY and isinstance(operands[0], Strided) and _coincides(operands[0], target):
        return
    graph = graphs[storage.backend]
    with graph.lock:
        is_whole = recipe.nbytes == storage.value.nbytes
        if is_whole and not must_run_at_once(recipe, [*arrays, target]):
            storage.replace(express(graph, recipe, arrays, scalars))
        elif any(_may_overlap(each, target) and not _coincides(each, target) for each in arrays):
            temporary = Strided._empty(
                storage.backend, target._shape, target._dtype, target._strides
            )
            update(temporary, operation, operands, any_cast=any_cast)
            temporary._storage.for_reading()
            update(target, COPY, [temporary], any_cast=False)
        else:
            storage.for_writing()
            recipe = update_recipe(operation, form, any_cast, True, *forms)
            evaluate(graph, express(graph, recipe, [*arrays, target], scalars), True)


def scatter(target: Strided, operands: Sequence[Operand]) -> None:
    """Store values at offsets from the target's first element, where a condition holds.

    The values may overlap the target, but the offsets and the condition may not.
    """
    check_writable(target)
    backend = target._storage.backend
    offsets, values, is_wanted = operands
    if isinstance(values, Strided) and _may_overlap(values, target):
        values = compute(Strided, backend, COPY, [values])
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    recipe = scatter_recipe(
        *sort_operands([Table(target), offsets, values, is_wanted], arrays, numbers)
    )
    scalars = encode(numbers, recipe.encoders)
    if not recipe.is_empty:
        graph = graphs[backend]
        with graph.lock:
            target._storage.for_writing()
            evaluate(graph, express(graph, recipe, arrays, scalars), True)


def check_writable(target: Strided) -> None:
    if target._read_only:
        raise ValueError(
            f"cannot write to this array: {target._read_only}; "
            "write to a copy, from asarray(x, copy=True)"
        )


def _starts(a: Strided, b: Strided) -> tuple[int, int] | None:
    """Where each array's first element lies, if they can be in the same memory."""
    if a._storage is b._storage:
        return a._offset, b._offset
    # Two storages can cover the same memory only by way of another library.
    return (a._address, b._address) if a._storage.is_shared and b._storage.is_shared else None


def _may_overlap(a: Strided, b: Strided) -> bool:
    starts = _starts(a, b)
    if starts is None:
        return False
    (a_low, a_high), (b_low, b_high) = (
        byte_span(each._shape, each._strides, each._dtype.itemsize) for each in (a, b)
    )
    return starts[0] + a_low < starts[1] + b_high and starts[1] + b_low < starts[0] + a_high


def _coincides(source: Strided, target: Strided) -> bool:
    """Whether each element is read at the very place where its result is written."""
    shape, starts = target._shape, _starts(source, target)
    return source is target or (
        starts is not None
        and starts[0] == starts[1]
        and source._dtype == target._dtype
        and broadcast_strides(source._shape, source._strides, shape)
        == broadcast_strides(shape, target._strides, shape)
    )
