"""Shares memory with other libraries through DLPack."""

import ctypes
import weakref
from typing import Any

import numpy as np

from gparray._api import dispatch
from gparray._api.array import Array
from gparray._backends.base import Backend
from gparray._backends.cpu.memory import bytes_at
from gparray._backends.registry import HOST, get_backend
from gparray._core import dlpack_abi as abi
from gparray._core.dlpack_abi import DeviceType
from gparray._core.shapes import check_size, to_shape
from gparray._core.strides import Layout, dense_strides
from gparray._ops.elementwise import COPY
from gparray._ops.views import TO_DEVICE


class CopyNeededError(BufferError, ValueError):
    """The standard names each of these two for a copy that ``copy=False`` forbids."""


def device_of(backend: Backend) -> tuple[DeviceType, int]:
    return DeviceType.CPU if backend is HOST else DeviceType.CUDA, backend.device.index


def _backend_for(device_type: int, index: int) -> Backend:
    if device_type in (DeviceType.CPU, DeviceType.CUDA_HOST):
        return HOST
    if device_type in (DeviceType.CUDA, DeviceType.CUDA_MANAGED):
        return get_backend(f"cuda:{index}")
    raise BufferError(f"DLPack device type {int(device_type)} is neither the CPU nor a CUDA GPU")


def move(x: Array, backend: Backend, copy: bool | None) -> Array:
    source = x._storage.backend
    if backend is source:
        return dispatch.apply(COPY, x) if copy else x
    if copy is False:
        raise CopyNeededError(f"copy=False, but {source.device} to {backend.device} needs a copy")
    return dispatch.apply(TO_DEVICE, x, backend)


