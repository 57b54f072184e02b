"""The standard's manipulation functions that copy."""

from collections.abc import Iterable, Sequence
from functools import lru_cache, partial
from typing import TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.promotion import common_dtype
from gparray._core.shapes import IntsLike, Shape, check_size, to_axis, to_ints, with_extent
from gparray._core.strides import Strides
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import (
    ArrayLike,
    as_array,
    as_array_beside,
    on_one_device,
)
from gparray._functions.standard import indexing, statistical
from gparray._functions.standard.creation import allocate, full
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.manipulation import expand_dims, reshape
from gparray._ops.elementwise import COPY, SEARCH_RIGHT
from gparray._ops.moves import NARROW_LIMIT, SHIFTS
from gparray._ops.views import CONCAT, RESHAPE, STACK
from gparray._runtime import (
    Array,
    Iota,
    Operand,
    Table,
    apply,
    is_part_of_pending,
    is_pending_wrap,
    new_dense,
    with_rolled_source,
    write,
)

# For each axis that moves: its number, what is added to a coordinate of the result to give one of
# the source, and the result's extent.
ShiftedAxes: TypeAlias = tuple[tuple[int, int, int], ...]
_MOST_SHIFTED_AXES = 4  # In one step.


def listed(caller: str, objects: Iterable[ArrayLike]) -> list[ArrayLike]:
    """The sequence of arrays as a list, which must not be empty."""
    if not isinstance(objects, Iterable):
        raise TypeError(f"{caller} takes a sequence of arrays, not {type(objects).__name__}")
    if not (given := list(objects)):
        raise ValueError(f"{caller} needs at least one array")
    return given


def with_common_dtype(caller: str, objects: Iterable[ArrayLike]) -> list[Array]:
    """Arrays on one device. Numbers become 0-d arrays of the dtype that all promote to."""
    backend, operands, has_scalar = conversion.survey_operands(caller, listed(caller, objects))
    if not has_scalar:
        return list(operands)
    dtype = common_dtype(map(operand_type, operands))
    return [
        each if isinstance(each, Array) else full((), each, dtype=dtype, device=backend.device)
        for each in operands
    ]


def with_own_dtypes(caller: str, objects: Iterable[ArrayLike]) -> list[Array]:
    """Arrays on one device. Numbers become 0-d arrays of their default dtypes, as in NumPy."""
    backend, operands = on_one_device(caller, listed(caller, objects))
    return [x if isinstance(x, Array) else conversion.convert(x, backend=backend) for x in operands]


def concat(arrays: Iterable[ArrayLike], /, axis: int | None = 0) -> Array:
    """The arrays joined along an axis, or flattened and joined if ``axis`` is None."""
    given = with_common_dtype("concat", arrays)
    if axis is None:
        return apply(CONCAT, *[reshape(x, x.size) for x in given], 0)
    return apply(CONCAT, *given, to_axis("concat", axis, given[0].ndim))


def stack(arrays: Iterable[ArrayLike], /, axis: int = 0) -> Array:
    """Arrays of one shape, joined along a new axis."""
    given = with_own_dtypes("stack", arrays)
    for x in given:
        if x.shape != given[0].shape:
            raise ValueError(f"stack: shapes {given[0].shape} and {x.shape} differ")
    axis = to_axis("stack", axis, given[0].ndim + 1)
    shape = expand_dims(given[0], axis).shape
    views = [apply(RESHAPE, x, shape, (*x.strides[:axis], 0, *x.strides[axis:])) for x in given]
    return apply(STACK, *views, axis)


def _repeated(caller: str, x: Array, counts: Sequence[int], *, is_each: bool) -> Array:
    """Repeats each element ``counts[k]`` times along axis k if ``is_each``, or else tiles."""
    if min(counts, default=0) < 0:
        raise ValueError(f"{caller}: cannot repeat {min(counts)} times, a negative count")
    shape = [extent * count for extent, count in zip(x.shape, counts)]
    out = allocate(caller, shape, x.dtype, x._backend)
    # Split each axis in two: the original, and the repeats, along which the source has stride 0.
    axes: list[tuple[int, int, int]] = []
    for extent, count, source, target in zip(x.shape, counts, x.strides, out.strides):
        if is_each:
            axes += [(extent, source, target * count), (count, 0, target)]
        else:
            axes += [(count, 0, target * extent), (extent, source, target)]
    extents, sources, targets = zip(*axes) if axes else ((), (), ())
    write(apply(RESHAPE, out, extents, targets), COPY, apply(RESHAPE, x, extents, sources))
    return out


def tile(x: ArrayLike, repetitions: IntsLike, /) -> Array:
    """``x`` repeated whole along each of the last axes."""
    array, counts = as_array(x), to_ints("tile", "repetitions", repetitions)
    array = reshape(array, (1,) * (len(counts) - array.ndim) + array.shape)
    return _repeated("tile", array, (1,) * (array.ndim - len(counts)) + counts, is_each=False)


