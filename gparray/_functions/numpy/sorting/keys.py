"""Sorting by several keys, and sorting into complex numbers."""

from gparray._core import dtypes
from gparray._core.dtypes import COMPLEX64, COMPLEX128, INT64
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, to_arrays
from gparray._functions.standard.creation import zeros_like
from gparray._functions.standard.indexing import take_along_axis
from gparray._functions.standard.sorting import argsort, sort
from gparray._runtime import Array


def lexsort(keys: ArrayLike, axis: int = -1) -> Array:
    """The indices that sort by the last key, with ties broken by the keys before it."""
    _, columns = to_arrays("lexsort", list(keys))
    if not columns:
        raise TypeError("lexsort needs at least one key")
    first, *others = columns
    for key in others:
        if key.shape != first.shape:
            raise ValueError(f"lexsort: keys of shapes {first.shape} and {key.shape} differ")
    if not first.ndim:
        to_axis("lexsort", axis, 1)
        return as_result(zeros_like(first, INT64))
    order = argsort(first, to_axis("lexsort", axis, first.ndim))
    for key in others:  # Each sort is stable, so it leaves its ties in the order of the last.
        order = take_along_axis(order, argsort(take_along_axis(key, order, axis), axis), axis)
    return order


def sort_complex(a: ArrayLike) -> Array:
    """A complex copy that is sorted along the last axis, by real and then by imaginary part."""
    ordered = sort(a)
    if ordered.dtype in dtypes.COMPLEX:
        return ordered
    is_short = ordered.dtype in dtypes.INTEGRAL and ordered.itemsize <= 2
    return convert(ordered, COMPLEX64 if is_short else COMPLEX128)
