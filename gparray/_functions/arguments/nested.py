"""Reads nested lists of numbers and arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, as_scalar, cast, check_cast
from gparray._core.dtypes import DType, HostArray
from gparray._core.promotion import common_dtype
from gparray._core.shapes import MAX_DIMENSIONS, Shape, check_size
from gparray._functions.arguments.foreign import ForeignError, is_foreign
from gparray._runtime import Array

SEQUENCES = (list, tuple, range)
# Shorter lists of numbers take less time to read again than to remember.
_SHORTEST_REMEMBERED = 64
_MOST_UNCHECKED_ELEMENTS = 1 << 20


class HoldsArrays(list[Any]):
    """A list with an Array somewhere inside, which NumPy must not read."""


class Nest:
    """A nested list whose shape has been checked, and whose dtypes have been collected.

    ``tree`` is the input with each leaf converted to a number, a NumPy array or an Array.
    ``arrays`` lists the leaves that are Arrays.
    """

    def __init__(self, obj: Any, open_leaf: Callable[[Any], Array | HostArray]) -> None:
        self._open_leaf = open_leaf
        self._dtypes: set[DType] = set()
        self.arrays: list[Array] = []
        # Results by id: lists that hold the same sublist many times would take exponential time.
        self._seen: dict[int, tuple[Any, Shape]] = {}
        self.tree, self.shape = self._survey(obj, 0)
        check_size("asarray", self.shape, 1)

    def natural_dtype(self) -> DType:
        return common_dtype(self._dtypes) if self._dtypes else dtypes.FLOAT64

    def to_host(self, branch: Any, dtype: DType | None) -> HostArray:
        """Builds a NumPy array from a part of the tree that holds no Array."""
        if branch is self.tree:
            wanted, count = self.natural_dtype() if dtype is None else dtype, math.prod(self.shape)
            check_size("asarray", self.shape, wanted.itemsize)
            if not count:
                return np.empty(self.shape, wanted)
            # Run out of memory now: NumPy would visit every element before it allocates.
            if count > _MOST_UNCHECKED_ELEMENTS:
                HOST.allocate(count * wanted.itemsize)
        if dtype is not None:
            check_cast(self.natural_dtype(), dtype)
            return _build(branch, dtype)
        try:
            return _build(branch, self.natural_dtype())
        except OverflowError:
            if self.natural_dtype() != dtypes.INT64:
                raise
        try:
            return _build(branch, dtypes.UINT64)
        except OverflowError:
            raise OverflowError(
                "these integers fit neither int64 nor uint64; pass dtype=float64 to round them"
            ) from None

    def _survey(self, item: Any, depth: int) -> tuple[Any, Shape]:
        """Returns the item with its leaves converted, and its shape."""
        if not isinstance(item, SEQUENCES):
            return self._survey_leaf(item)
        if depth == MAX_DIMENSIONS:
            raise ValueError(f"lists are nested deeper than the limit of {MAX_DIMENSIONS}")
        if id(item) in self._seen:
            return self._seen[id(item)]
        types = {int} if isinstance(item, range) else set(map(type, item))
        if types <= SCALAR_DTYPES.keys():
            self._dtypes.update(SCALAR_DTYPES[each] for each in types)
            if len(item) >= _SHORTEST_REMEMBERED:
                self._seen[id(item)] = item, (len(item),)
            return item, (len(item),)
        branches, shapes = zip(*[self._survey(each, depth + 1) for each in item])
        for shape in shapes:
            if shape != shapes[0]:
                raise ValueError(
                    f"the nested list is ragged: on axis {depth} it holds items of shapes "
                    f"{shapes[0]} and {shape}"
                )
        holds_arrays = any(isinstance(each, (Array, HoldsArrays)) for each in branches)
        tree = HoldsArrays(branches) if holds_arrays else branches
        return self._seen.setdefault(id(item), (tree, (len(item), *shapes[0])))

    def _survey_leaf(self, item: Any) -> tuple[Any, Shape]:
        scalar = as_scalar(item)
        if scalar is not None and scalar is not item and is_foreign(item):
            raise ForeignError.about(item)
        if scalar is not None:
            self._dtypes.add(SCALAR_DTYPES[type(scalar)])
            return scalar, ()
        leaf = self._open_leaf(item)
        self._dtypes.add(leaf.dtype)
        if isinstance(leaf, Array):
            self.arrays.append(leaf)
        return leaf, leaf.shape


def as_vector(items: list[Any]) -> HostArray | list[Any]:
    """A NumPy array for a list of just floats or just int64 integers, and otherwise the list."""
    types = set(map(type, items))
    if types == {int} and min(items) >= -(2**63) and max(items) < 2**63:
        return np.array(items, dtypes.INT64)
    return np.array(items) if types == {float} else items


def _build(branch: Any, dtype: DType) -> HostArray:
    if dtype in dtypes.NARROW:
        return cast(_build(branch, dtypes.FLOAT64), dtype)
    with np.errstate(all="ignore"):
        return np.array(branch, dtype)
