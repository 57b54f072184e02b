"""The report of a device's memory use."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class MemoryInfo:
    """A device's memory use in bytes, as ``memory_info`` returns it.

    Attributes:
        used: What arrays have taken from the memory pool, CuPy's own arrays included.
        cached: What the pool keeps for later arrays.
        free: What new arrays could take, including ``cached``.
        total: All of the device's memory.

    The cpu device has no pool, so its ``used`` and ``cached`` are 0.
    """

    used: int
    cached: int
    free: int
    total: int
