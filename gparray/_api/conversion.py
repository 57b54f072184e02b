"""Turns whatever users give into Arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gparray._api import dispatch, dlpack, foreign, host_data, nested
from gparray._api.array import Array
from gparray._api.dask_arrays import is_dask
from gparray._backends.base import Backend
from gparray._backends.registry import HOST, default_backend
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, as_scalar, cast_scalar
from gparray._core.dtypes import DType, HostArray
from gparray._core.shapes import check_size
from gparray._engine.transfer import from_numpy, lend_to_numpy
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.views import RESHAPE, SELECT, TO_DEVICE

# An Array, a number, a nested list, or another library's array.
ArrayLike: TypeAlias = Any

_PLAIN_TYPES = (Array, float, int, complex, list, tuple, range)
# A GPU casts faster than the host, but must hold both forms meanwhile.
_CAST_AFTER_UPLOAD_BYTES = 1 << 28
_PROTOCOLS = ("__dlpack__", "__array__", "__cuda_array_interface__")


class _Source(NamedTuple):
    array: Array
    # Host data goes wherever it is needed. Anything else has a device of its own.
    is_host_data: bool = False
    is_copy: bool = False


def is_array_like(obj: object) -> bool:
    return isinstance(obj, _PLAIN_TYPES) or any(hasattr(type(obj), name) for name in _PROTOCOLS)


def device_mismatch(caller: str, first: Backend, second: Backend) -> ValueError:
    return ValueError(
        f"{caller}: arrays are on different devices, {first.device} and {second.device}; "
        "move one with x.to_device(device)"
    )


def as_array(obj: ArrayLike) -> Array:
    return obj if isinstance(obj, Array) else convert(obj)


def unscalar(x: Array) -> Array:
    """``x``, unless it is a scalar: then a copy that is a 0-d array, and so can be written to."""
    if x._is_scalar:
        x = dispatch.apply(COPY, x)
        x._is_scalar = False
    return x


def alias(x: Array) -> Array:
    """A view of all of ``x`` that is never a scalar."""
    view = dispatch.apply(RESHAPE, x, x._shape, x._strides)
    view._is_scalar = False
    return view


def as_result(x: Array) -> Array:
    """Marks a new array as a scalar if it has no axes, as NumPy does with most results."""
    x._is_scalar = not x._shape
    return x


def as_array_beside(caller: str, obj: ArrayLike, *others: Any) -> Array:
    """Host data joins the device of any Array among the others."""
    if isinstance(obj, Array):
        return obj
    return to_arrays(caller, [obj, *(each for each in others if isinstance(each, Array))])[1][0]


def convert(
    obj: ArrayLike,
    dtype: DType | None = None,
    backend: Backend | None = None,
    copy: bool | None = None,
    *,
    is_explicit: bool = False,
) -> Array:
    """The object as an Array. A foreign one is read only if the user has asked for just that."""
    if type(obj) is Array:
        return deliver(obj, dtype, backend, copy)
    if copy is not False and (number := _as_number(obj, dtype)) is not None:
        # As an argument of the kernel that reads it, a number needs no upload.
        result = Array._empty(backend or default_backend(), (), number.dtype)
        dispatch.write(result, COPY, number)
        return result
    is_plain = type(obj) is np.ndarray and obj.flags.c_contiguous and obj.dtype in dtypes.ANY
    if is_plain and copy is not False and obj.nbytes <= _CAST_AFTER_UPLOAD_BYTES:
        backend = backend or default_backend()
        if backend is not HOST:
            return deliver(from_numpy(Array, obj, backend), dtype, None, None)
    source = _open(obj, dtype, backend, may_copy=copy is not False, is_explicit=is_explicit)
    if source.is_host_data:
        backend = backend or default_backend()
    return deliver(source.array, dtype, backend, None if source.is_copy else copy)


def _as_number(obj: object, dtype: DType | None) -> np.generic | None:
    """None for all but the usual numbers. Lists have the rules for the rest."""
    if (own := SCALAR_DTYPES.get(type(obj))) is None:
        return None
    wanted = own if dtype is None else dtype
    if type(obj) is int:
        is_usual = abs(obj) <= 2**53
    else:
        is_usual = own == wanted or (own in dtypes.REAL_FLOATING and wanted in dtypes.FLOATING)
    return cast_scalar(obj, wanted) if is_usual else None


def deliver(x: Array, dtype: DType | None, backend: Backend | None, copy: bool | None) -> Array:
    """``x`` in this dtype on this device. None keeps either as it is."""
    source = x._storage.backend
    dtype, backend = x._dtype if dtype is None else dtype, backend or source
    if copy is False and (dtype != x.dtype or backend is not source):
        raise ValueError(
            f"copy=False, but {x.dtype} on {source.device} needs a copy "
            f"to become {dtype} on {backend.device}"
        )
    is_scalar = x._is_scalar
    if dtype != x._dtype:
        x = dispatch.apply(CAST_TO[dtype], x)
    elif copy and backend is source:
        x = dispatch.apply(COPY, x)
    if backend is not source:
        x = dispatch.apply(TO_DEVICE, x, backend)
    x._is_scalar = is_scalar
    return x


def to_arrays(
    caller: str,
    objects: Sequence[ArrayLike],
    dtype: DType | None = None,
    *,
    is_explicit: bool = False,
) -> tuple[Backend, list[Array]]:
    """Host data joins the other arrays' device. Lists are read in ``dtype``, if one is given."""
    if set(map(type, objects)) == {Array}:
        return _common_backend(caller, objects), list(objects)
    sources = [_open(obj, dtype, is_explicit=is_explicit) for obj in objects]
    backend = _common_backend(caller, [each.array for each in sources if not each.is_host_data])
    return backend, [deliver(each.array, None, backend, None) for each in sources]


