"""Records and differentiates elementwise operations, reductions and library calls.

Their formulas come from the ``derivative`` field of each operation's record.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from inspect import signature
from typing import Any, TypeAlias

from gparray._autodiff import convolution
from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.errors import mark_not_differentiable, no_derivative_message
from gparray._autodiff.routines.matrices import conjugate
from gparray._autodiff.saving import Saved
from gparray._autodiff.tape import Traced, TracedOperands, add_entry, new_mark
from gparray._core.casting import cast_scalar
from gparray._core.dtypes import COMPLEX, EXACT, DType, widened
from gparray._core.promotion import OperandType
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import utility
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.manipulation import broadcast_to, flip, reshape
from gparray._functions.standard.statistical import cumulative_sum
from gparray._ops.derivatives import Partial, Selected, zero
from gparray._ops.derivatives.complex_numbers import for_complex
from gparray._ops.elementwise import Elementwise
from gparray._ops.library import CONVOLVE, MATMUL, Library
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array

_Record: TypeAlias = Elementwise | Reduction | Library
# A partial derivative's parameter names, as indices into a call's operands followed by its result.
_INDEX_OF_PARAMETER = {"x": 0, "x1": 0, "x2": 1, "x3": 2, "y": -1}


@cache
def _needed_values(derivative: Partial) -> tuple[int, ...]:
    """The indices of the operands, and -1 for the result, that a partial derivative reads."""
    return tuple(
        _INDEX_OF_PARAMETER[name]
        for name in signature(derivative).parameters
        if name in _INDEX_OF_PARAMETER
    )


class _Call:
    """A call's traced operands, and the saved values that their partial derivatives read."""

    __slots__ = ("_saved", "_traced")

    def __init__(
        self, name: str, partials: Sequence[Partial | None], traced_operands: TracedOperands
    ) -> None:
        self._traced: list[tuple[Traced, int, Partial | str]] = []
        self._saved: dict[int, Any] = {}
        for index, (traced, derivative) in enumerate(zip(traced_operands, partials)):
            if traced and derivative:
                self._traced.append((traced, index, derivative))
                self._saved |= dict.fromkeys(_needed_values(derivative))
            elif traced:
                error = no_derivative_message(name, f" in its argument {index + 1}")
                self._traced.append((traced, index, error))

    def save(self, values: Sequence[Any], is_nested: bool) -> None:
        for index in self._saved:
            value = values[index]
            self._saved[index] = Saved(value, is_nested) if isinstance(value, Array) else value

    def wanted(self, backward: BackwardPass) -> Iterator[tuple[Traced, int, Partial]]:
        """Yields each operand that needs a gradient, with its index and its partial derivative."""
        for traced, index, derivative in self._traced:
            if backward.needs_gradient(traced):
                if isinstance(derivative, str):
                    raise NotImplementedError(derivative)
                yield traced, index, derivative

    def value(self, index: int) -> Any:
        saved = self._saved[index]
        return saved.get() if isinstance(saved, Saved) else saved


def _record(
    record: _Record,
    values: Sequence[Any],
    traced_operands: TracedOperands,
    rule: Callable[[_Call, Accumulator, BackwardPass], None],
) -> None:
    """Adds a call to the tapes. ``values`` holds its operands, followed by its result."""
    result, partials, case = values[-1], record.derivative, ""
    # An operation that makes real numbers of complex ones has only one operand.
    is_complex = result.dtype in COMPLEX or getattr(values[0], "dtype", None) in COMPLEX
    if partials and is_complex:
        partials, case = for_complex(record.name, partials), " for complex numbers"
    if partials is None:
        mark_not_differentiable(record.name, result, traced_operands, case)
        return
    traced_operands = [
        None if derivative is zero else each for each, derivative in zip(traced_operands, partials)
    ]
    if any(traced_operands):
        call = _Call(record.name, partials, traced_operands)
        mark = new_mark(result, traced_operands)
        add_entry(mark, partial(rule, call))
        # Saving may record a copy of the result, whose entry must come after this one.
        call.save(values, len(mark.tapes) > 1)


def record_elementwise(
    operation: Elementwise, operands: Sequence[Any], traced_operands: TracedOperands, result: Array
) -> None:
    rule = partial(_elementwise_backward, operation, tuple(map(operand_type, operands)))
    _record(operation, [*operands, result], traced_operands, rule)


