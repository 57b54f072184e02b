"""Counts gparray's kernels, compilations and waits on the default device."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from typing import Any
from unittest.mock import patch

import gparray as xp
from gparray._backends.registry import default_backend

_METHODS_THAT_WAIT = ("read_bytes", "download", "synchronize")


@dataclass
class Counts:
    kernels: Counter[str] = field(default_factory=Counter)  # By their operations.
    compilations: int = 0
    waits: int = 0


def compilations_so_far() -> int:
    return default_backend().compiles


@contextmanager
def counted() -> Iterator[Counts]:
    """Counts the block's work, and all that it leaves deferred. Counting slows the work down."""
    counts, backend = Counts(), default_backend()

    def counting(method: Callable[..., Any]) -> Callable[..., Any]:
        def wait(*arguments: Any) -> Any:
            counts.waits += 1
            return method(*arguments)

        return wait

    with xp.profile() as profile:
        with ExitStack() as stack:
            for name in _METHODS_THAT_WAIT:
                stack.enter_context(patch.object(backend, name, counting(getattr(backend, name))))
            yield counts
        xp.synchronize()  # This wait is the benchmark's, not the program's.
    counts.kernels.update(" ".join(kernel.operations) for kernel in profile.kernels)
    counts.compilations = profile.compiles
