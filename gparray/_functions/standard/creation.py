"""The standard's creation functions. ``arange`` and ``linspace`` are in ``ranges``."""

from typing import Any, Literal

from numpy.typing import DTypeLike

from gparray._backends.base import Backend
from gparray._backends.registry import chosen_backend, default_backend, get_backend
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.device import DeviceLike
from gparray._core.dtypes import DType, optional_dtype, to_dtype
from gparray._core.shapes import IntsLike, check_size, to_int, to_shape, with_extent
from gparray._core.strides import Strides
from gparray._functions.arguments import conversion, dlpack
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.foreign import as_plain_number
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard.manipulation import reshape
from gparray._ops.elementwise import COPY, EQUAL, KEEP_LOWER
from gparray._runtime import Array, Iota, apply, new_dense, reserve, try_new_dense, write


def allocate(
    caller: str, shape: IntsLike, dtype: DType, backend: Backend, like: Strides | None = None
) -> Array:
    """An uninitialised array, after checking its shape. ``like`` gives the order of its axes."""
    if (x := try_new_dense(caller, backend, shape, dtype, like)) is not None:
        return x
    extents = to_shape(caller, shape)
    check_size(caller, extents, dtype.itemsize)
    return new_dense(backend, extents, dtype, like)


def dtype_or(default: DType, dtype: DTypeLike | None) -> DType:
    return default if dtype is None else to_dtype(dtype)


def _new(caller: str, shape: IntsLike, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    # Small arrays are made often, so the usual arguments cost no further call of Python.
    chosen = dtypes.FLOAT64 if dtype is None else to_dtype(dtype)
    backend = default_backend() if device is None else get_backend(device)
    x = try_new_dense(caller, backend, shape, chosen, None)
    return allocate(caller, shape, chosen, backend) if x is None else x


def _like(caller: str, x: ArrayLike, dtype: DTypeLike | None, device: DeviceLike | None) -> Array:
    model = as_array(x)
    backend = chosen_backend(device) or model._backend
    return allocate(caller, model.shape, dtype_or(model.dtype, dtype), backend, model.strides)


def _allocated(x: Array) -> Array:
    reserve(x)
    return x


def _filled(x: Array, value: ArrayLike) -> Array:
    x[...] = value
    return x


def asarray(
    obj: ArrayLike,
    /,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from numbers, nested lists or another library's array.

    Memory is shared where it can be. Host data goes to the default device, and data on a GPU
    stays there. Units and labels are dropped, and a scalar becomes a 0-d array of its own.
    """
    backend = chosen_backend(device)
    x = conversion.convert(obj, optional_dtype(dtype), backend, copy, is_explicit=True)
    if not x._is_scalar:
        return x
    return conversion.unscalar(x) if x is obj and copy is None else conversion.alias(x)


def from_dlpack(x: Any, /, *, device: DeviceLike | None = None, copy: bool | None = None) -> Array:
    """An array over the memory of a DLPack producer, on its device unless ``device`` is given."""
    backend = chosen_backend(device)
    if isinstance(x, Array):
        array = conversion.alias(x)
    elif hasattr(x, "__dlpack__"):
        array = dlpack.import_from(x, may_copy=copy is not False)
    else:
        raise AttributeError(f"{type(x).__name__} has no __dlpack__ method; use asarray instead")
    return dlpack.move(array, backend or array._backend, copy)


def empty(
    shape: IntsLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array whose values are not set."""
    return _allocated(_new("empty", shape, dtype, device))


def zeros(
    shape: IntsLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array of zeros."""
    return _filled(_new("zeros", shape, dtype, device), 0)


def ones(
    shape: IntsLike, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An array of ones."""
    return _filled(_new("ones", shape, dtype, device), 1)


def full(
    shape: IntsLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ``fill_value``, in its dtype unless one is given."""
    value: Any = as_plain_number(fill_value)
    if value is None:
        value = conversion.convert(fill_value, optional_dtype(dtype), chosen_backend(device))
        device = value.device
    natural = value.dtype if isinstance(value, Array) else SCALAR_DTYPES[type(value)]
    return _filled(_new("full", shape, dtype_or(natural, dtype), device), value)


def empty_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """An uninitialised array with the shape and memory order of ``x``."""
    return _allocated(_like("empty_like", x, dtype, device))


def zeros_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """Zeros, with the shape and memory order of ``x``."""
    return _filled(_like("zeros_like", x, dtype, device), 0)


def ones_like(
    x: ArrayLike, /, dtype: DTypeLike | None = None, *, device: DeviceLike | None = None
) -> Array:
    """Ones, with the shape and memory order of ``x``."""
    return _filled(_like("ones_like", x, dtype, device), 1)


def full_like(
    x: ArrayLike,
    /,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ``fill_value``, with the shape and memory order of ``x``."""
    return _filled(_like("full_like", x, dtype, device), fill_value)


def _diagonal(caller: str, k: int, x: Array) -> int:
    """Clamps the diagonal number ``k`` to the matrix, so that it fits int64."""
    rows, columns = x.shape[-2:]
    return min(max(to_int(caller, "k", k), -rows), columns)


def eye(
    n_rows: int,
    n_cols: int | None = None,
    /,
    k: int = 0,
    dtype: DTypeLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """A matrix with ones on diagonal ``k``, which is above the main one when positive."""
    result = _new("eye", (n_rows, n_rows if n_cols is None else n_cols), dtype, device)
    write(result, EQUAL, Iota((-1, 1)), _diagonal("eye", k, result))
    return result


def _triangle(caller: str, x: ArrayLike, k: int, side: Literal[1, -1]) -> Array:
    array = as_array(x)
    if array.ndim < 2:
        raise ValueError(f"{caller} needs two axes or more, not shape {array.shape}")
    offset = side * _diagonal(caller, k, array)
    return ordered_like(apply(KEEP_LOWER, Iota((-side, side)), offset, array))


def tril(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros above diagonal ``k`` of each matrix."""
    return _triangle("tril", x, k, 1)


def triu(x: ArrayLike, /, k: int = 0) -> Array:
    """A copy with zeros below diagonal ``k`` of each matrix."""
    return _triangle("triu", x, k, -1)


def meshgrid(
    *arrays: ArrayLike, indexing: Literal["xy", "ij"] = "xy", sparse: bool = False
) -> tuple[Array, ...]:
    """One coordinate grid for each vector. ``"xy"`` swaps the first two axes.

    A ``sparse`` grid has size 1 along the axes of the other vectors.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    backend, vectors = conversion.to_arrays("meshgrid", arrays)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    grids = []
    for axis, vector in zip(axes, vectors):
        line = reshape(vector, with_extent((1,) * len(shape), axis, vector.size))
        grids.append(allocate("meshgrid", line.shape if sparse else shape, vector.dtype, backend))
        write(grids[-1], COPY, line)
    return tuple(grids)
