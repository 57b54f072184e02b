"""Reductions that ignore NaN. They do not give NumPy's warning for a slice that is all NaN."""

import math
from typing import Any

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import promote
from gparray._core.shapes import IntsLike, to_axes
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside, as_result, convert
from gparray._functions.arguments.outputs import check_out, into, to_mask
from gparray._functions.standard import elementwise, searching, statistical, utility
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.elementwise import isnan
from gparray._functions.standard.reducing import floating_dtype
from gparray._ops.elementwise import NORM_SQRT
from gparray._runtime import Array, apply


def _checked(caller: str, a: ArrayLike, axis: IntsLike | None, *others: Any) -> Array:
    """The input as an array. Checking the axis here puts the caller's name in the error."""
    x = as_array_beside(caller, a, *others)
    if axis is not None:
        to_axes(caller, axis, x.ndim)
    return x


def _filled(x: Array, value: complex) -> Array:
    return elementwise.where(isnan(x), value, x) if x.dtype in dtypes.FLOATING else x


def _is_counted(caller: str, x: Array, where: ArrayLike) -> Array:
    return ~isnan(x) if where is True else ~isnan(x) & to_mask(caller, where, x)


def nansum(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The sum, counting NaN as 0."""
    x = _filled(_checked("nansum", a, axis, where, out), 0)
    return statistical.sum(x, axis, dtype, out, keepdims, initial, where)


def nanprod(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The product, counting NaN as 1."""
    x = _filled(_checked("nanprod", a, axis, where, out), 1)
    return statistical.prod(x, axis, dtype, out, keepdims, initial, where)


def nancumsum(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The running sums along an axis or the flattened array, with NaN as 0."""
    return _filled(_checked("nancumsum", a, axis, out), 0).cumsum(axis, dtype, out)


def nancumprod(
    a: ArrayLike,
    axis: int | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
) -> Array:
    """The running products along an axis or the flattened array, with NaN as 1."""
    return _filled(_checked("nancumprod", a, axis, out), 1).cumprod(axis, dtype, out)


def _extreme(
    sign: int, x: Array, axis: Any, out: Any, keepdims: bool, initial: Any = None, where: Any = True
) -> Array:
    reduce = statistical.max if sign > 0 else statistical.min
    if x.dtype in dtypes.EXACT:
        return reduce(x, axis, out, keepdims, initial, where)
    weakest = -sign * math.inf
    filler = complex(weakest, weakest) if x.dtype in dtypes.COMPLEX else weakest
    if initial is not None:
        initial = convert(initial, x.dtype, x._backend)
    # float8_e4m3fn has no infinity to put in place of NaN.
    wide = dtypes.widened(x.dtype)
    start = None if initial is None else _filled(convert(initial, wide), filler)
    best = reduce(_filled(convert(x, wide), filler), axis, None, keepdims, start, where)
    is_missing = utility.all(isnan(x), axis, keepdims=keepdims, where=where)
    if initial is not None:
        is_missing &= isnan(initial)
    return into(out, as_result(convert(elementwise.where(is_missing, math.nan, best), x.dtype)))


def nanmax(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The largest value that is not NaN."""
    return _extreme(1, _checked("nanmax", a, axis, where, out), axis, out, keepdims, initial, where)


def nanmin(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    initial: ArrayLike | None = None,
    where: ArrayLike = True,
) -> Array:
    """The smallest value that is not NaN."""
    return _extreme(
        -1, _checked("nanmin", a, axis, where, out), axis, out, keepdims, initial, where
    )


def _arg_extreme(caller: str, sign: int, a: Any, axis: Any, out: Any, keepdims: bool) -> Array:
    x = _checked(caller, a, axis, out)
    best = _extreme(sign, x, axis, None, True)
    if x.dtype in dtypes.FLOATING and utility.any(isnan(best)):
        raise ValueError(f"{caller}: a slice holds nothing but NaN")
    return searching.argmax(x == best, axis, out, keepdims=keepdims)


def nanargmax(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first largest value that is not NaN.

    It waits for the device, since a slice that is all NaN is a ValueError.
    """
    return _arg_extreme("nanargmax", 1, a, axis, out, keepdims)


def nanargmin(
    a: ArrayLike, axis: int | None = None, out: Array | None = None, *, keepdims: bool = False
) -> Array:
    """The index of the first smallest value that is not NaN.

    It waits for the device, since a slice that is all NaN is a ValueError.
    """
    return _arg_extreme("nanargmin", -1, a, axis, out, keepdims)


def _result_dtype(caller: str, x: Array, dtype: DTypeLike | None, out: Array | None) -> DType:
    wanted = dtype_or(floating_dtype(x.dtype), dtype)
    if wanted not in dtypes.FLOATING:
        raise TypeError(f"{caller} needs a floating-point dtype, not {wanted}")
    return promote(wanted, check_out(out).dtype) if dtype is None and out is not None else wanted


def nanmean(
    a: ArrayLike,
    axis: IntsLike | None = None,
    dtype: DTypeLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """The mean of the values that are not NaN."""
    x = _checked("nanmean", a, axis, where, out)
    wanted, counted = _result_dtype("nanmean", x, dtype, out), _is_counted("nanmean", x, where)
    average = statistical.mean(statistical.in_double(x), axis, keepdims=keepdims, where=counted)
    return into(out, convert(average, wanted))


def _spread(
    caller: str,
    a: ArrayLike,
    axis: IntsLike | None,
    dtype: DTypeLike | None,
    out: Array | None,
    keepdims: bool,
    correction: float,
    centre: ArrayLike | None,
    where: ArrayLike,
) -> Array:
    """The common part of ``nanvar`` and ``nanstd``."""
    x = _checked(caller, a, axis, where, centre, out)
    wanted, counted = _result_dtype(caller, x, dtype, out), _is_counted(caller, x, where)
    spread = statistical.masked_variance(caller, x, axis, keepdims, correction, centre, counted)
    spread = apply(NORM_SQRT, spread) if caller == "nanstd" else spread
    return into(out, convert(spread, dtypes.component_dtype(wanted)))


def nanvar(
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
    """The variance of the values that are not NaN."""
    correction = statistical.to_correction("nanvar", ddof, correction)
    return _spread("nanvar", a, axis, dtype, out, keepdims, correction, mean, where)


def nanstd(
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
    """The standard deviation of the values that are not NaN."""
    correction = statistical.to_correction("nanstd", ddof, correction)
    return _spread("nanstd", a, axis, dtype, out, keepdims, correction, mean, where)
