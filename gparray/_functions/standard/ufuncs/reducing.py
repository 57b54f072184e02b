"""The methods ``reduce`` and ``accumulate``.

A function with no reduction of its own combines elements in pairs, which takes a few kernels for
each doubling of the axis. One that cannot be reordered takes a step for each element of the axis.
"""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from gparray._core.dtypes import BOOL, DType, to_dtype
from gparray._core.shapes import IntsLike, to_axes, to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array, as_result, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import check_out, into, only_out, to_mask, working_dtype
from gparray._functions.execution import evaluate
from gparray._functions.standard import statistical, utility
from gparray._functions.standard.creation import empty, empty_like
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import broadcast_to, moveaxis, reshape
from gparray._functions.standard.reducing import total_dtype
from gparray._functions.standard.ufuncs.calling import Definition, Out, Where
from gparray._ops import elementwise as ops
from gparray._runtime import Array, apply


class _Identity:
    def __repr__(self) -> str:
        return "<identity>"


# The default of ``initial``. None means to start from the first element.
IDENTITY: object = _Identity()

_LOGICAL = (ops.LOGICAL_AND, ops.LOGICAL_OR, ops.LOGICAL_XOR)
_REDUCTIONS: dict[ops.Elementwise | None, Callable[[Array, tuple[int, ...]], Array]] = {
    ops.ADD: lambda x, axes: statistical.sum(x, axes, x.dtype),
    ops.MULTIPLY: lambda x, axes: statistical.prod(x, axes, x.dtype),
    ops.MAXIMUM: statistical.max,
    ops.MINIMUM: statistical.min,
    ops.LOGICAL_AND: utility.all,
    ops.LOGICAL_OR: utility.any,
    ops.LOGICAL_XOR: lambda x, axes: statistical.sum(x, axes) % 2 == 1,
}
_SCANS: dict[ops.Elementwise | None, Callable[..., Array]] = {
    ops.ADD: statistical.cumulative_sum,
    ops.MULTIPLY: statistical.cumulative_prod,
}


def result_dtype(function: Definition, beside: Array, *given: DType) -> DType:
    """The dtype of the function's result for these dtypes, or its error for them."""
    dtype: DType = function.compute(*(empty(0, each, device=beside.device) for each in given)).dtype
    return dtype


def prepared(
    function: Definition, caller: str, array: ArrayLike, dtype: DTypeLike | None, out: Out
) -> tuple[Array, Array | None]:
    """The input in the dtype in which NumPy would combine it, and the array to store results in."""
    x, target = as_array(array), only_out(out)
    target = None if target is None else check_out(target)
    if function.operation in _LOGICAL:
        return convert(x, BOOL), target
    if dtype is not None:
        wanted = to_dtype(dtype)
    elif target is not None:
        wanted = working_dtype(x.dtype, target)
    else:
        wanted = total_dtype(caller, x.dtype, None) if function.operation in _SCANS else x.dtype
    if function.operation not in _REDUCTIONS:
        found = result_dtype(function, x, wanted, wanted)
        if found != wanted and (found == BOOL or dtype is not None):
            raise TypeError(
                f"{caller}: operands of {wanted} give {found}, which cannot be combined"
            )
        wanted = found
    return convert(x, wanted), target


