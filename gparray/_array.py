"""The Array class. Its methods are thin wrappers around ``_functions`` and ``_interop``."""

import operator
import os
import pickle
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from types import GenericAlias, ModuleType
from typing import IO, Any, Literal, cast

import numpy as np
from numpy.typing import DTypeLike

from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._core.device import Device, DeviceLike
from gparray._core.dtypes import INTEGRAL, HostArray, to_dtype
from gparray._core.shapes import IntsLike, to_int, to_shape
from gparray._functions import operators, subscripts
from gparray._functions.arguments import conversion, host_copies
from gparray._functions.arguments.memory_order import Order, in_order, resolve_order, to_order
from gparray._functions.arguments.outputs import Casting, check_casting, into
from gparray._functions.linalg import norms
from gparray._functions.numpy import arranging
from gparray._functions.numpy.indexing import inserting, selecting, taking
from gparray._functions.numpy.ndarray import reinterpreting, transfers
from gparray._functions.numpy.ndarray.flags import Flags
from gparray._functions.numpy.ndarray.flat import flatiter
from gparray._functions.numpy.sorting import partitioning
from gparray._functions.standard import (
    creation,
    data_types,
    elementwise,
    joining,
    linear_algebra,
    manipulation,
    reducing,
    searching,
    sorting,
    statistical,
    utility,
)
from gparray._interop import (
    cuda_interface,
    dlpack_export,
    numpy_functions,
    numpy_ufuncs,
    pickling,
    printing,
    tokens,
)
from gparray._runtime import (
    BaseArray,
    Fallbacks,
    check_exit,
    materialize,
    quick_product,
    read_element,
    reshaped_view,
    set_array_class,
    set_fallbacks,
    storage_bytes,
)

_API_VERSIONS = ("2021.12", "2022.12", "2023.12", "2024.12", "2025.12")


