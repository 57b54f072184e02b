"""The standard's utility functions."""

from gparray._core.dtypes import BOOL
from gparray._core.shapes import IntsLike, to_axis, to_int, with_extent
from gparray._functions.arguments.conversion import ArrayLike, as_array, as_array_beside
from gparray._functions.standard.joining import with_own_dtypes
from gparray._functions.standard.manipulation import broadcast_to, sliced
from gparray._functions.standard.reducing import Axes, cast, masked, reduction
from gparray._ops import reductions
from gparray._ops.elementwise import NOT_EQUAL, SUBTRACT
from gparray._ops.reductions import Reduction
from gparray._ops.views import DIFF_ENDS
from gparray._runtime import Array, Fused, apply, apply_reduction


def _truth_steps(operation: Reduction, x: Array, axes: Axes) -> Fused:
    if not x.shape:  # Libraries often call this on 0-d arrays, where a cast is quicker.
        return cast(x, BOOL)
    return cast(axes.reduce(operation, cast(x, BOOL), operation is reductions.MIN), BOOL)


_ALL = reduction("all", _truth_steps, reductions.MIN)
_ANY = reduction("any", _truth_steps, reductions.MAX)


def all(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether no element is zero, among those that ``where`` chooses. NaN counts as true."""
    if where is not True:
        a = masked("all", as_array_beside("all", a, where, out), where, True)
    return apply_reduction(_ALL, a, axis, keepdims, out)


def any(
    a: ArrayLike,
    axis: IntsLike | None = None,
    out: Array | None = None,
    keepdims: bool = False,
    *,
    where: ArrayLike = True,
) -> Array:
    """Whether some element is not zero, among those that ``where`` chooses. NaN counts as true."""
    if where is not True:
        a = masked("any", as_array_beside("any", a, where, out), where, False)
    return apply_reduction(_ANY, a, axis, keepdims, out)


def diff(
    a: ArrayLike,
    n: int = 1,
    axis: int = -1,
    prepend: ArrayLike | None = None,
    append: ArrayLike | None = None,
) -> Array:
    """``a[i + 1] - a[i]`` along an axis, ``n`` times over. Bools give ``!=``."""
    order = to_int("diff", "n", n)
    if order < 0:
        raise ValueError(f"diff: n must not be negative, but is {order}")
    if prepend is None and append is None:
        array = as_array(a)
        axis = to_axis("diff", axis, array.ndim)
    else:
        x = as_array_beside("diff", a, prepend, append)
        axis = to_axis("diff", axis, x.ndim)
        edge = with_extent(x.shape, axis, 1)
        pieces = with_own_dtypes("diff", [p for p in (prepend, x, append) if p is not None])
        array = apply(DIFF_ENDS, *[p if p.ndim else broadcast_to(p, edge) for p in pieces], axis)
    # Once the axis is empty, further differences change nothing.
    for _ in range(min(order, array.shape[axis])):
        later, earlier = sliced(array, axis, slice(1, None)), sliced(array, axis, slice(-1))
        array = apply(NOT_EQUAL if array.dtype == BOOL else SUBTRACT, later, earlier)
    return array
