"""Calls the CUDA driver directly. It is loaded at run time, so building needs no CUDA."""

cimport cython
from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from libc.string cimport memcpy

import ctypes

from gparray._core.dlpack_abi import LEGACY_STREAM

cdef void* _STREAM = <void*><size_t>LEGACY_STREAM
cdef int _OUT_OF_MEMORY = 2
cdef Py_ssize_t _PINNED_BYTES = 64


cdef void* _entry(library, name) except NULL:
    return <void*><size_t>ctypes.cast(getattr(library, name), ctypes.c_void_p).value


@cython.final
cdef class Driver:
    """Launches and small copies on the legacy stream of one context. Each gives up the GIL."""

    def __init__(self, library):
        """``library`` is the driver as ctypes has loaded it. The context must be current."""
        self.library = library
        self.launch_kernel = <LaunchKernel>_entry(library, "cuLaunchKernel")
        (<void**>&self.get_context)[0] = _entry(library, "cuCtxGetCurrent")
        (<void**>&self.copy_to_host)[0] = _entry(library, "cuMemcpyDtoH_v2")
        (<void**>&self.copy_to_device)[0] = _entry(library, "cuMemcpyHtoDAsync_v2")
        self.check(self.get_context(&self.context))
        # A number arrives about 3 us sooner in pinned memory. This lasts as long as the context.
        pinned = ctypes.c_void_p()
        self.check(library.cuMemHostAlloc(ctypes.byref(pinned), ctypes.c_size_t(_PINNED_BYTES), 0))
        self.pinned = <char*><size_t>pinned.value

    cpdef int check(self, int status) except -1:
        """Raises the error for a driver call's status, if there is one."""
        if not status:
            return 0
        name = ctypes.c_char_p()
        self.library.cuGetErrorName(status, ctypes.byref(name))
        error = MemoryError if status == _OUT_OF_MEMORY else RuntimeError
        raise error(f"the CUDA driver reported {(name.value or b'an error').decode()} ({status})")

    cdef bint is_current(self) noexcept:
        cdef void* context = NULL
        return not self.get_context(&context) and context == self.context

    cdef int try_launch(
        self, size_t function, const unsigned* blocks, unsigned threads, void** parameters
    ) noexcept nogil:
        """Gives the driver's status. This waits while the driver's own queue is full."""
        return self.launch_kernel(
            <void*>function, blocks[0], blocks[1], 1, threads, 1, 1, 0, _STREAM, parameters, NULL
        )

    cdef int launch(
        self, size_t function, const unsigned* blocks, unsigned threads, void** parameters
    ) except -1:
        cdef int status
        with nogil:
            status = self.try_launch(function, blocks, threads, parameters)
        return self.check(status)

    cdef bytes read(self, Address address, Py_ssize_t count):
        """Some bytes of device memory, once the kernels have run."""
        cdef bytes data = PyBytes_FromStringAndSize(NULL, count)
        cdef bint is_staged = count <= _PINNED_BYTES and not self.is_pinned_in_use
        cdef char* target = self.pinned if is_staged else PyBytes_AS_STRING(data)
        cdef int status
        self.is_pinned_in_use |= is_staged
        with nogil:
            status = self.copy_to_host(target, address, count)
        if is_staged:
            memcpy(PyBytes_AS_STRING(data), target, count)
            self.is_pinned_in_use = False
        self.check(status)
        return data

    cdef int write(self, Address address, bytes data) except -1:
        """The driver has read the bytes when this returns, and need not wait for the kernels."""
        cdef const char* source = PyBytes_AS_STRING(data)
        cdef size_t count = len(data)
        cdef int status
        with nogil:
            status = self.copy_to_device(address, source, count, _STREAM)
        return self.check(status)
