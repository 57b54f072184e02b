"""Reductions that ignore NaN. They do not give NumPy's warning for a slice that is all NaN."""

import math

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_axes
from gparray._functions.arguments.conversion import ArrayLike, as_array, as_result, convert
from gparray._functions.standard import searching, statistical, utility
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.elementwise import isnan, where
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import floating_dtype, require_real
from gparray._ops.elementwise import DIVIDE_PARTS, NORM_SQRT, SQUARED_MAGNITUDE
from gparray._runtime import Array, apply


def _checked(caller: str, a: ArrayLike, axis: IntsLike | None) -> Array:
    """The input as an array. Checking the axis here puts the caller's name in the error."""
    x = as_array(a)
    if axis is not None:
        to_axes(caller, axis, x.ndim)
    return x


def _filled(x: Array, value: float) -> Array:
    return where(isnan(x), value, x) if x.dtype in dtypes.FLOATING else x


def nansum(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The sum, counting NaN as 0."""
    x = _checked("nansum", a, axis)
    return statistical.sum(_filled(x, 0), axis=axis, dtype=dtype, keepdims=keepdims)


def nanprod(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The product, counting NaN as 1."""
    x = _checked("nanprod", a, axis)
    return statistical.prod(_filled(x, 1), axis=axis, dtype=dtype, keepdims=keepdims)


def nancumsum(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running sums along an axis or the flattened array, with NaN as 0."""
    return _filled(_checked("nancumsum", a, axis), 0).cumsum(axis, dtype)


def nancumprod(a: ArrayLike, axis: int | None = None, dtype: DTypeLike | None = None) -> Array:
    """The running products along an axis or the flattened array, with NaN as 1."""
    return _filled(_checked("nancumprod", a, axis), 1).cumprod(axis, dtype)


def _extreme(caller: str, a: ArrayLike, axis: IntsLike | None, keepdims: bool, sign: int) -> Array:
    x = _checked(caller, a, axis)
    require_real(caller, x)
    reduce = statistical.max if sign > 0 else statistical.min
    if x.dtype in dtypes.EXACT:
        return reduce(x, axis=axis, keepdims=keepdims)
    # float8_e4m3fn has no infinity to put in place of NaN.
    wide = convert(x, dtypes.widened(x.dtype))
    best = reduce(_filled(wide, -sign * math.inf), axis=axis, keepdims=keepdims)
    is_missing = utility.all(isnan(x), axis=axis, keepdims=keepdims)
    return as_result(convert(where(is_missing, math.nan, best), x.dtype))


def nanmax(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The largest value that is not NaN."""
    return _extreme("nanmax", a, axis, keepdims, 1)


def nanmin(a: ArrayLike, axis: IntsLike | None = None, *, keepdims: bool = False) -> Array:
    """The smallest value that is not NaN."""
    return _extreme("nanmin", a, axis, keepdims, -1)


def _arg_extreme(caller: str, a: ArrayLike, axis: int | None, keepdims: bool, sign: int) -> Array:
    x = as_array(a)
    best = _extreme(caller, x, axis, True, sign)
    if utility.any(isnan(best)):
        raise ValueError(f"{caller}: a slice holds nothing but NaN")
    return searching.argmax(x == best, axis=axis, keepdims=keepdims)


def nanargmax(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first largest value that is not NaN.

    It waits for the device, since a slice that is all NaN is a ValueError.
    """
    return _arg_extreme("nanargmax", a, axis, keepdims, 1)


def nanargmin(a: ArrayLike, axis: int | None = None, *, keepdims: bool = False) -> Array:
    """The index of the first smallest value that is not NaN.

    It waits for the device, since a slice that is all NaN is a ValueError.
    """
    return _arg_extreme("nanargmin", a, axis, keepdims, -1)


def _in_double(caller: str, x: Array, dtype: DTypeLike | None) -> tuple[Array, DType]:
    """The input in double precision, so that sums do not overflow, and the result's dtype."""
    wanted = dtype_or(floating_dtype(x.dtype), dtype)
    if wanted not in dtypes.FLOATING:
        raise TypeError(f"{caller} needs a floating-point dtype, not {wanted}")
    return convert(x, promote(x.dtype, dtypes.FLOAT64)), wanted


def _count(x: Array, axis: IntsLike | None, keepdims: bool) -> Array:
    return searching.count_nonzero(~isnan(x), axis=axis, keepdims=keepdims)


def nanmean(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    keepdims: bool = False,
) -> Array:
    """The mean of the values that are not NaN."""
    x, wanted = _in_double("nanmean", _checked("nanmean", a, axis), dtype)
    total = nansum(x, axis, keepdims=keepdims)
    return convert(apply(DIVIDE_PARTS, total, _count(x, axis, keepdims)), wanted)


def _variance(caller: str, x: Array, axis: IntsLike | None, ddof: float, keepdims: bool) -> Array:
    deviations = where(isnan(x), 0, x - nanmean(x, axis, keepdims=True))
    spread = statistical.sum(apply(SQUARED_MAGNITUDE, deviations), axis=axis, keepdims=keepdims)
    count = _count(x, axis, keepdims)
    degrees_of_freedom = count - float(to_real(caller, "ddof", ddof))
    return as_result(
        where((degrees_of_freedom > 0) & (count > 0), spread / degrees_of_freedom, math.nan)
    )


def nanvar(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The variance of the values that are not NaN."""
    x, wanted = _in_double("nanvar", _checked("nanvar", a, axis), dtype)
    return convert(_variance("nanvar", x, axis, ddof, keepdims), dtypes.component_dtype(wanted))


def nanstd(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    *,
    ddof: float = 0,
    keepdims: bool = False,
) -> Array:
    """The standard deviation of the values that are not NaN."""
    x, wanted = _in_double("nanstd", _checked("nanstd", a, axis), dtype)
    deviation = apply(NORM_SQRT, _variance("nanstd", x, axis, ddof, keepdims))
    return convert(deviation, dtypes.component_dtype(wanted))