def _elementwise_backward(
    operation: Elementwise,
    types: Sequence[OperandType],
    call: _Call,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    g, dtypes = accumulator.cotangent(), _dtypes_of_values(operation, *types)
    for traced, _, derivative in call.wanted(backward):
        given = [
            _as_computed(call.value(each), dtypes[each]) for each in _needed_values(derivative)
        ]
        backward.add(traced, _apply_derivative(derivative, g.values, g.mask, *given))


def _apply_derivative(derivative: Partial, g: Array, mask: Array | None, *given: Any) -> Cotangent:
    """An operand's cotangent, from the result's cotangent ``g`` and its mask."""
    gradient = derivative(g.__array_namespace__(), g, *given)
    if isinstance(gradient, Selected):
        return Cotangent(gradient.values, mask).only_where(gradient.condition)
    return Cotangent(gradient, mask)


@lru_cache(maxsize=4096)
def _dtypes_of_values(operation: Elementwise, *types: OperandType) -> tuple[DType, ...]:
    inputs, output = operation.rule(operation.name, types)
    return *inputs, output


def _as_computed(value: Any, dtype: DType) -> Any:
    """Converts a saved value to the dtype that the operation used, widening narrow floats."""
    if isinstance(value, Array):
        is_ready = value.dtype == dtype == widened(dtype)
        return value if is_ready else convert(convert(value, dtype), widened(dtype))
    number = cast_scalar(value, dtype)
    return number.item() if dtype in EXACT or dtype in COMPLEX else float(number)


def record_reduction(
    operation: Reduction, along: Along, x: Array, traced: Traced, result: Array
) -> None:
    _record(operation, [x, result], [traced], partial(_reduction_backward, operation, along.axes))


def _reduction_backward(
    operation: Reduction,
    axes: tuple[int, ...],
    call: _Call,
    accumulator: Accumulator,
    backward: BackwardPass,
) -> None:
    for traced, _, derivative in call.wanted(backward):
        shape, g = traced.region.shape, accumulator.cotangent()
        dtype = widened(traced.region.dtype_in(traced.mark.dtype))
        if operation.scan:
            kept_shape, g = shape, Cotangent(g.zeroed(), _scan_input_mask(g.mask, axes))
        else:
            kept_shape = tuple([1 if axis in axes else n for axis, n in enumerate(shape)])
        g = g.rearranged(partial(reshape, shape=kept_shape))
        given = [
            reshape(convert(call.value(each), dtype), kept_shape if each else shape)
            for each in _needed_values(derivative)
        ]
        if operation.scan and g.mask is not None:
            # An infinite factor outside the mask would turn the earlier elements' gradients to NaN.
            given = [where(g.mask, each, 1.0) for each in given]
        gradient = _apply_derivative(derivative, convert(g.values, dtype), g.mask, *given, axes)
        backward.add(traced, gradient.rearranged(partial(broadcast_to, shape=shape)))


def _scan_input_mask(mask: Array | None, axes: tuple[int, ...]) -> Array | None:
    """The mask of a scan's input: every element up to the last result inside ``mask``."""
    if mask is None:
        return None
    return flip(cumulative_sum(flip(mask, axis=axes), axis=axes[0]), axis=axes) > 0


def record_library(
    routine: Library, operands: Sequence[Any], traced_operands: TracedOperands, result: Array
) -> None:
    rule = partial(_library_backward, routine, result.dtype)
    _record(routine, [*operands, result], traced_operands, rule)


def _library_backward(
    routine: Library, dtype: DType, call: _Call, accumulator: Accumulator, backward: BackwardPass
) -> None:
    cotangent = accumulator.cotangent()
    if routine.moves_cotangent:
        for traced, _, derivative in call.wanted(backward):
            given = [call.value(each) for each in _needed_values(derivative)]
            moved = _apply_derivative(derivative, cotangent.packed(), None, *given)
            backward.add(traced, Cotangent.unpacked(moved.values))
        return
    g, used = convert(cotangent.zeroed(), dtype), None
    if routine is MATMUL and cotangent.mask is not None:
        # The rows of the first operand, and the columns of the second, that the result depends on.
        used = [utility.any(cotangent.mask, axis=axis, keepdims=True) for axis in (-1, -2)]
    for traced, index, derivative in call.wanted(backward):
        needed = _needed_values(derivative)
        given = [call.value(each) for each in needed]
        if routine is CONVOLVE and cotangent.mask is not None:
            size, mask = traced.region.size, cotangent.mask
            other, margins = conjugate(given[0]), given[1]
            backward.add(traced, convolution.masked_gradient(index, size, g, mask, other, margins))
            continue
        if used:
            given = [where(used[each], x, 0.0) for each, x in zip(needed, given)]
        gradient = _apply_derivative(derivative, g, None, *given)
        backward.add(traced, gradient.only_where(used[index]) if used else gradient)
