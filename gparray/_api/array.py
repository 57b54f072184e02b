"""The Array class. Its methods hand their work to the other modules of this package."""

import math
import sys
from collections.abc import Collection, Iterator
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from gparray._api.methods import NdarrayMethods
from gparray._backends.registry import get_backend
from gparray._core.device import Device, DeviceLike
from gparray._core.dtypes import INTEGRAL, DType, HostArray, to_dtype
from gparray._ops import elementwise as ops
from gparray._ops.views import PERMUTE, REINTERPRET

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(NdarrayMethods):
    """A strided view of memory on one device. Make one with ``asarray``, ``zeros`` and the like."""

    __slots__ = ()
    __module__ = "gparray"
    __hash__ = None  # type: ignore[assignment]
    __array_priority__ = 1.0  # Above NumPy's, so that Dask multiplies mixed chunks on the device.

    def __init__(self, *arguments: object, **keywords: object) -> None:
        raise TypeError("Array cannot be called; use asarray, zeros or another creation function")

    @property
    def shape(self) -> tuple[int, ...]:
        return self._shape

    @property
    def strides(self) -> tuple[int, ...]:
        """The step along each axis in bytes, as in NumPy."""
        return self._strides

    @property
    def dtype(self) -> DType:
        return self._dtype

    @property
    def device(self) -> Device:
        return self._storage.backend.device

    @property
    def ndim(self) -> int:
        return len(self._shape)

    @property
    def size(self) -> int:
        return math.prod(self._shape)

    @property
    def T(self) -> "Array":
        """A view with the axes in reverse order."""
        return dispatch.apply(PERMUTE, self, range(len(self._shape) - 1, -1, -1))

    @property
    def mT(self) -> "Array":
        """A view with the last two axes swapped."""
        return manipulation.matrix_transpose(self)

    def view(self, dtype: DTypeLike | None = None) -> "Array":
        """The same memory as another dtype. A change of size changes the last axis."""
        return dispatch.apply(REINTERPRET, self, self._dtype if dtype is None else to_dtype(dtype))

    def to_device(self, device: DeviceLike, /, *, stream: int | None = None) -> "Array":
        """The array on a device: itself if it is there already, or else a copy.

        A CUDA ``stream``, given by its number, is made to wait for the result.
        """
        backend = get_backend(Device(device))
        result = conversion.deliver(self, None, backend, None)
        if stream is not None:
            result._storage.for_reading()
            backend.hand_over(stream)
        return result

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(f"api_version {api_version!r} is not among {', '.join(_API_VERSIONS)}")
        return sys.modules["gparray"]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return host_copies.array_protocol(self, dtype, copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return numpy_ufuncs.run(ufunc, method, inputs, keywords)

    def __array_function__(
        self, function: Any, types: Collection[type], args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> Any:
        return numpy_functions.run(self, function, types, args, kwargs)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return cuda_interface.describe(self)

    def __dlpack__(
        self,
        /,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        dispatch.check_exit(self, "DLPack")
        return dlpack.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return dlpack.device_of(self._storage.backend)

    def __getitem__(self, key: Any, /) -> "Array":
        return indexing.get_item(self, key)

    def __setitem__(self, key: Any, value: Any, /) -> None:
        indexing.set_item(self, key, value)

    def __len__(self) -> int:
        if not self._shape:
            raise TypeError("a 0-d array has no length, and cannot be iterated")
        return self._shape[0]

    def __iter__(self) -> Iterator["Array"]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        is_equal = self == value
        return bool(is_equal.any() if hasattr(is_equal, "any") else is_equal)

    def __bytes__(self) -> bytes:
        """The elements' bytes in C order. As in NumPy, a lone integer is a count of zero bytes."""
        return bytes(int(self)) if not self._shape and self._dtype in INTEGRAL else self.tobytes()

    def __bool__(self) -> bool:
        return bool(host_copies.to_number(self, bool))

    def __int__(self) -> int:
        return int(host_copies.to_number(self, int))

    def __float__(self) -> float:
        dispatch.check_exit(self, "float()")
        return float(host_copies.to_number(self, float))

    def __complex__(self) -> complex:
        dispatch.check_exit(self, "complex()")
        return complex(host_copies.to_number(self, complex))

    def __index__(self) -> int:
        if self._shape or self._dtype not in INTEGRAL:
            raise TypeError(
                f"only a 0-d integer array is an index, not {self._dtype} of shape {self._shape}"
            )
        return int(self)

    def __round__(self, ndigits: int | None = None) -> Any:
        """A 0-d array stands where NumPy has a scalar, and so rounds as one does."""
        if self._shape:
            raise TypeError(f"round() needs a 0-d array; for shape {self._shape} use x.round()")
        return round(host_copies.to_number(self, int)) if ndigits is None else self.round(ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return printing.to_repr(self)

    def __str__(self) -> str:
        return printing.to_str(self)

    def __format__(self, spec: str) -> str:
        if spec and self._shape:
            raise TypeError(f"format {spec!r} needs a 0-d array, not one of shape {self._shape}")
        return format(host_copies.to_number(self, complex), spec) if spec else str(self)

    def __sizeof__(self) -> int:
        """With the elements, wherever they lie. Dask spills its results by this size."""
        return object.__sizeof__(self) + min(self.nbytes, self._storage.value.nbytes)

    def __copy__(self) -> "Array":
        return conversion.deliver(self, None, None, True)

    def __deepcopy__(self, memo: dict[int, object]) -> "Array":
        return self.__copy__()

    def __dask_tokenize__(self) -> tuple[object, ...]:
        return tokens.token(self)

    def __reduce__(self) -> tuple[Any, ...]:
        dispatch.check_exit(self, "pickle")
        stored = pickling.reduce(self)
        return (*stored, "scalar") if self._is_scalar else stored

    def __setstate__(self, state: str) -> None:
        self._is_scalar = state == "scalar"

    def __add__(self, other: Any, /) -> "Array":
        return operators.binary(ops.ADD, self, other)

    def __radd__(self, other: Any, /) -> "Array":
        return operators.binary(ops.ADD, other, self)

    def __iadd__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.ADD, self, other)

    def __sub__(self, other: Any, /) -> "Array":
        return operators.binary(ops.SUBTRACT, self, other)

    def __rsub__(self, other: Any, /) -> "Array":
        return operators.binary(ops.SUBTRACT, other, self)

    def __isub__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.SUBTRACT, self, other)

    def __mul__(self, other: Any, /) -> "Array":
        return operators.binary(ops.MULTIPLY, self, other)

    def __rmul__(self, other: Any, /) -> "Array":
        return operators.binary(ops.MULTIPLY, other, self)

    def __imul__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.MULTIPLY, self, other)

    def __truediv__(self, other: Any, /) -> "Array":
        return operators.binary(ops.DIVIDE, self, other)

    def __rtruediv__(self, other: Any, /) -> "Array":
        return operators.binary(ops.DIVIDE, other, self)

    def __itruediv__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.DIVIDE, self, other)

    def __floordiv__(self, other: Any, /) -> "Array":
        return operators.binary(ops.FLOOR_DIVIDE, self, other)

    def __rfloordiv__(self, other: Any, /) -> "Array":
        return operators.binary(ops.FLOOR_DIVIDE, other, self)

    def __ifloordiv__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.FLOOR_DIVIDE, self, other)

    def __mod__(self, other: Any, /) -> "Array":
        return operators.binary(ops.REMAINDER, self, other)

    def __rmod__(self, other: Any, /) -> "Array":
        return operators.binary(ops.REMAINDER, other, self)

    def __imod__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.REMAINDER, self, other)

    def __divmod__(self, other: Any, /) -> tuple["Array", "Array"]:
        return operators.divmod(self, other)

    def __rdivmod__(self, other: Any, /) -> tuple["Array", "Array"]:
        return operators.divmod(other, self)

    def __pow__(self, other: Any, /) -> "Array":
        return operators.binary(ops.POW, self, other)

    def __rpow__(self, other: Any, /) -> "Array":
        return operators.binary(ops.POW, other, self)

    def __ipow__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.POW, self, other)

    def __matmul__(self, other: Any, /) -> "Array":
        return operators.matmul(self, other)

    def __rmatmul__(self, other: Any, /) -> "Array":
        return operators.matmul(other, self)

    def __imatmul__(self, other: Any, /) -> "Array":
        return operators.matmul_in_place(self, other)

    def __and__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_AND, self, other)

    def __rand__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_AND, other, self)

    def __iand__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.BITWISE_AND, self, other)

    def __or__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_OR, self, other)

    def __ror__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_OR, other, self)

    def __ior__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.BITWISE_OR, self, other)

    def __xor__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_XOR, self, other)

    def __rxor__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_XOR, other, self)

    def __ixor__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.BITWISE_XOR, self, other)

    def __lshift__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_LEFT_SHIFT, self, other)

    def __rlshift__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_LEFT_SHIFT, other, self)

    def __ilshift__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.BITWISE_LEFT_SHIFT, self, other)

    def __rshift__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_RIGHT_SHIFT, self, other)

    def __rrshift__(self, other: Any, /) -> "Array":
        return operators.binary(ops.BITWISE_RIGHT_SHIFT, other, self)

    def __irshift__(self, other: Any, /) -> "Array":
        return operators.in_place(ops.BITWISE_RIGHT_SHIFT, self, other)

    def __eq__(self, other: Any, /) -> "Array":  # type: ignore[override]
        return operators.equality(ops.EQUAL, self, other)

    def __ne__(self, other: Any, /) -> "Array":  # type: ignore[override]
        return operators.equality(ops.NOT_EQUAL, self, other)

    def __lt__(self, other: Any, /) -> "Array":
        return operators.comparison(ops.LESS, self, other)

    def __le__(self, other: Any, /) -> "Array":
        return operators.comparison(ops.LESS_EQUAL, self, other)

    def __gt__(self, other: Any, /) -> "Array":
        return operators.comparison(ops.GREATER, self, other)

    def __ge__(self, other: Any, /) -> "Array":
        return operators.comparison(ops.GREATER_EQUAL, self, other)

    def __abs__(self) -> "Array":
        return dispatch.apply(ops.ABS, self)

    def __neg__(self) -> "Array":
        return dispatch.apply(ops.NEGATIVE, self)

    def __pos__(self) -> "Array":
        return dispatch.apply(ops.POSITIVE, self)

    def __invert__(self) -> "Array":
        return dispatch.apply(ops.BITWISE_INVERT, self)


# These modules import Array, so they come after it.
from gparray._api import (  # noqa: E402
    conversion,
    cuda_interface,
    dispatch,
    dlpack,
    host_copies,
    indexing,
    manipulation,
    numpy_functions,
    numpy_ufuncs,
    operators,
    pickling,
    printing,
    tokens,
)
