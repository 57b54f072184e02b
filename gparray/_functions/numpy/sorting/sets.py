"""Operations on two sets of values. They flatten their input, and wait for the device."""

from typing import Any

from gparray._core.dtypes import BOOL
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.numpy.distinct import unique
from gparray._functions.standard.creation import ones
from gparray._functions.standard.data_types import result_type
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.searching import searchsorted
from gparray._functions.standard.sets import isin
from gparray._functions.standard.sorting import sort
from gparray._runtime import Array


def _vectors(caller: str, ar1: ArrayLike, ar2: ArrayLike) -> list[Array]:
    return [reshape(x, x.size) for x in to_arrays(caller, [ar1, ar2])[1]]


def intersect1d(
    ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False, return_indices: bool = False
) -> Any:
    """The sorted values that both arrays have.

    With ``return_indices``, it also gives the index of each one's first occurrence in either array.
    """
    given = _vectors("intersect1d", ar1, ar2)
    first, second = (convert(x, result_type(*given)) for x in given)
    if not return_indices:
        values = sort(first) if assume_unique else unique(first)
        common: Array = values[isin(values, second)]
        return common
    (values, places), (others, other_places) = (unique(x, True) for x in (first, second))
    is_common = isin(values, others)
    common = values[is_common]
    return common, places[is_common], other_places[searchsorted(others, common)]


def setdiff1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The values of ``ar1`` that ``ar2`` lacks: sorted and distinct, unless ``assume_unique``."""
    first, second = _vectors("setdiff1d", ar1, ar2)
    values: Array = first if assume_unique else unique(first)
    return values[isin(values, second, invert=True)]


def setxor1d(ar1: ArrayLike, ar2: ArrayLike, assume_unique: bool = False) -> Array:
    """The sorted values that exactly one of the arrays has."""
    given = _vectors("setxor1d", ar1, ar2)
    values = sort(concat(given if assume_unique else list(map(unique, given))))
    is_edge = ones(values.size + 1, BOOL, device=values.device)
    is_edge[1:-1] = values[1:] != values[:-1]
    return values[is_edge[1:] & is_edge[:-1]]


def union1d(ar1: ArrayLike, ar2: ArrayLike) -> Array:
    """The sorted values that either array has."""
    values: Array = unique(concat([ar1, ar2], axis=None))
    return values
