"""The standard's statistical functions. By default they reduce all axes."""

import math
from functools import partial
from typing import Any, Literal

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import DType, optional_dtype, to_dtype
from gparray._core.promotion import common_dtype, promote
from gparray._core.shapes import IntsLike, to_axis, with_extent
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    as_result,
    convert,
    to_operands,
)
from gparray._functions.arguments.outputs import check_out, into, to_mask, working_dtype
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.manipulation import broadcast_to, reshape, sliced
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import (
    Axes,
    cast,
    floating_dtype,
    is_complex_extreme,
    masked,
    reduction,
    total_dtype,
)
from gparray._ops import reductions
from gparray._ops.elementwise import (
    ADD,
    CAST_TO,
    DIVIDE,
    DIVIDE_PARTS,
    EQUAL,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    NORM_SQRT,
    SQUARED_MAGNITUDE,
    WHERE,
)
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array, Composite, Fused, apply, apply_reduction, write


def total_steps(operation: Reduction, x: Array, axes: Axes, dtype: DType | None) -> Fused:
    wanted = total_dtype(axes.caller, x.dtype, dtype)
    empty = 0 if operation is reductions.SUM else 1
    return cast(axes.reduce(operation, cast(x, wanted), empty), wanted)


def _extreme_steps(operation: Reduction, x: Array, axes: Axes) -> Fused:
    if x.dtype not in dtypes.COMPLEX or not x.size:
        return cast(axes.reduce(operation, x.real, None), x.dtype)
    is_extreme, places = is_complex_extreme(x, axes, operation is reductions.MAX), axes.positions()
    first = axes.across(reductions.MIN, apply(WHERE, is_extreme, places, axes.count))
    # Adding negative zeros to the chosen element changes none of its bits.
    chosen = apply(WHERE, Fused(EQUAL, places, first), x, complex(-0.0, -0.0))
    return cast(axes.reduce(reductions.SUM, chosen, None), x.dtype)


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


def _widened(x: Array, out: Array | None) -> Array:
    """``x`` in the precision of ``out``, if that is higher."""
    if out is None:
        return x
    precision = promote(floating_dtype(x.dtype), dtypes.component_dtype(check_out(out).dtype))
    return convert(x, precision)


def _accumulator(x: ArrayLike, dtype: DTypeLike | None, out: Array | None) -> DType | None:
    """The dtype of a sum or a product, if ``dtype`` or ``out`` decides it."""
    if out is None or dtype is not None:
        return optional_dtype(dtype)
    return working_dtype(as_array(x).dtype, out)


def _initial(caller: str, initial: Any, dtype: DType, x: Array) -> Array:
    """NumPy's ``initial`` argument, as a 0-d array of the result's dtype."""
    value = convert(initial, dtype, x._backend)
    if value.ndim:
        raise ValueError(f"{caller}: initial must be one number, not of shape {value.shape}")
    return value


def _total(
    operation: Composite,
    a: ArrayLike,
    axis: IntsLike | None,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    initial: Any,
    where: ArrayLike,
) -> Array:
    """The common part of ``sum`` and ``prod``."""
    caller, is_sum = operation.name, operation is _SUM
    x = as_array_beside(caller, a, where, out)
    x = masked(caller, x, where, not is_sum)
    total = apply_reduction(operation, x, axis, keepdims, None, _accumulator(x, dtype, out))
    if initial is not None:
        total = apply(ADD if is_sum else MULTIPLY, _initial(caller, initial, total.dtype, x), total)
    return into(out, total)


