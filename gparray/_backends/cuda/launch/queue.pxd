cimport cython

from gparray._backends.cuda.launch.ring cimport Entry, Ring
from gparray._backends.cuda.launch.statements cimport Statements
from gparray._core.loop_nest cimport Index


@cython.final
cdef class Queue:
    cdef Ring ring
    cdef public bint is_enabled
    cdef bint has_thread
    cdef list buffers  # For each entry of the ring, what it keeps alive.
    cdef Index added, released  # How many entries so far.
    cdef Index emptied_at  # The value of `added` at the last flush.
    cdef bint was_long  # Whether that flush ended a run of several entries.
    cdef bint has_passed  # Whether a launch has gone past the queue since then.
    cdef double allocated_bytes  # Since the queue was last empty.

    # The entry after the last is an open list if `list_bytes` is not 0.
    cdef object list_kernel
    cdef size_t list_function
    cdef void* list_indexer
    cdef int list_bytes

    cdef int use_list_kernel(self, kernel) except -1
    cdef int add_statements(self, Statements statements, list buffers, Index blocks) except -1
    cdef bint lets_pass(self) noexcept
    cdef Entry* reserve_entries(self, int count) except NULL
    cdef Entry* add_entry(self, list buffers) noexcept
    cdef bint is_empty(self) noexcept
    cdef int flush(self) except -1
    cdef void _close_list(self, unsigned int blocks) noexcept
    cdef Index _capacity(self) noexcept
    cdef void _release(self) noexcept
