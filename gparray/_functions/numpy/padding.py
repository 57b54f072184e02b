"""Extending an array at its edges."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, cast_scalar, check_cast
from gparray._core.dtypes import HostArray
from gparray._core.promotion import common_dtype
from gparray._core.shapes import broadcasts_to, to_axis, with_extent
from gparray._core.strides import lies_in_order
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.foreign import as_plain_number
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.numpy.quantiles import median
from gparray._functions.standard import elementwise, statistical, utility
from gparray._functions.standard.creation import empty
from gparray._functions.standard.indexing import take
from gparray._functions.standard.joining import concat, shifted
from gparray._functions.standard.manipulation import (
    broadcast_to,
    flip,
    laid_along,
    moveaxis,
    sliced,
)
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array

_Widths: TypeAlias = list[list[int]]  # Before and after, for each axis.

_STATISTICS: dict[str, Callable[..., Array]] = {
    "maximum": statistical.max,
    "mean": statistical.mean,
    "median": median,
    "minimum": statistical.min,
}
# Each mode, and the keyword that it takes.
_KEYWORDS = {
    "constant": "constant_values",
    "edge": None,
    "empty": None,
    "linear_ramp": "end_values",
    "reflect": "reflect_type",
    "symmetric": "reflect_type",
    "wrap": None,
} | dict.fromkeys(_STATISTICS, "stat_length")
MODES = sorted(_KEYWORDS)


def pad(
    array: ArrayLike, pad_width: Any, mode: str | Callable[..., object] = "constant", **kwargs: Any
) -> Array:
    """A copy with elements added at both ends of each axis, in any of NumPy's modes.

    The keywords are ``constant_values``, ``end_values``, ``stat_length`` and ``reflect_type``.
    """
    x = array if isinstance(array, Array) else as_array(array)
    widths = _read_widths(pad_width, x.ndim)
    if callable(mode):
        return _pad_by_function(x, widths, mode, kwargs)
    if mode not in MODES:
        raise ValueError(f"pad: {mode!r} is not supported; mode must be one of {MODES}")
    option = kwargs.pop(_KEYWORDS[mode] or "", None)
    if unknown := [name for name, value in kwargs.items() if value is not None]:
        raise ValueError(f"pad: unsupported keyword arguments for mode {mode!r}: {unknown}")
    if mode in ("constant", "empty"):
        return _in_order_of(x, _pad_with(x, widths, 0 if option is None else option))
    for axis, pair in enumerate(widths):
        if any(pair) and not x.shape[axis]:
            raise ValueError(f"pad: mode {mode!r} can't extend empty axis {axis}")
    if not x.size:
        return _in_order_of(x, _pad_with(x, widths, 0))
    if mode == "linear_ramp":
        result = _pad_with_ramps(x, widths, 0 if option is None else option)
    elif mode in _STATISTICS:
        result = _pad_with_statistic(x, widths, mode, option)
    elif option == "odd":
        result = _pad_odd(x, widths, mode == "symmetric")
    elif option in (None, "even"):
        result = _pad_with_copies(x, widths, mode)
    else:
        raise ValueError(f"pad: reflect_type must be 'even' or 'odd', not {option!r}")
    return _in_order_of(x, shifted("edge", x, ()) if result is x else result)


def _in_order_of(x: Array, result: Array) -> Array:
    """The result in Fortran order if ``x`` is, and otherwise in C order, as in NumPy."""
    is_c = lies_in_order(x.shape, x.strides, x.itemsize)
    if not is_c and lies_in_order(x.shape[::-1], x.strides[::-1], x.itemsize):
        return ordered_like(result.T).T
    is_done = lies_in_order(result.shape, result.strides, x.itemsize)
    return result if is_done else ordered_like(result)


def _read_widths(given: Any, ndim: int) -> _Widths:
    if type(given) is int and given >= 0:
        return [[given, given]] * ndim
    if isinstance(given, dict):
        pairs = [[0, 0]] * ndim
        for axis, pair in given.items():
            pairs[to_axis("pad", axis, ndim)] = _read_widths(pair, 1)[0]
        return pairs
    widths: HostArray = to_numpy(given)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad: pad_width must hold integers, not {widths.dtype}")
    return _lengths("pad_width", widths, ndim)


def _lengths(what: str, given: HostArray, ndim: int) -> _Widths:
    _check_pairs(what, given.shape, ndim)
    pairs: _Widths = np.broadcast_to(given, (ndim, 2)).tolist()
    if given.size and given.min() < 0:
        raise ValueError(f"pad: {what} can't contain negative values, but is {given.tolist()}")
    return pairs


def _check_pairs(what: str, shape: tuple[int, ...], ndim: int) -> None:
    if not broadcasts_to(shape, (ndim, 2)):
        raise ValueError(f"pad: {what} of shape {shape} gives no pair for each of {ndim} axes")


def _shift(mode: str, x: Array, widths: _Widths, *fill: np.generic) -> Array:
    axes = [(a, -pair[0], sum(pair) + x.shape[a]) for a, pair in enumerate(widths) if any(pair)]
    return shifted(mode, x, tuple(axes), *fill)


def _pad_with(x: Array, widths: _Widths, given: ArrayLike) -> Array:
    number = None if isinstance(given, Array) else as_plain_number(given)
    if number is not None and x.size:
        check_cast(SCALAR_DTYPES[type(number)], x.dtype)
        return _shift("constant", x, widths, cast_scalar(number, x.dtype))
    values = convert(given, x.dtype, x._backend)
    _check_pairs("constant_values", values.shape, x.ndim)
    values = broadcast_to(values, (x.ndim, 2))
    shape = [before + extent + after for extent, (before, after) in zip(x.shape, widths)]
    result = empty(shape, dtype=x.dtype, device=x.device)
    result[tuple(slice(pair[0], pair[0] + n) for n, pair in zip(x.shape, widths))] = x
    for axis, (before, _) in enumerate(widths):  # In a corner, the later axis's value wins.
        sliced(result, axis, slice(before))[...] = values[axis, 0, ...]
        sliced(result, axis, slice(before + x.shape[axis], None))[...] = values[axis, 1, ...]
    return result


def _pad_with_copies(x: Array, widths: _Widths, mode: str) -> Array:
    """A move pads the axes that need at most one period, and a gather each of the others."""
    near = []
    for axis, (extent, (before, after)) in enumerate(zip(x.shape, widths)):
        is_near = mode == "edge" or max(before, after) <= extent - (mode == "reflect")
        near.append([before, after] if is_near else [0, 0])
        if not is_near:
            indices = arange(-before, extent + after, device=x.device)
            x = take(x, _input_indices(indices, extent, mode), axis=axis)
    return _shift(mode, x, near)


def _input_indices(indices: Array, extent: int, mode: str) -> Array:
    """Maps indices that may lie outside an axis to the elements that this mode copies there."""
    if mode == "wrap" or extent == 1:
        return indices % extent
    is_end_repeated = mode == "symmetric"
    period = 2 * (extent - 1 + is_end_repeated)
    phases = indices % period
    return elementwise.minimum(phases, period - is_end_repeated - phases)


def _between(before: Array, x: Array, after: Array, axis: int, widths: list[int]) -> Array:
    """``x`` with these values, cast and broadcast, at the two ends of an axis."""
    first, last = [
        broadcast_to(convert(values, x.dtype), with_extent(x.shape, axis, width))
        for values, width in zip((before, after), widths)
    ]
    return concat([first, x, last], axis=axis)


def _ends(x: Array, axis: int) -> tuple[Array, Array]:
    return sliced(x, axis, slice(1)), sliced(x, axis, slice(-1, None))


def _pad_odd(x: Array, widths: _Widths, is_end_repeated: bool) -> Array:
    """Reflects through the end's value. As in NumPy, each round reflects all whole periods."""
    skip = int(not is_end_repeated)
    for axis, (extent, (before, after)) in enumerate(zip(x.shape, widths)):
        if extent == 1 and (before or after):
            x = _between(x, x, x, axis, [before, after])
        while extent > 1 and (before or after):
            most = (x.shape[axis] - skip) // (extent - skip) * (extent - skip)
            counts = [min(before, most), min(after, most)]
            head = flip(sliced(x, axis, slice(skip, skip + counts[0])), axis)
            tail = sliced(flip(x, axis), axis, slice(skip, skip + counts[1]))
            first, last = _ends(x, axis)
            x = _between(2 * first - head, x, 2 * last - tail, axis, counts)
            before, after = before - counts[0], after - counts[1]
    return x


