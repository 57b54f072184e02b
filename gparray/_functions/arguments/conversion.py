"""Converts numbers, nested lists and other libraries' arrays to Arrays."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from gparray._backends.base import Backend
from gparray._backends.registry import HOST, default_backend
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES, as_scalar, cast_scalar
from gparray._core.dtypes import DType, HostArray
from gparray._core.shapes import check_size
from gparray._functions.arguments import dlpack, foreign, host_data, nested
from gparray._ops.elementwise import CAST_TO, COPY, Elementwise
from gparray._ops.views import RESHAPE, TO_DEVICE
from gparray._runtime import (
    Array,
    apply,
    apply_unrecorded,
    from_numpy,
    lend_to_numpy,
    new_dense,
    write,
    write_unrecorded,
)

# An Array, a number, a nested list, or another library's array.
ArrayLike: TypeAlias = Any

_PLAIN_TYPES = (Array, float, int, complex, list, tuple, range)
# Up to this size, cast after the upload: a GPU casts faster, but needs memory for both dtypes.
_CAST_AFTER_UPLOAD_BYTES = 1 << 28
_PROTOCOLS = ("__dlpack__", "__array__", "__cuda_array_interface__")


class _Opened(NamedTuple):
    """An input wrapped as an Array, before it is cast or moved to another device."""

    array: Array
    # Host data may move to the other operands' device. Any other input must be there already.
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
    """``x`` itself, or, if it acts as a scalar, a copy that is an ordinary 0-d array."""
    if x._is_scalar:
        x = apply(COPY, x)
        x._is_scalar = False
    return x


def alias(x: Array) -> Array:
    """A view of all of ``x`` that is never a scalar."""
    view = apply(RESHAPE, x, x.shape, x.strides)
    view._is_scalar = False
    return view


def as_result(x: Array) -> Array:
    """Marks a new array as a scalar if it has no axes, as NumPy does with most results."""
    x._is_scalar = not x.shape
    return x


def as_array_beside(caller: str, obj: ArrayLike, *others: Any) -> Array:
    """Converts ``obj``, putting host data on the device of any Array among ``others``."""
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
    """The object as an Array, optionally in another dtype or on another device.

    An object with a unit or labels (see ``foreign``) is an error unless ``is_explicit``, which
    means that the user asked for the conversion, as with ``asarray``.
    """
    if isinstance(obj, Array):
        return deliver(obj, dtype, backend, copy)
    if copy is not False and (number := _as_number(obj, dtype)) is not None:
        # As an argument of the kernel that reads it, a number needs no upload.
        result = new_dense(backend or default_backend(), (), number.dtype)
        write(result, COPY, number)
        return result
    if type(obj) is list and dtype is None and copy is not False:
        obj = nested.as_vector(obj) if (backend or default_backend()) is not HOST else obj
    is_plain = type(obj) is np.ndarray and obj.flags.c_contiguous and obj.dtype in dtypes.ANY
    if is_plain and copy is not False and obj.nbytes <= _CAST_AFTER_UPLOAD_BYTES:
        backend = backend or default_backend()
        if backend is not HOST:
            return deliver(from_numpy(obj, backend), dtype, None, None)
    source = _open(obj, dtype, backend, may_copy=copy is not False, is_explicit=is_explicit)
    if source.is_host_data:
        backend = backend or default_backend()
    return deliver(source.array, dtype, backend, None if source.is_copy else copy)


def _as_number(obj: object, dtype: DType | None) -> np.generic | None:
    """A plain number cast to ``dtype``, or None to leave the object to the rules for lists."""
    if (own := SCALAR_DTYPES.get(type(obj))) is None:
        return None
    wanted = own if dtype is None else dtype
    if type(obj) is int:
        is_usual = abs(obj) <= 2**53
    else:
        is_usual = own == wanted or (own in dtypes.REAL_FLOATING and wanted in dtypes.FLOATING)
    return cast_scalar(obj, wanted) if is_usual else None


def deliver(x: Array, dtype: DType | None, backend: Backend | None, copy: bool | None) -> Array:
    """``x`` cast to ``dtype`` and moved to ``backend``. None leaves either as it is."""
    source = x._backend
    dtype, backend = x.dtype if dtype is None else dtype, backend or source
    if copy is False and (dtype != x.dtype or backend is not source):
        raise ValueError(
            f"copy=False, but {x.dtype} on {source.device} needs a copy "
            f"to become {dtype} on {backend.device}"
        )
    is_scalar = x._is_scalar
    if dtype != x.dtype:
        x = apply(CAST_TO[dtype], x)
    elif copy and backend is source:
        x = apply(COPY, x)
    if backend is not source:
        x = apply(TO_DEVICE, x, backend)
    x._is_scalar = is_scalar
    return x


def to_arrays(
    caller: str,
    objects: Sequence[ArrayLike],
    dtype: DType | None = None,
    *,
    is_explicit: bool = False,
) -> tuple[Backend, list[Array]]:
    """Converts the objects to Arrays on one device, and returns its backend with them.

    Host data moves to the device of the other arrays. Lists are read in ``dtype``, if given.
    """
    if objects and all(isinstance(obj, Array) for obj in objects):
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
    first = arrays[0]._backend if arrays else default_backend()
    for array in arrays:
        if array._backend is not first:
            raise device_mismatch(caller, first, array._backend)
    return first


def _open(
    obj: ArrayLike,
    dtype: DType | None = None,
    backend: Backend | None = None,
    *,
    may_copy: bool = True,
    is_explicit: bool = False,
) -> _Opened:
    """Wraps the object as an Array on the device that holds its data.

    ``dtype`` and ``backend`` apply only to numbers and lists, which have no memory to share.
    """
    if isinstance(obj, Array):
        return _Opened(obj)
    if foreign.is_foreign(obj) and not is_explicit:
        if not foreign.is_dask(obj):
            raise foreign.ForeignError.about(obj)
        # A Dask array has no unit or labels itself, and this call checks what it computes to.
        return _open(obj.compute(), dtype, backend)
    if isinstance(obj, nested.SEQUENCES) or as_scalar(obj) is not None:
        if not may_copy:
            raise ValueError(f"copy=False, but a {type(obj).__name__} has no memory to share")
        return _open_nested(obj, dtype, backend, is_explicit)
    if not isinstance(obj, np.ndarray) and (imported := dlpack.import_if_offered(obj)) is not None:
        return _Opened(imported, is_host_data=imported._backend is HOST)

    data = host_data.read(obj, may_copy=may_copy)
    if data.dtype == object and data.ndim and not isinstance(obj, np.ndarray):
        # A data frame whose columns differ in kind, say.
        return _open(data.tolist(), dtype, backend, may_copy=may_copy)
    usable = host_data.addressable(obj, data)
    is_copy = usable is not data
    if is_copy and not may_copy:
        raise ValueError("copy=False, but byte-swapped or unaligned data needs a copy")
    return _Opened(host_data.adopt(usable, is_shared=not is_copy), True, is_copy)


def _open_leaf(is_explicit: bool, obj: Any) -> Array | HostArray:
    if type(obj) is np.ndarray:
        return host_data.addressable(obj, obj)
    source = _open(obj, is_explicit=is_explicit and foreign.may_drop_extras(obj))
    return lend_to_numpy(source.array) if source.is_host_data else source.array


def _open_nested(
    obj: Any, dtype: DType | None, backend: Backend | None, is_explicit: bool
) -> _Opened:
    nest = nested.Nest(obj, partial(_open_leaf, is_explicit))
    if not nest.arrays:
        array = host_data.adopt(nest.to_host(nest.tree, dtype), is_shared=False)
        return _Opened(array, is_host_data=True, is_copy=True)
    backend = backend or _common_backend("asarray", nest.arrays)
    result = new_dense(backend, nest.shape, nest.natural_dtype() if dtype is None else dtype)
    check_size("asarray", result.shape, result.itemsize)
    if result.size:
        _assemble(result, nest, nest.tree)
    return _Opened(result, is_copy=True)


def _assemble(target: Array, nest: nested.Nest, branch: Any) -> None:
    """Copies a list's arrays into place on the device, so that none visits the host."""
    if isinstance(branch, nested.HoldsArrays):
        for index, item in enumerate(branch):
            _assemble(target[index, ...], nest, item)
        return
    if not isinstance(branch, Array):
        branch = host_data.adopt(nest.to_host(branch, target.dtype), is_shared=False)
    write(target, CAST_TO[target.dtype], deliver(branch, None, target._backend, None))


