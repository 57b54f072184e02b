"""The compiled interface through which the runtime runs one Program on any device."""

from cpython.bytes cimport PyBytes_FromStringAndSize

from gparray._core.loop_nest cimport reserve

cdef int _MOST_KERNELS = 64


cdef class Launcher:
    """Runs a Program over a loop. The runtime sets ``is_stale`` when it has changed the loop."""

    def __init__(self, backend, program):
        self.backend, self.program, self.is_stale = backend, program, True

    def __call__(self, LoopNest nest not None, list buffers not None, offsets, scalars):
        """Runs once, outside any plan, with each scalar given as its bytes."""
        cdef list memory = []
        cdef Index* starts = <Index*>reserve(memory, len(buffers) * sizeof(Index))
        cdef const char** values = <const char**>reserve(memory, len(scalars) * sizeof(char*))
        cdef Operands operands = Operands(starts, values, True, False, False)
        cdef Py_ssize_t place
        for place in range(len(buffers)):
            starts[place] = offsets[place]
        for place in range(len(scalars)):
            values[place] = <bytes?>scalars[place]
        self.is_stale = True
        self.run(nest, buffers, &operands)

    cdef object prepare(self, LoopNest nest, list buffers, const Index* offsets):
        """Starts any compiling that a run needs, and gives the Future that it would wait for.

        A buffer that does not exist yet is None.
        """
        return None

    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1:
        """The buffers are those of the input arrays and tables, and then of the outputs.

        If this raises before ``has_run`` is set, no input has changed.
        """
        raise NotImplementedError


cdef class PythonLauncher(Launcher):
    """Runs the Kernel that the backend's ``prepare`` or ``prepare_reduction`` gives for a loop."""

    cdef dict kernels
    cdef object kernel
    cdef list scalar_sizes

    def __init__(self, backend, program):
        super().__init__(backend, program)
        self.kernels = {}
        scalars = program.inputs_of_kind("scalar")
        self.scalar_sizes = [program.dtype_of(value).itemsize for value in scalars]

    cdef int run(self, LoopNest nest, list buffers, Operands* operands) except -1:
        cdef list receipt = []
        cdef Py_ssize_t place
        if self.is_stale:
            key = PyBytes_FromStringAndSize(<char*>nest.given, nest.given_length * sizeof(Index))
            if key not in self.kernels:
                if len(self.kernels) >= _MOST_KERNELS:
                    self.kernels.clear()
                backend = self.backend
                prepare = backend.prepare_reduction if nest.is_reduction else backend.prepare
                self.kernels[key] = prepare(self.program, nest.loop())
            self.kernel, self.is_stale = self.kernels[key], False
        offsets = [operands.offsets[place] for place in range(len(buffers))]
        scalars = [
            PyBytes_FromStringAndSize(operands.scalars[place], self.scalar_sizes[place])
            for place in range(len(self.scalar_sizes))
        ]
        try:
            self.kernel.run(buffers, offsets, scalars, receipt)
        finally:
            operands.has_run = len(receipt) > 0
        return 0