def _pad_with_ramps(x: Array, widths: _Widths, end_values: Any) -> Array:
    given = to_numpy(end_values)
    _check_pairs("end_values", given.shape, x.ndim)
    pairs = np.broadcast_to(given, (x.ndim, 2))
    # One value or one pair takes part in promotion, where NumPy makes Python numbers of any others.
    is_typed = given.size <= 2 and given.shape != (2, 1)
    for axis, (pair, ends) in enumerate(zip(widths, pairs if is_typed else pairs.tolist())):
        if any(pair):
            head, tail = map(_ramp, ends, _ends(x, axis), pair, (axis, axis))
            x = _between(head, x, flip(tail, axis), axis, pair)
    return x


def _ramp(start: Any, edge: Array, count: int, axis: int) -> Array:
    """The steps from a number towards the edge's values, rounded as ``numpy.linspace`` does."""
    dtype = common_dtype([edge.dtype, getattr(start, "dtype", type(start)), float])
    steps = convert(arange(count, device=edge.device), dtype)
    steps = laid_along(steps, axis, edge.ndim)
    rise = convert(edge, dtype) - start
    slope = rise / count
    is_flat = utility.any(slope == 0)  # A slope may have underflowed.
    values = elementwise.where(is_flat, steps / count * rise, steps * slope) + start
    return elementwise.floor(values) if edge.dtype in dtypes.INTEGRAL else values