def export(
    x: Array,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    backend = x._storage.backend
    if dl_device is not None:
        if dl_device[0] not in (DeviceType.CPU, DeviceType.CUDA):
            raise BufferError(f"cannot export to DLPack device type {int(dl_device[0])}")
        try:
            backend = _backend_for(*dl_device)
        except (RuntimeError, ValueError) as error:
            raise BufferError(str(error)) from error
    is_versioned = max_version is not None and max_version[0] >= 1
    if x._read_only and not is_versioned:
        if copy is False:
            raise BufferError("copy=False, but DLPack before 1.0 cannot mark an array read-only")
        copy = True
    exported = move(x, backend, copy)
    # Lending the memory launches the pending work, which the consumer must wait for.
    lease = exported._storage.lend()
    if backend.is_apart(stream):
        lease = _LeaseToStream(backend, lease)
    capsule = _capsule(exported, lease, is_versioned, is_copy=exported is not x)
    backend.hand_over(stream)
    return capsule


class _LeaseToStream:
    """A consumer lets go as soon as its work is queued. Ours must not overtake that work."""

    def __init__(self, backend: Backend, lease: object) -> None:
        weakref.finalize(self, _outwait, backend, lease).atexit = False


def _outwait(backend: Backend, lease: object) -> None:
    """The lease lasts until this returns. The stream may be gone, so it waits for the device."""
    if not backend.fault:
        backend.synchronize()


def _capsule(x: Array, lease: object, is_versioned: bool, *, is_copy: bool) -> object:
    """NumPy builds the capsule for a stand-in that holds our lease, and we fill in the rest.

    That gives it a deleter written in C, which is safe on any thread and at shutdown.
    """
    memory = bytes_at(x._address or 1, 1, lease)  # Never read.
    stand_in = np.ndarray(x.shape, np.uint8, memory, 0, (0,) * x.ndim)
    capsule = stand_in.__dlpack__(max_version=abi.VERSION if is_versioned else None)
    managed = abi.contents(capsule)
    tensor, itemsize = managed.tensor, x.dtype.itemsize
    tensor.data = x._address if x.size else None
    tensor.device_type, tensor.device_id = device_of(x._storage.backend)
    tensor.code, tensor.bits = abi.TYPE_CODES[x.dtype], 8 * itemsize
    if tensor.strides:  # NumPy may omit them when there is at most one element.
        for axis, stride in enumerate(x.strides):
            tensor.strides[axis] = stride // itemsize
    if isinstance(managed, abi.Versioned):
        managed.major, managed.minor = abi.VERSION
        managed.flags = abi.READ_ONLY * bool(x._read_only) | abi.IS_COPIED * is_copy
    return capsule


def import_if_offered(obj: Any) -> Array | None:
    if hasattr(type(obj), "__dlpack__"):
        return import_from(obj)
    if hasattr(obj, "__cuda_array_interface__"):
        get_backend("cuda")  # Says what is missing, if CuPy is.
        from gparray._backends.cuda.backend import as_cupy_array

        is_read_only = obj.__cuda_array_interface__["data"][1]
        return import_from(as_cupy_array(obj), is_read_only=is_read_only)
    return None


def import_from(producer: Any, *, may_copy: bool = True, is_read_only: bool = False) -> Array:
    """An array over the producer's memory, on the producer's device."""
    # PyTorch exports a lazily negated tensor's memory as if it held the values.
    if hasattr(producer, "resolve_neg") and producer.is_neg():
        raise BufferError("this tensor's negation is pending; call resolve_neg() on it first")
    backend = _backend_for(*producer.__dlpack_device__())
    backend.check_export(producer)
    stream = None if backend is HOST else abi.LEGACY_STREAM
    try:
        capsule = producer.__dlpack__(
            stream=stream, max_version=abi.VERSION, copy=None if may_copy else False
        )
    except TypeError:  # The producer is older than DLPack 1.0.
        capsule = producer.__dlpack__(stream=stream)

    managed = abi.contents(capsule)
    if isinstance(managed, abi.Versioned):
        if managed.major != abi.VERSION[0]:
            raise BufferError(f"cannot read DLPack {managed.major}.{managed.minor}, only 1.x")
        is_read_only |= bool(managed.flags & abi.READ_ONLY)
    layout = _layout(managed.tensor)
    abi.mark_used(capsule, managed)
    owner = _Loan(backend, managed)
    return Array._adopt(backend, layout, owner, is_read_only=is_read_only, is_shared=True)


def _layout(tensor: abi.Tensor) -> Layout:
    dtype = abi.DTYPES.get((tensor.code, tensor.bits, tensor.lanes))
    if dtype is None:
        raise BufferError(
            f"gparray has no dtype for DLPack type code {tensor.code} "
            f"with {tensor.bits} bits and {tensor.lanes} lanes"
        )
    shape = to_shape("from_dlpack", tensor.shape[: tensor.ndim])
    check_size("from_dlpack", shape, dtype.itemsize)
    strides = dense_strides(shape, dtype.itemsize)
    if tensor.strides:
        # CuPy divides negative strides as unsigned numbers; multiplying back wraps them right.
        steps = tensor.strides[: tensor.ndim]
        strides = tuple(ctypes.c_int64(step * dtype.itemsize).value for step in steps)
    address = (tensor.data or 0) + tensor.byte_offset
    if address % dtype.alignment and 0 not in shape:
        raise BufferError(
            f"the memory is not aligned for {dtype}; copy it in its own library first"
        )
    return Layout(shape, strides, address, dtype)


class _Loan:
    """Returns imported memory to its producer when the last array over it is gone."""

    def __init__(self, backend: Backend, managed: abi.Legacy | abi.Versioned) -> None:
        if managed.deleter:
            weakref.finalize(self, _give_back, backend, managed).atexit = False


def _give_back(backend: Backend, managed: abi.Legacy | abi.Versioned) -> None:
    # The producer may reuse the memory at once, on a stream that does not wait for ours.
    if not backend.fault:
        backend.synchronize()
        managed.deleter(ctypes.addressof(managed))
