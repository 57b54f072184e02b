"""Dtypes as small integers, and numbers as the bytes that kernels take and give."""

from cpython.bytes cimport PyBytes_AS_STRING
from cpython.float cimport PyFloat_AS_DOUBLE
from cpython.long cimport PyLong_AsLongLongAndOverflow
from libc.string cimport memcpy

import numpy as np

from gparray._core.casting import SCALAR_DTYPES, cast_scalar
from gparray._core.dtypes import ALL_DTYPES, INTEGER_RANGES

cdef tuple _DTYPES = ALL_DTYPES
cdef dict _CODES = {dtype: code for code, dtype in enumerate(_DTYPES)}
cdef dict _CLASSES = {kind: number for number, kind in enumerate(SCALAR_DTYPES)}
cdef int _FLOAT = _CLASSES[float], _INT = _CLASSES[int]
cdef object _NUMPY_FLOAT = np.float64

cdef int _itemsizes[32]
# The Python integers that each dtype holds exactly, where compiled code converts them.
cdef long long _lowest[32]
cdef long long _highest[32]


cdef int _fill_tables() except -1:
    exact = INTEGER_RANGES | {np.dtype("f4"): (-(2**24), 2**24), np.dtype("f8"): (-(2**53), 2**53)}
    for code, dtype in enumerate(_DTYPES):
        low, high = exact.get(dtype, (0, 1) if code == BOOL else (1, 0))
        _itemsizes[code], _lowest[code], _highest[code] = dtype.itemsize, low, min(high, 2**63 - 1)
    return 0


_fill_tables()


cdef int code_of(dtype) except -1:
    return _CODES[dtype]


cdef object dtype_of(int code):
    return _DTYPES[code]


cdef int itemsize_of(int code) noexcept:
    return _itemsizes[code]


cdef int class_of_number(value) except -2:
    """A small integer for each class of number that can be an operand, and -1 for other objects."""
    kind = type(value)
    if kind is float:
        return _FLOAT
    return _INT if kind is int else _CLASSES.get(kind, -1)


cdef int encode(value, int code, char* target) except -1:
    """Stores a number in a dtype, as ``cast_scalar`` converts it."""
    cdef long long whole
    cdef int overflow
    kind = type(value)
    if kind is float or kind is _NUMPY_FLOAT:
        if code == FLOAT64 or code == FLOAT32:
            return _store_float(PyFloat_AS_DOUBLE(value), code, target)
    elif kind is int or kind is bool:
        whole = PyLong_AsLongLongAndOverflow(value, &overflow)
        if not overflow and _lowest[code] <= whole <= _highest[code]:
            if is_floating(code):
                return _store_float(whole, code, target)
            memcpy(target, &whole, sizeof(whole))  # The low bytes come first.
            return 0
    dtype = _DTYPES[code]
    cdef bytes data = (value if kind is dtype.type else cast_scalar(value, dtype)).tobytes()
    memcpy(target, PyBytes_AS_STRING(data), _itemsizes[code])
    return 0


cdef inline int _store_float(double number, int code, char* target) noexcept:
    cdef float single = <float>number
    if code == FLOAT32:
        memcpy(target, &single, sizeof(single))
    else:
        memcpy(target, &number, sizeof(number))
    return 0


cdef object decode(bytes data, int code):
    """The Python number for one element's bytes."""
    cdef char* element = PyBytes_AS_STRING(data)
    if code == FLOAT64:
        return (<double*>element)[0]
    if code == FLOAT32:
        return <double>(<float*>element)[0]
    if code == INT64:
        return (<long long*>element)[0]
    if code == BOOL:
        return element[0] != 0
    return np.frombuffer(data, _DTYPES[code]).item()
