"""A ring of launches that are ready to make, and a thread that makes them without the GIL.

The thread only helps: whoever needs the launches made calls ``launch_up_to``, and makes those
that are left. A launch that fails stays first in the ring, so no work is lost.
"""

cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from cpython.pythread cimport (
    NOWAIT_LOCK,
    WAIT_LOCK,
    PyThread_allocate_lock,
    PyThread_free_lock,
)

import atexit
import ctypes
import threading

from gparray._backends.cuda import queue_limits


cdef extern from "pythread.h" nogil:
    int acquire_lock "PyThread_acquire_lock"(PyThread_type_lock, int)
    void release_lock "PyThread_release_lock"(PyThread_type_lock)


cdef extern from "<time.h>" nogil:
    """
    static long long gparray_microseconds(void) {
      struct timespec now;
      timespec_get(&now, TIME_UTC);
    #if defined(__x86_64__)
      __builtin_ia32_pause();  /* Callers spin, and this leaves the core to its other thread. */
    #endif
      return now.tv_sec * 1000000LL + now.tv_nsec / 1000;
    }
    """
    long long microseconds "gparray_microseconds"()

# Waking the thread costs about as much as one launch.
cdef Index _WORTH_WAKING = 2


@cython.final
cdef class Ring:
    def __cinit__(self, Driver driver not None):
        self.driver, self.patience = driver, queue_limits.LAUNCH_THREAD_MICROSECONDS
        self.entries = <Entry*>PyMem_RawMalloc(RING_ENTRIES * sizeof(Entry))
        self.launching, self.alarm = PyThread_allocate_lock(), PyThread_allocate_lock()
        if self.entries == NULL or self.launching == NULL or self.alarm == NULL:
            raise MemoryError
        acquire_lock(self.alarm, NOWAIT_LOCK)

    def __dealloc__(self):
        PyMem_RawFree(self.entries)
        if self.launching != NULL:
            PyThread_free_lock(self.launching)
        if self.alarm != NULL:
            PyThread_free_lock(self.alarm)

    def start_thread(self):
        self.thread = threading.Thread(target=self._serve, name="gparray-launch", daemon=True)
        self.thread.start()
        atexit.register(self._stop_thread)  # It must not launch while kernels are being unloaded.

    def _stop_thread(self):
        atomic_store(&self.is_closed, True)
        if atomic_exchange(&self.is_asleep, False):
            release_lock(self.alarm)
        self.thread.join()

    def _serve(self):
        context = ctypes.c_void_p(<size_t>self.driver.context)
        self.driver.check(self.driver.library.cuCtxSetCurrent(context))
        cdef int status
        with nogil:
            while True:
                atomic_store(&self.is_asleep, True)
                if atomic_load(&self.is_closed):
                    break
                acquire_lock(self.alarm, WAIT_LOCK)
                status = 0
                while not status and self._await_offer():
                    status = self._launch_up_to(atomic_load(&self.offered))

    cdef bint _await_offer(self) noexcept nogil:
        """Spins, since the next launch is usually due sooner than a thread can wake."""
        cdef long long start = microseconds()
        while not atomic_load(&self.is_closed):
            if atomic_load(&self.offered) > atomic_load(&self.launched):
                return True
            if not 0 <= microseconds() - start < self.patience:
                break
        return False

    cdef Entry* entry(self, Index number) noexcept nogil:
        return &self.entries[number % RING_ENTRIES]

    cdef void offer(self, Index count) noexcept:
        """Lets the thread launch the entries below this number."""
        atomic_store(&self.offered, count)
        if atomic_load(&self.is_asleep) and count - atomic_load(&self.launched) >= _WORTH_WAKING:
            if atomic_exchange(&self.is_asleep, False):
                release_lock(self.alarm)

    cdef int launch_up_to(self, Index count) except -1:
        """Returns once the entries below this number are launched. The context must be current."""
        cdef int status = 0
        if atomic_load(&self.launched) < count:
            with nogil:
                status = self._launch_up_to(count)
        return self.driver.check(status)

    cdef int _launch_up_to(self, Index count) noexcept nogil:
        cdef long long start = 0
        cdef int status = 0, wait = NOWAIT_LOCK
        cdef Index number
        cdef Entry* entry
        cdef void* parameters[2]
        while not acquire_lock(self.launching, wait):
            start = start or microseconds()
            if atomic_load(&self.launched) >= count:
                return 0
            if not 0 <= microseconds() - start < self.patience:
                wait = WAIT_LOCK
        for number in range(atomic_load(&self.launched), count):
            entry = self.entry(number)
            parameters[0], parameters[1] = entry.argument, entry.indexer
            status = self.driver.try_launch(entry.function, entry.blocks, entry.threads, parameters)
            if status:
                break
            atomic_store(&self.launched, number + 1)
        release_lock(self.launching)
        return status
