"""The stored form of an array. Every format that was released must stay readable.

Format 1 is the device's name, the dtype's name, the shape, the axes from slowest to fastest, and
the elements in that order as a NumPy vector of little-endian bytes.
"""

import math
import pickle
from typing import Any

import numpy as np

from gparray._api import conversion, manipulation
from gparray._api.array import Array
from gparray._backends.registry import HOST, available_devices, get_backend
from gparray._core.dtypes import HostArray, to_dtype
from gparray._core.strides import memory_order
from gparray._engine.transfer import copy_to_numpy

FORMAT = 1


def reduce(x: Array) -> tuple[Any, ...]:
    order = tuple(memory_order(x.shape, [x.strides]))
    elements = copy_to_numpy(manipulation.permute_dims(x, order))
    # joblib and Dask can store or send a NumPy array without copying it again.
    data = elements.ravel().view(np.uint8)
    return _restore_array, (FORMAT, str(x.device), x.dtype.name, x.shape, order, data)


def check_format(kind: str, version: int, readable: int) -> None:
    if version != readable:
        raise pickle.UnpicklingError(
            f"this {kind} was stored in format {version}, but this gparray reads only format "
            f"{readable}; upgrade gparray"
        )


def _restore_array(version: int, *fields: Any) -> Array:
    """Pickles name this as ``gparray._restore_array``, wherever it is defined."""
    check_format("array", version, FORMAT)
    return _from_format_1(*fields)


_restore_array.__module__ = "gparray"


def _from_format_1(
    device: str, dtype_name: str, shape: tuple[int, ...], order: tuple[int, ...], data: HostArray
) -> Array:
    dtype = to_dtype(dtype_name)
    if data.nbytes != math.prod(shape) * dtype.itemsize:
        raise pickle.UnpicklingError(
            f"the stored array is damaged: {data.nbytes} bytes for {dtype} of shape {shape}"
        )
    elements = np.asarray(data).view(dtype).reshape([shape[axis] for axis in order])
    # Looking for a GPU would start CUDA.
    is_here = device == HOST.device or device in available_devices()
    backend = get_backend(device if is_here else None)
    return conversion.convert(elements.transpose(np.argsort(order)), None, backend, copy=True)
