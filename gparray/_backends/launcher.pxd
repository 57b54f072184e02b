from gparray._core.loop_nest cimport Index, LoopNest

cdef enum:
    # The room that each scalar operand takes, which is that of a complex128.
    SCALAR_BYTES = 16


cdef struct Operands:
    const Index* offsets  # One for each buffer.
    const char** scalars
    bint is_urgent  # Whether the kernel must be launched at once, and not wait in a queue.
    bint has_run  # Set once the outputs are written or the kernel is queued.
    bint is_listed  # Set if a GPU's list kernel runs it.


cdef class Launcher:
    cdef object backend, program
    cdef bint is_stale

    cdef object prepare(self, LoopNest nest, list buffers, const Index* offsets)
    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1
