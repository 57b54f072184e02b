"""arange and linspace. Element ``i`` is ``start + i * step`` in 64 bits, so no error builds up."""

import cmath
import ctypes
import math
from typing import Any, Literal, overload

import numpy as np
from numpy.typing import DTypeLike

from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._core.casting import as_scalar, cast_scalar, check_cast
from gparray._core.device import DeviceLike
from gparray._core.promotion import common_dtype
from gparray._core.shapes import to_axis, to_int
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.standard.creation import allocate, dtype_or
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.manipulation import moveaxis
from gparray._ops.elementwise import DIVIDE, FLOOR, MULTIPLY, RAMP, WHERE
from gparray._runtime import Array, Fused, Iota, apply, write

_INDEX = Iota((1,))


def _number(caller: str, value: Any) -> Any:
    """A Python number, from one or from a 0-d array."""
    scalar = as_scalar(value)
    if scalar is not None:
        return scalar.item() if isinstance(scalar, np.generic) else scalar
    if not conversion.is_array_like(value) or getattr(value, "ndim", None) != 0:
        raise TypeError(f"{caller} takes numbers, not {value!r}")
    return to_numpy(value).item()


def to_real(caller: str, what: str, value: Any) -> float:
    if type(value) is float or type(value) is int:
        return value
    try:
        number: float = _number(caller, value)
    except TypeError:
        number = value
    if not isinstance(number, (int, float)):
        raise TypeError(f"{caller}: {what} must be a real number, not {value!r}")
    return number


def _check_range(dtype: dtypes.DType, *values: complex) -> None:
    """Refuses values that an integer dtype cannot hold."""
    if dtype in dtypes.INTEGRAL:
        for value in values:
            cast_scalar(value, dtype)


