"""Controlling and observing when work runs."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

import numpy as np

from gparray._backends.registry import open_backends
from gparray._runtime import (
    Array,
    Profile,
    evaluate_arrays,
    evaluate_everything,
    explain_array,
    is_fusing,
)


def evaluate(*arrays: Array) -> None:
    """Launch the work that these arrays are waiting for. Does not wait for a GPU.

    Arrays that are evaluated together can share kernels.
    """
    for array in arrays:
        if not isinstance(array, Array):
            raise TypeError(f"evaluate takes gparray arrays, not {type(array).__name__}")
    evaluate_arrays(arrays)


def synchronize() -> None:
    """Evaluate every array that the program still holds, and wait for every device in use."""
    for backend in open_backends():
        evaluate_everything(backend)
        backend.synchronize()


def fusion(enabled: bool, /) -> AbstractContextManager[None]:
    """A context manager. With False, each operation of this thread runs at once, by itself."""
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
    """The kernels that evaluating ``x`` would run, and their CUDA source. Runs nothing."""
    if not isinstance(x, Array):
        raise TypeError(f"explain takes a gparray array, not {type(x).__name__}")
    return explain_array(x)


def profile() -> Profile:
    """A context manager that records each kernel in ``.kernels``, and counts ``.compiles``."""
    return Profile()
