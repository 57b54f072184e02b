"""Runs work on ``x[mask]`` without compacting it, and so without a wait for its length.

The work is done for every element of ``x``, and the mask is applied at the end: by ``where`` in an
assignment under the same mask, and by a neutral filler in a reduction.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.settings import is_fusing
from gparray._core.shapes import Shape, broadcasts_to
from gparray._functions.arguments.keys import Key
from gparray._functions.standard import indexing, statistical, utility
from gparray._functions.standard.manipulation import reshape
from gparray._ops.elementwise import CAST_TO, COPY, WHERE, Elementwise
from gparray._runtime import (
    Array,
    Composite,
    Fused,
    Snapshot,
    apply,
    apply_reduction,
    ask_selection,
    evaluate_arrays,
    get_recorder,
    is_shared,
    new_selected,
    selection_of,
    write,
)

# The elements that are left out are computed too, so costlier work compacts first. These are code
# sizes, for one call and for all of them.
_MOST_CALL_COST, _MOST_COST = 120, 600
_FILLERS = {"sum": 0, "prod": 1, "any": 0, "all": 1, "count_nonzero": 0}
_AVERAGES: dict[str, Callable[..., Array]] = {
    "mean": statistical.mean,
    "var": statistical.var,
    "std": statistical.std,
}


class Selection(NamedTuple):
    """Stands for ``values[mask]``.

    The runtime calls the public methods. All but ``compacted`` give None to decline.
    """

    values: Snapshot
    mask: Snapshot
    cost: int = 0

    @property
    def row(self) -> Shape:
        """The shape of what one element of the mask selects."""
        return self.values.copy.shape[self.mask.copy.ndim :]

    def compacted(self) -> Array:
        key = Key(self.values.cheapest(), 0, (self.mask.cheapest(),), (0,))
        return indexing.gather("indexing", key)

    def computed(self, operation: Elementwise, operands: tuple[Any, ...]) -> Array | None:
        """The unsettled result of an elementwise call."""
        if (found := self._uncompacted(operation, operands)) is None:
            return None
        return new_selected(Selection(Snapshot(apply(operation, *found[0])), self.mask, found[1]))

    def updated(
        self, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool
    ) -> "Selection | None":
        """The selection after a call's result is written to all of it."""
        if (found := self._uncompacted(operation, operands)) is None:
            return None
        values = apply(COPY, self.values.copy)
        write(values, operation, *found[0], any_cast=any_cast)
        return Selection(Snapshot(values), self.mask, found[1])

    def assigned(self, target: Array, mask: Array) -> bool | None:
        """Does ``target[mask] = self``."""
        values = self.values.copy
        is_alike = target.shape == values.shape and target._backend is values._backend
        if not (is_alike and self.mask.equals(_snapshot(mask))):
            return None
        write(target, WHERE, self._condition(), Fused(CAST_TO[target.dtype], values), target)
        return True

    def reduced(self, operation: Composite, options: tuple[Any, ...]) -> Array | None:
        """The result of a reduction over all axes, or over the first."""
        name, values = operation.name, self.values.copy
        if name not in (*_FILLERS, *_AVERAGES, "max", "min"):
            return None
        axis, keepdims, *others = options
        if axis not in (None, 0, -1 - len(self.row)):
            return None
        axes = None if axis is None or not self.row else tuple(range(self.mask.copy.ndim))
        if name in _AVERAGES:
            correction = {"correction": others[0]} if others else {}
            result = _AVERAGES[name](values, axes, where=self._condition(), **correction)
        elif (filler := _filler(name, values.dtype)) is None:
            return None
        else:
            filled = apply(WHERE, self._condition(), values, values.dtype.type(filler))
            result = apply_reduction(operation, filled, axes, False, None, *others)
            del filled  # While an array holds it, it may be stored.
        if name in ("max", "min"):  # They refuse an empty selection, and so must wait.
            has_any = utility.any(self.mask.copy)
            evaluate_arrays((result, has_any))
            if not has_any:
                return None
        kept = (1,) * (1 + len(self.row) - result.ndim) + result.shape
        return reshape(result, kept, copy=True) if keepdims else result

    def _condition(self) -> Array:
        """The mask, with axes that let it broadcast against the values."""
        mask, row = self.mask.copy, self.row
        return mask[(..., *[None] * len(row))] if row else mask

    def _uncompacted(
        self, operation: Elementwise, operands: tuple[Any, ...]
    ) -> tuple[list[Any], int] | None:
        """The operands with each selection's values in its place, and the result's cost.

        None unless all others are numbers, or arrays that broadcast against one row.
        """
        whole, cost = [], operation.code_size
        for operand in operands:
            if (other := selection_of(operand)) is not None:
                if not (other.row == self.row and other.mask.equals(self.mask)):
                    return None
                operand, cost = other.values.copy, cost + other.cost
            elif isinstance(operand, Array):
                if not broadcasts_to(operand.shape, self.row):
                    return None
            elif type(operand) not in SCALAR_DTYPES:
                return None
            whole.append(operand)
        is_cheap = operation.code_size <= _MOST_CALL_COST and cost <= _MOST_COST
        return (whole, cost) if is_cheap and _may_defer() else None


def _filler(name: str, dtype: dtypes.DType) -> float | None:
    """The value that leaves this reduction's result as it is, if the dtype has one."""
    if name in _FILLERS:
        # Multiplying an infinite complex number by 1 gives NaN.
        return None if name == "prod" and dtype in dtypes.COMPLEX else _FILLERS[name]
    if dtype in dtypes.EXACT:
        return dtypes.INTEGER_RANGES.get(dtype, (0, 1))[name == "min"]
    if dtype in dtypes.COMPLEX or dtype in dtypes.FLOAT8:
        return None
    return math.inf if name == "min" else -math.inf


def _snapshot(x: Array) -> Snapshot:
    return Snapshot(apply(COPY, x), x)


def _may_defer() -> bool:
    return is_fusing.get() and get_recorder() is None


def _lone_mask(key: Key) -> Array | None:
    """The key's mask, if that is its only index and covers the view's leading axes."""
    mask = key.indices[0]
    is_lone = len(key.indices) == 1 and not key.place and mask.dtype == dtypes.BOOL
    return mask if is_lone and mask.shape == key.view.shape[: mask.ndim] else None


def try_select(key: Key) -> Array | None:
    """The unsettled result of indexing by one mask, or None if it should be gathered now."""
    mask, view = _lone_mask(key), key.view
    if mask is None or not (view.size and _may_defer()) or is_shared(view) or is_shared(mask):
        return None
    return new_selected(Selection(_snapshot(view), _snapshot(mask)))


def try_assign(key: Key, values: Array) -> bool:
    """Assigns a selection under its own mask. False, having done nothing, for any other write."""
    if selection_of(values) is None or (mask := _lone_mask(key)) is None or not _may_defer():
        return False
    return bool(ask_selection(values, "assigned", (key.view, mask)))
