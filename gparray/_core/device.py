"""The name of a device."""

import re
from typing import TypeAlias

_SPELLING = re.compile(r"cpu(?::0)?|(?P<gpu>cuda|gpu)(?::(?P<index>[0-9]{1,6}))?")


class Device:
    """Where an array lives: ``Device("cpu")`` or ``Device("cuda:0")``.

    A Device is only a name, so making one needs no GPU. It equals any string that names it.

    Args:
        name: ``"cpu"``, ``"cuda"``, ``"cuda:N"`` or another Device. Case does not matter,
            ``"gpu"`` means ``"cuda"``, and a missing index means 0.

    Raises:
        ValueError: If the string names no kind of device.

    >>> import gparray as xp
    >>> device = xp.Device("GPU:1")
    >>> device, device.type, device.index
    (Device('cuda:1'), 'cuda', 1)
    >>> xp.zeros(3, device="cpu").device == "cpu"
    True
    """

    __slots__ = ("_index", "_name", "_type")
    _index: int
    _name: str
    _type: str

    def __init__(self, name: "DeviceLike", /) -> None:
        if not isinstance(name, (str, Device)):
            raise TypeError(f"a device is a Device or a string such as 'cuda:0', not {name!r}")
        match = _SPELLING.fullmatch(str(name).strip().lower())
        if match is None:
            raise ValueError(f"unknown device {name!r}; use 'cpu', 'cuda' or 'cuda:N'")
        self._type = "cuda" if match["gpu"] else "cpu"
        self._index = int(match["index"] or 0)
        self._name = f"cuda:{self._index}" if match["gpu"] else "cpu"

    @property
    def type(self) -> str:
        """``"cpu"`` or ``"cuda"``."""
        return self._type

    @property
    def index(self) -> int:
        """The GPU's number; 0 for the CPU."""
        return self._index

    def __str__(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return f"Device('{self}')"

    def __hash__(self) -> int:
        return hash(self._name)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Device):
            return self._name == other._name
        if not isinstance(other, str):
            return NotImplemented
        try:
            return self._name == other or self._name == Device(other)._name
        except ValueError:
            return False

    def __reduce__(self) -> tuple[object, tuple[str]]:
        return Device, (str(self),)


DeviceLike: TypeAlias = Device | str

CPU = Device("cpu")
