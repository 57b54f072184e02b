cimport cython


@cython.final
cdef class Cotangent:
    cdef readonly object values, mask
    cdef readonly bint is_zeroed  # Whether the values are known to be zero outside the mask.

    cpdef zeroed(self)
    cdef Cotangent plus(self, Cotangent other)
    cpdef Cotangent summed_to(self, tuple shape, dtype)
