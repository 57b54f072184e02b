"""The launch queue: tiny statements gather in lists, and launches wait for the ring's thread.

The GIL guards it. Only the holder of the graph's lock adds to it, but any thread may flush it, and
so may a finalizer. Work is therefore added in two steps: reserving room may wait and run any code,
and then adding does neither.
"""

cimport cython
from libc.string cimport memcpy

from gparray._backends.cuda.launch.driver cimport Driver
from gparray._backends.cuda.launch.ring cimport RING_ENTRIES, atomic_load

from contextlib import suppress

from gparray._backends.cuda import limits, queue_limits
from gparray._core.settings import count_cores, read_switch

cdef int _LIST_BYTES = queue_limits.LIST_BYTES, _BLOCK_THREADS = limits.BLOCK_THREADS
cdef int _LENGTH_BYTES = 8  # A list starts with its length in words.


@cython.final
cdef class Queue:
    """Keeps its work's buffers alive, since the pool could give them to another library."""

    def __init__(self, Driver driver):
        self.ring, self.buffers = Ring(driver), [None] * RING_ENTRIES
        self.is_enabled = read_switch("GPARRAY_QUEUE")
        if self.is_enabled and count_cores() >= queue_limits.LAUNCH_THREAD_CORES:
            with suppress(RuntimeError):  # No thread can start while the interpreter shuts down.
                self.ring.start_thread()
                self.has_thread = True

    cdef int use_list_kernel(self, kernel) except -1:
        self.list_function, self.list_indexer = kernel.functions[0], <void*><size_t>kernel.indexer
        self.list_kernel = kernel
        return 0

    cdef int add_statements(self, Statements statements, list buffers, Index blocks) except -1:
        """Statements for several blocks get a list of their own."""
        cdef list first_buffers = [buffers]
        if not self.list_bytes or self.list_bytes + statements.size > _LIST_BYTES or blocks > 1:
            self.reserve_entries(1)
            self.buffers[self.added % RING_ENTRIES], self.list_bytes = first_buffers, _LENGTH_BYTES
        else:
            (<list>self.buffers[self.added % RING_ENTRIES]).append(buffers)
        cdef char* start = <char*>self.ring.entry(self.added).argument
        memcpy(start + self.list_bytes, statements.data, statements.size)
        self.list_bytes += statements.size
        if blocks > 1:
            self._close_list(blocks)
        return 0

    cdef void _close_list(self, unsigned int blocks) noexcept:
        cdef Entry* entry = self.ring.entry(self.added)
        if self.list_bytes:
            entry.function, entry.indexer = self.list_function, self.list_indexer
            entry.blocks[0], entry.blocks[1], entry.threads = blocks, 1, _BLOCK_THREADS
            entry.argument[0], self.list_bytes = self.list_bytes // 8, 0
            self.add_entry(<list>self.buffers[self.added % RING_ENTRIES])

    cdef bint lets_pass(self) noexcept:
        """Whether to make the next launch at once, as suits a loop that flushes after each."""
        if self.was_long or self.has_passed or not self.is_empty():
            return False
        self.has_passed = True
        return True

    cdef Entry* reserve_entries(self, int count) except NULL:
        """Ends the open list, and makes room for so many entries. Gives the first to fill in."""
        while True:
            self._close_list(1)
            self._release()
            if not self.list_bytes and self.added + count - self.released <= self._capacity():
                return self.ring.entry(self.added)
            self.ring.launch_up_to(self.added + count - self._capacity())

    cdef Entry* add_entry(self, list buffers) noexcept:
        """Adds the reserved entry that has been filled in, and gives the next."""
        self.buffers[self.added % RING_ENTRIES] = buffers
        self.added += 1
        # A loop that flushes after every launch would only lose by handing it to another thread.
        if self.was_long or self.has_passed + self.added - self.emptied_at > 1:
            self.ring.offer(self.added)
        return self.ring.entry(self.added)

    cdef Index _capacity(self) noexcept:
        """With no thread, a full list must not wait for later ones."""
        return RING_ENTRIES if self.has_thread else 1

    cdef bint is_empty(self) noexcept:
        return self.released == self.added and not self.list_bytes

    cdef int flush(self) except -1:
        """Launches everything that has been added. The context must be current."""
        cdef Index count = self.added + (self.list_bytes != 0)
        cdef bint is_long = self.has_passed + count - self.emptied_at > 1
        # This keeps the last list from being offered.
        self.was_long, self.has_passed, self.emptied_at = False, False, count
        self._close_list(1)
        self.was_long, self.allocated_bytes = is_long, 0
        self.ring.launch_up_to(count)
        self._release()
        return 0

    cdef void _release(self) noexcept:
        """Lets go of the launched entries' buffers, which can run any code."""
        while self.released < atomic_load(&self.ring.launched):
            self.released += 1
            self.buffers[(self.released - 1) % RING_ENTRIES] = None
