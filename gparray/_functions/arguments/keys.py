"""Parses the key of ``x[key]`` by NumPy's rules for basic and advanced indexing."""

import operator
from types import EllipsisType
from typing import Any, NamedTuple

import numpy as np

from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.shapes import MAX_DIMENSIONS, Shape
from gparray._functions.arguments import conversion, foreign, nested
from gparray._ops.views import PERMUTE, SELECT
from gparray._runtime import Array, apply, remember

# An index array remembers, under this topic, an extent for which all its indices are in range.
SAFE_EXTENT = "safe extent"
_FEW_INDICES = 100


class Key(NamedTuple):
    """A parsed key: a view with the basic indices applied, and the advanced indices that remain.

    ``indices`` apply to consecutive axes of ``view``, starting at axis ``place``. An integer array
    indexes one axis, and a mask as many as it has.
    """

    view: Array
    place: int = 0
    indices: tuple[Array, ...] = ()
    axes: tuple[int, ...] = ()  # Of the original array, for error messages.


def read_key(x: Array, given: tuple[Any, ...]) -> Key:
    """Parses and checks the entries of a key. The bounds of index arrays are checked later."""
    if len(given) == 1 and isinstance(given[0], Array) and _leads(given[0], x):
        return Key(x, 0, given, (0,))
    entries = [_read_entry(x, entry) for entry in given]
    if (key := _read_adjacent(x, entries)) is not None:
        return key
    selection, starts = _select(x.shape, entries)
    view = apply(SELECT, x, tuple(selection))
    if not any(isinstance(entry, Array) for entry in entries):
        return Key(view)

    def view_axis(start: int) -> int:
        return sum(not isinstance(each, int) for each in selection[:start])

    indices, axes = [], []
    taken: list[int] = []
    for entry, start in zip(entries, starts):
        if isinstance(entry, Array):
            indices.append(entry if entry.ndim else entry[None])
            axes.append(sum(each is not None for each in selection[:start]))
            taken += range(view_axis(start), view_axis(start) + (_axes_taken(entry) or 1))
    # Advanced indices that are not adjacent put their axes first, as in NumPy. In a key that has
    # an array, integers count as advanced indices too.
    advanced = [at for at, entry in enumerate(entries) if isinstance(entry, (Array, int))]
    place = taken[0] if advanced[-1] - advanced[0] < len(advanced) else 0
    others = [axis for axis in range(view.ndim) if axis not in taken]
    if taken != list(range(place, place + len(taken))):
        view = apply(PERMUTE, view, (*others[:place], *taken, *others[place:]))
    return Key(view, place, tuple(indices), tuple(axes))


def _leads(index: Array, x: Array) -> bool:
    """Whether ``index`` can index the leading axes of ``x`` as it is, with no conversion."""
    if index._backend is not x._backend or not (index.shape and x.shape):
        return False
    if index.dtype == dtypes.BOOL:
        return index.shape == x.shape[: len(index.shape)]
    return index.dtype in dtypes.INTEGRAL


def _read_adjacent(x: Array, entries: list[Any]) -> Key | None:
    """The usual key, in which only slices stand beside one run of integer arrays."""
    axes = [axis for axis, entry in enumerate(entries) if type(entry) is not slice]
    if not axes or axes[-1] - axes[0] >= len(axes) or len(entries) > x.ndim:
        return None
    indices, slices = entries[axes[0] : axes[-1] + 1], entries.copy()
    for axis, each in zip(axes, indices):
        if not (isinstance(each, Array) and each.ndim and each.dtype in dtypes.INTEGRAL):
            return None
        slices[axis] = slice(None)
    return Key(x[tuple(slices)], axes[0], tuple(indices), tuple(axes))


def _axes_taken(entry: Any) -> int:
    if isinstance(entry, Array):
        return entry.ndim if entry.dtype == dtypes.BOOL else 1
    return entry is not None and entry is not Ellipsis


