"""Medians, by sorting."""

import math

from gparray._api.array import Array
from gparray._api.conversion import ArrayLike, as_array, convert
from gparray._api.creation import full
from gparray._api.elementwise import isinf, isnan, maximum, where
from gparray._api.gathering import take_along_axis
from gparray._api.manipulation import moveaxis, reshape
from gparray._api.reducing import floating_dtype, require_real
from gparray._api.searching import count_nonzero
from gparray._api.sorting import sort
from gparray._core.dtypes import widened
from gparray._core.shapes import IntsLike, to_axes


def _median(caller: str, a: ArrayLike, axis: IntsLike | None, keepdims: bool) -> Array:
    x = as_array(a)
    require_real(caller, x)
    axes = tuple(range(x.ndim)) if axis is None else to_axes(caller, axis, x.ndim)
    dtype, count = floating_dtype(x.dtype), math.prod(x.shape[each] for each in axes)
    shape = [1 if k in axes else n for k, n in enumerate(x.shape) if keepdims or k not in axes]
    if not x.size:
        return full(shape, math.nan, dtype=dtype, device=x.device)
    lines = reshape(moveaxis(x, axes, range(-len(axes), 0)), (-1, count))
    ordered = convert(sort(lines, stable=False), widened(dtype))  # NaN sorts last.
    if caller == "median":
        low, high = ordered[:, (count - 1) // 2], ordered[:, count // 2]
        high = where(isnan(ordered[:, -1]), math.nan, high)
    else:
        counts = count_nonzero(~isnan(ordered), axis=1, keepdims=True)
        low, high = (take_along_axis(ordered, maximum(n // 2, 0)) for n in (counts - 1, counts))
    total = low + high
    return reshape(convert(where(isinf(total), low / 2 + high / 2, total / 2), dtype), shape)


def median(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The middle value, or the mean of the two; NaN if there is one. Integers give float64."""
    return _median("median", a, axis, keepdims)


def nanmedian(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The median of the values that are not NaN."""
    return _median("nanmedian", a, axis, keepdims)
