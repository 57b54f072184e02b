"""The two doors to the engine: every operation passes ``apply``, and every mutation ``write``."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, overload

from gparray._api import conversion, foreign
from gparray._api.array import Array
from gparray._backends.base import Backend
from gparray._backends.registry import default_backend
from gparray._core.casting import SCALAR_DTYPES
from gparray._engine import execute, joining, library, transfer
from gparray._engine.operands import Composite, UnreadyError
from gparray._ops.elementwise import SCATTER, Elementwise
from gparray._ops.library import Library
from gparray._ops.views import Join, Transfer, View


class Recorder(NamedTuple):
    """Sees every call while a gradient is being taken, and runs those that it records."""

    apply: Callable[[Any, Sequence[Any]], Any]  # Gives None for the others.
    write: Callable[[Array, Elementwise, Sequence[Any], bool], bool]  # Gives False for them.
    check_exit: Callable[[Array, str], None]


recorder: Recorder | None = None


@overload
def apply(operation: Elementwise | Composite | View | Transfer | Join, *operands: Any) -> Array: ...
@overload
def apply(operation: Library, *operands: Any) -> list[Array]: ...
def apply(
    operation: Elementwise | Composite | View | Transfer | Join | Library, *operands: Any
) -> Any:
    """All but elementwise operations take Arrays on one device, and then their own arguments.

    A foreign operand gets its turn at an elementwise one, so a caller that goes on to use the
    result must convert its operands first.
    """
    if (hooks := recorder) and (recorded := hooks.apply(operation, operands)) is not None:
        return recorded
    if isinstance(operation, Elementwise):
        try:
            return execute.compute(Array, operation, operands)
        except UnreadyError:
            pass
        if (ufunc := foreign.ufunc_for(operation.name, operands)) is not None:
            return ufunc(*operands)
        return execute.compute(
            Array, operation, conversion.to_operands(operation.name, operands)[1]
        )
    if isinstance(operation, View):
        x: Array = operands[0]
        view = object.__new__(Array)
        view._shape, view._strides, view._offset, view._dtype = operation.arrange(
            (x._shape, x._strides, x._offset, x._dtype), *operands[1:]
        )
        view._storage, view._read_only = x._storage, x._read_only or operation.read_only
        view._is_scalar = x._is_scalar and not view._shape
        return view
    if isinstance(operation, Composite):
        return execute.compute_composite(Array, operation, operands[0], operands[1:])
    if isinstance(operation, Library):
        return library.call(Array, operation, operands)
    if isinstance(operation, Join):
        return joining.join(Array, operation.name, operands[:-1], operands[-1])
    return transfer.copy_to(*operands)


def write(target: Array, operation: Elementwise, *operands: Any, any_cast: bool = False) -> None:
    """Store an operation's result. Unless ``any_cast``, its dtype must be of the target's kind."""
    if (hooks := recorder) and hooks.write(target, operation, operands, any_cast):
        return None
    if operation is SCATTER:
        return execute.scatter(target, operands)
    try:
        return execute.update(target, operation, operands, any_cast)
    except UnreadyError:
        pass
    _, (_, *ready) = conversion.to_operands(operation.name, (target, *operands))
    execute.update(target, operation, ready, any_cast)


def check_exit(x: Array, destination: str) -> None:
    """For all that takes an array's values out of gparray, where no gradient can follow."""
    if hooks := recorder:
        hooks.check_exit(x, destination)


def on_one_device(caller: str, operands: Sequence[Any]) -> tuple[Backend, Sequence[Any]]:
    """The operands as Arrays and plain scalars, and the device that they share."""
    backend = None
    for operand in operands:
        if type(operand) is Array:
            if backend is None:
                backend = operand._storage.backend
            elif operand._storage.backend is not backend:
                raise conversion.device_mismatch(caller, backend, operand._storage.backend)
        elif type(operand) not in SCALAR_DTYPES:
            return conversion.to_operands(caller, operands)
    return backend or default_backend(), operands
