"""Turns a call into the value of a new array, or of an existing one."""

import math
from collections.abc import Sequence
from typing import Any
from weakref import ref

from gparray._backends.registry import default_backend
from gparray._core.casting import SCALAR_DTYPES, Scalar
from gparray._core.strides import broadcast_strides, byte_span
from gparray._ops.elementwise import COPY, Elementwise
from gparray._runtime import profiling, strided
from gparray._runtime.evaluation import evaluate
from gparray._runtime.graph import graphs
from gparray._runtime.nodes import Node
from gparray._runtime.operands import Composite, Operand, Table, UnreadyError, sort_operands
from gparray._runtime.recording import record_call
from gparray._runtime.storage import Storage
from gparray._runtime.strided import Array, Strided, new_dense, over
from gparray._scheduler.forms import OperandForm
from gparray._scheduler.specs import OpSpec, result_spec, scatter_spec, update_spec

_new = object.__new__
_MOST_COMPOSITES = 4096
# The spec, its scalars, and how often it takes the array.
_composites: dict[object, tuple[OpSpec, Sequence[bytes], int]] = {}


def compute(operation: Elementwise, operands: Sequence[Any]) -> Array:
    if len(operands) == 2:
        # Most calls are operators, which save an eighth of their time by skipping the lists below.
        left, right = operands
        left_kind: Any = type(left)
        right_kind: Any = type(right)
        if left_kind is strided.array_class:
            form = (left._shape, left._strides, left._dtype)
            if right_kind in SCALAR_DTYPES:
                spec = result_spec(operation, form, right_kind)
                return _result(spec, (left,), spec.encode(right))
            if (
                right_kind is strided.array_class
                and left._storage.backend is right._storage.backend
            ):
                other = (right._shape, right._strides, right._dtype)
                return _result(result_spec(operation, form, other), operands, ())
        elif right_kind is strided.array_class and left_kind in SCALAR_DTYPES:
            form = (right._shape, right._strides, right._dtype)
            spec = result_spec(operation, left_kind, form)
            return _result(spec, (right,), spec.encode(left))
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands(operands, forms, arrays, numbers)
    spec = result_spec(operation, *forms)
    scalars = spec.encode(*numbers) if numbers else ()
    return _result(spec, arrays, scalars)


def compute_composite(operation: Composite, x: Strided, options: tuple[object, ...]) -> Array:
    key = (operation, x._shape, x._strides, x._dtype, options)
    if (known := _composites.get(key)) is None:
        call = operation.build(operation.name, x, *options)
        forms: list[OperandForm] = []
        arrays: list[Strided] = []
        numbers: list[Scalar] = []
        sort_operands(call.operands, forms, arrays, numbers)
        spec = result_spec(call.operation, *forms)
        known = spec, spec.encode(*numbers) if numbers else (), len(arrays)
        if any(array is not x for array in arrays):
            return _result(spec, arrays, known[1])
        if len(_composites) >= _MOST_COMPOSITES:
            _composites.clear()
        _composites[key] = known
    return _result(known[0], (x,) * known[2], known[1])


def _result(spec: OpSpec, arrays: Sequence[Strided], scalars: Sequence[bytes]) -> Array:
    """Most calls come this way, so it does the constructors' work itself."""
    backend = arrays[0]._storage.backend if arrays else default_backend()
    if spec.is_empty:
        return over(Storage(backend, Node(0, None)), spec.layout)
    graph = graphs[backend]
    with graph.lock:
        if spec.tables:
            for place in spec.tables:
                arrays[place]._storage.for_reading()
        value, is_urgent = record_call(graph, spec, arrays, scalars)
        storage = _new(Storage)
        storage.backend, storage.value = backend, value
        storage.loan = storage.memo = None
        value.holder = ref(storage)
        if is_urgent:
            evaluate(graph, value, True)
    result: Array = _new(strided.array_class)
    result._shape, result._strides, result._dtype = spec.form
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
    spec = update_spec(operation, form, any_cast, not is_whole, *forms)
    scalars = spec.encode(*numbers) if numbers else ()
    if spec.is_empty:
        return
    # Python ends `x[key] += y` by assigning the view to itself.
    if operation is COPY and isinstance(operands[0], Strided) and _coincides(operands[0], target):
        return
    graph = graphs[storage.backend]
    with graph.lock:
        if not (form[0] or is_whole) and (data := _constant(spec, arrays, scalars)):
            storage.backend.write_bytes(storage.for_writing(), target._offset, data)
            if profiling.active:
                profiling.record(
                    storage.backend.device, (COPY.name,), 0, len(data), storage.is_shared
                )
            return
        if is_whole:
            if storage.loan is None or not storage.is_shared:
                value, is_urgent = record_call(graph, spec, arrays, scalars)
                if not is_urgent:
                    return storage.replace(value)
                del value
            spec = update_spec(operation, form, any_cast, True, *forms)
        if any(_may_overlap(each, target) and not _coincides(each, target) for each in arrays):
            temporary = new_dense(storage.backend, form[0], form[2], form[1])
            update(temporary, operation, operands, any_cast)
            temporary._storage.for_reading()
            update(target, COPY, [temporary])
        else:
            storage.for_writing()
            evaluate(graph, record_call(graph, spec, [*arrays, target], scalars)[0], True)


def _constant(spec: OpSpec, arrays: Sequence[Strided], scalars: Sequence[bytes]) -> bytes | None:
    """The bytes, if this copies a number or an array that is still to be filled with one."""
    if not spec.is_copy:
        return None
    if not arrays:
        return scalars[0]
    value = arrays[0]._storage.value
    fill = value.spec
    is_filled = fill and fill.is_copy and not value.operands and fill.form[2] == spec.form[2]
    return value.scalars[0] if is_filled else None


def scatter(target: Strided, operands: Sequence[Operand]) -> None:
    """Store values at offsets from the target's first element, where a condition holds.

    The values may overlap the target, but the offsets and the condition may not.
    """
    check_writable(target)
    offsets, values, is_wanted = operands
    if isinstance(values, Strided) and _may_overlap(values, target):
        values = compute(COPY, [values])
    forms: list[OperandForm] = []
    arrays: list[Strided] = []
    numbers: list[Scalar] = []
    sort_operands([Table(target), offsets, values, is_wanted], forms, arrays, numbers)
    spec = scatter_spec(*forms)
    scalars = spec.encode(*numbers)
    if not spec.is_empty:
        graph = graphs[target._storage.backend]
        with graph.lock:
            target._storage.for_writing()
            evaluate(graph, record_call(graph, spec, arrays, scalars)[0], True)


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
