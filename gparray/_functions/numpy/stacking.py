"""Joining and splitting arrays."""

from collections.abc import Iterable
from itertools import pairwise

from numpy.typing import DTypeLike

from gparray._core.dtypes import to_dtype
from gparray._core.promotion import common_dtype
from gparray._core.shapes import IntsLike, to_axis, to_int, to_ints
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert, to_arrays
from gparray._functions.arguments.outputs import Casting, check_casting, check_out, into
from gparray._functions.standard import joining
from gparray._functions.standard.joining import listed, with_common_dtype
from gparray._functions.standard.manipulation import reshape, sliced, with_leading_axes
from gparray._ops.views import CONCAT
from gparray._runtime import Array, apply


def concatenate(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Joins arrays along an axis, or flattens and joins them if ``axis`` is None.

    The arrays are converted to ``dtype``, or to that of ``out``, by the rule ``casting``.
    """
    given = with_common_dtype("concatenate", arrays)
    if axis is None:
        given, axis = [reshape(x, x.size) for x in given], 0
    axis = to_axis("concatenate", axis, given[0].ndim)
    return into(out, apply(CONCAT, *_converted("concatenate", given, out, dtype, casting), axis))


def stack(
    arrays: Iterable[ArrayLike],
    axis: int = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
    casting: Casting = "same_kind",
) -> Array:
    """Arrays of one shape, joined along a new axis, and converted as in ``concatenate``."""
    if out is None and dtype is None and casting == "same_kind":
        return joining.stack(arrays, axis)
    given = _converted("stack", joining.with_own_dtypes("stack", arrays), out, dtype, casting)
    return into(out, joining.stack(given, axis))


def _converted(
    caller: str, given: list[Array], out: Array | None, dtype: DTypeLike | None, casting: Casting
) -> list[Array]:
    """The arrays to join, each cast straight to the result's dtype, as in NumPy."""
    if out is not None:
        if dtype is not None:
            raise TypeError(f"{caller} takes out or dtype, but not both")
        wanted = check_out(out).dtype
    elif dtype is not None:
        wanted = to_dtype(dtype)
    elif casting == "same_kind":
        return given
    else:
        wanted = common_dtype(x.dtype for x in given)
    for x in given:
        check_casting(caller, x.dtype, wanted, casting)
    return [convert(x, wanted) for x in given]


def _at_least(caller: str, ndim: int, arrays: Iterable[ArrayLike]) -> list[Array]:
    _, given = to_arrays(caller, listed(caller, arrays))
    return [with_leading_axes(x, ndim) for x in given]


def vstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
    return concatenate(_at_least("vstack", 2, tup), 0, dtype=dtype, casting=casting)


def hstack(
    tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None, casting: Casting = "same_kind"
) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    given = _at_least("hstack", 1, tup)
    return concatenate(given, min(given[0].ndim - 1, 1), dtype=dtype, casting=casting)


def split(ary: ArrayLike, indices_or_sections: IntsLike | Array, axis: int = 0) -> list[Array]:
    """Splits an array into views along an axis: into equal parts, or at the given indices."""
    x, given = as_array(ary), indices_or_sections
    axis = to_axis("split", axis, x.ndim)
    extent = x.shape[axis]
    if isinstance(given, Array):
        given = given.tolist()
    if isinstance(given, Iterable) and getattr(given, "ndim", 1) != 0:
        bounds = [0, *to_ints("split", "indices", given), extent]
    else:
        count = to_int("split", "the number of sections", given)
        if count <= 0 or extent % count:
            raise ValueError(f"split: an axis of size {extent} has no {count} equal parts")
        bounds = [part * extent // count for part in range(count + 1)]
    return [sliced(x, axis, slice(*pair)) for pair in pairwise(bounds)]