def _pad_with_statistic(x: Array, widths: _Widths, mode: str, stat_length: Any) -> Array:
    lengths = [[extent, extent] for extent in x.shape]
    if stat_length is not None:
        lengths = _lengths("stat_length", np.rint(to_numpy(stat_length)).astype(np.intp), x.ndim)
    if mode in ("maximum", "minimum") and not all(map(all, lengths)):
        raise ValueError("pad: stat_length of 0 yields no value for padding")
    for axis, (pair, (first, last)) in enumerate(zip(widths, lengths)):
        if any(pair):
            parts = slice(first), slice(max(x.shape[axis] - last, 0), None)
            head = tail = _statistic(mode, sliced(x, axis, parts[0]), axis)
            if min(first, last) < x.shape[axis]:
                tail = _statistic(mode, sliced(x, axis, parts[1]), axis)
            x = _between(head, x, tail, axis, pair)
    return x


def _statistic(mode: str, x: Array, axis: int) -> Array:
    values = _STATISTICS[mode](x, axis=axis, keepdims=True)
    return elementwise.round(values) if x.dtype in dtypes.INTEGRAL else values


def _pad_by_function(
    x: Array, widths: _Widths, function: Callable[..., object], options: dict[str, Any]
) -> Array:
    """Pads with zeros, and then lets the function change each line along each axis in place."""
    result = _in_order_of(x, _pad_with(x, widths, 0))
    for axis, pair in enumerate(widths):
        lines = moveaxis(result, axis, -1)
        for index in np.ndindex(lines.shape[:-1]):
            function(lines[(*index, ...)], tuple(pair), axis, options)
    return result
