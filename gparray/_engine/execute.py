"""Runs elementwise operations, into a new array or into an existing one."""

from collections.abc import Sequence
from typing import Any, TypeAlias, TypeVar

from gparray._backends.base import Backend
from gparray._core.casting import Scalar, cast_scalar
from gparray._core.strides import broadcast_strides, byte_span
from gparray._engine import profiling
from gparray._engine.plan import OperandForm, Plan, Position, plan_result, plan_update
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._ops.elementwise import COPY, Elementwise

Operand: TypeAlias = Strided | Position | Scalar
ArrayT = TypeVar("ArrayT", bound=Strided)


def compute(
    array_class: type[ArrayT], backend: Backend, operation: Elementwise, operands: Sequence[Operand]
) -> ArrayT:
    forms, arrays, scalars = _sort_operands(operands)
    plan = plan_result(operation, backend, *forms)
    result = array_class._over(Storage(backend, backend.allocate(plan.bytes_written)), plan.layout)
    _run(plan, arrays, scalars, result)
    return result


def update(
    target: Strided, operation: Elementwise, operands: Sequence[Operand], *, any_cast: bool
) -> None:
    """Store the result in ``target``, as if all operands were read first."""
    if target._read_only:
        raise ValueError(
            f"cannot write to this array: {target._read_only}; "
            "write to a copy, from asarray(x, copy=True)"
        )
    backend = target._storage.backend
    forms, arrays, scalars = _sort_operands(operands)
    form = (target._shape, target._strides, target._dtype)
    plan = plan_update(operation, backend, form, any_cast, *forms)
    for array in arrays:
        if array is not target and _may_overlap(array, target):
            if not _coincides(array, target):
                temporary = Strided._empty(backend, target._shape, target._dtype, target._strides)
                update(temporary, operation, operands, any_cast=any_cast)
                update(target, COPY, [temporary], any_cast=False)
                return
            if operation is COPY:  # Python ends `x[key] += y` by assigning the view to itself.
                return
    _run(plan, arrays, scalars, target)


def _sort_operands(
    operands: Sequence[Any],
) -> tuple[list[OperandForm], list[Strided], list[Scalar]]:
    forms: list[OperandForm] = []
    arrays, scalars = [], []
    for operand in operands:
        if isinstance(operand, Strided):
            forms.append((operand._shape, operand._strides, operand._dtype))
            arrays.append(operand)
        elif isinstance(operand, Position):
            forms.append(operand)
        else:
            forms.append(type(operand))
            scalars.append(operand)
    return forms, arrays, scalars


def _run(plan: Plan, arrays: list[Strided], scalars: list[Scalar], out: Strided) -> None:
    # Scalars are converted first, so that an empty array refuses the same ones.
    values = list(map(cast_scalar, scalars, plan.scalar_dtypes)) if scalars else ()
    if plan.kernel is None:
        return
    arrays.append(out)
    buffers, offsets = [], []
    for array in arrays:
        buffers.append(array._storage.buffer)
        offsets.append(array._offset)
    plan.kernel.run(buffers, offsets, values)
    if profiling.active:
        profiling.record(plan, [array._storage for array in arrays])


def _address_range(array: Strided) -> tuple[int, int]:
    low, high = byte_span(array._shape, array._strides, array._dtype.itemsize)
    address = array._address
    return address + low, address + high


def _may_overlap(a: Strided, b: Strided) -> bool:
    # Two storages can cover the same memory only by way of another library.
    if a._storage is not b._storage and not (a._storage.is_shared and b._storage.is_shared):
        return False
    (a_low, a_high), (b_low, b_high) = _address_range(a), _address_range(b)
    return a_low < b_high and b_low < a_high


def _coincides(source: Strided, target: Strided) -> bool:
    """Whether each element is read at the very place where its result is written."""
    shape = target._shape
    return (
        source._address == target._address
        and source._dtype == target._dtype
        and broadcast_strides(source._shape, source._strides, shape)
        == broadcast_strides(shape, target._strides, shape)
    )
