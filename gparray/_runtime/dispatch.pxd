from gparray._runtime.strided cimport Strided


cdef object fallbacks()
cdef bint is_recording() noexcept
cdef object apply_to(operation, tuple operands)
cdef int write_to(Strided target, operation, tuple operands, bint any_cast) except -1
cpdef int check_exit(Strided x, destination) except -1
