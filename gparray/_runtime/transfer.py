"""Copies between devices, and NumPy's view of arrays on the cpu device."""

from typing import cast

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.cpu.memory import HostBuffer, bytes_at
from gparray._backends.registry import HOST
from gparray._core.dtypes import HostArray, to_dtype
from gparray._core.strides import byte_span, dense_layout, is_dense
from gparray._ops.elementwise import COPY
from gparray._runtime.recording import try_compute
from gparray._runtime.strided import Array, new_dense


def copy_to(x: Array, backend: Backend) -> Array:
    """A dense copy that keeps the order of the axes in memory."""
    source = x._backend
    if source is backend:
        return try_compute(COPY, (x,))
    if source is not HOST and backend is not HOST:
        return copy_to(copy_to(x, HOST), backend)
    x = _dense(x)
    result = new_dense(backend, x.shape, x.dtype, like=x.strides)
    if 0 in x.shape:
        return result
    if source is HOST:
        backend.upload(result._storage.for_writing(), _dense_bytes(x))
    else:
        source.download(x._storage.for_reading(), x._offset, _dense_bytes(result))
    return result


def from_numpy(data: HostArray, backend: Backend) -> Array:
    """A copy of data that is in C order, and in one of our dtypes."""
    result = new_dense(backend, data.shape, to_dtype(data.dtype))
    if data.size:
        backend.upload(result._storage.for_writing(), data)
    return result


def _dense(x: Array) -> Array:
    """The array, or a copy, whose elements are a run of bytes that starts with the first."""
    is_ready = is_dense(x.shape, x.strides, x.dtype.itemsize) and min(x.strides, default=0) >= 0
    return x if is_ready and not _is_pending_part(x) else try_compute(COPY, (x,))


def _is_pending_part(x: Array) -> bool:
    """Whether it shows part of a pending storage, so that a copy computes just that part."""
    return x._storage.is_pending and x.nbytes < x._storage.nbytes


def _dense_bytes(x: Array) -> HostArray:
    return cast(HostBuffer, x._storage.for_reading()).bytes[x._offset : x._offset + x.nbytes]


def lend_to_numpy(x: Array) -> HostArray:
    """A NumPy array over the memory of an array on the cpu device."""
    low, high = byte_span(x.shape, x.strides, x.dtype.itemsize)
    lease = x._storage.lend()
    memory = bytes_at(x._address + low, high - low, lease, is_read_only=bool(x._read_only))
    return np.ndarray(x.shape, x.dtype, memory, -low, x.strides if high else None)


def copy_to_numpy(x: Array) -> HostArray:
    if not _is_pending_part(x):
        x._storage.for_reading()  # Reading all of an array evaluates it, in whatever order.
    x = _dense(x)
    layout, nbytes = dense_layout(x.shape, x.dtype, x.strides)
    data = np.empty(nbytes, np.uint8)
    if nbytes:
        x._backend.download(x._storage.for_reading(), x._offset, data)
    return np.ndarray(x.shape, x.dtype, data, 0, layout.strides if nbytes else None)
