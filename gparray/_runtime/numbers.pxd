cdef enum:
    # The places in ALL_DTYPES of the dtypes that compiled code treats by itself.
    BOOL, INT8, INT16, INT32, INT64, UINT8, UINT16, UINT32, UINT64
    FLOAT32, FLOAT64, COMPLEX64, COMPLEX128

cdef inline bint is_floating(int code) noexcept:
    return code >= FLOAT32

cdef int code_of(dtype) except -1
cdef object dtype_of(int code)
cdef int itemsize_of(int code) noexcept
cdef int class_of_number(value) except -2
cdef int encode(value, int code, char* target) except -1
cdef object decode(bytes data, int code)
