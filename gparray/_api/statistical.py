"""The standard's statistical functions. By default they reduce all axes."""

import math
from typing import Any

from numpy.typing import DTypeLike

from gparray._api.array import Array
from gparray._api.conversion import ArrayLike, as_array
from gparray._api.creation import allocate
from gparray._api.dispatch import write
from gparray._api.manipulation import reshape, sliced
from gparray._api.ranges import to_real
from gparray._api.reducing import Axes, cast, floating_dtype, require_real, result, total_dtype
from gparray._core import dtypes
from gparray._core.shapes import IntsLike, to_axis, with_extent
from gparray._engine.forms import Along
from gparray._engine.operands import Fused
from gparray._ops import reductions
from gparray._ops.elementwise import CAST_TO, DIVIDE, DIVIDE_PARTS, SQRT
from gparray._ops.reductions import Reduction


def accumulate(
    caller: str, operation: Reduction, x: ArrayLike, axis: Any, dtype: Any, keepdims: bool
) -> Array:
    array = as_array(x)
    wanted = total_dtype(caller, array.dtype, dtype)
    axes = Axes(caller, array.shape, axis, keepdims)
    empty = 0 if operation is reductions.SUM else 1
    return result(axes.reduce(operation, cast(array, wanted), empty), wanted)


def sum(
    x: ArrayLike,
    /,
    *,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum. Integers widen to 64 bits unless ``dtype`` is given."""
    return accumulate("sum", reductions.SUM, x, axis, dtype, keepdims)


def prod(
    x: ArrayLike,
    /,
    *,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    keepdims: bool = False,
) -> Array:
    """The product. Integers widen to 64 bits unless ``dtype`` is given."""
    return accumulate("prod", reductions.PROD, x, axis, dtype, keepdims)


def _extreme(operation: Reduction, x: ArrayLike, axis: IntsLike | None, keepdims: bool) -> Array:
    array = as_array(x)
    require_real(operation.name, array)
    axes = Axes(operation.name, array.shape, axis, keepdims)
    return result(axes.reduce(operation, array, None), array.dtype)


def max(x: ArrayLike, /, *, axis: IntsLike | None = None, keepdims: bool = False) -> Array:
    """The largest value, or NaN if there is one."""
    return _extreme(reductions.MAX, x, axis, keepdims)


def min(x: ArrayLike, /, *, axis: IntsLike | None = None, keepdims: bool = False) -> Array:
    """The smallest value, or NaN if there is one."""
    return _extreme(reductions.MIN, x, axis, keepdims)


def mean(x: ArrayLike, /, *, axis: IntsLike | None = None, keepdims: bool = False) -> Array:
    """The arithmetic mean. Integers give float64."""
    array = as_array(x)
    dtype, axes = floating_dtype(array.dtype), Axes("mean", array.shape, axis, keepdims)
    total = axes.reduce(reductions.SUM, cast(array, dtype), 0j if dtype in dtypes.COMPLEX else 0.0)
    return result(Fused(DIVIDE_PARTS, total, axes.count), dtype)


def _variance(caller: str, array: Array, axis: Any, correction: float, keepdims: bool) -> Fused:
    axes = Axes(caller, array.shape, axis, keepdims)
    freedom = float(axes.count - to_real(caller, "correction", correction))
    spread = axes.reduce(reductions.SPREAD, array, math.nan)
    return Fused(DIVIDE, spread, freedom if freedom > 0 else math.nan)


def var(
    x: ArrayLike,
    /,
    *,
    axis: IntsLike | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """The squared deviations from the mean, over ``N - correction``; NaN unless that is above 0."""
    array = as_array(x)
    variance = _variance("var", array, axis, correction, keepdims)
    return result(variance, dtypes.component_dtype(floating_dtype(array.dtype)))


def std(
    x: ArrayLike,
    /,
    *,
    axis: IntsLike | None = None,
    correction: float = 0.0,
    keepdims: bool = False,
) -> Array:
    """The square root of ``var``."""
    array = as_array(x)
    deviation = Fused(SQRT, _variance("std", array, axis, correction, keepdims))
    return result(deviation, dtypes.component_dtype(floating_dtype(array.dtype)))


def _scan(operation: Reduction, x: ArrayLike, axis: Any, dtype: Any, initial: int | None) -> Array:
    caller, array = operation.name, as_array(x)
    if axis is None and array.ndim > 1:
        raise ValueError(f"{caller} needs an axis for an array of shape {array.shape}")
    array = array if array.ndim else reshape(array, 1)
    axis = to_axis(caller, 0 if axis is None else axis, array.ndim)
    wanted = total_dtype(caller, array.dtype, dtype)
    prefixes = Fused(operation, cast(array, wanted), along=Along((axis,)))
    if initial is None:
        return result(prefixes, wanted)
    shape = with_extent(array.shape, axis, array.shape[axis] + 1)
    out = allocate(caller, shape, wanted, array._storage.backend, array.strides)
    sliced(out, axis, slice(1))[...] = initial
    write(sliced(out, axis, slice(1, None)), CAST_TO[wanted], prefixes)
    return out


def cumulative_sum(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis, after a 0 if ``include_initial``."""
    return _scan(reductions.CUMULATIVE_SUM, x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis, after a 1 if ``include_initial``."""
    return _scan(reductions.CUMULATIVE_PROD, x, axis, dtype, 1 if include_initial else None)
