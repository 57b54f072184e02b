"""Finds the function that CuPy has compiled for an ElementwiseKernel, without running it.

One call is captured into a CUDA graph, whose only node then names the function and its arguments.
"""

import ctypes
from collections.abc import Callable
from typing import NamedTuple

from gparray._backends.cuda.launch.driver import Driver

_RELAXED_CAPTURE = 2  # Compiling and loading a module are allowed, as is other threads' work.


class CompiledKernel(NamedTuple):
    """What the driver needs to launch one variant."""

    functions: tuple[int, ...]  # One for each stage.
    owner: object  # Keeps them loaded.
    indexer: int = 0  # The address of an ElementwiseKernel's last argument.


class _KernelNode(ctypes.Structure):
    """CUDA_KERNEL_NODE_PARAMS_v2."""

    _fields_ = (
        ("function", ctypes.c_void_p),
        ("sizes", ctypes.c_uint * 7),
        ("arguments", ctypes.POINTER(ctypes.c_void_p)),
        ("rest", ctypes.c_void_p * 3),
    )


class Capturer:
    """Captures on a stream of its own, which does not order itself with the legacy stream."""

    def __init__(self, driver: Driver, stream: int) -> None:
        self._driver, self._stream = driver, ctypes.c_void_p(stream)
        self._indexer = 0

    def capture(self, call: Callable[[], object], owner: object) -> CompiledKernel:
        """``call`` launches one ElementwiseKernel on that stream, always with the same size."""
        library, check = self._driver.library, self._driver.check
        graph, node, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(1)
        parameters = _KernelNode()
        try:
            check(library.cuStreamBeginCapture_v2(self._stream, _RELAXED_CAPTURE))
            call()
        finally:
            status = library.cuStreamEndCapture(self._stream, ctypes.byref(graph))
        check(status)
        check(library.cuGraphGetNodes(graph, ctypes.byref(node), ctypes.byref(count)))
        check(library.cuGraphKernelNodeGetParams_v2(node, ctypes.byref(parameters)))
        if self._indexer:
            check(library.cuGraphDestroy(graph))
        else:  # All the kernels share this argument, so the first graph stays to hold it.
            self._indexer = parameters.arguments[1]
        return CompiledKernel((parameters.function,), owner, self._indexer)
