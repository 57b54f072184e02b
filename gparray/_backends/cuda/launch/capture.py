"""Finds the function that CuPy has compiled for an ElementwiseKernel, without running it.

One call is captured into a CUDA graph, whose only node then names the function and its arguments.
A wait for the whole device fails during a capture, and spoils it. So a capture lasts only for the
launch, keeps gparray's own waits out, and is repeated if another library's wait has spoilt it.
"""

import ctypes
import gc
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cached_property, partial
from typing import NamedTuple

from gparray._backends.cuda.launch.driver import Driver

_RELAXED_CAPTURE = 2  # Other threads' work is allowed.
_INVALIDATED = 901  # CUDA_ERROR_STREAM_CAPTURE_INVALIDATED
_MOST_ATTEMPTS = 100

# Held during a capture, and during each wait for a whole device. A forked child never needs it.
capture_lock = threading.RLock()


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


class LazyStream:
    """A stream for CuPy, which asks for ``ptr`` when it has compiled and is about to launch."""

    def __init__(self, before_launch: Callable[[], int]) -> None:
        self._before_launch = before_launch

    @cached_property
    def ptr(self) -> int:
        return self._before_launch()


class _Compiled(Exception):
    """Stops a call between its compilation and its launch."""


def _stop() -> int:
    raise _Compiled


def compile_only(call: Callable[[LazyStream], object]) -> None:
    """Has CuPy compile and remember the ElementwiseKernel that ``call`` would launch."""
    with suppress(_Compiled):
        call(LazyStream(_stop))


class Capturer:
    """Captures on a stream of its own, which does not order itself with the legacy stream."""

    def __init__(self, driver: Driver, stream: int) -> None:
        self._driver, self._stream = driver, stream
        self._indexer = 0
        self._status = 0  # Of the latest capture's end.

    def capture(self, call: Callable[[LazyStream], object], owner: object) -> CompiledKernel:
        """``call`` launches one ElementwiseKernel on the stream, always with the same size."""
        library, check = self._driver.library, self._driver.check
        graph, node, count = ctypes.c_void_p(), ctypes.c_void_p(), ctypes.c_size_t(1)
        parameters = _KernelNode()
        for _ in range(_MOST_ATTEMPTS):
            self._attempt(call, graph)
            if self._status != _INVALIDATED:
                break
        check(self._status)
        check(library.cuGraphGetNodes(graph, ctypes.byref(node), ctypes.byref(count)))
        check(library.cuGraphKernelNodeGetParams_v2(node, ctypes.byref(parameters)))
        if self._indexer:
            check(library.cuGraphDestroy(graph))
        else:  # All the kernels share this argument, so the first graph stays to hold it.
            self._indexer = parameters.arguments[1]
        return CompiledKernel((parameters.function,), owner, self._indexer)

    def _attempt(self, call: Callable[[LazyStream], object], graph: ctypes.c_void_p) -> None:
        self._status = 0
        try:
            with ExitStack() as cleanup:
                call(LazyStream(partial(self._begin, cleanup, graph)))
        except Exception:
            if self._status != _INVALIDATED:
                raise

    def _begin(self, cleanup: ExitStack, graph: ctypes.c_void_p) -> int:
        cleanup.enter_context(capture_lock)
        if gc.isenabled():  # A collection can end a loan of memory, which waits for the device.
            cleanup.callback(gc.enable)
            gc.disable()
        cleanup.callback(self._end, graph)
        stream = ctypes.c_void_p(self._stream)
        self._driver.check(self._driver.library.cuStreamBeginCapture_v2(stream, _RELAXED_CAPTURE))
        return self._stream

    def _end(self, graph: ctypes.c_void_p) -> None:
        stream = ctypes.c_void_p(self._stream)
        self._status = self._driver.library.cuStreamEndCapture(stream, ctypes.byref(graph))