def arange(
    start: float | Array | None = None,
    stop: float | Array | None = None,
    step: float | Array | None = 1,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Values ``step`` apart, from ``start`` up to but not including ``stop``."""
    if start is None and stop is None:
        raise TypeError("arange needs a stop")
    bounds = (0, start) if stop is None else (0 if start is None else start, stop)
    given = (*bounds, 1 if step is None else step)
    first, end, spacing = numbers = [_number("arange", value) for value in given]
    if any(isinstance(number, complex) for number in numbers):
        raise TypeError("arange takes real numbers, not complex ones")
    if spacing == 0:
        raise ValueError("arange: step must not be zero")
    is_whole = all(isinstance(number, int) for number in numbers)
    count = max(-((first - end) // spacing), 0) if is_whole else _float_count(first, end, spacing)
    wanted = dtype_or(dtypes.INT64 if is_whole else dtypes.FLOAT64, dtype)
    if wanted == dtypes.BOOL and count > 2:
        raise TypeError(f"arange gives at most two bools, not {count}")
    result = allocate("arange", count, wanted, get_backend(device))
    if count == 0:
        return result

    ends = (first, first + (count - 1) * spacing)
    _check_range(wanted, *ends)
    if is_whole and (wanted in dtypes.INTEGRAL or all(abs(value) < 2**63 for value in ends)):
        # Wrapping arithmetic is exact for uint64 too.
        first, spacing = ctypes.c_int64(first).value, ctypes.c_int64(spacing).value
    else:
        first, spacing = float(first), float(spacing)
    write(result, RAMP, _INDEX, first, spacing, any_cast=True)
    return result


def _float_count(first: float, end: float, spacing: float) -> int:
    steps = (end - first) / spacing
    if math.isnan(steps) or steps == math.inf:
        raise ValueError(f"arange: the length from {first} to {end} by {spacing} is not finite")
    # The quotient can underflow, though `first` itself lies before the end.
    is_ahead = end != first and (end > first) == (spacing > 0)
    return max(math.ceil(steps), 1) if is_ahead else 0


@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = ...,
    endpoint: bool = ...,
    retstep: Literal[False] = ...,
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    *,
    device: DeviceLike | None = ...,
) -> Array: ...
@overload
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = ...,
    endpoint: bool = ...,
    *,
    retstep: Literal[True],
    dtype: DTypeLike | None = ...,
    axis: int = ...,
    device: DeviceLike | None = ...,
) -> tuple[Array, Any]: ...
def linspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    retstep: bool = False,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array | tuple[Array, Any]:
    """``num`` evenly spaced values from ``start`` to ``stop``. Integer dtypes round down.

    With ``retstep``, it also gives their spacing, as a Python number if the ends are numbers.
    Ends that are arrays broadcast together, and the values lie along a new ``axis``.
    """
    count = to_int("linspace", "num", num)
    if count < 0:
        raise ValueError(f"linspace: num must not be negative, but is {count}")
    if has_axes(start) or has_axes(stop):
        lines, steps = _between_arrays(start, stop, count, bool(endpoint), dtype, device)
        lines = moveaxis(lines, 0, to_axis("linspace", axis, lines.ndim))
        return (lines, steps) if retstep else lines
    to_axis("linspace", axis, 1)
    first, last = _number("linspace", start), _number("linspace", stop)
    is_complex = isinstance(first, complex) or isinstance(last, complex)
    exact, number = (dtypes.COMPLEX128, complex) if is_complex else (dtypes.FLOAT64, float)
    first, last = number(first), number(last)
    wanted, backend = dtype_or(exact, dtype), get_backend(device)
    check_cast(exact, wanted)
    intervals = max(count - 1 if endpoint else count, 1)
    if count:
        _check_range(wanted, first, first + (last - first) * ((count - 1) / intervals))
    result = allocate("linspace", count, wanted, backend)
    overflows = cmath.isfinite(first) and cmath.isfinite(last) and cmath.isinf(last - first)
    underflows = last != first and (last - first) / intervals == 0
    needs_second_pass = overflows or underflows or wanted in dtypes.INTEGRAL
    values = allocate("linspace", count, exact, backend) if needs_second_pass else result

    if overflows:
        write(values, RAMP, _INDEX, first / 2, (last / 2 - first / 2) / intervals)
        write(values, MULTIPLY, values, 2)
    elif underflows:
        write(values, RAMP, Fused(DIVIDE, _INDEX, float(intervals)), first, last - first)
    else:
        write(values, RAMP, _INDEX, first, (last - first) / intervals, any_cast=True)
    if endpoint and count > 1:
        values[-1] = last
    if wanted in dtypes.INTEGRAL:
        write(values, FLOOR, values)
    result[...] = values
    step = (last - first) / intervals if count > bool(endpoint) else math.nan
    return (result, step) if retstep else result


def has_axes(end: ArrayLike) -> bool:
    return isinstance(end, (list, tuple, range)) or getattr(end, "ndim", 0) > 0


def _between_arrays(
    start: ArrayLike,
    stop: ArrayLike,
    count: int,
    endpoint: bool,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> tuple[Array, Any]:
    """``linspace`` along the first axis, and its steps. As in NumPy, float32 ends stay so."""
    if device is not None:
        start, stop = (
            conversion.convert(end, None, get_backend(device)) if has_axes(end) else end
            for end in (start, stop)
        )
    backend, ends = conversion.to_operands("linspace", [start, stop])
    exact = common_dtype([*map(operand_type, ends), float])
    first, last = (conversion.convert(end, exact, backend) for end in ends)
    distance, intervals = last - first, count - endpoint
    positions = arange(count, dtype=exact, device=backend.device)[(..., *[None] * distance.ndim)]
    step = distance / max(intervals, 1)
    # Where the step underflows, divide the positions instead.
    offsets = apply(WHERE, step == 0, positions / max(intervals, 1) * distance, positions * step)
    values = offsets + first
    if endpoint and count > 1:
        values[-1] = last
    wanted = dtype_or(exact, dtype)
    check_cast(exact, wanted)
    values = apply(FLOOR, values) if wanted in dtypes.INTEGRAL else values
    return conversion.convert(values, wanted), step if intervals > 0 else math.nan
