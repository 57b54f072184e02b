from gparray._core.loop_nest cimport Index, LoopNest

cdef enum:
    # The room that each scalar operand takes, which is that of a complex128.
    SCALAR_BYTES = 16


cdef struct Operands:
    const Index* offsets  # One for each buffer.
    const char** scalars
    bint has_run  # Set once the outputs are written or the kernel is queued.


cdef class Launcher:
    cdef object backend, program
    cdef bint is_stale

    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1
