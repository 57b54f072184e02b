"""Piecewise linear interpolation."""

from gparray._core.dtypes import COMPLEX, COMPLEX128, FLOAT64
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array_beside,
    as_result,
    convert,
    to_arrays,
)
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard.elementwise import clip, isnan, where
from gparray._functions.standard.indexing import take
from gparray._functions.standard.joining import concat
from gparray._functions.standard.ranges import to_real
from gparray._functions.standard.reducing import require_real
from gparray._functions.standard.searching import searchsorted
from gparray._functions.standard.sorting import argsort
from gparray._runtime import Array


def _on_lines(x: Array, start: Array, end: Array, first: Array, last: Array) -> Array:
    """Interpolates between ``(start, first)`` and ``(end, last)``.

    If an infinite value makes the result NaN, it is computed again from the other end.
    """
    slope = (last - first) / (end - start)
    forward, backward = slope * (x - start) + first, slope * (x - end) + last
    fallback = where(isnan(backward) & (first == last), first, backward)
    return where(x == start, first, where(isnan(forward), fallback, forward))


def _real(x: Array, points: Array, values: Array, left: Array, right: Array) -> Array:
    count = points.size
    after = clip(searchsorted(points, x, side="right"), min(1, count - 1), count - 1)
    before = clip(after - 1, 0)
    ends = [take(table, indices) for table in (points, values) for indices in (before, after)]
    inside = where(x == points[-1], values[-1], _on_lines(x, *ends))
    outside = where(x < points[0], left, where(x > points[-1], right, inside))
    return as_result(where(isnan(x), x, outside))


def interp(
    x: ArrayLike,
    xp: ArrayLike,
    fp: ArrayLike,
    left: ArrayLike | None = None,
    right: ArrayLike | None = None,
    period: float | None = None,
) -> Array:
    """Interpolates linearly between the points ``(xp, fp)``, at ``x``. ``xp`` must increase.

    Outside the points, the result is ``left`` or ``right``, by default the first or last of ``fp``.
    With a ``period`` the function repeats, and ``xp`` may be in any order.
    """
    _, (queries, points, values) = to_arrays("interp", [x, xp, fp])
    for each in (queries, points):
        require_real("interp", each)
    if points.ndim != 1 or points.shape != values.shape or not points.size:
        raise ValueError(
            "interp: xp and fp must be vectors of one length, and not empty, "
            f"but have shapes {points.shape} and {values.shape}"
        )
    queries, points = convert(queries, FLOAT64), convert(points, FLOAT64)
    values = convert(values, COMPLEX128 if values.dtype in COMPLEX else FLOAT64)
    if period is not None:
        if not (length := abs(to_real("interp", "period", period))):
            raise ValueError("interp: period must not be zero")
        queries, points = queries % length, points % length
        order = argsort(points)
        points, values = take(points, order), take(values, order)
        points = concat([points[-1:] - length, points, points[:1] + length])
        values = concat([values[-1:], values, values[:1]])
    below, above = (
        end if given is None else convert(as_array_beside("interp", given, end), values.dtype)
        for given, end in ((left, values[0]), (right, values[-1]))
    )
    result = convert(_real(queries, points, values.real, below.real, above.real), values.dtype)
    if values.dtype in COMPLEX:
        result.imag = where(
            isnan(queries), 0, _real(queries, points, values.imag, below.imag, above.imag)
        )
    return as_result(ordered_like(result))
