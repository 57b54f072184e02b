"""Host memory as NumPy byte arrays."""

import mmap
import os

import numpy as np

from gparray._core.dtypes import HostArray


class HostBuffer:
    __slots__ = ("_bytes", "is_blank")

    def __init__(self, data: HostArray, *, is_blank: bool = False) -> None:
        self._bytes = data
        # Whether the memory is new and nobody has reached it yet, so that it holds nothing to lose.
        self.is_blank = is_blank

    @property
    def bytes(self) -> HostArray:
        self.is_blank = False
        return self._bytes

    @property
    def ptr(self) -> int:
        return self.bytes.ctypes.data


def system_bytes(counter: str) -> int:
    """From one of the system's counts of pages, or 0 where it has no such count."""
    is_known = counter in getattr(os, "sysconf_names", ())
    return os.sysconf(counter) * mmap.PAGESIZE if is_known else 0


class _Region:
    def __init__(self, address: int, nbytes: int, owner: object, is_read_only: bool) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "data": (address, is_read_only),
            "shape": (nbytes,),
            "typestr": "|u1",
        }


def bytes_at(address: int, nbytes: int, owner: object, *, is_read_only: bool = False) -> HostArray:
    """A byte array over memory that ``owner`` keeps alive."""
    if nbytes == 0:  # The address may be null, which NumPy refuses.
        return np.empty(0, np.uint8)
    return np.asarray(_Region(address, nbytes, owner, is_read_only))
