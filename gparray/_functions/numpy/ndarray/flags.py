"""``x.flags``: an array's memory layout, and whether it can be written to."""

from gparray._functions.arguments.memory_order import is_c_contiguous, is_f_contiguous
from gparray._runtime import Array

_LOCKED = "its writeable flag is off"
_SHOWN = ("c_contiguous", "f_contiguous", "owndata", "writeable", "aligned", "writebackifcopy")
_KEYS = {
    **dict(zip("CFOWAX", _SHOWN)),
    **{name.upper(): name for name in (*_SHOWN, "contiguous", "fortran", "fnc", "forc")},
}


class Flags:
    """The result of ``x.flags``. Each flag is an attribute, and in capitals a key."""

    __slots__ = ("_array",)
    aligned = True
    writebackifcopy = False

    def __init__(self, array: Array) -> None:
        self._array = array

    @property
    def c_contiguous(self) -> bool:
        return is_c_contiguous(self._array)

    @property
    def f_contiguous(self) -> bool:
        return is_f_contiguous(self._array)

    contiguous, fortran = c_contiguous, f_contiguous

    @property
    def fnc(self) -> bool:
        return self.f_contiguous and not self.c_contiguous

    @property
    def forc(self) -> bool:
        return self.f_contiguous or self.c_contiguous

    @property
    def owndata(self) -> bool:
        return self._array.base is None

    @property
    def writeable(self) -> bool:
        """Turning it off protects this array and its later views, but not its earlier ones."""
        return not self._array._read_only

    @writeable.setter
    def writeable(self, is_writeable: bool) -> None:
        x = self._array
        if not is_writeable:
            x._read_only = x._read_only or _LOCKED
        elif x._read_only and x._read_only != _LOCKED:
            raise ValueError(f"the array cannot be made writeable, since {x._read_only}")
        elif x._read_only and x.base is not None and x.base._read_only:
            raise ValueError("the array cannot be made writeable, since its base is not")
        else:
            x._read_only = None

    def __getitem__(self, key: str) -> bool:
        return bool(getattr(self, _KEYS[key]))

    def __setitem__(self, key: str, value: bool) -> None:
        if _KEYS[key] != "writeable":
            raise KeyError(f"only the flag WRITEABLE can be set, not {key}")
        self.writeable = value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Flags) and repr(self) == repr(other)

    def __repr__(self) -> str:
        return "".join(f"  {name.upper()} : {getattr(self, name)}\n" for name in _SHOWN)
