"""Copies between devices, and NumPy's view of arrays on the cpu device."""

import math
from typing import Any, cast

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.cpu.memory import HostBuffer, bytes_at
from gparray._backends.registry import HOST
from gparray._core.dtypes import HostArray
from gparray._core.strides import byte_span, is_dense
from gparray._engine.execute import ArrayT, compute
from gparray._engine.strided import Strided
from gparray._ops.elementwise import COPY


def copy_to(x: ArrayT, backend: Backend) -> ArrayT:
    """A dense copy that keeps the order of the axes in memory."""
    source = x._storage.backend
    if source is backend:
        return compute(type(x), COPY, [x])
    if source is not HOST and backend is not HOST:
        return copy_to(copy_to(x, HOST), backend)
    is_ready = is_dense(x._shape, x._strides, x._dtype.itemsize) and min(x._strides, default=0) >= 0
    if not is_ready or _is_pending_part(x):
        x = compute(type(x), COPY, [x])
    result = x._empty(backend, x._shape, x._dtype, like=x._strides)
    if 0 in x._shape:
        return result
    if source is HOST:
        backend.upload(result._storage.for_writing(), _dense_bytes(x))
    else:
        source.download(x._storage.for_reading(), x._offset, _dense_bytes(result))
    return result


def _is_pending_part(x: Strided) -> bool:
    """Then a copy computes just the elements that it shows."""
    value = x._storage.value
    return bool(value.recipe) and math.prod(x._shape) * x._dtype.itemsize < value.nbytes


def _dense_bytes(x: Strided) -> HostArray:
    nbytes = math.prod(x._shape) * x._dtype.itemsize
    return cast(HostBuffer, x._storage.for_reading()).bytes[x._offset : x._offset + nbytes]


def lend_to_numpy(x: Strided) -> HostArray:
    """A NumPy array over the memory of an array on the cpu device."""
    low, high = byte_span(x._shape, x._strides, x._dtype.itemsize)
    lease = x._storage.lend()
    memory = bytes_at(x._address + low, high - low, lease, is_read_only=bool(x._read_only))
    return np.ndarray(x._shape, x._dtype, memory, -low, x._strides if high else None)


def read_element(x: Strided) -> Any:
    """The first element, as a Python number."""
    data = np.empty(x._dtype.itemsize, np.uint8)
    if _is_pending_part(x):
        x = compute(Strided, COPY, [x])
    x._storage.backend.download(x._storage.for_reading(), x._offset, data)
    return data.view(x._dtype).item()


def copy_to_numpy(x: Strided) -> HostArray:
    if not _is_pending_part(x):
        x._storage.for_reading()  # As on a GPU, reading all of an array evaluates it.
    return lend_to_numpy(copy_to(x, HOST))
