"""Records and differentiates reductions and library calls.

Their formulas come from the ``derivative`` field of each operation's record.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any

from gparray._autodiff import convolution
from gparray._autodiff.backward import Accumulator, BackwardPass
from gparray._autodiff.calls import Call, apply_derivative, needed_values, record_call
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.routines.matrices import conjugate
from gparray._autodiff.tape import Traced, TracedOperands
from gparray._core.dtypes import DType, widened
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import utility
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.manipulation import broadcast_to, flip, reshape
from gparray._functions.standard.statistical import cumulative_sum
from gparray._ops.library import CONVOLVE, MATMUL, Library
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array


def record_reduction(
    operation: Reduction, along: Along, x: Array, traced: Traced, result: Array
) -> None:
    rule = partial(_reduction_backward, operation, along.axes)
    record_call(operation, [x], [traced], result, rule)


def _reduction_backward(
    operation: Reduction,
    axes: tuple[int, ...],
    call: Call,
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
            for each in needed_values(derivative)
        ]
        if operation.scan and g.mask is not None:
            # An infinite factor outside the mask would turn the earlier elements' gradients to NaN.
            given = [where(g.mask, each, 1.0) for each in given]
        gradient = apply_derivative(derivative, convert(g.values, dtype), g.mask, [*given, axes])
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
    record_call(routine, operands, traced_operands, result, rule)


def _library_backward(
    routine: Library, dtype: DType, call: Call, accumulator: Accumulator, backward: BackwardPass
) -> None:
    cotangent = accumulator.cotangent()
    if routine.moves_cotangent:
        for traced, _, derivative in call.wanted(backward):
            given = [call.value(each) for each in needed_values(derivative)]
            moved = apply_derivative(derivative, cotangent.packed(), None, given)
            backward.add(traced, Cotangent.unpacked(moved.values))
        return
    g, used = convert(cotangent.zeroed(), dtype), None
    if routine is MATMUL and cotangent.mask is not None:
        # The rows of the first operand, and the columns of the second, that the result depends on.
        used = [utility.any(cotangent.mask, axis=axis, keepdims=True) for axis in (-1, -2)]
    for traced, index, derivative in call.wanted(backward):
        needed = needed_values(derivative)
        given = [call.value(each) for each in needed]
        if routine is CONVOLVE and cotangent.mask is not None:
            size, mask = traced.region.size, cotangent.mask
            other, margins = conjugate(given[0]), given[1]
            backward.add(traced, convolution.masked_gradient(index, size, g, mask, other, margins))
            continue
        if used:
            given = [where(used[each], x, 0.0) for each, x in zip(needed, given)]
        gradient = apply_derivative(derivative, g, None, given)
        backward.add(traced, gradient.only_where(used[index]) if used else gradient)
