"""The standard's statistical functions. By default they reduce all axes."""

import math
from functools import partial
from typing import Any, Literal

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import DType, optional_dtype, to_dtype
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_axis, with_extent
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.outputs import check_out, into, working_dtype
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.manipulation import reshape, sliced
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import (
    Axes,
    cast,
    floating_dtype,
    reduction,
    require_real,
    total_dtype,
)
from gparray._ops import reductions
from gparray._ops.elementwise import CAST_TO, DIVIDE, DIVIDE_PARTS, NORM_SQRT
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array, Composite, Fused, apply, apply_reduction, write


def total_steps(operation: Reduction, x: Array, axes: Axes, dtype: DType | None) -> Fused:
    wanted = total_dtype(axes.caller, x.dtype, dtype)
    empty = 0 if operation is reductions.SUM else 1
    return cast(axes.reduce(operation, cast(x, wanted), empty), wanted)


def _extreme_steps(operation: Reduction, x: Array, axes: Axes) -> Fused:
    require_real(axes.caller, x)
    return cast(axes.reduce(operation, x, None), x.dtype)


def _mean_steps(x: Array, axes: Axes) -> Fused:
    dtype = floating_dtype(x.dtype)
    total = axes.reduce(reductions.SUM, cast(x, dtype), 0j if dtype in dtypes.COMPLEX else 0.0)
    return cast(Fused(DIVIDE_PARTS, total, axes.count), dtype)


def _spread_steps(is_root: bool, x: Array, axes: Axes, correction: float) -> Fused:
    freedom = float(axes.count - correction)
    spread = axes.reduce(reductions.SPREAD, x, math.nan)
    variance = Fused(DIVIDE, spread, freedom if freedom > 0 else math.nan)
    dtype = dtypes.component_dtype(floating_dtype(x.dtype))
    return cast(Fused(NORM_SQRT, variance) if is_root else variance, dtype)


def _scan_steps(
    operation: Reduction, caller: str, x: Array, axis: int, dtype: DType | None
) -> Fused:
    wanted = total_dtype(caller, x.dtype, dtype)
    return cast(Fused(operation, cast(x, wanted), along=Along((axis,))), wanted)


_SUM = reduction("sum", total_steps, reductions.SUM)
_PROD = reduction("prod", total_steps, reductions.PROD)
_MAX = reduction("max", _extreme_steps, reductions.MAX)
_MIN = reduction("min", _extreme_steps, reductions.MIN)
_MEAN = reduction("mean", _mean_steps)
_VAR = reduction("var", _spread_steps, False)
_STD = reduction("std", _spread_steps, True)
_CUMULATIVE_SUM = Composite("cumulative_sum", partial(_scan_steps, reductions.CUMULATIVE_SUM))
_CUMULATIVE_PROD = Composite("cumulative_prod", partial(_scan_steps, reductions.CUMULATIVE_PROD))


def _widened(x: ArrayLike, out: Array | None) -> ArrayLike:
    """``x`` in the precision of ``out``, if that is higher."""
    if out is None:
        return x
    array = as_array(x)
    precision = promote(floating_dtype(array.dtype), dtypes.component_dtype(check_out(out).dtype))
    return convert(array, precision)


