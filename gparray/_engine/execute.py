"""Turns a call into the value of a new array, or of an existing one."""

import math
from collections.abc import Sequence
from typing import Any, TypeVar
from weakref import ref

from gparray._backends.registry import default_backend
from gparray._core.casting import SCALAR_DTYPES, Scalar
from gparray._core.strides import broadcast_strides, byte_span
from gparray._engine import profiling
from gparray._engine.deferral import express
from gparray._engine.evaluation import evaluate
from gparray._engine.forms import OperandForm
from gparray._engine.graph import graphs
from gparray._engine.operands import Composite, Operand, Table, UnreadyError, sort_operands
from gparray._engine.recipes import Recipe, result_recipe, scatter_recipe, update_recipe
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._engine.values import Value
from gparray._ops.elementwise import COPY, Elementwise

ArrayT = TypeVar("ArrayT", bound=Strided)
_new = object.__new__
_MOST_COMPOSITES = 4096
# The recipe, its scalars, and how often it takes the array.
_composites: dict[object, tuple[Recipe, Sequence[bytes], int]] = {}


def compute(array_class: type[ArrayT], operation: Elementwise, operands: Sequence[Any]) -> ArrayT:
    if len(operands) == 2:
        # Most calls are operators, which save an eighth of their time by skipping the lists below.
        left, right = operands
        left_kind: Any = type(left)
        right_kind: Any = type(right)
        if left_kind is array_class:
            form = (left._shape, left._strides, left._dtype)
            if right_kind in SCALAR_DTYPES:
                recipe = result_recipe(operation, form, right_kind)
                return _result(array_class, recipe, (left,), recipe.encode(right))
            if right_kind is array_class and left._storage.backend is right._storage.backend:
                other = (right._shape, right._strides, right._dtype)
                return _result(array_class, result_recipe(operation, form, other), operands, ())
        elif right_kind is array_class and left_kind in SCALAR_DTYPES:
            form = (right._shape, right._strides, right._dtype)
            recipe = result_recipe(operation, left_kind, form)
            return _result(array_class, recipe, (right,), recipe.encode(left))
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands(operands, forms, arrays, numbers)
    recipe = result_recipe(operation, *forms)
    scalars = recipe.encode(*numbers) if numbers else ()
    return _result(array_class, recipe, arrays, scalars)


def compute_composite(
    array_class: type[ArrayT], operation: Composite, x: Strided, options: tuple[object, ...]
) -> ArrayT:
    key = (operation, x._shape, x._strides, x._dtype, options)
    if (known := _composites.get(key)) is None:
        call = operation.build(operation.name, x, *options)
        forms: list[OperandForm] = []
        arrays: list[Strided] = []
        numbers: list[Scalar] = []
        sort_operands(call.operands, forms, arrays, numbers)
        recipe = result_recipe(call.operation, *forms)
        known = recipe, recipe.encode(*numbers) if numbers else (), len(arrays)
        if any(array is not x for array in arrays):
            return _result(array_class, recipe, arrays, known[1])
        if len(_composites) >= _MOST_COMPOSITES:
            _composites.clear()
        _composites[key] = known
    return _result(array_class, known[0], (x,) * known[2], known[1])


def _result(
    array_class: type[ArrayT], recipe: Recipe, arrays: Sequence[Strided], scalars: Sequence[bytes]
) -> ArrayT:
    """Most calls come this way, so it does the constructors' work itself."""
    backend = arrays[0]._storage.backend if arrays else default_backend()
    if recipe.is_empty:
        return array_class._over(Storage(backend, Value(0, None)), recipe.layout)
    graph = graphs[backend]
    with graph.lock:
        if recipe.tables:
            for place in recipe.tables:
                arrays[place]._storage.for_reading()
        value, is_urgent = express(graph, recipe, arrays, scalars)
        storage = _new(Storage)
        storage.backend, storage.value = backend, value
        storage.loan = storage.memo = None
        value.holder = ref(storage)
        if is_urgent:
            evaluate(graph, value, True)
    result = _new(array_class)
    result._shape, result._strides, result._dtype = recipe.form
    result._storage, result._offset, result._read_only = storage, 0, None
    result._is_scalar = not result._shape
    return result


def update(
    target: Strided, operation: Elementwise, operands: Sequence[Operand], any_cast: bool = False
) -> None:
    """Store the result in ``target``, as if all operands were read first."""
    storage = target._storage
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands(operands, forms, arrays, numbers)
    if arrays and arrays[0]._storage.backend is not storage.backend:
        raise UnreadyError
    if target._read_only:
        check_writable(target)
    form = (target._shape, target._strides, target._dtype)
    is_whole = math.prod(form[0]) * form[2].itemsize == storage.value.nbytes
    recipe = update_recipe(operation, form, any_cast, not is_whole, *forms)
    scalars = recipe.encode(*numbers) if numbers else ()
    if recipe.is_empty:
        return
    # Python ends `x[key] += y` by assigning the view to itself.
    if operation is COPY and isinstance(operands[0], Strided) and _coincides(operands[0], target):
        return
    graph = graphs[storage.backend]
    with graph.lock:
        if not (form[0] or is_whole) and (data := _constant(recipe, arrays, scalars)):
            storage.backend.write_bytes(storage.for_writing(), target._offset, data)
            if profiling.active:
                profiling.record(
                    storage.backend.device, (COPY.name,), 0, len(data), storage.is_shared
                )
            return
        if is_whole:
            if storage.loan is None or not storage.is_shared:
                value, is_urgent = express(graph, recipe, arrays, scalars)
                if not is_urgent:
                    return storage.replace(value)
                del value
            recipe = update_recipe(operation, form, any_cast, True, *forms)
        if any(_may_overlap(each, target) and not _coincides(each, target) for each in arrays):
            temporary = Strided._empty(storage.backend, form[0], form[2], form[1])
            update(temporary, operation, operands, any_cast)
            temporary._storage.for_reading()
            update(target, COPY, [temporary])
        else:
            storage.for_writing()
            evaluate(graph, express(graph, recipe, [*arrays, target], scalars)[0], True)


def _constant(recipe: Recipe, arrays: Sequence[Strided], scalars: Sequence[bytes]) -> bytes | None:
    """The bytes, if this copies a number or an array that is still to be filled with one."""
    if not recipe.is_copy:
        return None
    if not arrays:
        return scalars[0]
    value = arrays[0]._storage.value
    fill = value.recipe
    is_filled = fill and fill.is_copy and not value.operands and fill.form[2] == recipe.form[2]
    return value.scalars[0] if is_filled else None


def scatter(target: Strided, operands: Sequence[Operand]) -> None:
    """Store values at offsets from the target's first element, where a condition holds.

    The values may overlap the target, but the offsets and the condition may not.
    """
    check_writable(target)
    offsets, values, is_wanted = operands
    if isinstance(values, Strided) and _may_overlap(values, target):
        values = compute(Strided, COPY, [values])
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands([Table(target), offsets, values, is_wanted], forms, arrays, numbers)
    recipe = scatter_recipe(*forms)
    scalars = recipe.encode(*numbers)
    if not recipe.is_empty:
        graph = graphs[target._storage.backend]
        with graph.lock:
            target._storage.for_writing()
            evaluate(graph, express(graph, recipe, arrays, scalars)[0], True)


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
