cimport cython
from cpython.pythread cimport PyThread_type_lock


@cython.final
cdef class Lock:
    cdef PyThread_type_lock handle
    cdef unsigned long owner
    cdef Py_ssize_t depth

    cdef bint is_mine(self) noexcept
    cpdef int acquire(self) except -1
    cpdef int release(self) except -1
