"""The everyday methods of NumPy's arrays, with NumPy's arguments, over the public functions."""

import math
import operator
from typing import TYPE_CHECKING, Any, Literal, cast

import numpy as np
from numpy.typing import DTypeLike

import gparray as xp  # Still loading, so its names are for the methods' bodies alone.
from gparray._api.outputs import into, working_dtype
from gparray._core import dtypes
from gparray._core.device import DeviceLike
from gparray._core.shapes import IntsLike, to_ints
from gparray._core.strides import lies_in_order
from gparray._engine.strided import Strided

if TYPE_CHECKING:
    from gparray._api.array import Array


def in_order(x: Any, order: str, copy: bool | None = None) -> "Array":
    """``x`` with its elements dense in C or Fortran order; "K" keeps the order that they have."""
    if order not in ("C", "F", "K"):
        raise ValueError(f"order must be 'C', 'F' or 'K', not {order!r}")
    if not x.ndim:
        order = "K"
    if order == "F":
        transposed = x.T
        ordered = in_order(transposed, "C", copy)
        return cast("Array", x) if ordered is transposed else ordered.T
    if order == "K" or (not copy and lies_in_order(x.shape, x.strides, x.itemsize)):
        return xp.astype(x, x.dtype, copy=bool(copy))
    if copy is False:
        raise ValueError(f"copy=False, but strides {x.strides} need a copy to be in that order")
    return xp.reshape(x, x.shape, copy=True)


