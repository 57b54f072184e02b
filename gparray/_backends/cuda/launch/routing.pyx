"""Chooses how each run of a Program reaches the GPU: in a list, through the queue, or at once."""

cimport cython
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.string cimport memcpy

from gparray._backends.cuda.launch.driver cimport Driver
from gparray._backends.cuda.launch.geometry cimport Launch, divide_up
from gparray._backends.cuda.launch.queue cimport Queue
from gparray._backends.cuda.launch.ring cimport Entry
from gparray._backends.cuda.launch.statements cimport Statements, statements_of
from gparray._backends.launcher cimport Launcher, Operands
from gparray._core.loop_nest cimport Index, LoopNest, product

from gparray._backends.cuda import limits, queue_limits
from gparray._backends.cuda.launch.kernel_store import LIST_KERNEL, KernelKey
from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._ops.reductions import REDUCTIONS

cdef Py_ssize_t _MOST_VARIANTS = 256
cdef Index _BLOCK_THREADS = limits.BLOCK_THREADS
cdef Index _TINY_ELEMENTS = queue_limits.TINY_ELEMENTS
cdef Index _QUEUED_ELEMENTS = queue_limits.QUEUED_ELEMENTS


def plan_launches(program, card_threads=limits.REDUCE_THREADS):
    """The Launch that plans this Program's kernels."""
    reduces = any([step.operation in REDUCTIONS for step in program.steps])
    return ReduceLaunch(program, card_threads) if reduces else ElementwiseLaunch(program)


def is_tiny(program, LoopNest nest not None):
    """Whether a queue would put this run in a list."""
    return _is_tiny(statements_of(program), plan_launches(program), nest)


cdef bint _is_tiny(Statements statements, Launch launch, LoopNest nest) except -1:
    if statements is None or product(nest.shape, nest.kept_rank + nest.swept_rank) > _TINY_ELEMENTS:
        return False
    if statements.count == 2:  # A sum keeps its own kernel's order, so that must be one block's.
        launch.plan(nest)
        if launch.stage_count > 1 or launch.blocks[0][0] > 1:
            return False
    return statements.can_describe(nest)


