"""Holds a GPU's compiled kernels, and compiles new ones side by side on other threads."""

from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from gparray._backends.cuda import limits, queue_limits
from gparray._backends.cuda.codegen.list_kernel import ListVariant
from gparray._backends.cuda.codegen.variants import ReduceVariant, Variant
from gparray._backends.cuda.launch.capture import CompiledKernel
from gparray._backends.cuda.launch.unloading import Unloader
from gparray._core.settings import count_cores

# A finalizer that runs on a compiling thread may need the lock that its waiter holds.
_MOST_SECONDS = 10


class KernelKey(NamedTuple):
    """All that a kernel is compiled from."""

    variant: Variant | ReduceVariant | ListVariant
    argument_bytes: int


LIST_KERNEL = KernelKey(ListVariant(), queue_limits.LIST_BYTES)
# What is left of a compilation for the thread that will launch the kernel.
Finish: TypeAlias = Callable[[], CompiledKernel]


class KernelStore:
    """The caller of each method holds the lock of the device's graph, unless it only waits."""

    def __init__(self, build: Callable[[KernelKey], Finish], unloader: Unloader) -> None:
        """Any thread may call ``build``."""
        self._build, self._unloader = build, unloader
        self._loaded: OrderedDict[KernelKey, CompiledKernel] = OrderedDict()
        self._started: dict[KernelKey, Future[Finish]] = {}
        threads = min(queue_limits.COMPILING_THREADS, count_cores())
        self._pool = ThreadPoolExecutor(threads, "gparray-compile")
        self.compiles = 0  # Not counting the list kernel, which every process has.

    def is_ready(self, key: KernelKey) -> bool:
        """Whether ``get`` would give the kernel without compiling or waiting."""
        return key in self._loaded or _has_succeeded(self._started.get(key))

    def start(self, key: KernelKey) -> Future[Finish] | None:
        """Has another thread compile the kernel. Gives that work, unless it is over."""
        if key not in self._loaded and key not in self._started:
            self._collect()
            with suppress(RuntimeError):  # The interpreter is shutting down, so `get` compiles.
                self._started[key] = self._pool.submit(self._build, key)
                self.compiles += key != LIST_KERNEL
        work = self._started.get(key)
        return None if work is None or work.done() else work

    def get(self, key: KernelKey) -> CompiledKernel:
        """If another thread failed to compile it, this one tries again, and gets the error."""
        if key in self._loaded:
            self._loaded.move_to_end(key)
            return self._loaded[key]
        work = self._started.get(key)
        if work is None:
            self.compiles += key != LIST_KERNEL
        elif not work.cancel():  # Work that has not begun is soonest done here.
            wait([work], _MOST_SECONDS)
        self._started.pop(key, None)
        finish = work.result() if work and _has_succeeded(work) else self._build(key)
        kernel = self._loaded[key] = self._unloader.adopt(finish())
        if len(self._loaded) > limits.CACHED_KERNELS:
            self._loaded.popitem(last=False)
        return kernel

    def wait_for_started(self) -> None:
        """Waits for the kernels that work so far has asked for."""
        started = self._started.copy()
        started.pop(LIST_KERNEL, None)
        if started:
            wait(started.values())

    def clear(self) -> None:
        self._started.clear()
        self._loaded.clear()

    def _collect(self) -> None:
        """Loads what is finished, so that it can be unloaded, and bounds what is not."""
        if len(self._started) >= queue_limits.STARTED_KERNELS:
            oldest = next(iter(self._started))
            wait([self._started[oldest]], _MOST_SECONDS)
            if not self.is_ready(oldest):
                del self._started[oldest]
        for key in list(filter(self.is_ready, self._started)):
            self.get(key)


def _has_succeeded(work: Future[Finish] | None) -> bool:
    return work is not None and work.done() and not work.cancelled() and not work.exception()