def reduce(
    function: Definition,
    array: ArrayLike,
    axis: IntsLike | None,
    dtype: DTypeLike | None,
    out: Out,
    keepdims: bool,
    initial: Any,
    where: Where,
) -> Array:
    caller = f"{function.name}.reduce"
    x, target = prepared(function, caller, array, dtype, out)
    is_all = axis is None or (not x.ndim and axis in (0, -1))
    axes = tuple(range(x.ndim) if axis is None or is_all else sorted(to_axes(caller, axis, x.ndim)))
    if len(axes) > 1 and not function.is_reorderable:
        raise ValueError(f"{caller} depends on the order, so it takes one axis, not {axes}")
    is_empty = not math.prod(x.shape[each] for each in axes)
    start = None
    if initial is IDENTITY:
        is_needed = is_empty or where is not True or function.operation not in _REDUCTIONS
        start = _identity(function, x) if is_needed else None
    elif initial is not None:
        start = reshape(convert(initial, x.dtype, x._backend), ())
    if start is None and (is_empty or where is not True):
        cause = "an empty axis" if is_empty else "where"
        raise ValueError(f"{caller} has no identity to start from, so {cause} needs initial")
    mask = None if where is True else broadcast_to(to_mask(caller, where, x), x.shape)

    kept = [extent for each, extent in enumerate(x.shape) if each not in axes]
    if is_empty:
        result = apply(ops.COPY, broadcast_to(start, kept))
    elif function.is_reorderable:
        if mask is not None:
            neutral = _identity(function, x)
            x = apply(ops.WHERE, mask, x, start if neutral is None else neutral)
        own = _REDUCTIONS.get(function.operation)
        result = own(x, axes) if own else _in_pairs(function, _lines(x, axes))
        result = result if start is None else function.compute(start, result)
    elif function.operation is ops.SUBTRACT and mask is None:
        lines = _lines(x, axes)
        first, rest = (lines[0], lines[1:]) if start is None else (start, lines)
        result = first - statistical.sum(rest, 0, x.dtype)
    else:
        result = _in_turn(function, _lines(x, axes), start, mask, axes)
    if keepdims:
        result = reshape(result, [1 if each in axes else n for each, n in enumerate(x.shape)])
    return into(target, as_result(result))


def _identity(function: Definition, x: Array) -> Array | None:
    if function.identity is None:
        return None
    return convert(convert(function.identity, backend=x._backend), x.dtype)


def _lines(x: Array, axes: tuple[int, ...]) -> Array:
    """``x`` with these axes merged into its first."""
    moved = moveaxis(x, axes, range(len(axes)))
    return reshape(moved, (math.prod(moved.shape[: len(axes)]), *moved.shape[len(axes) :]))


def _in_pairs(function: Definition, lines: Array) -> Array:
    while len(lines) > 1:
        half = len(lines) // 2
        combined = function.compute(lines[:half], lines[-half:])
        if len(lines) % 2:
            combined[0] = function.compute(combined[0], lines[half])
        evaluate(combined)
        lines = combined
    return apply(ops.COPY, lines[0])


def _in_turn(
    function: Definition,
    lines: Array,
    start: Array | None,
    mask: Array | None,
    axes: tuple[int, ...],
) -> Array:
    total = apply(ops.COPY, lines[0]) if start is None else start
    masks = None if mask is None else _lines(mask, axes)
    for place in range(start is None, len(lines)):
        combined = function.compute(total, lines[place])
        total = combined if masks is None else apply(ops.WHERE, masks[place], combined, total)
    return total


def accumulate(
    function: Definition, array: ArrayLike, axis: int, dtype: DTypeLike | None, out: Out
) -> Array:
    caller = f"{function.name}.accumulate"
    x, target = prepared(function, caller, array, dtype, out)
    if not x.ndim:
        raise TypeError(f"{caller} needs one axis or more, not a 0-d array")
    axis = to_axis(caller, 0 if axis is None and x.ndim == 1 else axis, x.ndim)
    if (scan := _SCANS.get(function.operation)) is not None:
        return into(target, scan(x, axis=axis, dtype=x.dtype))
    lines = moveaxis(x, axis, 0)
    if function.operation is ops.SUBTRACT:
        prefixes = statistical.cumulative_sum(
            concat([lines[:1], -lines[1:]]), axis=0, dtype=x.dtype
        )
    elif function.is_reorderable:
        prefixes = _scan_in_pairs(function, lines)
    else:
        prefixes = apply(ops.COPY, lines)
        for place in range(1, len(lines)):
            prefixes[place] = function.compute(prefixes[place - 1], lines[place])
    return into(target, ordered_like(moveaxis(prefixes, 0, axis), x))


def _scan_in_pairs(function: Definition, lines: Array) -> Array:
    """The scan of the neighbouring pairs gives every second prefix, and those give the others."""
    if len(lines) < 2:
        return apply(ops.COPY, lines)
    odd = _scan_in_pairs(function, function.compute(lines[:-1:2], lines[1::2]))
    prefixes = empty_like(lines)
    prefixes[0], prefixes[1::2] = lines[0], odd
    prefixes[2::2] = function.compute(odd[: (len(lines) - 1) // 2], lines[2::2])
    return prefixes
