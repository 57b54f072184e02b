cimport cython


@cython.final
cdef class Saved:
    cdef object _original, _copy

    cpdef get(self)
