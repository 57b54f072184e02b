"""Host memory as NumPy byte arrays."""

import mmap
import os
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from gparray._core.dtypes import HostArray

# The arguments of ``Kernel.run``. On this device every buffer is a HostBuffer.
Buffers: TypeAlias = Sequence[Any]
Offsets: TypeAlias = Sequence[int]
Scalars: TypeAlias = Sequence[bytes]


class HostBuffer:
    """A buffer of the cpu device."""

    __slots__ = ("_bytes", "is_blank")

    def __init__(self, data: HostArray, is_blank: bool = False) -> None:
        self._bytes = data
        # True until new memory is first accessed. An interrupted write to it then loses nothing.
        self.is_blank = is_blank

    @property
    def bytes(self) -> HostArray:
        self.is_blank = False
        return self._bytes

    @property
    def ptr(self) -> int:
        return self.bytes.ctypes.data


def system_bytes(counter: str) -> int:
    """Converts one of ``sysconf``'s page counts to bytes. Gives 0 if the system lacks it."""
    is_known = counter in getattr(os, "sysconf_names", ())
    return os.sysconf(counter) * mmap.PAGESIZE if is_known else 0


class _Region:
    """Describes foreign memory to NumPy, and keeps its owner alive."""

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