def _accumulator(x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> DType | None:
    """The dtype of a sum or a product, if ``dtype`` or ``out`` decides it."""
    if out is None or dtype is not None:
        return optional_dtype(dtype)
    return working_dtype(as_array(x).dtype, out)


def sum(
    x: ArrayLike,
    /,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The sum. Integers widen to 64 bits unless ``dtype`` is given."""
    wanted = None if dtype is None and out is None else _accumulator(x, dtype, out)
    return apply_reduction(_SUM, x, axis, keepdims, out, wanted)


def prod(
    x: ArrayLike,
    /,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The product. Integers widen to 64 bits unless ``dtype`` is given."""
    wanted = None if dtype is None and out is None else _accumulator(x, dtype, out)
    return apply_reduction(_PROD, x, axis, keepdims, out, wanted)


def max(
    x: ArrayLike, /, axis: IntsLike | None = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The largest value, or NaN if there is one. Unlike in NumPy, complex input is a TypeError."""
    return apply_reduction(_MAX, x, axis, keepdims, out)


def min(
    x: ArrayLike, /, axis: IntsLike | None = None, out: Array | None = None, keepdims: bool = False
) -> Array:
    """The smallest value, or NaN if there is one. Unlike in NumPy, complex input is a TypeError."""
    return apply_reduction(_MIN, x, axis, keepdims, out)


def integer_range(x: Array) -> tuple[int, int]:
    """The least and the greatest element, from one pass. Waits for the device."""
    lowest, highest = min(x), max(x)
    return int(lowest), int(highest)


def mean(
    x: ArrayLike,
    /,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
) -> Array:
    """The arithmetic mean. Integers give float64 unless ``dtype`` is given."""
    if dtype is None:
        return apply_reduction(_MEAN, x if out is None else _widened(x, out), axis, keepdims, out)
    array = convert(x, to_dtype(dtype))
    if array.dtype in dtypes.FLOATING:
        return apply_reduction(_MEAN, array, axis, keepdims, out)
    total = sum(array, axis, dtype, keepdims=keepdims)  # It wraps, as NumPy's does.
    count = Axes("mean", array.shape, axis, keepdims).count
    return into(out, convert(apply(DIVIDE, total, float(count)), array.dtype))


def _spread(
    operation: Composite, x: Any, axis: Any, dtype: Any, keepdims: bool, ddof: Any, correction: Any
) -> Array:
    """The common part of ``var`` and ``std``."""
    caller = operation.name
    ddof, correction = to_real(caller, "ddof", ddof), to_real(caller, "correction", correction)
    if ddof and correction:
        raise ValueError(f"{caller}: ddof is NumPy's name for correction; give only one of them")
    if dtype is None:
        return apply_reduction(operation, x, axis, keepdims, None, ddof or correction)
    if (wanted := to_dtype(dtype)) not in dtypes.FLOATING:
        raise TypeError(f"{caller} needs a floating-point dtype, not {wanted}")
    return convert(
        apply_reduction(operation, convert(x, wanted), axis, keepdims, None, ddof or correction),
        wanted,
    )


def var(
    x: ArrayLike,
    /,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0.0,
) -> Array:
    """The variance: the sum of squared deviations from the mean, divided by ``N - correction``.

    It is NaN unless that divisor is above 0. ``ddof`` is NumPy's name for ``correction``.
    """
    return into(out, _spread(_VAR, _widened(x, out), axis, dtype, keepdims, ddof, correction))


def std(
    x: ArrayLike,
    /,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    correction: float = 0.0,
) -> Array:
    """The standard deviation: the square root of ``var``."""
    return into(out, _spread(_STD, _widened(x, out), axis, dtype, keepdims, ddof, correction))


def _scan(
    caller: str, operation: Composite, x: ArrayLike, axis: Any, dtype: Any, initial: int | None
) -> Array:
    array = as_array(x)
    if axis is None and array.ndim > 1:
        raise ValueError(f"{caller} needs an axis for an array of shape {array.shape}")
    array = array if array.ndim else reshape(array, 1)
    axis = to_axis(caller, 0 if axis is None else axis, array.ndim)
    if initial is None:
        return apply(operation, array, axis, optional_dtype(dtype))
    wanted = total_dtype(caller, array.dtype, dtype)
    prefixes = operation.build(caller, array, axis, wanted)
    shape = with_extent(array.shape, axis, array.shape[axis] + 1)
    out = allocate(caller, shape, wanted, array._backend, array.strides)
    # Scan first: on the cpu device, Ctrl-C can stop a kernel only if its output is unwritten.
    write(sliced(out, axis, slice(1, None)), CAST_TO[wanted], prefixes)
    sliced(out, axis, slice(1))[...] = initial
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
    return _scan("cumulative_sum", _CUMULATIVE_SUM, x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis, after a 1 if ``include_initial``."""
    return _scan(
        "cumulative_prod", _CUMULATIVE_PROD, x, axis, dtype, 1 if include_initial else None
    )


def numpy_scan(
    name: Literal["cumsum", "cumprod"], x: Array, axis: int | None, dtype: Any, out: Array | None
) -> Array:
    """NumPy's ``cumsum`` or ``cumprod``, which flatten the array if ``axis`` is None."""
    operation = _CUMULATIVE_SUM if name == "cumsum" else _CUMULATIVE_PROD
    lines = x.ravel() if axis is None else x
    return into(out, _scan(name, operation, lines, axis, _accumulator(x, dtype, out), None))
