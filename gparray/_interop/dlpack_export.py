"""Lends an array's memory to other libraries through DLPack."""

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.cpu.memory import bytes_at
from gparray._backends.registry import HOST
from gparray._core import dlpack_abi as abi
from gparray._core.dlpack_abi import DeviceType
from gparray._functions.arguments.dlpack import Loan, backend_for, move
from gparray._runtime import Array, lend


def device_of(backend: Backend) -> tuple[DeviceType, int]:
    return DeviceType.CPU if backend is HOST else DeviceType.CUDA, backend.device.index


def export(
    x: Array,
    stream: int | None,
    max_version: tuple[int, int] | None,
    dl_device: tuple[int, int] | None,
    copy: bool | None,
) -> object:
    """Implements ``Array.__dlpack__``."""
    backend = x._backend
    if dl_device is not None:
        if dl_device[0] not in (DeviceType.CPU, DeviceType.CUDA):
            raise BufferError(f"cannot export to DLPack device type {int(dl_device[0])}")
        try:
            backend = backend_for(*dl_device)
        except (RuntimeError, ValueError) as error:
            raise BufferError(str(error)) from error
    is_versioned = max_version is not None and max_version[0] >= 1
    if x._read_only and not is_versioned:
        if copy is False:
            raise BufferError("copy=False, but DLPack before 1.0 cannot mark an array read-only")
        copy = True
    exported = move(x, backend, copy)
    # Lending the memory launches the pending work, which the consumer must wait for.
    lease = lend(exported)
    if backend.is_apart(stream):
        # The consumer lets go as soon as its work is queued, so ours must wait for that work.
        lease = Loan(backend, lease)
    capsule = _capsule(exported, lease, is_versioned, is_copy=exported is not x)
    backend.hand_over(stream)
    return capsule


def _capsule(x: Array, lease: object, is_versioned: bool, *, is_copy: bool) -> object:
    """A DLPack capsule for ``x``, which keeps ``lease`` alive until the consumer releases it.

    NumPy builds the capsule for a dummy array, and we overwrite its fields. That gives it a deleter
    written in C, which is safe on any thread and at shutdown.
    """
    memory = bytes_at(x._address or 1, 1, lease)  # Never read.
    stand_in = np.ndarray(x.shape, np.uint8, memory, 0, (0,) * x.ndim)
    capsule = stand_in.__dlpack__(max_version=abi.VERSION if is_versioned else None)
    managed = abi.contents(capsule)
    tensor, itemsize = managed.tensor, x.dtype.itemsize
    tensor.data = x._address if x.size else None
    tensor.device_type, tensor.device_id = device_of(x._backend)
    tensor.code, tensor.bits = abi.TYPE_CODES[x.dtype], 8 * itemsize
    if tensor.strides:  # NumPy may omit them when there is at most one element.
        for axis, stride in enumerate(x.strides):
            tensor.strides[axis] = stride // itemsize
    if isinstance(managed, abi.Versioned):
        managed.major, managed.minor = abi.VERSION
        managed.flags = abi.READ_ONLY * bool(x._read_only) | abi.IS_COPIED * is_copy
    return capsule
