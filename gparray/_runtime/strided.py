"""An array as the engine sees it. The public Array adds only methods."""

import math
from typing import TYPE_CHECKING, Any

from gparray._backends.base import Backend
from gparray._core.device import Device
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import (
    Layout,
    Strides,
    dense_layout,
)
from gparray._runtime.nodes import Node
from gparray._runtime.storage import Storage


class Strided:
    __slots__ = (
        "__weakref__",
        "_dtype",
        "_is_scalar",
        "_offset",
        "_read_only",
        "_shape",
        "_storage",
        "_strides",
    )
    _storage: Storage
    _shape: Shape
    _strides: Strides
    _offset: int
    _dtype: DType
    _read_only: str | None  # The reason, for the error message.
    _is_scalar: bool  # Whether it is 0-d, and stands where NumPy has a scalar.

    @property
    def shape(self) -> Shape:
        """The extent of each axis."""
        return self._shape

    @property
    def strides(self) -> Strides:
        """The step along each axis in bytes, as in NumPy."""
        return self._strides

    @property
    def dtype(self) -> DType:
        """The type of the elements."""
        return self._dtype

    @property
    def device(self) -> Device:
        """The device that holds the elements."""
        return self._storage.backend.device

    @property
    def ndim(self) -> int:
        """The number of axes."""
        return len(self._shape)

    @property
    def size(self) -> int:
        """The number of elements."""
        return math.prod(self._shape)

    @property
    def itemsize(self) -> int:
        """The bytes in one element."""
        return self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in all the elements."""
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def _backend(self) -> Backend:
        return self._storage.backend

    @property
    def _layout(self) -> Layout:
        return Layout(self._shape, self._strides, self._offset, self._dtype)

    @property
    def _address(self) -> int:
        return self._storage.for_reading().ptr + self._offset


# The layers below ``gparray._array`` need only the base class, but their results are Arrays.
if TYPE_CHECKING:
    from gparray._array import Array as Array
else:
    Array = Strided

array_class: Any = Strided


def set_array_class(subclass: type[Strided]) -> None:
    """Chooses the subclass of which all new arrays are instances."""
    global array_class
    array_class = subclass


def over(storage: Storage, layout: Layout, read_only: str | None = None) -> Array:
    """An array with this layout, which must lie within the storage."""
    x: Array = object.__new__(array_class)
    x._storage = storage
    x._shape, x._strides, x._offset, x._dtype = layout
    x._read_only, x._is_scalar = read_only, False
    return x


def new_dense(backend: Backend, shape: Shape, dtype: DType, like: Strides | None = None) -> Array:
    """A dense array whose axes lie in the order of the strides ``like``, or in C order.

    It gets memory when it first needs some.
    """
    layout, nbytes = dense_layout(shape, dtype, like)
    return over(Storage(backend, Node(nbytes, None)), layout)
