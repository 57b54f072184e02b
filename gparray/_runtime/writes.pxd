from gparray._runtime.strided cimport Strided


cdef bint try_update(Strided target, operation, tuple operands, bint any_cast) except -1
cdef bint try_scatter(Strided target, tuple operands) except -1
cpdef int check_writable(Strided target) except -1
cpdef Strided fill(Strided target, number)
