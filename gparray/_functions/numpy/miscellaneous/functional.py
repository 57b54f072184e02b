"""Applying Python functions to the lines, the pieces or the elements of arrays."""

import operator
from collections.abc import Callable
from functools import reduce, update_wrapper
from typing import Any

import numpy as np

from gparray._backends.registry import HOST
from gparray._core.dtypes import BOOL
from gparray._core.shapes import IntsLike, to_axis, to_ints
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    convert,
    to_arrays,
    unscalar,
)
from gparray._functions.arguments.host_copies import warn_of_copy
from gparray._functions.numpy.io.files import on_device, on_host
from gparray._functions.standard.creation import zeros, zeros_like
from gparray._functions.standard.manipulation import expand_dims, moveaxis
from gparray._runtime import Array


def apply_along_axis(
    func1d: Callable[..., ArrayLike], axis: int, arr: ArrayLike, *args: Any, **kwargs: Any
) -> Array:
    """Calls a function on each line along an axis. Its result's axes take the place of that axis.

    Each line costs the launches of one call, so a function with an ``axis`` argument is faster.
    """
    x = as_array(arr)
    axis = to_axis("apply_along_axis", axis, x.ndim)
    lines, result = moveaxis(x, axis, -1), None
    for index in np.ndindex(lines.shape[:-1]):
        value = func1d(lines[(*index, ...)], *args, **kwargs)
        if result is None:
            first = as_array_beside("apply_along_axis", value, x)
            result = zeros(lines.shape[:-1] + first.shape, first.dtype, device=x.device)
        result[(*index, ...)] = value
    if result is None:
        raise ValueError(f"apply_along_axis: shape {x.shape} has no lines along axis {axis}")
    own_axes = range(x.ndim - 1, result.ndim)
    return moveaxis(result, own_axes, range(axis, axis + len(own_axes)))


def apply_over_axes(func: Callable[..., Array], a: ArrayLike, axes: IntsLike) -> Array:
    """Calls ``func(a, axis)`` for each axis in turn, and restores any axis that it removes."""
    x = as_array(a)
    for each in to_ints("apply_over_axes", "axes", axes):
        axis = to_axis("apply_over_axes", each, x.ndim)
        result = func(x, axis)
        if x.ndim - result.ndim not in (0, 1):
            raise ValueError(f"apply_over_axes: func made shape {result.shape} from {x.shape}")
        x = result if result.ndim == x.ndim else expand_dims(result, axis)
    return x


def piecewise(
    x: ArrayLike, condlist: ArrayLike, funclist: list[Any], *args: Any, **kw: Any
) -> Array:
    """Gives the elements under each condition the value of its function or constant.

    A later condition overrides an earlier one. The other elements get one further function, if
    there is one, or else zero. Each function gets only its elements, and so waits for the device.
    """
    points = unscalar(as_array(x))
    if isinstance(condlist, (list, tuple)) and all(getattr(c, "ndim", 0) for c in condlist):
        given = to_arrays("piecewise", [points, *condlist])[1][1:]
    else:
        stacked = as_array_beside("piecewise", condlist, points)
        is_single = stacked.ndim <= bool(points.ndim)
        given = [stacked] if is_single else list(stacked)
    masks = [convert(mask, BOOL) for mask in given]
    if len(funclist) == len(masks) + 1:
        masks.append(~reduce(operator.or_, masks))
    if len(funclist) != len(masks):
        raise ValueError(f"piecewise: {len(funclist)} functions for {len(masks)} conditions")
    result = zeros_like(points)
    for mask, function in zip(masks, funclist):
        if not callable(function):
            result[mask] = function
        elif (chosen := points[mask]).size:
            result[mask] = function(chosen, *args, **kw)
    return result


def _arrays_in(obj: Any) -> list[Array]:
    if type(obj) in (list, tuple):
        return [x for each in obj for x in _arrays_in(each)]
    return [obj] if isinstance(obj, Array) else []


class vectorize:
    """Wraps a function of numbers so that it takes arrays, as ``numpy.vectorize`` does.

    The function runs in Python once for each element, on the host. GPU arrays are copied there and
    back, with a ``HostCopyWarning``. Code on whole arrays is far faster.
    """

    def __init__(
        self, pyfunc: Callable[..., Any] | None = None, *options: Any, **keywords: Any
    ) -> None:
        self.pyfunc, self._options, self._keywords = pyfunc, options, keywords
        if pyfunc is not None:
            self._on_host = np.vectorize(self._call, *options, **keywords)
            update_wrapper(self, pyfunc, updated=())

    def _call(self, *args: Any, **kwargs: Any) -> Any:
        assert self.pyfunc is not None
        return on_host(self.pyfunc(*args, **kwargs))

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if self.pyfunc is None:  # It is a decorator with arguments.
            return vectorize(*args, *self._options, **self._keywords)
        arrays = _arrays_in([*args, *kwargs.values()])
        backend, _ = to_arrays("vectorize", arrays)
        if arrays and backend is not HOST:
            warn_of_copy(
                f"vectorize calls Python for each element, on a copy from {backend.device}"
            )
        result = self._on_host(*on_host(args), **{k: on_host(v) for k, v in kwargs.items()})
        if isinstance(result, tuple):
            return tuple(on_device(each, backend.device) for each in result)
        return on_device(result, backend.device)
