"""The 17 dtypes, their categories, and the spellings that users may give."""

from typing import Any, TypeAlias

import ml_dtypes
import numpy as np
from numpy.typing import DTypeLike, NDArray

DType: TypeAlias = np.dtype[Any]
HostArray: TypeAlias = NDArray[Any]

BOOL: DType = np.dtype(np.bool_)
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)
INT32: DType = np.dtype(np.int32)
INT64: DType = np.dtype(np.int64)
UINT8: DType = np.dtype(np.uint8)
UINT16: DType = np.dtype(np.uint16)
UINT32: DType = np.dtype(np.uint32)
UINT64: DType = np.dtype(np.uint64)
FLOAT8_E4M3FN: DType = np.dtype(ml_dtypes.float8_e4m3fn)
FLOAT8_E5M2: DType = np.dtype(ml_dtypes.float8_e5m2)
BFLOAT16: DType = np.dtype(ml_dtypes.bfloat16)
FLOAT16: DType = np.dtype(np.float16)
FLOAT32: DType = np.dtype(np.float32)
FLOAT64: DType = np.dtype(np.float64)
COMPLEX64: DType = np.dtype(np.complex64)
COMPLEX128: DType = np.dtype(np.complex128)

STANDARD_DTYPES = (
    *(BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64),
    *(FLOAT32, FLOAT64, COMPLEX64, COMPLEX128),
)
ALL_DTYPES = (*STANDARD_DTYPES, FLOAT16, BFLOAT16, FLOAT8_E4M3FN, FLOAT8_E5M2)

BOOLEAN = frozenset({BOOL})
SIGNED = frozenset({INT8, INT16, INT32, INT64})
UNSIGNED = frozenset({UINT8, UINT16, UINT32, UINT64})
INTEGRAL = SIGNED | UNSIGNED
FLOAT8 = frozenset({FLOAT8_E4M3FN, FLOAT8_E5M2})
# The narrow floats are stored in 8 or 16 bits, and computed in float32.
NARROW = FLOAT8 | {FLOAT16, BFLOAT16}
REAL_FLOATING = NARROW | {FLOAT32, FLOAT64}
COMPLEX = frozenset({COMPLEX64, COMPLEX128})
FLOATING = REAL_FLOATING | COMPLEX
NUMERIC = INTEGRAL | FLOATING
EXACT = BOOLEAN | INTEGRAL
ORDERED = EXACT | REAL_FLOATING
ANY = BOOLEAN | NUMERIC

KINDS = {
    "bool": BOOLEAN,
    "signed integer": SIGNED,
    "unsigned integer": UNSIGNED,
    "integral": INTEGRAL,
    "real floating": REAL_FLOATING,
    "complex floating": COMPLEX,
    "numeric": NUMERIC,
}

INTEGER_RANGES = {dtype: (int(np.iinfo(dtype).min), int(np.iinfo(dtype).max)) for dtype in INTEGRAL}

_CANONICAL = {dtype: dtype for dtype in ALL_DTYPES}
_SPELLINGS: dict[object, DType] = {
    each: dtype for dtype in ALL_DTYPES for each in (dtype, dtype.type, dtype.name)
} | {kind: _CANONICAL[np.dtype(kind)] for kind in (bool, int, float, complex)}
_SPELLING_TYPES = frozenset(map(type, _SPELLINGS))
_COMPONENTS = {COMPLEX64: FLOAT32, COMPLEX128: FLOAT64}


def supported_dtype(dtype: DType) -> DType | None:
    """Our dtype for the same values in any byte order, if there is one."""
    return _CANONICAL.get(dtype if dtype.isnative else dtype.newbyteorder("="))


def to_dtype(spelling: DTypeLike | None) -> DType:
    """Reads ``np.float32``, ``"float32"``, ``float`` or a ``numpy.dtype``."""
    if type(spelling) in _SPELLING_TYPES and (dtype := _SPELLINGS.get(spelling)) is not None:
        return dtype
    try:
        # NumPy would take None for float64, and any object with a .dtype for that dtype.
        named = isinstance(spelling, (np.dtype, type, str))
        dtype = supported_dtype(np.dtype(spelling)) if named else None
    except (TypeError, ValueError):
        dtype = None
    if dtype is None:
        names = ", ".join(dtype.name for dtype in ALL_DTYPES)
        raise TypeError(f"{spelling!r} is not a gparray dtype; the dtypes are {names}")
    return dtype


def optional_dtype(spelling: DTypeLike | None) -> DType | None:
    return None if spelling is None else to_dtype(spelling)


def widened(dtype: DType) -> DType:
    """The dtype that a narrow float computes in; any other dtype is its own."""
    return FLOAT32 if dtype in NARROW else dtype


def component_dtype(dtype: DType) -> DType:
    """The dtype of a complex number's parts; any other dtype is its own."""
    return _COMPONENTS.get(dtype, dtype)
