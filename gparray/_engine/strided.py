"""An array as the engine sees it. The public Array adds only methods."""

from typing import Self

from gparray._backends.base import Backend
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import (
    Layout,
    Strides,
    byte_span,
    dense_layout,
    may_overlap_itself,
)
from gparray._engine.storage import Storage
from gparray._engine.values import Value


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

    @classmethod
    def _over(cls, storage: Storage, layout: Layout, read_only: str | None = None) -> Self:
        self = object.__new__(cls)
        self._storage = storage
        self._shape, self._strides, self._offset, self._dtype = layout
        self._read_only, self._is_scalar = read_only, False
        return self

    @classmethod
    def _empty(
        cls, backend: Backend, shape: Shape, dtype: DType, like: Strides | None = None
    ) -> Self:
        """A dense array whose axes lie in the order of the strides ``like``, or in C order.

        It gets memory when it first needs some.
        """
        layout, nbytes = dense_layout(shape, dtype, like)
        return cls._over(Storage(backend, Value(nbytes, None)), layout)

    @classmethod
    def _adopt(
        cls, backend: Backend, layout: Layout, owner: object, *, is_read_only: bool, is_shared: bool
    ) -> Self:
        """An array over memory that ``owner`` keeps alive. The layout's offset is an address."""
        shape, strides, address, dtype = layout
        low, high = byte_span(shape, strides, dtype.itemsize)
        buffer = backend.adopt(address + low, high - low, owner)
        storage = Storage(backend, Value(high - low, buffer))
        if is_shared:
            storage.share_for_good()
        read_only = None
        if is_read_only:
            read_only = "its memory was imported read-only"
        elif may_overlap_itself(shape, strides, dtype.itemsize):
            read_only = "its memory was imported with elements that overlap"
        return cls._over(storage, layout._replace(offset=-low), read_only)

    @property
    def _layout(self) -> Layout:
        return Layout(self._shape, self._strides, self._offset, self._dtype)

    @property
    def _address(self) -> int:
        return self._storage.for_reading().ptr + self._offset
