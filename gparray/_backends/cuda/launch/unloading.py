"""Unloads the kernels that nothing can launch any more, once their queued launches have run."""

import threading
import weakref
from collections.abc import Callable

from gparray._backends.cuda import limits
from gparray._backends.cuda.launch.capture import CompiledKernel


class _Claim:
    """Lives as long as a cache or a plan holds the kernel."""


class Unloader:
    """Keeps each kernel loaded, and lets go of the unused ones in batches."""

    def __init__(self, synchronize: Callable[[], None], forget: Callable[[], None]) -> None:
        """``forget`` drops the compiler's own references to what it has loaded."""
        self._synchronize, self._forget = synchronize, forget
        self._unused: list[object] = []
        self._unloading = threading.Lock()  # Any thread may adopt a user's kernel.

    def adopt(self, kernel: CompiledKernel) -> CompiledKernel:
        """The kernel to cache and launch in place of this new one."""
        if len(self._unused) >= limits.UNUSED_KERNELS and self._unloading.acquire(blocking=False):
            try:
                count = len(self._unused)
                self._synchronize()
                self._forget()
                del self._unused[:count]  # Those that came later may have been launched since.
            finally:
                self._unloading.release()
        claim = _Claim()
        weakref.finalize(claim, self._unused.append, kernel.owner).atexit = False
        return kernel._replace(owner=claim)
