"""The parts of a GPU backend that run at every call: allocating, flushing and small copies."""

from gparray._backends.cuda.launch.driver cimport Driver
from gparray._backends.cuda.launch.geometry cimport Address
from gparray._backends.cuda.launch.queue cimport Queue

from gparray._backends.cuda import queue_limits
from gparray._backends.cuda.launch.kernel_store import LIST_KERNEL
from gparray._backends.cuda.launch.routing import GpuLauncher

cdef double _QUEUED_SHARE = queue_limits.QUEUED_SHARE


cdef class DirectBackend:
    """A base class beside Backend.

    The subclass supplies ``card_threads`` for reductions to aim at, ``allocate_slowly(nbytes)``,
    and ``explained(work, error)`` for each of its ``FAULTS``. It calls ``flush`` before it gives
    the device any work by another road.
    """

    cdef readonly Driver driver
    cdef readonly Queue queue
    cdef public object kernels, fault
    cdef object current_stream, stream_number, current_allocator, usual_allocator

    def attach(self, Driver driver, kernels):
        """``kernels`` is the device's KernelStore."""
        self.driver, self.kernels, self.queue = driver, kernels, Queue(driver)
        if self.queue.is_enabled:
            kernels.start(LIST_KERNEL)

    def follow(self, current_stream, stream_number, current_allocator, allocator):
        """The two functions give this thread's stream and allocator, which should be the others."""
        self.current_stream, self.stream_number = current_stream, stream_number
        self.current_allocator, self.usual_allocator = current_allocator, allocator

    @property
    def compiles(self):
        return self.kernels.compiles

    @property
    def has_queue(self):
        return self.queue.is_enabled

    def is_current(self):
        if self.fault is not None:
            raise RuntimeError(self.fault)
        if self.driver is None or not self.driver.is_current():
            return False
        return self.current_stream().ptr == self.stream_number

    cpdef flush(self):
        if self.queue.is_empty():
            self.queue.has_passed = False
            return
        if self.fault is None and self.driver.is_current():
            self.queue.flush()
            return
        with self.made_current():
            self.queue.flush()

    def finish_compiling(self):
        self.kernels.wait_for_started()

    def allocate(self, nbytes):
        if self.is_current():
            return self.allocate_here(nbytes)
        with self.made_current():
            return self.allocate_here(nbytes)

    def allocate_here(self, nbytes):
        if not self.queue.is_empty():
            self.queue.allocated_bytes += nbytes
            if self.queue.allocated_bytes >= <double>self.retained_bytes * _QUEUED_SHARE:
                self.queue.flush()
        if self.current_allocator() == self.usual_allocator:
            try:
                return self.usual_allocator(nbytes)
            except MemoryError:
                self.queue.flush()
        return self.allocate_slowly(nbytes)

    def launcher(self, program):
        return GpuLauncher(self, program)

    def read_bytes(self, buffer, Address offset, Py_ssize_t count):
        self.flush()
        if self.fault is None and self.driver.is_current():
            return self.driver.read(<Address>buffer.ptr + offset, count)
        with self.made_current():
            return self.driver.read(<Address>buffer.ptr + offset, count)

    def write_bytes(self, buffer, Address offset, bytes data not None):
        self.flush()
        if self.fault is None and self.driver.is_current():
            self.driver.write(<Address>buffer.ptr + offset, data)
            return
        with self.made_current():
            self.driver.write(<Address>buffer.ptr + offset, data)
