"""Controlling and observing when work runs."""

from gparray._api.array import Array
from gparray._backends.registry import open_backends
from gparray._engine.profiling import Profile


def evaluate(*arrays: Array) -> None:
    """Make sure that the work behind these arrays is launched. Does not wait for it.

    Every call launches its own kernel at present, so nothing is left to launch.
    """
    for array in arrays:
        if not isinstance(array, Array):
            raise TypeError(f"evaluate takes gparray arrays, not {type(array).__name__}")


def synchronize() -> None:
    """Wait until all work on every device in use has finished."""
    for backend in open_backends():
        backend.synchronize()


def profile() -> Profile:
    """A context manager that records each kernel in ``.kernels``, and counts ``.compiles``."""
    return Profile()