def to_operands(caller: str, objects: Sequence[Any]) -> tuple[Backend, list[Any]]:
    """As ``to_arrays``, but numbers stay scalars."""
    scalars = [foreign.as_plain_number(obj) for obj in objects]
    others = [obj for obj, scalar in zip(objects, scalars) if scalar is None]
    backend, arrays = to_arrays(caller, others)
    return backend, [arrays.pop(0) if scalar is None else scalar for scalar in scalars]


def _common_backend(caller: str, arrays: Sequence[Array]) -> Backend:
    first = arrays[0]._storage.backend if arrays else default_backend()
    for array in arrays:
        if array._storage.backend is not first:
            raise device_mismatch(caller, first, array._storage.backend)
    return first


def _open(
    obj: ArrayLike,
    dtype: DType | None = None,
    backend: Backend | None = None,
    *,
    may_copy: bool = True,
    is_explicit: bool = False,
) -> _Source:
    """The object as an Array where it lies. Only lists are built in ``dtype`` on ``backend``."""
    if isinstance(obj, Array):
        return _Source(obj)
    if foreign.is_foreign(obj) and not is_explicit:
        if not is_dask(obj):
            raise foreign.ForeignError.about(obj)
        return _open(obj.compute(), dtype, backend)  # Only its chunks can add to its numbers.
    if isinstance(obj, nested.SEQUENCES) or as_scalar(obj) is not None:
        if not may_copy:
            raise ValueError(f"copy=False, but a {type(obj).__name__} has no memory to share")
        return _open_nested(obj, dtype, backend, is_explicit)
    if not isinstance(obj, np.ndarray) and (imported := dlpack.import_if_offered(obj)) is not None:
        return _Source(imported, is_host_data=imported._storage.backend is HOST)

    data = host_data.read(obj, may_copy=may_copy)
    if data.dtype == object and data.ndim and not isinstance(obj, np.ndarray):
        # A data frame whose columns differ in kind, say.
        return _open(data.tolist(), dtype, backend, may_copy=may_copy)
    usable = host_data.addressable(obj, data)
    is_copy = usable is not data
    if is_copy and not may_copy:
        raise ValueError("copy=False, but byte-swapped or unaligned data needs a copy")
    return _Source(host_data.adopt(usable, is_shared=not is_copy), True, is_copy)


def _open_leaf(is_explicit: bool, obj: Any) -> Array | HostArray:
    if type(obj) is np.ndarray:
        return host_data.addressable(obj, obj)
    source = _open(obj, is_explicit=is_explicit and foreign.may_drop_extras(obj))
    return lend_to_numpy(source.array) if source.is_host_data else source.array


def _open_nested(
    obj: Any, dtype: DType | None, backend: Backend | None, is_explicit: bool
) -> _Source:
    nest = nested.Nest(obj, partial(_open_leaf, is_explicit))
    if not nest.arrays:
        array = host_data.adopt(nest.to_host(nest.tree, dtype), is_shared=False)
        return _Source(array, is_host_data=True, is_copy=True)
    backend = backend or _common_backend("asarray", nest.arrays)
    result = Array._empty(backend, nest.shape, nest.natural_dtype() if dtype is None else dtype)
    check_size("asarray", result.shape, result.itemsize)
    if result.size:
        _assemble(result, nest, nest.tree)
    return _Source(result, is_copy=True)


def _assemble(target: Array, nest: nested.Nest, branch: Any) -> None:
    """Copies a list's arrays into place on the device, so that none visits the host."""
    if isinstance(branch, nested.HoldsArrays):
        rest = tuple(map(range, target.shape[1:]))
        for index, item in enumerate(branch):
            _assemble(dispatch.apply(SELECT, target, (index, *rest)), nest, item)
        return
    if not isinstance(branch, Array):
        branch = host_data.adopt(nest.to_host(branch, target.dtype), is_shared=False)
    dispatch.write(
        target, CAST_TO[target.dtype], deliver(branch, None, target._storage.backend, None)
    )
