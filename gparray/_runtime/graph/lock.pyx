"""A re-entrant lock that compiled code takes without a Python call."""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from cpython.pythread cimport (
    NOWAIT_LOCK,
    PyThread_acquire_lock,
    PyThread_allocate_lock,
    PyThread_free_lock,
    PyThread_release_lock,
)


cdef extern from "pythread.h":
    unsigned long thread_identity "PyThread_get_thread_ident"()
    int wait_for_lock "PyThread_acquire_lock_timed"(PyThread_type_lock, long long, int) nogil
    int PY_LOCK_ACQUIRED


@cython.final
cdef class Lock:
    """A thread that waits for it gives up the GIL, and can be interrupted."""

    def __cinit__(self):
        self.handle = PyThread_allocate_lock()
        if self.handle == NULL:
            raise MemoryError

    def __dealloc__(self):
        if self.handle != NULL:
            PyThread_free_lock(self.handle)

    def __enter__(self):
        self.acquire()

    def __exit__(self, *exception):
        self.release()

    cdef bint is_mine(self) noexcept:
        return self.depth and self.owner == thread_identity()

    cpdef int acquire(self) except -1:
        cdef bint is_taken
        if not self.is_mine():
            is_taken = PyThread_acquire_lock(self.handle, NOWAIT_LOCK)
            while not is_taken:
                PyErr_CheckSignals()
                with nogil:
                    is_taken = wait_for_lock(self.handle, -1, True) == PY_LOCK_ACQUIRED
            self.owner = thread_identity()
        self.depth += 1
        return 0

    cpdef int release(self) except -1:
        self.depth -= 1
        if not self.depth:
            PyThread_release_lock(self.handle)
        return 0
