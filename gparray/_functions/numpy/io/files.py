"""Reading and writing files. Each function is one call to NumPy's, and one transfer of each array.

Data that has no gparray dtype, such as strings and records, is read into NumPy's arrays.
"""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.lib.npyio import NpzFile

from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.dtypes import supported_dtype
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.standard.creation import asarray
from gparray._runtime import Array

# NumPy's file format has no names for these, and would store them as untyped bytes.
_UNNAMED_DTYPES = dtypes.NARROW - {dtypes.FLOAT16}


def on_host(obj: Any) -> Any:
    """The object with each Array in it replaced by a NumPy copy."""
    if isinstance(obj, Array):
        return to_numpy(obj)[()] if obj._is_scalar else to_numpy(obj)
    return type(obj)(map(on_host, obj)) if type(obj) in (list, tuple) else obj


def on_device(data: Any, device: DeviceLike | None, copy: bool | None = None) -> Any:
    """NumPy's result on the device, or as it is if it is not a plain array of numbers."""
    is_plain = type(data) in (np.ndarray, np.memmap) and supported_dtype(data.dtype) is not None
    return asarray(data, device=device, copy=copy) if is_plain else data


def _storable(caller: str, obj: ArrayLike) -> Any:
    data = np.asanyarray(on_host(obj))
    if data.dtype in _UNNAMED_DTYPES:
        raise TypeError(
            f"{caller}: NumPy's file format cannot record the dtype {data.dtype}; "
            "convert it first with astype(x, float32), which is exact"
        )
    return data


def save(file: Any, arr: ArrayLike, allow_pickle: bool = True) -> None:
    """Writes an array to a ``.npy`` file. bfloat16 and float8 are a TypeError."""
    np.save(file, _storable("save", arr), allow_pickle)


def _save_archive(
    write: Any, file: Any, args: tuple[Any, ...], allow_pickle: bool, kwds: dict[str, Any]
) -> None:
    unnamed = [_storable(write.__name__, each) for each in args]
    named = {name: _storable(write.__name__, each) for name, each in kwds.items()}
    write(file, *unnamed, allow_pickle=allow_pickle, **named)


def savez(file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike) -> None:
    """Writes arrays to a ``.npz`` file, under their keywords or as ``arr_0``, ``arr_1`` and on."""
    _save_archive(np.savez, file, args, allow_pickle, kwds)


def savez_compressed(
    file: Any, *args: ArrayLike, allow_pickle: bool = True, **kwds: ArrayLike
) -> None:
    """As ``savez``, but compressed."""
    _save_archive(np.savez_compressed, file, args, allow_pickle, kwds)


class Archive(Mapping[str, Any]):
    """An open ``.npz`` file, which reads an array onto the device at each look-up."""

    def __init__(self, archive: "NpzFile[Any]", device: DeviceLike | None) -> None:
        self._archive, self._device = archive, device
        self.files = archive.files

    def __getitem__(self, name: str) -> Any:
        return on_device(self._archive[name], self._device)

    def __contains__(self, name: object) -> bool:
        return name in self._archive

    def __iter__(self) -> Iterator[str]:
        return iter(self.files)

    def __len__(self) -> int:
        return len(self.files)

    def close(self) -> None:
        self._archive.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()


def load(
    file: Any, mmap_mode: Any = None, *args: Any, device: DeviceLike | None = None, **kwargs: Any
) -> Any:
    """Reads a ``.npy`` file into an array, or opens a ``.npz`` file as a mapping of arrays.

    It takes the arguments of ``numpy.load``, so it refuses pickles by default. An ``mmap_mode``
    that writes to the file is a ValueError on a GPU, whose array would be a copy.
    """
    data = np.load(file, mmap_mode, *args, **kwargs)
    if isinstance(data, NpzFile):
        return Archive(data, device)
    writes_through = isinstance(data, np.memmap) and data.mode in ("r+", "w+")
    return on_device(data, device, copy=False if writes_through else None)


def savetxt(fname: Any, X: ArrayLike, *args: Any, **kwargs: Any) -> None:
    """Writes a vector or a matrix as text. It takes the arguments of ``numpy.savetxt``."""
    np.savetxt(fname, on_host(X), *args, **kwargs)


def loadtxt(fname: Any, *args: Any, device: DeviceLike | None = None, **kwargs: Any) -> Any:
    """Reads a table of text. It takes the arguments of ``numpy.loadtxt``."""
    return on_device(np.loadtxt(fname, *args, **kwargs), device)


def genfromtxt(fname: Any, *args: Any, device: DeviceLike | None = None, **kwargs: Any) -> Any:
    """Reads a table of text that may have gaps. It takes the arguments of ``numpy.genfromtxt``."""
    return on_device(np.genfromtxt(fname, *args, **kwargs), device)


def fromfile(file: Any, *args: Any, device: DeviceLike | None = None, **kwargs: Any) -> Any:
    """Reads raw or separated numbers. It takes the arguments of ``numpy.fromfile``."""
    return on_device(np.fromfile(file, *args, **kwargs), device)