class Array(BaseArray):
    """An n-dimensional array on one device, with NumPy's operators, indexing and methods.

    Make one with ``asarray``, ``zeros`` or another creation function. The class is also named
    ``ndarray``, and as in NumPy, calling it with a shape gives an array whose values are not set.
    Elementwise work is deferred and fused, which changes no result. Where NumPy gives a scalar,
    gparray gives a 0-d array that acts as one.

    >>> import gparray as xp
    >>> x = xp.arange(6).reshape(2, 3)
    >>> x[0] += 10
    >>> x.sum(axis=1).tolist()
    [33, 12]
    """

    __slots__ = ()
    __array_priority__ = 1.0  # Above NumPy's, so that Dask multiplies mixed chunks on the device.

    def __init__(
        self,
        shape: IntsLike,
        dtype: DTypeLike | None = float,
        buffer: None = None,
        offset: int = 0,
        strides: None = None,
        order: Order = None,
    ) -> None:
        try:
            if buffer is not None or offset or strides is not None:
                raise TypeError(
                    "ndarray takes no buffer, offset or strides; use asarray(numpy.ndarray(...))"
                )
            is_fortran = to_order("ndarray", order) == "F"
            extents = to_shape("ndarray", shape)
            self._become(creation.empty(extents, dtype, "F" if is_fortran else "C"))
        finally:
            del self  # After an error it has no memory, so a debugger must not find and print it.

    def __class_getitem__(cls, parameters: Any) -> GenericAlias:
        """Allows annotations such as ``ndarray[Any, numpy.dtype[float64]]``."""
        return GenericAlias(cls, parameters)

    def _set_shape(self, shape: IntsLike) -> None:
        """Implements ``x.shape = shape``. Other views of the same memory keep their shapes."""
        if self._is_scalar:
            raise AttributeError("a scalar's shape cannot be assigned to; use reshape")
        self._become(manipulation.reshape_without_copy(self, shape))

    @property
    def mT(self) -> "Array":
        """A view with the last two axes swapped."""
        return manipulation.matrix_transpose(self)

    @property
    def base(self) -> "Array | None":
        """For a view, the array whose memory it shows, and otherwise None."""
        return self._base

    @property
    def flags(self) -> Flags:
        """The memory layout, as in ``x.flags.c_contiguous``, and the flag ``writeable``."""
        return Flags(self)

    def setflags(self, write: bool | None = None) -> None:
        """Sets ``flags.writeable``."""
        if write is not None:
            self.flags.writeable = write

    @property
    def flat(self) -> flatiter:
        """The elements in C order, to iterate over, or to read and write by one index."""
        return flatiter(self)

    @flat.setter
    def flat(self, values: Any) -> None:
        flatiter(self)[...] = values

    def view(self, dtype: Any = None, type: "type[Array] | None" = None) -> "Array":
        """A view of the same bytes as another dtype. A new item size rescales the last axis.

        Only NumPy has dtypes for raw bytes and records, which give a view of ``numpy.asarray(x)``.
        """
        if type not in (None, Array):
            raise TypeError(f"view: a gparray array cannot be viewed as {type!r}")
        return cast(
            Array,
            reinterpreting.view(self, self.dtype if dtype is None or dtype is Array else dtype),
        )

    def byteswap(self, inplace: bool = False) -> "Array":
        """The array with the bytes of each number reversed: a copy, unless ``inplace``."""
        return reinterpreting.byteswap(self, inplace)

    def to_device(self, device: DeviceLike, /, *, stream: int | None = None) -> "Array":
        """The array on a device: itself if it is there already, or else a copy.

        A CUDA ``stream``, given by its number, is made to wait for the result.
        """
        backend = get_backend(Device(device))
        result = conversion.deliver(self, None, backend, None)
        if stream is not None:
            materialize(result)
            backend.hand_over(stream)
        return result

    def __array_namespace__(self, /, *, api_version: str | None = None) -> ModuleType:
        if api_version is not None and api_version not in _API_VERSIONS:
            raise ValueError(f"api_version {api_version!r} is not among {', '.join(_API_VERSIONS)}")
        return sys.modules["gparray"]

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> HostArray:
        return host_copies.array_protocol(self, dtype, copy)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        return numpy_ufuncs.run(self, ufunc, method, inputs, keywords)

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
        check_exit(self, "DLPack")
        return dlpack_export.export(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self, /) -> tuple[int, int]:
        return dlpack_export.device_of(self._backend)

    def __iter__(self) -> Iterator["Array"]:
        return map(self.__getitem__, range(len(self)))

    def __contains__(self, value: Any) -> bool:
        is_equal = self == value
        return bool(is_equal.any() if hasattr(is_equal, "any") else is_equal)

    def __bytes__(self) -> bytes:
        """The elements' bytes in C order. As in NumPy, a 0-d integer gives that many zero bytes."""
        return bytes(int(self)) if not self.shape and self.dtype in INTEGRAL else self.tobytes()

    def __complex__(self) -> complex:
        check_exit(self, "complex()")
        return complex(host_copies.to_number(self, complex))

    def __round__(self, ndigits: int | None = None) -> Any:
        """``round(x)`` for a 0-d array, which rounds as NumPy's scalars do."""
        if self.shape:
            raise TypeError(f"round() needs a 0-d array; for shape {self.shape} use x.round()")
        return round(host_copies.to_number(self, int)) if ndigits is None else self.round(ndigits)

    def __trunc__(self) -> int:
        return int(self)

    def __repr__(self) -> str:
        return printing.to_repr(self)

    def __str__(self) -> str:
        return printing.to_str(self)

    def __format__(self, spec: str) -> str:
        if spec and self.shape:
            raise TypeError(f"format {spec!r} needs a 0-d array, not one of shape {self.shape}")
        return format(host_copies.to_number(self, complex), spec) if spec else str(self)

    def __sizeof__(self) -> int:
        """The size in bytes, including elements on a GPU. Dask uses it to decide what to spill."""
        return object.__sizeof__(self) + min(self.nbytes, storage_bytes(self))

    def __copy__(self) -> "Array":
        return conversion.deliver(self, None, None, True)

    def __deepcopy__(self, memo: dict[int, object]) -> "Array":
        return self.__copy__()

    def __dask_tokenize__(self) -> tuple[object, ...]:
        return tokens.token(self)

    def __reduce__(self) -> tuple[Any, ...]:
        check_exit(self, "pickle")
        stored = pickling.reduce(self)
        return (*stored, "scalar") if self._is_scalar else stored

    def __setstate__(self, state: str) -> None:
        self._is_scalar = state == "scalar"

    @property
    def real(self) -> "Array":
        """A view of the real parts, or a real array itself."""
        return elementwise.real(self)

    @real.setter
    def real(self, value: Any) -> None:
        self.real[...] = value

    @property
    def imag(self) -> "Array":
        """A view of the imaginary parts, or read-only zeros for a real array."""
        if self.dtype in dtypes.COMPLEX or self._is_scalar:
            return elementwise.imag(self)
        zero = creation.zeros((), dtype=self.dtype, device=self._backend.device)
        return manipulation.broadcast_to(zero, self.shape)

    @imag.setter
    def imag(self, value: Any) -> None:
        if self.dtype not in dtypes.COMPLEX:
            raise TypeError(f"an array of {self.dtype} has no imaginary part to set")
        self.imag[...] = value

    def item(self, *index: Any) -> Any:
        """One element as a Python number: the only one, or that at a flat or a full index."""
        if len(index) == 1 and isinstance(index[0], tuple):
            index = index[0]
        chosen = self
        if index:
            chosen = (self.ravel() if len(index) == 1 else self)[tuple(map(operator.index, index))]
        if chosen.size != 1:
            raise ValueError(f"item() needs an array of one element, not of shape {chosen.shape}")
        check_exit(chosen, "item()")
        return read_element(chosen)

    def tolist(self) -> Any:
        """The elements as nested lists of Python numbers."""
        return host_copies.to_numpy(self).tolist()

    def to_numpy(self) -> HostArray:
        """A host copy, as from ``gparray.to_numpy``. Plotting libraries look for this method."""
        return host_copies.to_numpy(self)

    def get(
        self,
        stream: object = None,
        order: Order = "C",
        out: HostArray | None = None,
        blocking: bool = True,
    ) -> HostArray:
        """A copy in a NumPy array, as in CuPy. It always waits, so ``stream`` has no effect."""
        return transfers.to_host("get", self, order, out)

    def set(self, arr: HostArray, stream: object = None) -> None:
        """Copies in a NumPy array of the same shape and dtype, as in CuPy."""
        transfers.from_host(self, arr)

    def tobytes(self, order: Order = "C") -> bytes:
        """A host copy of the elements' bytes, in C or Fortran order."""
        return transfers.to_bytes(self, order)

    def tofile(self, file: Any, /, sep: str = "", format: str = "%s") -> None:
        """Writes the elements in C order: as raw bytes, or as text if there is a separator."""
        self.get().tofile(file, sep, format)

    def dumps(self) -> bytes:
        """The array as a pickle."""
        return pickle.dumps(self)

    def dump(self, file: str | os.PathLike[str] | IO[bytes]) -> None:
        """Writes the array as a pickle, to a path or an open file."""
        if isinstance(file, (str, os.PathLike)):
            Path(file).write_bytes(self.dumps())
        else:
            pickle.dump(self, file)

    def astype(
        self,
        dtype: DTypeLike | None,
        order: Order = "K",
        casting: Casting = "unsafe",
        subok: bool = True,
        copy: bool = True,
        *,
        device: DeviceLike | None = None,
    ) -> "Array":
        """The array in another dtype, if the rule ``casting`` allows that.

        Floats become integers by truncating and saturating, and NaN becomes 0.
        """
        dtype = float if dtype is None else dtype
        if casting != "unsafe":
            check_casting("astype", self.dtype, to_dtype(dtype), casting)
        result = data_types.astype(self, dtype, copy=copy, device=device)
        if order == "K":
            return result
        return in_order(result, resolve_order(to_order("astype", order), self))

    def copy(self, order: Order = "C") -> "Array":
        """A copy in C order, in Fortran order, or in the array's own order (``"K"``)."""
        return in_order(self, "C" if order is None else order, True)

    def fill(self, value: Any) -> None:
        """Sets every element to ``value``."""
        self[...] = value

    def reshape(self, *shape: Any, order: Order = "C", copy: bool | None = None) -> "Array":
        """The elements in another shape: a view where strides allow, or else a copy."""
        extents = shape[0] if len(shape) == 1 else shape
        if order == "C" and copy is None and (view := reshaped_view(self, extents)) is not None:
            return view
        return arranging.reshape(self, extents, order, copy=copy)

    def flatten(self, order: Order = "C") -> "Array":
        """A copy of the elements as a vector."""
        return arranging.flattened(self, order)

    def squeeze(self, axis: IntsLike | None = None) -> "Array":
        """A view without the given axes of size 1, or without all such axes."""
        return manipulation.squeeze(self, axis)

    def transpose(self, *axes: Any) -> "Array":
        """A view with the axes in the given order, or reversed by default."""
        order = axes[0] if len(axes) == 1 else axes or None
        return self.T if order is None else manipulation.permute_dims(self, order)

    def diagonal(self, offset: int = 0, axis1: int = 0, axis2: int = 1) -> "Array":
        """A diagonal of the matrices that ``axis1`` and ``axis2`` span, as the last axis."""
        return norms.diagonal(manipulation.moveaxis(self, (axis1, axis2), (-2, -1)), offset=offset)

    def trace(
        self,
        offset: int = 0,
        axis1: int = 0,
        axis2: int = 1,
        dtype: DTypeLike | None = None,
        out: "Array | None" = None,
    ) -> "Array":
        """The sum along a diagonal of the matrices that ``axis1`` and ``axis2`` span."""
        return self.diagonal(offset, axis1, axis2).sum(-1, dtype, out)

    def repeat(self, repeats: Any, axis: int | None = None) -> "Array":
        """Each element repeated along an axis, or along the flattened array."""
        return joining.repeat(self, repeats, axis=axis)

    def put(self, indices: Any, values: Any, mode: Any = "raise") -> None:
        """Writes the values, repeated as needed, at these indices of the flattened array."""
        inserting.put(self, indices, values, mode)

    def choose(self, *choices: Any, out: "Array | None" = None, mode: Any = "raise") -> "Array":
        """For each element, the element in that place of the choice that it numbers."""
        return selecting.choose(self, choices[0] if len(choices) == 1 else choices, out, mode)

    def compress(
        self, condition: Any, axis: int | None = None, out: "Array | None" = None
    ) -> "Array":
        """The slices along an axis, or the flattened array's elements, where a condition holds."""
        return selecting.compress(condition, self, axis, out)

    def nonzero(self) -> tuple["Array", ...]:
        """For each axis, the indices of the elements that are not zero, in C order."""
        return searching.nonzero(self)

    def searchsorted(
        self, v: Any, side: Literal["left", "right"] = "left", sorter: Any = None
    ) -> "Array":
        """The indices at which inserting ``v`` would keep this sorted vector in order."""
        return searching.searchsorted(self, v, side=side, sorter=sorter)

    def sort(
        self,
        axis: int = -1,
        kind: str | None = None,
        order: None = None,
        *,
        stable: bool | None = None,
    ) -> None:
        """Sorts in place along an axis, with NaN last. Every ``kind`` is stable."""
        self[...] = sorting.sort(self, to_int("sort", "axis", axis), kind, order)

    def partition(
        self, kth: Any, axis: int = -1, kind: str = "introselect", order: None = None
    ) -> None:
        """Rearranges in place, so that elements ``kth`` of an axis are where a sort puts them."""
        self[...] = partitioning.partition(
            self, kth, to_int("partition", "axis", axis), kind, order
        )

    def conj(self) -> "Array":
        """The complex conjugate, or a real array itself."""
        return elementwise.conj(self) if self.dtype in dtypes.COMPLEX else elementwise.real(self)

    def conjugate(self) -> "Array":
        """The same as ``conj``."""
        return self.conj()

    def round(self, decimals: int = 0, out: "Array | None" = None) -> "Array":
        """The elements rounded to this many decimal places, with ties to even."""
        return elementwise.round(self, decimals, out)

    def clip(self, min: Any = None, max: Any = None, out: "Array | None" = None) -> "Array":
        """The elements limited to the range from ``min`` to ``max``."""
        return elementwise.clip(self, min, max, out)

    def dot(self, b: Any, out: "Array | None" = None) -> "Array":
        """Sums products over this array's last axis and the second last, or only, axis of ``b``.

        If either is 0-d, it multiplies them.
        """
        if (product := quick_product(self, b)) is not None:
            return into(out, product)
        if isinstance(b, (int, float, complex)):  # As in NumPy, it keeps its default dtype.
            b = creation.asarray(b, device=self.device)
        if not (self.shape and (ndim := np.ndim(b))):
            # If ``b`` has a unit or labels, the result is of its type and not an Array.
            scaled = elementwise.multiply(self, b)
            return into(out, in_order(scaled, "C") if isinstance(scaled, Array) else scaled)
        product = linear_algebra.tensordot(self, b, axes=(-1, -min(ndim, 2)))
        return into(out, product if product.ndim else product[()])

    def cumsum(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: "Array | None" = None
    ) -> "Array":
        """The running sums along an axis, or along the flattened array."""
        return statistical.numpy_scan("cumsum", self, axis, dtype, out)

    def cumprod(
        self, axis: int | None = None, dtype: DTypeLike | None = None, out: "Array | None" = None
    ) -> "Array":
        """The running products along an axis, or along the flattened array."""
        return statistical.numpy_scan("cumprod", self, axis, dtype, out)

    # These functions take the array first, and then just what the methods take.
    all = utility.all
    any = utility.any
    argmax = searching.argmax
    argmin = searching.argmin
    argpartition = partitioning.argpartition
    argsort = sorting.argsort
    max = statistical.max
    mean = statistical.mean
    min = statistical.min
    prod = statistical.prod
    ravel = arranging.ravel
    std = statistical.std
    sum = statistical.sum
    swapaxes = arranging.swapaxes
    take = taking.take
    var = statistical.var


set_array_class(Array)
set_fallbacks(
    Fallbacks(
        apply=conversion.apply_after_converting,
        apply_into=elementwise.apply_with_out,
        apply_reduction=reducing.reduce_with_out,
        write=conversion.write_after_converting,
        binary=operators.binary,
        in_place=operators.in_place,
        compare=operators.compare,
        divmod=operators.divmod,
        matmul=operators.matmul,
        matmul_in_place=operators.matmul_in_place,
        get_item=subscripts.get_item,
        set_item=subscripts.set_item,
        to_number=host_copies.to_number,
    )
)
