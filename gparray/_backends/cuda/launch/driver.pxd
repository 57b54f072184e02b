cimport cython

from gparray._backends.cuda.launch.geometry cimport Address

ctypedef int (*LaunchKernel)(
    void* function,
    unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,
    unsigned threads_x, unsigned threads_y, unsigned threads_z,
    unsigned shared_bytes, void* stream, void** parameters, void** extra,
) noexcept nogil


@cython.final
cdef class Driver:
    cdef readonly object library
    cdef LaunchKernel launch_kernel
    cdef int (*get_context)(void**) noexcept nogil
    cdef int (*copy_to_host)(void*, Address, size_t) noexcept nogil
    cdef int (*copy_to_device)(Address, const void*, size_t, void*) noexcept nogil
    cdef void* context
    cdef char* pinned
    cdef bint is_pinned_in_use

    cpdef int check(self, int status) except -1
    cdef bint is_current(self) noexcept
    cdef int try_launch(
        self, size_t function, const unsigned* blocks, unsigned threads, void** parameters
    ) noexcept nogil
    cdef int launch(
        self, size_t function, const unsigned* blocks, unsigned threads, void** parameters
    ) except -1
    cdef bytes read(self, Address address, Py_ssize_t count)
    cdef int write(self, Address address, bytes data) except -1
