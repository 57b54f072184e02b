"""The methods ``at`` and ``reduceat``, which combine the values that share an index."""

import math
from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import Any

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.dtypes import BOOL, INT64, DType
from gparray._core.promotion import promote
from gparray._core.shapes import Shape, broadcast_shapes, broadcasts_to, to_axis
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.arguments.keys import Key, read_key, to_indices
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.arguments.outputs import into
from gparray._functions.execution import evaluate
from gparray._functions.standard import scattering, statistical
from gparray._functions.standard.indexing import take
from gparray._functions.standard.joining import concat
from gparray._functions.standard.manipulation import broadcast_to, moveaxis, reshape
from gparray._functions.standard.offsets import are_known_good
from gparray._functions.standard.ranges import arange
from gparray._functions.standard.searching import nonzero, searchsorted
from gparray._functions.standard.sorting import argsort
from gparray._functions.standard.ufuncs import reducing
from gparray._functions.standard.ufuncs.calling import Definition, Out
from gparray._ops import elementwise as ops
from gparray._runtime import (
    Array,
    Fused,
    Iota,
    Operand,
    Table,
    apply,
    check_writable,
    is_traced,
    write,
)


class _Rows:
    """The rows of a view that a key picks, numbered in C order over the indexed axes."""

    def __init__(self, caller: str, key: Key) -> None:
        indices = list(_integer_indices(caller, key))
        count, place, view = len(indices), key.place, key.view
        try:
            self._index_shape = broadcast_shapes(caller, [each.shape for each in indices])
        except ValueError as error:
            raise IndexError(str(error)) from None
        self.view = moveaxis(view, range(place, place + count), range(count)) if place else view
        self._extents, self.row_shape = self.view.shape[:count], self.view.shape[count:]
        self._place, self.count = place, math.prod(self._extents)
        keys = indices[0]
        if count > 1:
            keys = _from_start(keys, self._extents[0])
            for each, extent in zip(indices[1:], self._extents[1:]):
                keys = keys * extent + _from_start(each, extent)
        self.keys = reshape(keys, keys.size)  # A negative one counts from the end.

    def arranged(self, caller: str, values: Array) -> Array:
        """The values of the selected elements, with a row for each key."""
        place, rank = self._place, len(self._index_shape)
        shape: Shape = (*self.row_shape[:place], *self._index_shape, *self.row_shape[place:])
        if values.shape != shape:
            if not broadcasts_to(values.shape, shape):
                raise ValueError(f"{caller}: values of shape {values.shape} do not fit {shape}")
            values = broadcast_to(values, shape)
        if place:
            values = moveaxis(values, range(place, place + rank), range(rank))
        return reshape(values, (self.keys.size, *self.row_shape))

    def offsets(self, keys: Array) -> Operand:
        """The offset in the view of each element of these rows. No key may be negative."""
        steps = [stride // self.view.itemsize for stride in self.view.strides]
        if steps == [1]:
            return keys
        starts: Any = 0
        for extent, step in reversed(list(zip(self._extents, steps))[1:]):
            keys, starts = keys // extent, starts + keys % extent * step
        starts = reshape(starts + keys * steps[0], (keys.size, *[1] * len(self.row_shape)))
        within = Iota((0, *steps[len(self._extents) :]), (keys.size, *self.row_shape))
        return Fused(ops.ADD, within, starts)


def _from_start(indices: Array, extent: int) -> Array:
    wide = convert(indices, INT64)
    return apply(ops.WHERE, wide < 0, wide + extent, wide)


def _integer_indices(caller: str, key: Key) -> Iterator[Array]:
    """An array of checked integers for each indexed axis."""
    place = key.place
    for indices, axis in zip(key.indices, key.axes):
        if indices.dtype == BOOL:
            yield from nonzero(indices)
            place += indices.ndim
            continue
        extent = key.view.shape[place]
        if indices.size and not are_known_good(indices, extent):
            for index in scattering.key_range(indices):
                if not -extent <= index < extent:
                    raise IndexError(
                        f"{caller}: index {index} is out of range for axis {axis} of size {extent}"
                    )
        yield indices
        place += 1


def at(function: Definition, a: Array, indices: Any, b: ArrayLike | None) -> None:
    caller = f"{function.name}.at"
    if not isinstance(a, Array):
        raise TypeError(f"{caller} writes to a gparray array, not to a {type(a).__name__}")
    if function.nout != 1:
        raise ValueError(f"{caller} needs a function with one result")
    if (b is None) != (function.nin == 1):
        raise ValueError(f"{caller} {'needs a' if b is None else 'takes no'} second operand")
    others = [] if b is None else to_arrays(caller, [a, b])[1][1:]
    key = read_key(a, indices if isinstance(indices, tuple) else (indices,))
    check_writable(key.view)
    if not key.indices:
        write(key.view, ops.CAST_TO[a.dtype], function.compute(key.view, *others))
        return
    rows = _Rows(caller, key)
    _update(function, rows, *(rows.arranged(caller, each) for each in others))


def _update(function: Definition, rows: _Rows, values: Array | None = None) -> None:
    """Combines each row of values with the row that its key picks, in the cheapest valid way."""
    view, operation = rows.view, function.operation
    if values is not None and operation in (ops.ADD, ops.SUBTRACT) and _adds_freely(view, values):
        if rows.keys.size and view.size:
            _update_by_totals(operation, rows, values)
        return
    given = [view.dtype] if values is None else [view.dtype, values.dtype]
    dtype = reducing.result_dtype(function, view, *given)
    if not (rows.keys.size and view.size):
        return
    if values is not None and function.is_reorderable and _narrows(values, view.dtype, dtype):
        dtype = view.dtype
    # Each step casts its result to the array's dtype, and only rounding commutes with the rest.
    is_closed = dtype in (view.dtype, BOOL) or {dtype, view.dtype} <= dtypes.REAL_FLOATING
    if values is None or not (function.is_reorderable and is_closed):
        _update_in_rounds(function, rows, values)
    elif (
        operation in (ops.MAXIMUM, ops.MINIMUM)
        and dtype in dtypes.ORDERED - dtypes.NARROW - {BOOL}
        and not is_traced(values)
    ):
        _update_by_totals(operation, rows, convert(values, dtype))
    else:
        _update_by_scan(function, rows, convert(values, dtype))


def _narrows(values: Array, target: DType, computed: DType) -> bool:
    """Whether integers that make a step wider than its target would all fit the target's dtype."""
    if computed == target or not {values.dtype, target, computed} <= dtypes.INTEGRAL:
        return False
    (least, most), (low, high) = statistical.integer_range(values), dtypes.INTEGER_RANGES[target]
    return low <= least and most <= high


def _adds_freely(target: Array, values: Array) -> bool:
    """Whether adding the values' total gives what adding each in turn would, rounding aside."""
    if target.dtype in dtypes.INTEGRAL:
        return values.dtype in dtypes.EXACT
    return target.dtype in (dtypes.COMPLEX if values.dtype in dtypes.COMPLEX else dtypes.FLOATING)


def _terms(values: Array, target: DType, is_negated: bool) -> Array:
    """Floats of the target's kind. Adding their sums keeps the signs of all other zeros."""
    terms = values if values.strides[0] else values[:1]
    if terms.dtype in dtypes.EXACT:
        terms = convert(terms, dtypes.FLOAT64)
    if target in dtypes.COMPLEX:
        terms = convert(terms, promote(terms.dtype, dtypes.COMPLEX64))
    terms = -terms if is_negated else terms
    return terms if values.strides[0] else broadcast_to(terms, values.shape)


def _update_by_totals(operation: ops.Elementwise, rows: _Rows, values: Array) -> None:
    view = rows.view
    if operation in (ops.ADD, ops.SUBTRACT) and view.dtype in dtypes.FLOATING:
        operation, values = ops.ADD, _terms(values, view.dtype, operation is ops.SUBTRACT)
    if scattering.is_sparse(rows.keys.size, rows.count):
        keys = _from_start(rows.keys, rows.count)
        scattering.update_sparsely(view, operation, keys, rows.offsets(keys), values)
    else:
        totals = scattering.combine_by_key(operation, rows.keys, values, rows.count)
        totals = reshape(scattering.beside(view, totals), view.shape)
        write(view, operation, view, totals, any_cast=True)


def _sorted_by_key(rows: _Rows) -> tuple[Array, Array, Array]:
    """The stable order of the keys, the sorted keys, and how many equal keys come before each."""
    keys = _from_start(rows.keys, rows.count)
    order = argsort(keys)
    keys = take(keys, order)
    return order, keys, arange(keys.size, device=keys.device) - searchsorted(keys, keys)


def _apply_once(function: Definition, rows: _Rows, keys: Array, *values: Array) -> None:
    """Updates rows whose keys all differ."""
    offsets = rows.offsets(keys)
    updated = function.compute(apply(ops.GATHER, Table(rows.view), offsets), *values)
    write(rows.view, ops.SCATTER, offsets, convert(updated, rows.view.dtype), True)


def _update_by_scan(function: Definition, rows: _Rows, values: Array) -> None:
    """Scans each run of equal keys by doubling, so that its last row holds the run's total."""
    order, keys, ranks = _sorted_by_key(rows)
    totals, highest = take(values, order, axis=0), int(statistical.max(ranks))
    column = reshape(ranks, (keys.size, *[1] * len(rows.row_shape)))
    for reach in (1 << power for power in range(highest.bit_length())):
        later = totals[reach:]
        combined = function.compute(totals[:-reach], later)
        combined = apply(ops.WHERE, column[reach:] >= reach, combined, later)
        evaluate(combined)
        totals[reach:] = combined
    is_last = concat([ranks[1:], ranks[:1]]) == 0
    _apply_once(function, rows, keys[is_last], totals[is_last])


def _update_in_rounds(function: Definition, rows: _Rows, values: Array | None) -> None:
    """Applies the first occurrence of every key, then the second, and so on."""
    order, keys, ranks = _sorted_by_key(rows)
    sizes = scattering.count_keys(ranks, int(statistical.max(ranks)) + 1).tolist()
    by_round = argsort(ranks)
    keys = take(keys, by_round)
    others = [] if values is None else [take(values, take(order, by_round), axis=0)]
    # A refused operand, such as a negative exponent, must fail before anything is written.
    function.compute(apply(ops.GATHER, Table(rows.view), rows.offsets(keys)), *others)
    for start, end in pairwise(accumulate(sizes, initial=0)):
        _apply_once(function, rows, keys[start:end], *(each[start:end] for each in others))


def reduceat(
    function: Definition,
    array: ArrayLike,
    indices: ArrayLike,
    axis: int,
    dtype: DTypeLike | None,
    out: Out,
) -> Array:
    caller = f"{function.name}.reduceat"
    x, target = reducing.prepared(function, caller, array, dtype, out)
    if not x.ndim:
        raise TypeError(f"{caller} needs one axis or more, not a 0-d array")
    axis = to_axis(caller, axis, x.ndim)
    lines, starts = moveaxis(x, axis, 0), to_indices(caller, x, indices, dtypes.EXACT)
    if starts.ndim != 1:
        raise ValueError(f"{caller}: indices must be a vector, not of shape {starts.shape}")
    for index in scattering.key_range(starts) if starts.size else ():
        if not 0 <= index < len(lines):
            raise IndexError(
                f"{caller}: index {index} is out of range for axis {axis} of size {len(lines)}"
            )
    starts = convert(starts, INT64)
    result = take(lines, starts, axis=0)
    if result.size:
        # Each slice's first element is there, and the others are combined with it as by `at`.
        ends = concat([starts[1:], convert([len(lines)], backend=x._backend)])
        counts = apply(ops.MAXIMUM, ends - starts - 1, 0)
        running = statistical.cumulative_sum(counts)
        places = arange(int(running[-1]), device=x.device)
        keys = searchsorted(running, places, side="right")
        others = take(lines, places + take(ends - running, keys), axis=0)
        _update(function, _Rows(caller, Key(result, 0, (keys,), (0,))), others)
    return into(target, ordered_like(moveaxis(result, 0, axis), x))
