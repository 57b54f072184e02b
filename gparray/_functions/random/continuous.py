"""Uniform, normal and exponential samples, which are drawn in the dtype that is asked for."""

from typing import Any

from numpy.typing import DTypeLike

from gparray._core.device import DeviceLike
from gparray._core.dtypes import DType
from gparray._core.shapes import IntsLike
from gparray._functions.arguments.conversion import ArrayLike, convert
from gparray._functions.arguments.outputs import check_out
from gparray._functions.random.parameters import Request, float_dtype, holds_anywhere, read_request
from gparray._functions.random.stream import Stream
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.elementwise import where
from gparray._ops import random as ops
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array, check_writable


def standard(
    caller: str,
    stream: Stream,
    operations: dict[DType, Elementwise],
    size: IntsLike | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    out: Array | None,
) -> Array:
    """Samples of a distribution without parameters, such as the standard normal."""
    wanted = float_dtype(caller, dtype)
    if out is None:
        shape, backend, _ = read_request(caller, size, device)
        return stream.take().samples(operations[wanted], shape, backend)
    shape, backend, _ = read_out(caller, out, size, wanted, device)
    out[...] = stream.take().samples(operations[wanted], shape, backend)
    return out


def read_out(
    caller: str, out: Array, size: IntsLike | None, dtype: DTypeLike, device: DeviceLike | None
) -> Request:
    """Checks that ``out`` can be written, and agrees with the other arguments."""
    check_writable(check_out(out))
    if out.dtype != (wanted := float_dtype(caller, dtype)):
        raise TypeError(f"{caller}: out has dtype {out.dtype}, but dtype is {wanted}")
    request = read_request(caller, size, device, [out])
    if request.shape != out.shape:
        raise ValueError(f"{caller}: out has shape {out.shape}, but size is {request.shape}")
    return request


def _in_dtype(request: Request, dtype: DType) -> list[Any]:
    return [
        convert(each, dtype) if isinstance(each, Array) else float(each)
        for each in request.parameters
    ]


def uniform(
    stream: Stream,
    low: ArrayLike,
    high: ArrayLike,
    size: IntsLike | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
    may_descend: bool = False,
) -> Array:
    """Implements ``uniform``. Only with ``may_descend`` can ``high`` be below ``low``."""
    wanted = float_dtype("uniform", dtype)
    request = read_request("uniform", size, device, [low, high])
    low, high = _in_dtype(request, wanted)
    span, largest = high - low, finfo(wanted).max
    is_beyond = (
        (span != span) | (abs(span) > largest) | (abs(low) > largest) | (abs(high) > largest)
    )
    if holds_anywhere(is_beyond if may_descend else is_beyond | (span < 0)):
        if holds_anywhere(is_beyond):
            raise OverflowError(f"uniform: the range from low to high is not finite in {wanted}")
        raise ValueError("uniform: high - low < 0")
    samples = low + span * stream.take().samples(ops.UNIFORM[wanted], *request[:2])
    # Rounding can give high itself, which is excluded. Those samples go to low, which is otherwise
    # drawn only half as often as its neighbours.
    is_inside = samples < high
    if may_descend and (isinstance(span, Array) or span < 0):
        is_inside = where(samples > high, span < 0, is_inside & (span > 0))
    return where(is_inside, samples, low)


def scaled(
    caller: str,
    stream: Stream,
    operations: dict[DType, Elementwise],
    parameters: dict[str, ArrayLike],
    size: IntsLike | None,
    dtype: DTypeLike | None,
    device: DeviceLike | None,
) -> Array:
    """Standard samples times a scale, plus an optional location.

    ``parameters`` holds the scale first, under the name that errors should use.
    """
    wanted = float_dtype(caller, dtype)
    request = read_request(caller, size, device, list(parameters.values()))
    scale, *location = _in_dtype(request, wanted)
    if holds_anywhere(scale < 0):
        raise ValueError(f"{caller}: {next(iter(parameters))} < 0")
    samples: Array = stream.take().samples(operations[wanted], *request[:2]) * scale
    return samples + location[0] if location else samples