def on_one_device(caller: str, operands: Sequence[Any]) -> tuple[Backend, Sequence[Any]]:
    """The operands' common backend, and the operands as Arrays on it or as plain scalars."""
    return survey_operands(caller, operands)[:2]


def survey_operands(caller: str, operands: Sequence[Any]) -> tuple[Backend, Sequence[Any], bool]:
    """As ``on_one_device``, and whether any operand is a scalar.

    A join may have thousands of operands, so Arrays and numbers take a single pass.
    """
    backend, has_scalar = None, False
    for operand in operands:
        if not isinstance(operand, Array):
            if type(operand) not in SCALAR_DTYPES:
                backend, ready = to_operands(caller, operands)
                return backend, ready, not all(isinstance(each, Array) for each in ready)
            has_scalar = True
        elif operand._backend is not backend:
            if backend is not None:
                raise device_mismatch(caller, backend, operand._backend)
            backend = operand._backend
    return backend or default_backend(), operands, has_scalar


def apply_after_converting(operation: Elementwise, operands: tuple[Any, ...]) -> Any:
    """Applies an elementwise operation whose operands include lists or other libraries' arrays.

    A foreign operand may override the call and return its own type, so code that needs an Array
    from ``apply`` must convert its operands first.
    """
    if (ufunc := foreign.ufunc_for(operation.name, operands)) is not None:
        return ufunc(*operands)
    return apply_unrecorded(operation, tuple(to_operands(operation.name, operands)[1]))


def write_after_converting(
    target: Array, operation: Elementwise, operands: tuple[Any, ...], any_cast: bool
) -> None:
    """Writes the result of an operation whose operands include lists or other libraries' arrays."""
    _, (_, *ready) = to_operands(operation.name, (target, *operands))
    write_unrecorded(target, operation, tuple(ready), any_cast)
