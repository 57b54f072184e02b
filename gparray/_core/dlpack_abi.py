"""The C structures and codes of DLPack 1.1."""

import ctypes
from enum import IntEnum
from typing import Any

from gparray._core import dtypes

VERSION = (1, 1)
READ_ONLY, IS_COPIED = 1, 2
LEGACY_STREAM = 1
# A capsule keeps a pointer to its name, so these must live as long as the module.
LEGACY_NAME, USED_LEGACY_NAME = b"dltensor", b"used_dltensor"
VERSIONED_NAME, USED_VERSIONED_NAME = b"dltensor_versioned", b"used_dltensor_versioned"


class DeviceType(IntEnum):
    CPU = 1
    CUDA = 2
    CUDA_HOST = 3
    CUDA_MANAGED = 13


TYPE_CODES = {
    **dict.fromkeys(dtypes.SIGNED, 0),
    **dict.fromkeys(dtypes.UNSIGNED, 1),
    **dict.fromkeys((dtypes.FLOAT16, dtypes.FLOAT32, dtypes.FLOAT64), 2),
    dtypes.BFLOAT16: 4,
    **dict.fromkeys(dtypes.COMPLEX, 5),
    dtypes.BOOL: 6,
    dtypes.FLOAT8_E4M3FN: 10,
    dtypes.FLOAT8_E5M2: 12,
}
DTYPES = {(code, 8 * dtype.itemsize, 1): dtype for dtype, code in TYPE_CODES.items()}

# Called with the interpreter's lock held, which some producers' deleters need.
Deleter = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),  # In elements; null means C order.
        ("byte_offset", ctypes.c_uint64),
    )


class Legacy(ctypes.Structure):
    _fields_ = (("tensor", Tensor), ("context", ctypes.c_void_p), ("deleter", Deleter))


class Versioned(ctypes.Structure):
    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("tensor", Tensor),
    )


def _capsule_function(name: str, result: Any) -> Any:
    # A prototype of our own: ctypes.pythonapi's argtypes are shared with other libraries.
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_is_named = _capsule_function("PyCapsule_IsValid", ctypes.c_int)
_pointer = _capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)
_rename = _capsule_function("PyCapsule_SetName", ctypes.c_int)


def contents(capsule: object) -> Legacy | Versioned:
    if _is_named(capsule, VERSIONED_NAME):
        return Versioned.from_address(_pointer(capsule, VERSIONED_NAME))
    if _is_named(capsule, LEGACY_NAME):
        return Legacy.from_address(_pointer(capsule, LEGACY_NAME))
    raise BufferError(f"__dlpack__ must return an unused DLPack capsule, not {capsule!r}")


def mark_used(capsule: object, managed: Legacy | Versioned) -> None:
    """Renames the capsule as consumed, after which the consumer must call the deleter."""
    _rename(capsule, USED_VERSIONED_NAME if isinstance(managed, Versioned) else USED_LEGACY_NAME)
