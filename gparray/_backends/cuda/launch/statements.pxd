cimport cython

from gparray._backends.launcher cimport Operands
from gparray._core.loop_nest cimport Index, LoopNest


cdef struct Field:
    int offset, strided, address, scalar, scalar_bytes


cdef struct Template:
    char* data
    int field_count
    Field* fields


@cython.final
cdef class Statements:
    cdef list memory
    cdef char* data
    cdef int count, size
    cdef Template templates[2]

    cdef bint can_describe(self, LoopNest nest) noexcept
    cdef int fill(
        self, LoopNest nest, list buffers, const Operands* operands, Index lanes
    ) except -1


cdef Statements statements_of(program)
