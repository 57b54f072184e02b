"""Reports the memory in use, and releases cached memory."""

from gparray._backends.registry import get_backend, open_backends
from gparray._core.device import DeviceLike
from gparray._core.memory import MemoryInfo


def memory_info(device: DeviceLike | None = None) -> MemoryInfo:
    """A device's memory in bytes, as the fields ``used``, ``cached``, ``free`` and ``total``.

    Deferred results have no memory yet, and this does not evaluate them. The cpu device has no
    pool, so its ``used`` and ``cached`` are 0.

    Args:
        device: The device to report on, or None for the default one.

    >>> import gparray as xp
    >>> memory = xp.memory_info()
    >>> 0 < memory.free <= memory.total
    True
    """
    return get_backend(device).memory_info()


def release_memory(device: DeviceLike | None = None) -> None:
    """Returns cached memory to the driver, so that other libraries and processes can use it.

    Memory that arrays still use is not affected, nor is the rest of a block that holds an array.

    Args:
        device: The device whose cache to empty, or None for every device in use.

    >>> import gparray as xp
    >>> x = xp.asarray([1.0, 2.0])
    >>> xp.release_memory()
    >>> x.tolist()
    [1.0, 2.0]
    """
    for backend in open_backends() if device is None else [get_backend(device)]:
        backend.release_memory()
