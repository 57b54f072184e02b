cimport cython
from cpython.pythread cimport PyThread_type_lock

from gparray._backends.cuda.launch.driver cimport Driver
from gparray._core.loop_nest cimport Index


cdef extern from "<stdatomic.h>" nogil:
    ctypedef long long atomic_llong
    long long atomic_load(atomic_llong*)
    void atomic_store(atomic_llong*, long long)
    long long atomic_exchange(atomic_llong*, long long)

cdef enum:
    RING_ENTRIES = 64
    ENTRY_WORDS = 512  # Room for the largest argument.


cdef struct Entry:
    size_t function
    void* indexer
    unsigned int blocks[2]
    unsigned int threads
    unsigned long long argument[ENTRY_WORDS]


@cython.final
cdef class Ring:
    cdef Driver driver
    cdef Entry* entries
    cdef object thread
    cdef PyThread_type_lock launching, alarm
    cdef long long patience
    # Entries are numbered in order. Those below each of these have reached that stage.
    cdef atomic_llong offered, launched
    cdef atomic_llong is_asleep, is_closed

    cdef Entry* entry(self, Index number) noexcept nogil
    cdef void offer(self, Index count) noexcept
    cdef int launch_up_to(self, Index count) except -1
    cdef int _launch_up_to(self, Index count) noexcept nogil
    cdef bint _await_offer(self) noexcept nogil
