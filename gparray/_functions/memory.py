"""Seeing the memory in use, and emptying the pool."""

from gparray._backends.registry import get_backend, open_backends
from gparray._core.device import DeviceLike
from gparray._core.memory import MemoryInfo


def memory_info(device: DeviceLike | None = None) -> MemoryInfo:
    """The bytes ``used``, ``cached``, ``free`` and in ``total``, on the default device or this one.

    Deferred results have no memory yet, and this does not run them.
    """
    return get_backend(device).memory_info()


def release_memory(device: DeviceLike | None = None) -> None:
    """Gives cached memory back to the driver, for every device in use or for this one."""
    for backend in open_backends() if device is None else [get_backend(device)]:
        backend.release_memory()
