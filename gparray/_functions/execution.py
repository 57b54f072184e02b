"""Controlling and observing when work runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from gparray._backends.registry import open_backends
from gparray._core.settings import is_fusing
from gparray._runtime import (
    Array,
    Profile,
    evaluate_arrays,
    evaluate_everything,
    explain_array,
)


def evaluate(*arrays: Array) -> None:
    """Launches the deferred work behind some arrays, without waiting for a GPU to finish it.

    Reading an array does this by itself. Call it to let several results share kernels, or to
    choose when the work starts.

    Args:
        *arrays: gparray arrays, on any devices.

    >>> import gparray as xp
    >>> x = xp.asarray([1.0, 2.0, 3.0])
    >>> a, b = x + 1, x * 2
    >>> xp.evaluate(a, b)
    >>> xp.explain(a)
    'No kernels: the array is in memory.'
    """
    evaluate_arrays(arrays)


def synchronize() -> None:
    """Evaluates every array that the program still holds, and waits for every device in use.

    Call it before reading a clock, so that a timing covers the work.

    >>> import gparray as xp
    >>> y = xp.arange(3) * 2
    >>> xp.synchronize()
    >>> xp.explain(y)
    'No kernels: the array is in memory.'
    """
    for backend in open_backends():
        evaluate_everything(backend)
        backend.synchronize()
        backend.finish_compiling()


def fusion(enabled: bool, /) -> AbstractContextManager[None]:
    """A context manager that turns fusion on or off for the current thread.

    Args:
        enabled: If False, each operation runs at its call, in a kernel of its own.

    >>> import gparray as xp
    >>> x = xp.asarray([1.0, 2.0, 3.0])
    >>> with xp.fusion(False), xp.profile() as run:
    ...     y = xp.exp(x) + 1
    >>> [kernel.operations for kernel in run.kernels]
    [('exp',), ('add',)]
    """
    if not isinstance(enabled, (bool, np.bool_)):
        raise TypeError(f"fusion takes True or False, not {enabled!r}")
    return _fusing(bool(enabled))


@contextmanager
def _fusing(enabled: bool) -> Iterator[None]:
    token = is_fusing.set(enabled)
    try:
        yield
    finally:
        is_fusing.reset(token)


def explain(x: Array, /) -> str:
    """Describes the kernels that evaluating an array would run, with their CUDA source.

    Args:
        x: A gparray array. It is not evaluated.

    >>> import gparray as xp
    >>> x = xp.asarray([1.0, 2.0, 3.0], copy=True)
    >>> xp.explain(xp.exp(x) + 1).splitlines()[0]
    'Kernel 1 of 1: exp, add'
    """
    if not isinstance(x, Array):
        raise TypeError(f"explain takes a gparray array, not {type(x).__name__}")
    return explain_array(x)


def profile() -> Profile:
    """A context manager that records the kernels which any thread runs inside its block.

    It gives a ``Profile``, whose ``kernels`` has a ``KernelRecord`` for each run, and whose
    ``compiles`` counts the kernels that were new to this process. Work that is still deferred when
    the block ends is not recorded.

    >>> import gparray as xp
    >>> x = xp.asarray([1.0, 2.0, 3.0])
    >>> with xp.profile() as run:
    ...     xp.evaluate(xp.exp(x) + 1)
    >>> [(kernel.operations, kernel.bytes_written) for kernel in run.kernels]
    [(('exp', 'add'), 24)]
    """
    return Profile()
