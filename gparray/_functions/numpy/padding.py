"""Extending an array at its edges."""

from typing import Any, Literal

import numpy as np

from gparray._core.dtypes import HostArray
from gparray._core.shapes import broadcasts_to
from gparray._core.strides import lies_in_order
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard.creation import empty
from gparray._functions.standard.elementwise import clip, minimum
from gparray._functions.standard.indexing import take
from gparray._functions.standard.manipulation import broadcast_to, sliced
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array

MODES = ("constant", "edge", "reflect", "symmetric", "wrap")


def pad(
    array: ArrayLike,
    pad_width: Any,
    mode: Literal["constant", "edge", "reflect", "symmetric", "wrap"] = "constant",
    *,
    constant_values: ArrayLike | None = None,
) -> Array:
    """A copy with elements added at both ends of each axis, in one of five of NumPy's modes."""
    x = as_array(array)
    if mode not in MODES:
        raise ValueError(f"pad: mode must be one of {', '.join(MODES)}, not {mode!r}")
    if constant_values is not None and mode != "constant":
        raise ValueError(f"pad: mode {mode!r} takes no constant_values")
    widths = _read_widths(pad_width, x.ndim)
    if mode == "constant":
        return _in_order_of(
            x, _pad_with(x, widths, 0 if constant_values is None else constant_values)
        )
    result = convert(x, copy=True)
    for axis, (before, after) in enumerate(widths):
        if before or after:
            if not x.shape[axis]:
                raise ValueError(f"pad: mode {mode!r} cannot extend the empty axis {axis}")
            indices = arange(-before, x.shape[axis] + after, device=x.device)
            result = take(result, _input_indices(indices, x.shape[axis], mode), axis=axis)
    return _in_order_of(x, result)


def _in_order_of(x: Array, result: Array) -> Array:
    """The result in Fortran order if ``x`` is, and otherwise in C order, as in NumPy."""
    is_fortran = lies_in_order(x.shape[::-1], x.strides[::-1], x.itemsize)
    is_c = lies_in_order(x.shape, x.strides, x.itemsize)
    return ordered_like(result.T).T if is_fortran and not is_c else ordered_like(result)


def _read_widths(given: Any, ndim: int) -> list[list[int]]:
    widths: HostArray = to_numpy(given)
    if widths.dtype.kind not in "iu":
        raise TypeError(f"pad: pad_width must hold integers, not {widths.dtype}")
    _check_pairs("pad_width", widths.shape, ndim)
    if (widths < 0).any():
        raise ValueError(f"pad: pad_width must not be negative, but is {widths.tolist()}")
    pairs: list[list[int]] = np.broadcast_to(widths, (ndim, 2)).tolist()
    return pairs


def _check_pairs(what: str, shape: tuple[int, ...], ndim: int) -> None:
    if not broadcasts_to(shape, (ndim, 2)):
        raise ValueError(f"pad: {what} of shape {shape} gives no pair for each of {ndim} axes")


def _pad_with(x: Array, widths: list[list[int]], given: ArrayLike) -> Array:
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


def _input_indices(indices: Array, extent: int, mode: str) -> Array:
    """Maps indices that may lie outside an axis to the elements that this mode copies there."""
    if mode == "edge" or extent == 1:
        return clip(indices, 0, extent - 1)
    if mode == "wrap":
        return indices % extent
    is_end_repeated = mode == "symmetric"
    period = 2 * (extent - 1 + is_end_repeated)
    phases = indices % period
    return minimum(phases, period - is_end_repeated - phases)
