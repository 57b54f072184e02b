"""The standard's set functions. Unique values are sorted, NaNs are all distinct, and -0 == +0."""

from typing import NamedTuple

from gparray._core import dtypes
from gparray._core.dtypes import BOOL, INT64, UINT64
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard import scattering, utility
from gparray._functions.standard.compaction import Compaction
from gparray._functions.standard.creation import empty, full_like, ones
from gparray._functions.standard.manipulation import in_c_order, reshape
from gparray._functions.standard.operands import compare, for_search
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.searching import searchsorted
from gparray._functions.standard.sorting import argsort, sort
from gparray._ops.elementwise import (
    CAST_TO,
    COPY,
    EQUAL,
    GATHER,
    MINIMUM,
    NOT_EQUAL,
    SCATTER,
    SUBTRACT,
)
from gparray._runtime import Array, Fused, Iota, Table, apply, write

_FEWEST_TO_TALLY = 4096


class UniqueAllResult(NamedTuple):
    """The result of ``unique_all``."""

    values: Array
    indices: Array
    inverse_indices: Array
    counts: Array


class UniqueCountsResult(NamedTuple):
    """The result of ``unique_counts``."""

    values: Array
    counts: Array


class UniqueInverseResult(NamedTuple):
    """The result of ``unique_inverse``."""

    values: Array
    inverse_indices: Array


class _Runs:
    """Finds the distinct values by sorting, as the first element of each run of equal ones."""

    def __init__(self, x: ArrayLike, *, needs_order: bool) -> None:
        self._x = as_array(x)
        flat = reshape(in_c_order(self._x) if needs_order else self._x, self._x.size)
        if needs_order:
            self.order = argsort(flat)
        ordered = apply(GATHER, Table(flat), self.order) if needs_order else sort(flat)
        is_first = ones(flat.shape, dtype=BOOL, device=flat.device)
        write(is_first[1:], NOT_EQUAL, ordered[1:], ordered[:-1])
        self.firsts = Compaction(is_first)
        self.values = self.firsts.select(ordered)

    def indices(self) -> Array:
        return self.firsts.select(self.order)

    def counts(self) -> Array:
        return utility.diff(self.firsts.select(Iota((1,))), append=self._x.size)

    def inverse_indices(self) -> Array:
        inverse = empty(self._x.shape, dtype=INT64, device=self._x.device)
        ranks = Fused(CAST_TO[INT64], self.firsts.ranks)
        write(inverse, SCATTER, self.order, ranks, True)
        return inverse


class _Tally:
    """Finds the distinct integers of a short range, such as class labels, by counting them."""

    def __init__(self, x: Array, lowest: int, highest: int) -> None:
        self._x, self._lowest, self._bins = x, lowest, highest - lowest + 1
        self._occurring: Compaction | None = None
        self._counts: Array | None = None
        if self._bins > 2:  # Otherwise all are known to occur.
            self._counts = scattering.count_keys(x, self._bins, lowest)
            self._occurring = Compaction(self._counts > 0)
        self.values = self._kept(arange(lowest, highest + 1, dtype=x.dtype, device=x.device))

    def _kept(self, each_bin: Array) -> Array:
        return each_bin if self._occurring is None else self._occurring.select(each_bin)

    def _places(self) -> Fused:
        return Fused(SUBTRACT, Fused(CAST_TO[INT64], self._x), self._lowest)

    def indices(self) -> Array:
        places, positions = apply(COPY, self._places()), arange(self._x.size, device=self._x.device)
        return self._kept(scattering.combine_by_key(MINIMUM, places, positions, self._bins))

    def counts(self) -> Array:
        if self._counts is None:
            return scattering.count_keys(self._x, self._bins, self._lowest)
        return self._kept(self._counts)

    def inverse_indices(self) -> Array:
        places = self._places()
        if self._occurring is not None:
            places = Fused(GATHER, Table(apply(COPY, self._occurring.ranks)), places)
        return in_c_order(apply(CAST_TO[INT64], places))


def _distinct(x: ArrayLike, *, needs_order: bool) -> _Runs | _Tally:
    array = as_array(x)
    if array.size >= _FEWEST_TO_TALLY and array.dtype in dtypes.INTEGRAL - {UINT64}:
        lowest, highest = scattering.key_range(array)
        if highest - lowest < array.size:
            return _Tally(array, lowest, highest)
    return _Runs(array, needs_order=needs_order)


def unique_values(x: ArrayLike, /) -> Array:
    """The distinct values, sorted. Each NaN counts as distinct."""
    return _distinct(x, needs_order=False).values


def unique_counts(x: ArrayLike, /) -> UniqueCountsResult:
    """The distinct values, and how often each occurs."""
    runs = _distinct(x, needs_order=False)
    return UniqueCountsResult(runs.values, runs.counts())


def unique_inverse(x: ArrayLike, /) -> UniqueInverseResult:
    """The distinct values, and each element's index among them."""
    runs = _distinct(x, needs_order=True)
    return UniqueInverseResult(runs.values, runs.inverse_indices())


def unique_all(x: ArrayLike, /) -> UniqueAllResult:
    """The distinct values, their first flat indices, each element's index, and the counts."""
    runs = _distinct(x, needs_order=True)
    return UniqueAllResult(runs.values, runs.indices(), runs.inverse_indices(), runs.counts())


def isin(
    x1: ArrayLike,
    x2: ArrayLike,
    /,
    assume_unique: bool = False,
    invert: bool = False,
    *,
    kind: str | None = None,
) -> Array:
    """Whether each element of ``x1`` equals some element of ``x2``.

    NumPy's ``assume_unique`` and ``kind`` are accepted and have no effect.
    """
    if kind not in (None, "sort", "table"):
        raise ValueError(f"isin: kind must be None, 'sort' or 'table', not {kind!r}")
    _, (wanted, members) = conversion.to_operands("isin", [x1, x2])
    found = _isin(for_search(wanted, members), for_search(members, wanted), invert)
    return ordered_like(conversion.unscalar(found))


def _isin(wanted: ArrayLike, members: ArrayLike, invert: bool) -> Array:
    test = NOT_EQUAL if invert else EQUAL
    if not isinstance(members, Array):
        return compare(test, wanted, members)
    if not isinstance(wanted, Array):
        return (utility.all if invert else utility.any)(compare(test, wanted, members))
    if not members.size:
        return full_like(wanted, bool(invert), dtype=BOOL)
    members, keys = reshape(members, members.size), wanted
    if UINT64 in (wanted.dtype, members.dtype) and {wanted.dtype, members.dtype} & dtypes.SIGNED:
        # These promote to float64, which would round. A key may wrap, but the test is by value.
        keys = convert(wanted, members.dtype)
    ordered = sort(members)
    places = Fused(MINIMUM, searchsorted(ordered, keys), ordered.size - 1)
    return apply(test, wanted, Fused(GATHER, Table(ordered), places))
