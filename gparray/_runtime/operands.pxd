cimport cython

from gparray._runtime.strided cimport Strided


@cython.final
cdef class Table:
    cdef readonly Strided array


@cython.final
cdef class Fused:
    cdef readonly object operation, along
    cdef readonly tuple operands


@cython.final
cdef class Composite:
    cdef readonly object name, build


cdef tuple forms_of(tuple operands)