@cython.final
cdef class GpuLauncher(Launcher):
    """Plans again only when the loop or the operands' alignment has changed."""

    cdef Driver driver
    cdef Queue queue
    cdef Launch launch
    cdef Statements statements
    cdef dict kernels  # By the variant's key.
    cdef bint has_stood_in

    # For the latest loop.
    cdef bint is_tiny, is_queued
    cdef bint is_planned  # Whether `launch` and the following suit it.
    cdef size_t functions[2]
    cdef void* indexer

    def __init__(self, backend, program):
        super().__init__(backend, program)
        self.driver, self.queue, self.kernels = backend.driver, backend.queue, {}
        self.launch = plan_launches(program, backend.card_threads)
        if self.queue.is_enabled:
            self.statements = statements_of(program)

    cdef object prepare(self, LoopNest nest, list buffers, const Index* offsets):
        self._route(nest)
        if self.is_tiny and self.queue.list_kernel is None:
            return self.backend.kernels.start(LIST_KERNEL)
        if self.is_tiny or self.kernels:  # After its first kernel, a new variant is rare.
            return None
        self.launch.locate(nest, buffers, offsets)
        try:
            self.launch.plan(nest)
        except ValueError:
            return None  # The run raises this, unless it first finds that memory is short.
        work = self.backend.kernels.start(self._kernel_key())
        return None if self._can_stand_in(nest) else work

    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1:
        try:
            self._route(nest)
            if self.is_tiny or not self._plan(nest, buffers, operands.offsets):
                return self._interpret(nest, buffers, operands)
            return self._launch(buffers, operands)
        except self.backend.FAULTS as error:
            names = dict.fromkeys([step.operation for step in self.program.steps])
            raise self.backend.explained(", ".join(names), error) from None

    cdef int _route(self, LoopNest nest) except -1:
        if self.is_stale:
            self.is_planned, self.is_tiny = False, _is_tiny(self.statements, self.launch, nest)
            self.is_queued = self.queue.is_enabled and self.queue.has_thread
            self.is_queued &= (
                product(nest.shape, nest.kept_rank + nest.swept_rank) <= _QUEUED_ELEMENTS
            )
            self.is_stale = False
        return 0

    cdef object _kernel_key(self):
        return KernelKey(self.launch.variant, self.launch.argument_bytes)

    cdef bint _can_stand_in(self, LoopNest nest) except -1:
        """The list kernel gives the same bits, so it makes the first run while another compiles."""
        if self.has_stood_in or self.statements is None or self.statements.count > 1:
            return False
        is_ready = self.queue.list_kernel is not None or self.backend.kernels.is_ready(LIST_KERNEL)
        return is_ready and self.statements.can_describe(nest)

    cdef bint _plan(self, LoopNest nest, list buffers, const Index* offsets) except -1:
        """Plans the launch, and finds its kernel. False if the list kernel is to stand in."""
        cdef Launch launch = self.launch
        cdef int stage
        if not launch.locate(nest, buffers, offsets) and self.is_planned:
            return True
        self.is_planned = False
        launch.plan(nest)
        key = PyBytes_FromStringAndSize(<char*>launch.key, launch.key_length)
        kernel = self.kernels.get(key)
        if kernel is None:
            store, wanted = self.backend.kernels, self._kernel_key()
            if self._can_stand_in(nest) and store.start(wanted) is not None:
                self.has_stood_in = True
                return False
            if len(self.kernels) >= _MOST_VARIANTS:
                self.kernels.clear()
            kernel = self.kernels[key] = store.get(wanted)
        functions = kernel.functions
        for stage in range(launch.stage_count):
            self.functions[stage] = functions[stage]
        self.indexer, self.is_planned = <void*><size_t>kernel.indexer, True
        return True

    cdef int _interpret(self, LoopNest nest, list buffers, Operands* operands) except -1:
        cdef Queue queue = self.queue
        cdef Statements statements = self.statements
        cdef Index blocks = 1
        if queue.list_kernel is None:
            queue.use_list_kernel(self.backend.kernels.get(LIST_KERNEL))
        if not self.is_tiny:
            blocks = divide_up(product(nest.shape, nest.kept_rank), _BLOCK_THREADS)
        statements.fill(nest, buffers, operands, self.launch.lanes)
        queue.add_statements(statements, buffers, blocks)
        operands.has_run = operands.is_listed = True
        return queue.flush() if operands.is_urgent or not self.is_tiny else 0

    cdef int _launch(self, list buffers, Operands* operands) except -1:
        cdef Launch launch = self.launch
        cdef Entry* entry = NULL
        cdef void* parameters[2]
        cdef int stage
        if launch.scratch_bytes:
            # The pool may take this back after the launch: whatever reuses it is behind that.
            scratch = self.backend.allocate_here(launch.scratch_bytes)
            launch.addresses[launch.address_count], buffers = scratch.ptr, [buffers, scratch]
        if self.is_queued and not (operands.is_urgent or self.queue.lets_pass()):
            entry = self.queue.reserve_entries(launch.stage_count)
        elif not self.queue.is_empty():
            self.queue.flush()
        parameters[0], parameters[1] = launch.fill(operands.scalars), self.indexer
        for stage in range(launch.stage_count):
            if entry == NULL:
                self.driver.launch(
                    self.functions[stage], launch.blocks[stage], launch.block_threads, parameters
                )
                continue
            entry.function, entry.indexer = self.functions[stage], self.indexer
            entry.blocks, entry.threads = launch.blocks[stage], launch.block_threads
            memcpy(entry.argument, parameters[0], launch.argument_bytes)
            entry = self.queue.add_entry(buffers)
        operands.has_run = True
        return 0
