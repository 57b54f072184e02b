"""Host memory as NumPy byte arrays."""

import numpy as np

from gparray._core.dtypes import HostArray


class HostBuffer:
    __slots__ = ("bytes",)

    def __init__(self, data: HostArray) -> None:
        self.bytes = data

    @property
    def ptr(self) -> int:
        return self.bytes.ctypes.data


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
