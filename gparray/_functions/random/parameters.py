"""Checks and converts the size, device and parameters of a generator's call."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import DTypeLike

from gparray._backends.base import Backend
from gparray._backends.registry import chosen_backend, default_backend
from gparray._core import dtypes
from gparray._core.casting import as_scalar
from gparray._core.device import DeviceLike
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype
from gparray._core.shapes import (
    IntsLike,
    Shape,
    broadcast_shapes,
    broadcasts_to,
    check_size,
    to_shape,
)
from gparray._functions.arguments import conversion
from gparray._functions.standard.creation import dtype_or
from gparray._functions.standard.data_types import operand_type
from gparray._runtime import Array


class Request(NamedTuple):
    shape: Shape
    backend: Backend
    parameters: list[Any]  # Real numbers, and Arrays on that device.


def read_device(caller: str, device: DeviceLike | None, given: Sequence[Any]) -> Backend:
    backend = chosen_backend(device)
    for each in given:
        if isinstance(each, Array):
            backend = backend or each._backend
            if each._backend is not backend:
                raise conversion.device_mismatch(caller, backend, each._backend)
    return backend or default_backend()


def read_request(
    caller: str, size: IntsLike | None, device: DeviceLike | None, given: Sequence[Any] = ()
) -> Request:
    backend = read_device(caller, device, given)
    parameters = [read_parameter(caller, each, backend) for each in given]
    shapes = [each.shape for each in parameters if isinstance(each, Array)]
    shape = broadcast_shapes(caller, shapes) if size is None else to_shape(caller, size)
    check_size(caller, shape, 8)
    for own in shapes:
        if not broadcasts_to(own, shape):
            raise ValueError(f"{caller}: a parameter of shape {own} does not fit size {shape}")
    return Request(shape, backend, parameters)


def read_parameter(caller: str, given: Any, backend: Backend) -> Any:
    parameter = as_scalar(given)
    ready = conversion.convert(given, backend=backend) if parameter is None else parameter
    if common_dtype([operand_type(ready)]) in dtypes.COMPLEX:
        raise TypeError(f"{caller} takes real parameters, not complex ones")
    return ready


def float_dtype(caller: str, dtype: DTypeLike | None) -> DType:
    wanted = dtype_or(dtypes.FLOAT64, dtype)
    if wanted not in (dtypes.FLOAT32, dtypes.FLOAT64):
        raise TypeError(f"{caller} draws float32 or float64, not {wanted}")
    return wanted


def holds_anywhere(condition: Any) -> bool:
    """Whether a bool, or any element of an array, is true. An array waits for the device."""
    return bool(condition.any() if isinstance(condition, Array) else condition)