def sum(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum over the given axes, or all. Integers widen to 64 bits unless ``dtype`` is given.

    It starts from ``initial``, and leaves out the elements where the mask ``where`` is false.
    """
    if out is None and initial is None and where is True:
        wanted = None if dtype is None else to_dtype(dtype)
        return apply_reduction(_SUM, a, axis, keepdims, None, wanted)
    return _total(_SUM, a, axis, dtype, out, keepdims, initial, where)


def prod(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product over the given axes, or all. It takes the same arguments as ``sum``."""
    if out is None and initial is None and where is True:
        wanted = None if dtype is None else to_dtype(dtype)
        return apply_reduction(_PROD, a, axis, keepdims, None, wanted)
    return _total(_PROD, a, axis, dtype, out, keepdims, initial, where)


def _extreme_from(
    operation: Composite, a: Any, axis: Any, out: Any, keepdims: bool, initial: Any, where: Any
) -> Array:
    """``max`` or ``min`` with NumPy's ``initial`` or ``where``."""
    caller = operation.name
    if initial is None:
        raise ValueError(f"{caller}: where needs initial, for a result with no chosen element")
    x = as_array_beside(caller, a, where, out)
    x = convert(x, working_dtype(x.dtype, out))
    start = _initial(caller, initial, x.dtype, x)
    x = masked(caller, x, where, start)
    if x.size:
        best = apply_reduction(operation, x, axis, keepdims, None)
        return into(out, apply(MAXIMUM if operation is _MAX else MINIMUM, start, best))
    empty = sum(x, axis, x.dtype, keepdims=keepdims)
    empty[...] = start
    return into(out, empty)


def max(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest value, or NaN if there is one. Complex numbers compare by real part first.

    ``initial`` counts as one more element, which the mask ``where`` and empty input need.
    """
    if initial is None and where is True:
        return apply_reduction(_MAX, a, axis, keepdims, out)
    return _extreme_from(_MAX, a, axis, out, keepdims, initial, where)


def min(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest value, or NaN if there is one. It takes the same arguments as ``max``."""
    if initial is None and where is True:
        return apply_reduction(_MIN, a, axis, keepdims, out)
    return _extreme_from(_MIN, a, axis, out, keepdims, initial, where)


def integer_range(x: Array) -> tuple[int, int]:
    """The least and the greatest element, from one pass. Waits for the device."""
    lowest, highest = min(x), max(x)
    return int(lowest), int(highest)


def mean(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The arithmetic mean of the elements where the mask ``where`` is true, by default all.

    Integers give float64 unless ``dtype`` is given.
    """
    if dtype is None and out is None and where is True:
        return apply_reduction(_MEAN, a, axis, keepdims, None)
    x = as_array_beside("mean", a, where, out)
    x = _widened(x, out) if dtype is None else convert(x, to_dtype(dtype))
    if dtype is not None and x.dtype in dtypes.EXACT:
        total = sum(x, axis, dtype, keepdims=keepdims, where=where)  # It wraps, as NumPy's does.
        count = _count("mean", x, axis, keepdims, where)
        return into(out, convert(apply(DIVIDE, total, count), x.dtype))
    if where is True:
        return apply_reduction(_MEAN, x, axis, keepdims, out)
    average = _masked_mean("mean", in_double(x), axis, keepdims, where)
    return into(out, convert(average, floating_dtype(x.dtype)))


def in_double(x: Array) -> Array:
    """``x`` in double precision, in which sums and squares of narrower floats cannot overflow."""
    return convert(x, promote(x.dtype, dtypes.FLOAT64))


def _count(caller: str, x: Array, axis: Any, keepdims: bool, where: ArrayLike) -> Array | float:
    """How many elements each result of a reduction has."""
    if where is True:
        return float(Axes(caller, x.shape, axis, keepdims).count)
    mask = broadcast_to(to_mask(caller, where, x), x.shape)
    return sum(mask, axis, dtypes.FLOAT64, keepdims=keepdims)


def _masked_mean(caller: str, x: Array, axis: Any, keepdims: bool, where: ArrayLike) -> Array:
    count = _count(caller, x, axis, keepdims, where)
    total = sum(masked(caller, x, where, 0), axis, keepdims=keepdims)
    return apply(DIVIDE_PARTS, total, count)


def masked_variance(
    caller: str, x: Array, axis: Any, keepdims: bool, correction: float, centre: Any, where: Any
) -> Array:
    """The variance in float64 of the elements that ``where`` chooses, about ``centre`` if given."""
    values = in_double(x)
    where = where if where is True else to_mask(caller, where, x)
    if centre is None:
        centre = _masked_mean(caller, values, axis, True, where)
    deviations = values - as_array_beside(caller, centre, x)
    squares = masked(caller, apply(SQUARED_MAGNITUDE, deviations), where, 0)
    spread, count = sum(squares, axis, keepdims=keepdims), _count(caller, x, axis, keepdims, where)
    freedom = count - float(correction)
    return as_result(apply(WHERE, (freedom > 0) & (count > 0), spread / freedom, math.nan))


def to_correction(caller: str, ddof: Any, correction: Any) -> float:
    ddof, correction = to_real(caller, "ddof", ddof), to_real(caller, "correction", correction)
    if ddof and correction:
        raise ValueError(f"{caller}: ddof is NumPy's name for correction; give only one of them")
    return float(ddof or correction)


def _spread(
    operation: Composite,
    a: ArrayLike,
    axis: IntsLike | None,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    correction: float,
    centre: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    """The common part of ``var`` and ``std``."""
    is_plain = centre is None and where is True
    if is_plain and dtype is None and out is None:
        return apply_reduction(operation, a, axis, keepdims, None, correction)
    caller, wanted = operation.name, optional_dtype(dtype)
    if wanted is not None and wanted not in dtypes.FLOATING:
        raise TypeError(f"{caller} needs a floating-point dtype, not {wanted}")
    x = convert(_widened(as_array_beside(caller, a, where, centre, out), out), wanted)
    if is_plain:
        spread = apply_reduction(operation, x, axis, keepdims, None, correction)
        return into(out, convert(spread, wanted))
    if wanted is None:
        given = [] if centre is None else to_operands(caller, [x, centre])[1]
        natural = common_dtype([x.dtype, *map(operand_type, given)])
        wanted = dtypes.component_dtype(floating_dtype(natural))
    spread = masked_variance(caller, x, axis, keepdims, correction, centre, where)
    return into(out, convert(apply(NORM_SQRT, spread) if operation is _STD else spread, wanted))


def var(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float = 0.0,
) -> Array:
    """The variance: the sum of squared deviations from the mean, divided by ``N - correction``.

    It is NaN unless that divisor is above 0. ``ddof`` is NumPy's name for ``correction``. The mask
    ``where`` chooses the elements, and ``mean`` gives their mean, with the reduced axes kept.
    """
    correction = to_correction("var", ddof, correction)
    return _spread(_VAR, a, axis, dtype, out, keepdims, correction, mean, where)


def std(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    ddof: float = 0,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
    mean: ArrayLike | None = None,
    correction: float = 0.0,
) -> Array:
    """The standard deviation: the square root of ``var``."""
    correction = to_correction("std", ddof, correction)
    return _spread(_STD, a, axis, dtype, out, keepdims, correction, mean, where)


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
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running sums along an axis, after a 0 if ``include_initial``."""
    dtype, initial = _accumulator(x, dtype, out), 0 if include_initial else None
    return into(out, _scan("cumulative_sum", _CUMULATIVE_SUM, x, axis, dtype, initial))


def cumulative_prod(
    x: ArrayLike,
    /,
    *,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    include_initial: bool = False,
) -> Array:
    """The running products along an axis, after a 1 if ``include_initial``."""
    dtype, initial = _accumulator(x, dtype, out), 1 if include_initial else None
    return into(out, _scan("cumulative_prod", _CUMULATIVE_PROD, x, axis, dtype, initial))


def numpy_scan(
    name: Literal["cumsum", "cumprod"], x: Array, axis: int | None, dtype: Any, out: Array | None
) -> Array:
    """NumPy's ``cumsum`` or ``cumprod``, which flatten the array if ``axis`` is None."""
    operation = _CUMULATIVE_SUM if name == "cumsum" else _CUMULATIVE_PROD
    lines = x.ravel() if axis is None else x
    return into(out, _scan(name, operation, lines, axis, _accumulator(x, dtype, out), None))