class NdarrayMethods(Strided):
    __slots__ = ()

    @property
    def itemsize(self) -> int:
        return self._dtype.itemsize

    @property
    def nbytes(self) -> int:
        return math.prod(self._shape) * self._dtype.itemsize

    @property
    def real(self) -> "Array":
        """A view of the real parts, or a real array itself."""
        return xp.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> "Array":
        """A view of the imaginary parts, or read-only zeros for a real array."""
        if self._dtype in dtypes.COMPLEX or self._is_scalar:
            return xp.imag(self)
        zero = xp.zeros((), dtype=self._dtype, device=self._storage.backend.device)
        return xp.broadcast_to(zero, self._shape)

    @imag.setter
    def imag(self, value: Any) -> None:
        if self._dtype not in dtypes.COMPLEX:
            raise TypeError(f"an array of {self._dtype} has no imaginary part to set")
        self.imag[...] = value

    def item(self: Any, *index: Any) -> Any:
        """One element as a Python number: the only one, or that at a flat or a full index."""
        if len(index) == 1 and isinstance(index[0], tuple):
            index = index[0]
        chosen = (self.ravel() if len(index) == 1 else self)[tuple(map(operator.index, index))]
        if chosen.size != 1:
            raise ValueError(f"item() needs an array of one element, not of shape {chosen.shape}")
        return xp.to_numpy(chosen).item()

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return xp.to_numpy(self).tolist()

    def tobytes(self, order: Literal["C", "F"] = "C") -> bytes:
        return xp.to_numpy(self).tobytes(order)

    def astype(
        self,
        dtype: DTypeLike,
        order: Literal["C", "F", "K"] = "K",
        *,
        copy: bool = True,
        device: DeviceLike | None = None,
    ) -> "Array":
        result = xp.astype(self, dtype, copy=copy, device=device)
        return in_order(result, order)

    def copy(self, order: Literal["C", "F", "K"] = "C") -> "Array":
        return in_order(self, order, copy=True)

    def fill(self: Any, value: Any) -> None:
        self[...] = value

    def reshape(
        self: Any, *shape: Any, order: Literal["C", "F"] = "C", copy: bool | None = None
    ) -> "Array":
        extents = shape[0] if len(shape) == 1 else shape
        if order == "F":
            return xp.reshape(self.T, to_ints("reshape", "shape", extents)[::-1], copy=copy).T
        if order != "C":
            raise ValueError(f"reshape: order must be 'C' or 'F', not {order!r}")
        return xp.reshape(self, extents, copy=copy)

    def ravel(self, order: Literal["C", "F"] = "C") -> "Array":
        """The elements as a vector: a view if they lie in that order, or else a copy."""
        flat = self.reshape(math.prod(self._shape), order=order)
        return flat if flat.size < 2 or flat.strides == (self.itemsize,) else flat.copy()

    def flatten(self, order: Literal["C", "F"] = "C") -> "Array":
        return self.reshape(math.prod(self._shape), order=order, copy=True)

    def squeeze(self, axis: IntsLike | None = None) -> "Array":
        return xp.squeeze(self, axis)

    def transpose(self, *axes: Any) -> "Array":
        order = axes[0] if len(axes) == 1 else axes or None
        return xp.permute_dims(self, range(len(self._shape))[::-1] if order is None else order)

    def swapaxes(self, axis1: int, axis2: int) -> "Array":
        return xp.swapaxes(self, axis1, axis2)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> "Array":
        return xp.linalg.diagonal(xp.moveaxis(self, (axis1, axis2), (-2, -1)), offset=offset)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
    ) -> "Array":
        return self.diagonal(offset, axis1, axis2).sum(-1, dtype, out)

    def repeat(self, repeats: Any, axis: int | None = None) -> "Array":
        return xp.repeat(self, repeats, axis=axis)

    def take(self, indices: Any, axis: int | None = None, out: "Array | None" = None) -> "Array":
        return into(out, xp.take(self, indices, axis=axis))

    def nonzero(self) -> tuple["Array", ...]:
        return xp.nonzero(self)

    def searchsorted(
        self, v: Any, side: Literal["left", "right"] = "left", sorter: Any = None
    ) -> "Array":
        return xp.searchsorted(self, v, side=side, sorter=sorter)

    def sort(
        self: Any, axis: int = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> None:
        """Sorts in place. Every ``kind`` is stable."""
        self[...] = xp.sort(self, axis=axis)

    def argsort(
        self, axis: int | None = -1, kind: str | None = None, *, stable: bool | None = None
    ) -> "Array":
        """Every ``kind`` is stable."""
        return xp.argsort(self, axis)

    def conj(self: Any) -> "Array":
        """The complex conjugate, or a real array itself."""
        return xp.conj(self) if self._dtype in dtypes.COMPLEX else xp.real(self)

    def conjugate(self) -> "Array":
        return self.conj()

    def round(self, decimals: int = 0, out: "Array | None" = None) -> "Array":
        return xp.round(self, decimals, out)

    def clip(self, min: Any = None, max: Any = None, out: "Array | None" = None) -> "Array":
        return xp.clip(self, min, max, out)

    def dot(self: Any, b: Any, out: "Array | None" = None) -> "Array":
        if isinstance(b, (int, float, complex)):  # As in NumPy, it keeps its default dtype.
            b = xp.asarray(b, device=self.device)
        if not (self._shape and (ndim := np.ndim(b))):
            scaled = xp.multiply(
                self, b
            )  # Another library's result, if ``b`` has a unit or labels.
            return into(out, in_order(scaled, "C") if isinstance(scaled, xp.Array) else scaled)
        product = xp.tensordot(self, b, axes=(-1, -min(ndim, 2)))
        return into(out, product if product.ndim else product[()])

    def sum(
        self,
        axis: IntsLike | None = None,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
        keepdims: bool = False,
    ) -> "Array":
        return xp.sum(self, axis, dtype, out, keepdims)

    def prod(
        self,
        axis: IntsLike | None = None,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
        keepdims: bool = False,
    ) -> "Array":
        return xp.prod(self, axis, dtype, out, keepdims)

    def mean(
        self,
        axis: IntsLike | None = None,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
        keepdims: bool = False,
    ) -> "Array":
        return xp.mean(self, axis, dtype, out, keepdims)

    def var(
        self,
        axis: IntsLike | None = None,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> "Array":
        return xp.var(self, axis, dtype, out, ddof, keepdims)

    def std(
        self,
        axis: IntsLike | None = None,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
        ddof: float = 0,
        keepdims: bool = False,
    ) -> "Array":
        return xp.std(self, axis, dtype, out, ddof, keepdims)

    def max(
        self, axis: IntsLike | None = None, out: "Array | None" = None, keepdims: bool = False
    ) -> "Array":
        return xp.max(self, axis, out, keepdims)

    def min(
        self, axis: IntsLike | None = None, out: "Array | None" = None, keepdims: bool = False
    ) -> "Array":
        return xp.min(self, axis, out, keepdims)

    def all(
        self, axis: IntsLike | None = None, out: "Array | None" = None, keepdims: bool = False
    ) -> "Array":
        return xp.all(self, axis, out, keepdims)

    def any(
        self, axis: IntsLike | None = None, out: "Array | None" = None, keepdims: bool = False
    ) -> "Array":
        return xp.any(self, axis, out, keepdims)

    def argmax(
        self, axis: int | None = None, out: "Array | None" = None, *, keepdims: bool = False
    ) -> "Array":
        return xp.argmax(self, axis, out, keepdims=keepdims)

    def argmin(
        self, axis: int | None = None, out: "Array | None" = None, *, keepdims: bool = False
    ) -> "Array":
        return xp.argmin(self, axis, out, keepdims=keepdims)

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: "Array | None" = None
    ) -> "Array":
        lines = self.ravel() if axis is None else self
        if dtype is None and out is not None:
            dtype = working_dtype(self._dtype, out)
        return into(out, xp.cumulative_sum(lines, axis=axis, dtype=dtype))

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: "Array | None" = None
    ) -> "Array":
        lines = self.ravel() if axis is None else self
        if dtype is None and out is not None:
            dtype = working_dtype(self._dtype, out)
        return into(out, xp.cumulative_prod(lines, axis=axis, dtype=dtype))