def _select(shape: Shape, entries: list[Any]) -> tuple[list[int | range | None], list[int]]:
    """Turns the entries into the argument of SELECT, and gives each entry's position in it.

    Axes that an array indexes are selected whole.
    """
    ellipses = [*map(type, entries)].count(EllipsisType)
    if ellipses > 1:
        raise IndexError("an index can have only one ellipsis")
    indexed = sum(map(_axes_taken, entries))
    if indexed > len(shape):
        raise IndexError(f"too many indices: {indexed} for an array of shape {shape}")

    selection: list[int | range | None] = []
    starts, axis = [], 0
    for entry in entries if ellipses else (*entries, Ellipsis):
        starts.append(len(selection))
        if type(entry) is int or type(entry) is slice:
            extent = shape[axis]
            if type(entry) is int and not -extent <= entry < extent:
                raise IndexError(f"index {entry} is out of range for axis {axis} of size {extent}")
            selection.append(range(extent)[entry])
            axis += 1
            continue
        count = len(shape) - indexed if entry is Ellipsis else _axes_taken(entry)
        extents = shape[axis : axis + count]
        if isinstance(entry, Array) and entry.dtype == dtypes.BOOL:
            _check_mask(entry.shape, extents, axis)
            extents = entry.shape
        selection += map(range, extents) if count or entry is Ellipsis else [None]
        axis += count
    if len(selection) > MAX_DIMENSIONS:
        check_rank(sum(not isinstance(entry, int) for entry in selection))
    return selection, starts


def _check_mask(shape: Shape, extents: Shape, axis: int) -> None:
    # The standard allows a mask's extent to be 0, whatever the array's extent is.
    if any(extent not in (0, wanted) for extent, wanted in zip(shape, extents)):
        raise IndexError(
            f"a mask of shape {shape} does not fit the extents {extents} from axis {axis}"
        )


def check_rank(ndim: int) -> None:
    if ndim > MAX_DIMENSIONS:
        raise IndexError(f"the result would exceed the limit of {MAX_DIMENSIONS} dimensions")


def _read_entry(x: Array, entry: Any) -> Any:
    """Normalises one entry to None, an ellipsis, an int, a slice, a mask or an integer array."""
    if entry is None or entry is Ellipsis or type(entry) in (int, slice):
        return entry
    if isinstance(entry, Array) and entry.dtype in dtypes.INTEGRAL and _leads(entry, x):
        return entry
    is_mask = isinstance(entry, (bool, np.bool_)) or getattr(entry, "dtype", None) == dtypes.BOOL
    if is_mask or isinstance(entry, nested.SEQUENCES) or getattr(entry, "ndim", 0):
        return to_indices("indexing", x, entry, dtypes.EXACT)
    try:
        return operator.index(entry)
    except TypeError:
        raise IndexError(
            "an index is an integer, a slice, None, an ellipsis, or an array of integers or "
            f"bools, not {entry!r}"
        ) from None


def to_indices(caller: str, x: Array, indices: Any, accepted: frozenset[dtypes.DType]) -> Array:
    """The indices as an array on the device of ``x``."""
    host = nested.as_vector(indices) if type(indices) is list else indices
    if type(host) is np.ndarray and host.dtype == dtypes.INT64 and x._backend is not HOST:
        array = conversion.convert(host, backend=x._backend)
        _check_on_host(array, indices)
        return array
    try:
        # As in NumPy, an index's labels have no bearing on the result.
        is_explicit = foreign.may_drop_extras(indices)
        _, (_, array) = conversion.to_arrays(caller, [x, indices], is_explicit=is_explicit)
    except foreign.ForeignError:
        raise
    except (OverflowError, TypeError) as error:
        raise IndexError(f"{caller}: cannot use these indices: {error}") from None
    if isinstance(indices, nested.SEQUENCES) and not array.size and array.dtype not in accepted:
        return conversion.convert(array, dtypes.INT64)
    if array.dtype not in accepted:
        kinds = "of integer (or boolean) type" if dtypes.BOOL in accepted else "integers"
        raise IndexError(f"{caller}: arrays used as indices must be {kinds}, not {array.dtype}")
    if array._backend is not HOST and array.dtype in dtypes.INTEGRAL:
        _check_on_host(array, indices)
    return array


def _check_on_host(array: Array, source: Any) -> None:
    """Notes the range of indices that came from the host, so that no check waits for the device."""
    if not (array.size and _is_on_host(source)):
        return
    # Python is quicker than NumPy for a few numbers.
    is_few = type(source) is list and array.ndim == 1 and array.size <= _FEW_INDICES
    low, high = (min(source), max(source)) if is_few else (np.min(source), np.max(source))
    remember(array, SAFE_EXTENT, max(int(high) + 1, -int(low)))


def _is_on_host(source: Any) -> bool:
    if isinstance(source, nested.SEQUENCES):
        return set(map(type, source)) <= SCALAR_DTYPES.keys() or all(map(_is_on_host, source))
    return type(source) is np.ndarray or type(source) in SCALAR_DTYPES
