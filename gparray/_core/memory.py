"""What a device's memory holds."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class MemoryInfo:
    """In bytes. The cpu device has no pool, so its first two are 0."""

    # Taken from the pool by arrays, CuPy's among them.
    used: int
    # Kept by the pool for later arrays.
    cached: int
    # What new arrays could take, with what is cached.
    free: int
    total: int
