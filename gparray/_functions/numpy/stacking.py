"""Joining and splitting arrays."""

from collections.abc import Iterable
from itertools import pairwise

from numpy.typing import DTypeLike

from gparray._core.dtypes import to_dtype
from gparray._core.promotion import is_same_kind_cast
from gparray._core.shapes import IntsLike, to_axis, to_int, to_ints
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert, to_arrays
from gparray._functions.arguments.outputs import check_out, into
from gparray._functions.standard.joining import listed, with_common_dtype
from gparray._functions.standard.manipulation import reshape, sliced
from gparray._ops.views import CONCAT
from gparray._runtime import Array, apply


def concatenate(
    arrays: Iterable[ArrayLike],
    /,
    axis: int | None = 0,
    out: Array | None = None,
    *,
    dtype: DTypeLike | None = None,
) -> Array:
    """Joins arrays along an axis, or flattens and joins them if ``axis`` is None.

    The arrays are converted to ``dtype`` by NumPy's "same_kind" rule.
    """
    given = with_common_dtype("concatenate", arrays)
    if axis is None:
        given, axis = [reshape(x, x.size) for x in given], 0
    axis = to_axis("concatenate", axis, given[0].ndim)
    if dtype is None and out is not None:  # NumPy casts each array straight into it.
        dtype = check_out(out).dtype
    if dtype is not None:
        wanted = to_dtype(dtype)
        for x in given:
            if not is_same_kind_cast(x.dtype, wanted):
                raise TypeError(f"concatenate: {wanted} cannot hold an array of {x.dtype}")
        given = [convert(x, wanted) for x in given]
    return into(out, apply(CONCAT, *given, axis))


def _at_least(caller: str, ndim: int, arrays: Iterable[ArrayLike]) -> list[Array]:
    _, given = to_arrays(caller, listed(caller, arrays))
    return [x if x.ndim >= ndim else reshape(x, (1,) * (ndim - x.ndim) + x.shape) for x in given]


def vstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None) -> Array:
    """The arrays joined along the first axis, with vectors as rows."""
    return concatenate(_at_least("vstack", 2, tup), 0, dtype=dtype)


def hstack(tup: Iterable[ArrayLike], *, dtype: DTypeLike | None = None) -> Array:
    """The arrays joined along the second axis, or vectors end to end."""
    given = _at_least("hstack", 1, tup)
    return concatenate(given, min(given[0].ndim - 1, 1), dtype=dtype)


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
