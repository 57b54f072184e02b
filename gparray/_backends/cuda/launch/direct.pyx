"""The parts of a GPU backend that run at every call: allocating, launching and small copies."""

from cpython.bytes cimport PyBytes_FromStringAndSize

from gparray._backends.cuda.launch.driver cimport Driver
from gparray._backends.cuda.launch.geometry cimport Address, Launch
from gparray._backends.launcher cimport Launcher, Operands
from gparray._core.loop_nest cimport LoopNest

from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._ops.elementwise import COPY
from gparray._ops.reductions import REDUCTIONS

cdef Py_ssize_t _MOST_VARIANTS = 256
cdef Py_ssize_t _MOST_CLEARED_BYTES = 1 << 20


def plan_launches(program):
    """The Launch that plans this Program's kernels."""
    reduces = any([step.operation in REDUCTIONS for step in program.steps])
    return ReduceLaunch(program) if reduces else ElementwiseLaunch(program)


cdef class DirectBackend:
    """A base class beside Backend.

    The subclass supplies ``compiled(variant, argument_bytes)``, which gives a CompiledKernel,
    ``allocate_slowly(nbytes)``, and ``explained(work, error)`` for each of its ``FAULTS``.
    """

    cdef readonly Driver driver
    cdef object current_stream, stream_number, current_allocator, usual_allocator
    cdef public object fault

    def attach(self, Driver driver, current_stream, stream_number, current_allocator, allocator):
        """The two functions give this thread's stream and allocator, which should be the others."""
        self.driver, self.current_stream, self.stream_number = driver, current_stream, stream_number
        self.current_allocator, self.usual_allocator = current_allocator, allocator

    def is_current(self):
        if self.fault is not None:
            raise RuntimeError(self.fault)
        if self.driver is None or not self.driver.is_current():
            return False
        return self.current_stream().ptr == self.stream_number

    def allocate(self, nbytes):
        if self.is_current():
            return self.allocate_here(nbytes)
        with self.made_current():
            return self.allocate_here(nbytes)

    def allocate_here(self, nbytes):
        if self.current_allocator() == self.usual_allocator:
            try:
                return self.usual_allocator(nbytes)
            except MemoryError:
                pass
        return self.allocate_slowly(nbytes)

    def launcher(self, program):
        return _DirectLauncher(self, program)

    def read_bytes(self, buffer, Address offset, Py_ssize_t count):
        if self.fault is None and self.driver.is_current():
            return self.driver.read(<Address>buffer.ptr + offset, count)
        with self.made_current():
            return self.driver.read(<Address>buffer.ptr + offset, count)

    def write_bytes(self, buffer, Address offset, bytes data not None):
        if self.fault is None and self.driver.is_current():
            self.driver.write(<Address>buffer.ptr + offset, data)
            return
        with self.made_current():
            self.driver.write(<Address>buffer.ptr + offset, data)


cdef class _DirectLauncher(Launcher):
    """Plans again only when the loop or the operands' alignment has changed."""

    cdef Launch launch
    cdef Driver driver
    cdef dict kernels  # By the variant's key.
    cdef size_t functions[2]
    cdef void* indexer
    cdef int fill_bytes  # The size of its number, if the Program only stores one.

    def __init__(self, DirectBackend backend, program):
        super().__init__(backend, program)
        self.launch, self.driver, self.kernels = plan_launches(program), backend.driver, {}
        kinds = [each.kind for each in program.inputs]
        if kinds == ["scalar"] and program.operations() == (COPY.name,):
            self.fill_bytes = program.inputs[0].dtype.itemsize

    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1:
        try:
            return self._run(nest, buffers, operands)
        except self.backend.FAULTS as error:
            names = dict.fromkeys([step.operation for step in self.program.steps])
            raise self.backend.explained(", ".join(names), error) from None

    cdef int _run(self, LoopNest nest, list buffers, Operands* operands) except -1:
        cdef Launch launch = self.launch
        cdef void* parameters[2]
        cdef int stage
        self.is_stale |= launch.locate(nest, buffers, operands.offsets)
        if self._only_clears(nest, operands):
            self.driver.clear(launch.addresses[0], nest.shape[0] * self.fill_bytes)
            operands.has_run = True
            return 0
        if self.is_stale:
            launch.plan(nest)
            self._find_kernel()
            self.is_stale = False
        if launch.scratch_bytes:
            # The pool may take this back at once: whatever reuses it is queued behind the kernels.
            scratch = self.backend.allocate_here(launch.scratch_bytes)
            launch.addresses[launch.address_count] = scratch.ptr
        parameters[0], parameters[1] = launch.fill(operands.scalars), self.indexer
        for stage in range(launch.stage_count):
            self.driver.launch(
                self.functions[stage], launch.blocks[stage], launch.block_threads, parameters
            )
        operands.has_run = True
        return 0

    cdef bint _only_clears(self, LoopNest nest, Operands* operands) noexcept:
        """Whether it zeroes a short run of bytes, which needs no kernel of ours."""
        cdef int place
        if not self.fill_bytes or nest.kept_rank != 1 or nest.strides[0] != self.fill_bytes:
            return False
        for place in range(self.fill_bytes):
            if operands.scalars[0][place]:
                return False
        return nest.shape[0] * self.fill_bytes <= _MOST_CLEARED_BYTES

    cdef int _find_kernel(self) except -1:
        cdef int stage
        key = PyBytes_FromStringAndSize(<char*>self.launch.key, self.launch.key_length)
        kernel = self.kernels.get(key)
        if kernel is None:
            if len(self.kernels) >= _MOST_VARIANTS:
                self.kernels.clear()
            kernel = self.backend.compiled(self.launch.variant, self.launch.argument_bytes)
            self.kernels[key] = kernel
        functions = kernel.functions
        for stage in range(self.launch.stage_count):
            self.functions[stage] = functions[stage]
        self.indexer = <void*><size_t>kernel.indexer
        return 0
