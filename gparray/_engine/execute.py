"""Runs operations, into a new array or into an existing one."""

from collections.abc import Sequence
from typing import TypeVar

from gparray._backends.base import Backend
from gparray._core.casting import Scalar, cast_scalar
from gparray._core.strides import broadcast_strides, byte_span
from gparray._engine import profiling
from gparray._engine.operands import Operand, Table, sort_operands
from gparray._engine.plan import Plan, plan_result, plan_scatter, plan_update
from gparray._engine.storage import Storage
from gparray._engine.strided import Strided
from gparray._ops.elementwise import COPY, Elementwise

ArrayT = TypeVar("ArrayT", bound=Strided)


def compute(
    array_class: type[ArrayT], backend: Backend, operation: Elementwise, operands: Sequence[Operand]
) -> ArrayT:
    arrays: list[Strided] = []
    scalars: list[Scalar] = []
    forms = sort_operands(operands, arrays, scalars)
    plan = plan_result(operation, backend, *forms)
    result = array_class._over(Storage(backend, backend.allocate(plan.bytes_written)), plan.layout)
    arrays.append(result)
    _run(plan, arrays, scalars)
    return result


def update(
    target: Strided, operation: Elementwise, operands: Sequence[Operand], *, any_cast: bool
) -> None:
    """Store the result in ``target``, as if all operands were read first."""
    check_writable(target)
    backend = target._storage.backend
    arrays: list[Strided] = []
    scalars: list[Scalar] = []
    forms = sort_operands(operands, arrays, scalars)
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
    arrays.append(target)
    _run(plan, arrays, scalars)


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
    scalars: list[Scalar] = []
    forms = sort_operands([Table(target), offsets, values, is_wanted], arrays, scalars)
    _run(plan_scatter(backend, *forms), arrays, scalars)


def check_writable(target: Strided) -> None:
    if target._read_only:
        raise ValueError(
            f"cannot write to this array: {target._read_only}; "
            "write to a copy, from asarray(x, copy=True)"
        )


def _run(plan: Plan, arrays: list[Strided], scalars: list[Scalar]) -> None:
    # Scalars are converted first, so that an empty array refuses the same ones.
    values = list(map(cast_scalar, scalars, plan.scalar_dtypes)) if scalars else ()
    if plan.kernel is None:
        return
    buffers, offsets = [], []
    for array in arrays:
        buffers.append(array._storage.buffer)
        offsets.append(array._offset)
    plan.kernel.run(buffers, offsets, values)
    if profiling.active:
        profiling.record(plan.operations, plan.bytes_read, plan.bytes_written, arrays)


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
