"""Makes arrays over other libraries' memory, through DLPack."""

import ctypes
import weakref
from collections.abc import Callable
from typing import Any

from gparray._backends.base import Backend
from gparray._backends.registry import HOST, get_backend
from gparray._core import dlpack_abi as abi
from gparray._core.dlpack_abi import DeviceType
from gparray._core.shapes import check_size, to_shape
from gparray._core.strides import Layout, dense_strides
from gparray._ops.elementwise import COPY
from gparray._ops.views import TO_DEVICE
from gparray._runtime import Array, adopt, apply


class CopyNeededError(BufferError, ValueError):
    """``copy=False`` forbade a necessary copy. The standard asks for both base classes."""


def backend_for(device_type: int, index: int) -> Backend:
    if device_type in (DeviceType.CPU, DeviceType.CUDA_HOST):
        return HOST
    if device_type in (DeviceType.CUDA, DeviceType.CUDA_MANAGED):
        return get_backend(f"cuda:{index}")
    raise BufferError(f"DLPack device type {int(device_type)} is neither the CPU nor a CUDA GPU")


def move(x: Array, backend: Backend, copy: bool | None) -> Array:
    """``x`` on ``backend``, under DLPack's rules for ``copy``."""
    source = x._backend
    if backend is source:
        return apply(COPY, x) if copy else x
    if copy is False:
        raise CopyNeededError(f"copy=False, but {source.device} to {backend.device} needs a copy")
    return apply(TO_DEVICE, x, backend)


def import_if_offered(obj: Any) -> Array | None:
    """Imports through DLPack or ``__cuda_array_interface__``. None if the object has neither."""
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
    backend = backend_for(*producer.__dlpack_device__())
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
    owner = Loan(backend, managed, _call_deleter) if managed.deleter else managed
    return adopt(backend, layout, owner, is_read_only=is_read_only, is_shared=True)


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


class Loan:
    """Holds memory that is shared with another library, until this object is collected.

    It then waits for the device before it lets go of ``held``, because the memory may be reused at
    once while work on the other side's stream is still queued. That stream may be gone by then.
    """

    def __init__(
        self, backend: Backend, held: object, give_back: Callable[[Any], None] | None = None
    ) -> None:
        weakref.finalize(self, _end_loan, backend, held, give_back).atexit = False


def _end_loan(backend: Backend, held: object, give_back: Callable[[Any], None] | None) -> None:
    if not backend.fault:
        backend.synchronize()
        if give_back is not None:
            give_back(held)


def _call_deleter(managed: abi.Legacy | abi.Versioned) -> None:
    managed.deleter(ctypes.addressof(managed))