def repeat(x: ArrayLike, repeats: ArrayLike, /, axis: int | None = None) -> Array:
    """Each element repeated along an axis. An array of counts makes this wait for the device."""
    _, (array, counts) = conversion.to_operands(
        "repeat", [as_array_beside("repeat", x, repeats), repeats]
    )
    if axis is None:
        array, axis = reshape(array, array.size), 0
    axis = to_axis("repeat", axis, array.ndim)
    extent, is_array = array.shape[axis], isinstance(counts, Array)
    dtype = common_dtype([operand_type(counts)])
    if dtype not in dtypes.EXACT and (not is_array or counts.size):
        raise TypeError(f"repeat: repeats must be integers, not {dtype}")
    if is_array and counts.shape not in ((), (1,), (extent,)):
        raise ValueError(
            f"repeat: repeats has shape {counts.shape}, but the axis has size {extent}"
        )
    if not is_array or counts.size <= 1:
        count = int(counts) if not is_array or counts.size else 0
        return _repeated("repeat", array, with_extent((1,) * array.ndim, axis, count), is_each=True)

    if (fewest := int(statistical.min(counts))) < 0:
        raise ValueError(f"repeat: cannot repeat {fewest} times, a negative count")
    if float(statistical.sum(counts, dtype=dtypes.FLOAT64)) >= 2**62:
        raise ValueError("repeat: the counts add up to more elements than memory can address")
    ends = statistical.cumulative_sum(counts, dtype=dtypes.INT64)
    positions = Iota((1,), (int(ends[-1]),))
    return indexing.take(array, apply(SEARCH_RIGHT, Table(ends), extent, positions), axis=axis)


def roll(x: ArrayLike, /, shift: IntsLike, axis: IntsLike | None = None) -> Array:
    """The elements shifted cyclically along these axes, or along the flattened array."""
    array = x if isinstance(x, Array) else as_array(x)
    shifts = (shift,) if type(shift) is int else to_ints("roll", "shift", shift)
    if axis is None and array.ndim != 1:
        return reshape(roll(reshape(array, array.size), shifts, axis=0), array.shape)
    axes = (axis or 0,) if axis is None or type(axis) is int else to_ints("roll", "axis", axis)
    moved = _rolled_axes(array.shape, shifts, axes)
    if is_pending_wrap(array):
        result = with_rolled_source(array, partial(_roll_twice, array.strides, moved))
        if result is not None:
            return result
    return shifted("wrap", array, moved)


def _roll_twice(
    like: Strides, later: ShiftedAxes, x: Array, shifts: tuple[int, ...], axes: tuple[int, ...]
) -> Array:
    shifts += tuple([-shift for _, shift, _ in later])
    axes += tuple([axis for axis, _, _ in later])
    return shifted("wrap", x, _rolled_axes(x.shape, shifts, axes), like=like)


@lru_cache(maxsize=1024)
def _rolled_axes(shape: Shape, shifts: tuple[int, ...], axes: tuple[int, ...]) -> ShiftedAxes:
    axes = tuple([to_axis("roll", each, len(shape)) for each in axes])
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: {len(shifts)} shifts for {len(axes)} axes")
    totals = [0] * len(shape)
    for pair in range(len(axes) if len(shifts) == 1 else len(shifts)):
        totals[axes[pair % len(axes)]] += shifts[pair % len(shifts)]
    cuts = [0 if 0 in shape else total % extent for total, extent in zip(totals, shape)]
    return tuple([(axis, -cut, shape[axis]) for axis, cut in enumerate(cuts) if cut])


def shifted(
    mode: str, x: Array, axes: ShiftedAxes, *fill: np.generic, like: Strides | None = None
) -> Array:
    """A deferred move of ``x`` in one of ``pad``'s modes, in its memory order or ``like``."""
    like = like or x.strides
    if len(axes) > _MOST_SHIFTED_AXES:
        x, axes = shifted(mode, x, axes[_MOST_SHIFTED_AXES:], *fill), axes[:_MOST_SHIFTED_AXES]
    if is_part_of_pending(x):  # A table is computed whole.
        x = apply(COPY, x)
    shape, parameters = _shift_parameters(x.shape, x.strides, x.itemsize, axes)
    out = new_dense(x._backend, shape, x.dtype, like, "pad")
    if axes:
        write(out, SHIFTS[mode], Table(x), *fill, *parameters)
    else:
        write(out, COPY, x)
    return out


@lru_cache(maxsize=1024)
def _shift_parameters(
    shape: Shape, strides: Strides, itemsize: int, axes: ShiftedAxes
) -> tuple[Shape, list[Operand]]:
    """The result's shape, and the iotas and numbers that ``_ops/moves.py`` lists for a shift."""
    steps, result = tuple([stride // itemsize for stride in strides]), shape
    for axis, _, length in axes:
        result = with_extent(result, axis, length)
    check_size("pad", result, itemsize)
    reach = sum([extent * max(abs(step), 1) for extent, step in zip(result, steps)])
    number = np.int32 if reach < NARROW_LIMIT else np.int64
    parameters: list[Operand] = [Iota(steps, result)]
    for axis, shift, _ in axes:
        coordinate = Iota(with_extent((0,) * len(shape), axis, 1))
        parameters += [coordinate, number(shift), number(shape[axis]), number(steps[axis])]
    return result, parameters
