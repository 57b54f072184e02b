"""The stored form of an array. Every format that was released must stay readable.

Format 1 is the device's name, the dtype's name, the shape, the axes from slowest to fastest, and
the elements in that order as a NumPy vector of little-endian bytes. A 0-d array that acts as a
scalar also has the state "scalar".
"""

import math
import pickle
import weakref
from typing import Any

import numpy as np

from gparray._backends.registry import HOST, available_devices, get_backend
from gparray._core.dtypes import HostArray, to_dtype
from gparray._core.formats import check_format
from gparray._core.strides import memory_order
from gparray._functions.arguments import conversion
from gparray._functions.standard import manipulation
from gparray._interop import dask_arrays
from gparray._runtime import Array, copy_to_numpy, storage_key

FORMAT = 1
# GPU arrays that had to load on the cpu device, each with the name of its GPU. Arrays are not
# hashable, so their storages are the keys.
_displaced: weakref.WeakKeyDictionary[object, tuple[weakref.ref[Array], str]] = (
    weakref.WeakKeyDictionary()
)


def stored_device(x: Array) -> str:
    """The device that a pickle of the array names.

    A process with no GPU, such as a Dask scheduler, may only be passing a GPU array on. So the
    array that it loaded still names its GPU, though its views and copies do not.
    """
    entry = _displaced.get(storage_key(x))
    return entry[1] if entry and entry[0]() is x else str(x.device)


def reduce(x: Array) -> tuple[Any, ...]:
    """Implements ``Array.__reduce__``: the restoring function, and the fields of format 1."""
    order = tuple(memory_order(x.shape, [x.strides]))
    elements = copy_to_numpy(manipulation.permute_dims(x, order))
    # joblib and Dask can store or send a NumPy array without copying it again.
    data = elements.ravel().view(np.uint8)
    return _restore_array, (FORMAT, stored_device(x), x.dtype.name, x.shape, order, data)


def _restore_array(version: int, *fields: Any) -> Array:
    """Rebuilds a pickled array. Pickles name it ``gparray._restore_array``, which must stay."""
    check_format("array", version, FORMAT)
    x = _from_format_1(*fields)
    dask_arrays.register_if_imported(type(x))  # This is how a worker first meets our arrays.
    return x


def _from_format_1(
    device: str, dtype_name: str, shape: tuple[int, ...], order: tuple[int, ...], data: HostArray
) -> Array:
    dtype = to_dtype(dtype_name)
    if data.nbytes != math.prod(shape) * dtype.itemsize:
        raise pickle.UnpicklingError(
            f"the stored array is damaged: {data.nbytes} bytes for {dtype} of shape {shape}"
        )
    elements = np.asarray(data).view(dtype).reshape([shape[axis] for axis in order])
    # Test for the cpu device first, because listing the GPUs initialises CUDA.
    is_here = device == HOST.device or device in available_devices()
    backend = get_backend(device if is_here else None)
    x = conversion.convert(elements.transpose(np.argsort(order)), None, backend, copy=True)
    if backend is HOST and not is_here:
        _displaced[storage_key(x)] = weakref.ref(x), device
    return x
