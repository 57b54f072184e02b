"""The two ways into the runtime: every operation passes ``apply``, and every mutation ``write``."""

from collections.abc import Sequence
from typing import Any, overload

from gparray._core.dtypes import DType
from gparray._core.shapes import Shape, broadcast_shapes
from gparray._ops.elementwise import SCATTER, Elementwise
from gparray._ops.library import Library
from gparray._ops.views import Join, Transfer, View
from gparray._runtime import calls, joining, library, transfer
from gparray._runtime.hooks import Fallbacks, Recorder
from gparray._runtime.operands import Composite, UnreadyError, sort_operands
from gparray._runtime.strided import Array, over
from gparray._scheduler.forms import OperandForm
from gparray._scheduler.formula import Formula
from gparray._scheduler.specs import update_spec

_fallbacks: Fallbacks
_recorder: Recorder | None = None


def set_fallbacks(fallbacks: Fallbacks) -> None:
    global _fallbacks
    _fallbacks = fallbacks


def set_recorder(recorder: Recorder | None) -> None:
    """Lets a Recorder see every call from now on, or with None, ends that."""
    global _recorder
    _recorder = recorder


@overload
def apply(operation: Elementwise | Composite | View | Transfer | Join, *operands: Any) -> Array: ...
@overload
def apply(operation: Library, *operands: Any) -> list[Array]: ...
def apply(operation: Any, *operands: Any) -> Any:
    """Runs or records an operation, and returns its result.

    All but elementwise operations take arrays on one device, and then their own arguments.
    """
    if (hooks := _recorder) and (recorded := hooks.apply(operation, operands)) is not None:
        return recorded
    return apply_unrecorded(operation, operands)


def apply_unrecorded(operation: Any, operands: tuple[Any, ...]) -> Any:
    """As ``apply``, but unseen by the recorder."""
    if isinstance(operation, Elementwise):
        try:
            return calls.compute(operation, operands)
        except UnreadyError:
            pass
        return _fallbacks.apply(operation, operands)
    if isinstance(operation, View):
        x = operands[0]
        layout = operation.arrange((x._shape, x._strides, x._offset, x._dtype), *operands[1:])
        view = over(x._storage, layout, x._read_only or operation.read_only)  # type: ignore[arg-type]
        view._is_scalar = x._is_scalar and not view._shape
        return view
    if isinstance(operation, Composite):
        return calls.compute_composite(operation, operands[0], operands[1:])
    if isinstance(operation, Library):
        return library.call(operation, operands)
    if isinstance(operation, Join):
        return joining.join(operation.name, operands[:-1], operands[-1])
    return transfer.copy_to(*operands)


def write(target: Array, operation: Elementwise, *operands: Any, any_cast: bool = False) -> None:
    """Stores an operation's result. Unless ``any_cast``, its dtype must be of the target's kind."""
    if not ((hooks := _recorder) and hooks.write(target, operation, operands, any_cast)):
        write_unrecorded(target, operation, operands, any_cast)


def write_unrecorded(
    target: Array, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool = False
) -> None:
    """As ``write``, but unseen by the recorder."""
    if operation is SCATTER:
        return calls.scatter(target, operands)
    try:
        return calls.update(target, operation, operands, any_cast)
    except UnreadyError:
        pass
    _fallbacks.write(target, operation, operands, any_cast)


def check_exit(x: Array, destination: str) -> None:
    """For all that takes an array's values out of gparray, where no gradient can follow."""
    if hooks := _recorder:
        hooks.check_exit(x, destination)


def _forms(operands: Sequence[Any]) -> list[OperandForm]:
    forms: list[OperandForm] = []
    sort_operands(operands, forms, [], [])
    return forms


def arrays_in(operands: tuple[Any, ...]) -> list[Array] | None:
    """The arrays and tables among nested operands, or None if some must be converted first."""
    arrays: list[Any] = []
    try:
        sort_operands(operands, [], arrays, [])
    except UnreadyError:
        return None
    return arrays


def describe_call(operation: Elementwise, operands: tuple[Any, ...]) -> tuple[DType, Shape]:
    """The result's dtype and the shape that the operands broadcast to. They must be ready."""
    formula = Formula(operation, _forms(operands))
    return formula.dtype, broadcast_shapes(operation.name, formula.shapes)


def check_update(
    target: Array, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool
) -> None:
    """Raises the errors that writing this call's result to the target would raise."""
    form = (target.shape, target.strides, target.dtype)
    update_spec(operation, form, any_cast, False, *_forms(operands))
