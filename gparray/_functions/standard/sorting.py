"""The standard's sorting functions. NaN sorts last, and complex numbers by real part first."""

from gparray._core import dtypes
from gparray._core.shapes import to_axis, with_extent
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard.creation import allocate, zeros_like
from gparray._functions.standard.manipulation import flip, moveaxis, reshape
from gparray._ops.elementwise import ADD, CAST_TO, COPY, GATHER, MULTIPLY, SORT_KEY, SUBTRACT
from gparray._ops.library import ARGSORT, SORT
from gparray._runtime import Array, Fused, Iota, Table, apply, is_traced, write


def _read(
    caller: str, x: ArrayLike, axis: int | None, kind: str | None, order: None
) -> tuple[Array, int]:
    """Checks the arguments of a sort. NumPy's ``kind`` is accepted and has no effect."""
    if kind not in (None, "quicksort", "mergesort", "heapsort", "stable"):
        raise ValueError(f"{caller}: {kind!r} is not a kind of sort")
    if order is not None:
        raise ValueError(f"{caller}: order names fields, which no gparray dtype has")
    array = as_array(x)
    if axis is None or (caller == "argsort" and not array.ndim and axis in (0, -1)):
        return reshape(array, array.size), 0
    return array, to_axis(caller, axis, array.ndim)


def _keys(x: Array, axis: int, descending: bool) -> Array:
    """A copy to sort, with the axis last.

    For a descending sort it is reversed, as the result will be, which keeps the sort stable.
    """
    lines = flip(x, axis=axis) if descending else x
    lines = lines if axis == x.ndim - 1 else moveaxis(lines, axis, -1)
    keys = allocate("sort", lines.shape, dtypes.widened(x.dtype), x._backend)
    write(keys, SORT_KEY if x.dtype in dtypes.REAL_FLOATING else COPY, lines)
    return keys


def sort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """A sorted copy, which is flat if ``axis`` is None."""
    array, axis = _read("sort", x, axis, kind, order)
    return ordered_like(sort_lines(array, axis, descending=descending, stable=stable), array)


def sort_lines(array: Array, axis: int, *, descending: bool = False, stable: bool = True) -> Array:
    """As ``sort``, but the sorted axis is the fastest in memory, which spares a copy."""
    if not array.size:
        return apply(COPY, array)
    if is_traced(array):  # The gradient passes through a gather.
        steps = [stride // array.itemsize for stride in array.strides]
        starts = Iota(with_extent(tuple(steps), axis, 0), array.shape)
        places = Fused(MULTIPLY, argsort(array, axis, descending=descending), steps[axis])
        return apply(GATHER, Table(array), Fused(ADD, starts, places))
    (ordered,) = apply(SORT, _keys(array, axis, descending), bool(stable))
    if descending or ordered.dtype != array.dtype:
        ordered = apply(CAST_TO[array.dtype], ordered[..., ::-1] if descending else ordered)
    return ordered if axis == array.ndim - 1 else moveaxis(ordered, -1, axis)


def argsort(
    x: ArrayLike,
    /,
    axis: int | None = -1,
    kind: str | None = None,
    order: None = None,
    *,
    descending: bool = False,
    stable: bool = True,
) -> Array:
    """The indices that sort ``x``. Equal elements keep their order, whatever ``stable`` is."""
    array, axis = _read("argsort", x, axis, kind, order)
    if not array.size:
        return zeros_like(array, dtype=dtypes.INT64)
    (places,) = apply(ARGSORT, _keys(array, axis, descending))
    if descending:
        places = apply(SUBTRACT, array.shape[axis] - 1, places[..., ::-1])
    return ordered_like(moveaxis(places, -1, axis))
