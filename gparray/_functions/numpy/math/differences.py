"""Finite differences, the trapezoidal rule, and phase unwrapping."""

import math
from typing import Any

from gparray._core import dtypes
from gparray._core.shapes import IntsLike, to_axes, to_axis
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array_beside,
    convert,
    to_operands,
)
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import check_casting
from gparray._functions.numpy.logic import metadata
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.elementwise import where
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import laid_along, reshape, sliced
from gparray._functions.standard.reducing import floating_dtype
from gparray._runtime import Array


def _part(x: Array, axis: int, start: int | None, stop: int | None) -> Array:
    return sliced(x, axis, slice(start, stop))


def _spacing(x: Array, axis: int, given: ArrayLike) -> Any:
    """The distance between neighbours: one number if it is constant, and else an array."""
    _, (_, points) = to_operands("gradient", [x, given])
    if not getattr(points, "ndim", 0):
        return points
    if points.shape != (x.shape[axis],):
        raise ValueError(
            f"gradient: coordinates of shape {points.shape} do not fit axis {axis} of {x.shape}"
        )
    gaps = utility.diff(convert(points, floating_dtype(points.dtype)))
    return gaps[0] if utility.all(gaps == gaps[0]) else laid_along(gaps, axis, x.ndim)


def _parabola_slope(x: Array, axis: int, gaps: Array, node: int) -> Array:
    """The slope, at its first, second or third node, of the parabola through each three points."""
    left, right = _part(gaps, axis, None, -1), _part(gaps, axis, 1, None)
    span = left + right
    if node == 0:
        weights = -(left + span) / (left * span), span / (left * right), -left / (right * span)
    elif node == 1:
        middle = (right - left) / (left * right)
        weights = -right / (left * span), middle, left / (right * span)
    else:
        weights = right / (left * span), -span / (left * right), (right + span) / (right * span)
    return _weighted(x, axis, *weights)


def _weighted(x: Array, axis: int, first: Any, second: Any, third: Any) -> Array:
    before, here, after = _part(x, axis, None, -2), _part(x, axis, 1, -1), _part(x, axis, 2, None)
    total: Array = first * before + second * here + third * after
    return total


def _derivative(x: Array, axis: int, spacing: ArrayLike, edge_order: int) -> Array:
    if x.shape[axis] <= edge_order:
        raise ValueError(
            f"gradient: axis {axis} of shape {x.shape} needs {edge_order + 1} elements or more"
        )
    gaps = _spacing(x, axis, spacing)
    head, tail = _part(x, axis, None, edge_order + 1), _part(x, axis, -edge_order - 1, None)
    if is_even := not getattr(gaps, "ndim", 0):
        inner = (_part(x, axis, 2, None) - _part(x, axis, None, -2)) / (2.0 * gaps)
        head_gaps = tail_gaps = gaps
    else:
        inner = _parabola_slope(x, axis, gaps, 1)
        head_gaps = _part(gaps, axis, None, edge_order)
        tail_gaps = _part(gaps, axis, -edge_order, None)
    if edge_order == 1:
        first = utility.diff(head, axis=axis) / head_gaps
        last = utility.diff(tail, axis=axis) / tail_gaps
    elif is_even:
        first = _weighted(head, axis, -1.5 / gaps, 2.0 / gaps, -0.5 / gaps)
        last = _weighted(tail, axis, 0.5 / gaps, -2.0 / gaps, 1.5 / gaps)
    else:
        first = _parabola_slope(head, axis, head_gaps, 0)
        last = _parabola_slope(tail, axis, tail_gaps, 2)
    return ordered_like(concat([convert(each, x.dtype) for each in (first, inner, last)], axis), x)


def gradient(
    f: ArrayLike, *varargs: ArrayLike, axis: IntsLike | None = None, edge_order: int = 1
) -> Any:
    """The derivative along each axis by central differences, and one-sided ones at the ends.

    ``varargs`` gives one spacing for all axes, or for each a spacing or the points' coordinates.
    Coordinates make this wait for the device. Several axes give a tuple of arrays.
    """
    x = as_array_beside("gradient", f, *varargs)
    axes = range(x.ndim) if axis is None else to_axes("gradient", axis, x.ndim)
    spacings = varargs or (1.0,)
    if len(spacings) == 1 and not metadata.ndim(spacings[0]):
        spacings *= len(axes)
    if len(spacings) != len(axes):
        raise TypeError(f"gradient: {len(spacings)} spacings for {len(axes)} axes")
    if edge_order not in (1, 2):
        raise ValueError(f"gradient: edge_order must be 1 or 2, not {edge_order!r}")
    if x.dtype == dtypes.BOOL and axes:
        raise TypeError("gradient cannot subtract bools; convert them with astype(x, float64)")
    x = convert(x, floating_dtype(x.dtype))
    slopes = tuple(_derivative(x, *pair, edge_order) for pair in zip(axes, spacings))
    return slopes[0] if len(slopes) == 1 else slopes


def ediff1d(
    ary: ArrayLike, to_end: ArrayLike | None = None, to_begin: ArrayLike | None = None
) -> Array:
    """The differences between neighbours in the flattened array, between any given ends."""
    x = as_array_beside("ediff1d", ary, to_end, to_begin)
    flat = reshape(x, x.size)
    parts = [flat[1:] - flat[:-1]]
    for place, given in ((1, to_end), (0, to_begin)):
        if given is not None:
            end = as_array_beside("ediff1d", given, x)
            check_casting("ediff1d", end.dtype, x.dtype, "same_kind")
            parts.insert(place, convert(end, x.dtype))
    return parts[0] if len(parts) == 1 else concat(parts, axis=None)


def trapezoid(
    y: ArrayLike, x: ArrayLike | None = None, dx: ArrayLike = 1.0, axis: int = -1
) -> Array:
    """The integral along an axis by the trapezoidal rule, at the points ``x`` or ``dx`` apart."""
    heights, widths = as_array_beside("trapezoid", y, x, dx), dx
    own_axis = to_axis("trapezoid", axis, heights.ndim)
    if x is not None:
        points = as_array_beside("trapezoid", x, heights)
        if points.ndim == 1:
            widths = laid_along(utility.diff(points), own_axis, heights.ndim)
        else:
            widths = utility.diff(points, axis=axis)
    sums = _part(heights, axis, 1, None) + _part(heights, axis, None, -1)
    return statistical.sum(sums * widths / 2.0, axis)


def unwrap(
    p: ArrayLike,
    discont: ArrayLike | None = None,
    axis: int = -1,
    *,
    period: ArrayLike = 2 * math.pi,
) -> Array:
    """Adds multiples of ``period`` along an axis, so that no jump exceeds half of it.

    Jumps below ``discont`` are kept.
    """
    x = as_array_beside("unwrap", p, discont, period)
    _, (_, period) = to_operands("unwrap", [x, period])
    axis = to_axis("unwrap", axis, x.ndim)
    jumps = utility.diff(x, axis=axis)
    dtype = result_type(jumps, period)
    half = period // 2 if dtype in dtypes.INTEGRAL else period / 2
    wrapped = (jumps + half) % period - half
    # A jump of exactly half a period keeps its direction.
    wrapped = where((wrapped == -half) & (jumps > 0) & (2 * half == period), half, wrapped)
    is_kept = abs(jumps) < (period / 2 if discont is None else discont)
    shifts = statistical.cumulative_sum(where(is_kept, 0, wrapped - jumps), axis=axis)
    parts = _part(x, axis, None, 1), _part(x, axis, 1, None) + shifts
    return ordered_like(concat([convert(each, dtype) for each in parts], axis), x)
