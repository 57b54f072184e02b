"""The standard's creation functions. ``arange`` and ``linspace`` are in ``ranges``."""

from typing import Any, Literal

from numpy.typing import DTypeLike

from gparray._backends.base import Backend
from gparray._backends.registry import chosen_backend, default_backend, get_backend
from gparray._core import dtypes
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.device import DeviceLike
from gparray._core.dtypes import DType, optional_dtype, to_dtype
from gparray._core.shapes import IntsLike, check_size, to_int, to_shape
from gparray._core.strides import Strides
from gparray._functions.arguments import conversion, dlpack
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.foreign import as_plain_number
from gparray._functions.arguments.memory_order import (
    Order,
    in_order,
    is_c_contiguous,
    is_f_contiguous,
    new_in_order,
    ordered_like,
    resolve_order,
    to_order,
)
from gparray._functions.standard.manipulation import (
    broadcast_arrays,
    broadcast_to,
    laid_along,
)
from gparray._ops.elementwise import COPY, EQUAL, KEEP_LOWER
from gparray._runtime import Array, Iota, apply, fill, new_dense, reserve, try_new_dense, write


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


def _new(
    caller: str, shape: IntsLike, dtype: DTypeLike | None, order: object, device: DeviceLike | None
) -> Array:
    # Small arrays are made often, so the usual arguments cost no further call of Python.
    chosen = dtypes.FLOAT64 if dtype is None else to_dtype(dtype)
    backend = default_backend() if device is None else get_backend(device)
    if order == "C" and (x := try_new_dense(caller, backend, shape, chosen, None)) is not None:
        return x
    extents = to_shape(caller, shape)
    check_size(caller, extents, chosen.itemsize)
    return new_in_order(backend, extents, chosen, to_order(caller, order, "C", "CF"))


def _like(
    caller: str,
    x: ArrayLike,
    dtype: DTypeLike | None,
    order: object,
    shape: IntsLike | None,
    device: DeviceLike | None,
) -> Array:
    model = as_array(x)
    backend, chosen = chosen_backend(device) or model._backend, dtype_or(model.dtype, dtype)
    if order == "K" and shape is None:
        return allocate(caller, model.shape, chosen, backend, model.strides)
    extents = model.shape if shape is None else to_shape(caller, shape)
    letter = to_order(caller, order)
    if letter == "K" and len(extents) != model.ndim:
        letter = "C"
    elif letter == "K" and not (is_c_contiguous(model) or is_f_contiguous(model)):
        return allocate(caller, extents, chosen, backend, model.strides)
    letter = resolve_order("A" if letter == "K" else letter, model)
    return _new(caller, extents, chosen, letter, backend.device)


def _allocated(x: Array) -> Array:
    reserve(x)
    return x


def _filled(x: Array, value: ArrayLike) -> Array:
    x[...] = value
    return x


def asarray(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = None,
    *,
    device: DeviceLike | None = None,
    copy: bool | None = None,
) -> Array:
    """An array from numbers, nested lists or another library's array.

    Memory is shared where it can be. Host data goes to the default device, and data on a GPU
    stays there. Units and labels are dropped, and a scalar becomes a 0-d array of its own.
    """
    backend = chosen_backend(device)
    x = conversion.convert(a, optional_dtype(dtype), backend, copy, is_explicit=True)
    if order is not None and to_order("asarray", order) in "CF":
        x = in_order(x, order, False if copy is False else None)
    if not x._is_scalar:
        return x
    return conversion.unscalar(x) if x is a and copy is None else conversion.alias(x)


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
    shape: IntsLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array whose values are not set."""
    return _allocated(_new("empty", shape, dtype, order, device))


def zeros(
    shape: IntsLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of zeros."""
    return fill(_new("zeros", shape, dtype, order, device), 0)


def ones(
    shape: IntsLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ones."""
    return fill(_new("ones", shape, dtype, order, device), 1)


def full(
    shape: IntsLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ``fill_value``, in its dtype unless one is given."""
    value: Any = as_plain_number(fill_value)
    if value is None:
        value = conversion.convert(fill_value, optional_dtype(dtype), chosen_backend(device))
        device = value.device
    natural = value.dtype if isinstance(value, Array) else SCALAR_DTYPES[type(value)]
    return _filled(_new("full", shape, dtype_or(natural, dtype), order, device), value)


def empty_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: IntsLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An uninitialised array with the shape and memory order of ``a`` by default."""
    return _allocated(_like("empty_like", a, dtype, order, shape, device))


def zeros_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: IntsLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Zeros, with the shape and memory order of ``a`` by default."""
    return fill(_like("zeros_like", a, dtype, order, shape, device), 0)


def ones_like(
    a: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: IntsLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """Ones, with the shape and memory order of ``a`` by default."""
    return fill(_like("ones_like", a, dtype, order, shape, device), 1)


def full_like(
    a: ArrayLike,
    fill_value: ArrayLike,
    dtype: DTypeLike | None = None,
    order: Order = "K",
    subok: bool = True,
    shape: IntsLike | None = None,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An array of ``fill_value``, with the shape and memory order of ``a`` by default."""
    return _filled(_like("full_like", a, dtype, order, shape, device), fill_value)


def _diagonal(caller: str, k: int, x: Array) -> int:
    """Clamps the diagonal number ``k`` to the matrix, so that it fits int64."""
    rows, columns = x.shape[-2:]
    return min(max(to_int(caller, "k", k), -rows), columns)


def eye(
    N: int,
    M: int | None = None,
    k: int = 0,
    dtype: DTypeLike | None = None,
    order: Order = "C",
    *,
    device: DeviceLike | None = None,
) -> Array:
    """An ``N`` by ``M`` matrix with ones on diagonal ``k``, above the main one when positive."""
    result = _new("eye", (N, N if M is None else M), dtype, order, device)
    write(result, EQUAL, Iota((-1, 1)), _diagonal("eye", k, result))
    return result


def _triangle(caller: str, x: ArrayLike, k: int, side: Literal[1, -1]) -> Array:
    array = as_array(x)
    if not array.ndim:
        raise ValueError(f"{caller} needs one axis or more, not a 0-d array")
    if array.ndim == 1:  # As in NumPy, a vector is every row of a square matrix.
        array = broadcast_to(array, array.shape * 2)
    offset = side * _diagonal(caller, k, array)
    return ordered_like(apply(KEEP_LOWER, Iota((-side, side)), offset, array))


def tril(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros above diagonal ``k`` of each matrix."""
    return _triangle("tril", m, k, 1)


def triu(m: ArrayLike, k: int = 0) -> Array:
    """A copy with zeros below diagonal ``k`` of each matrix."""
    return _triangle("triu", m, k, -1)


def meshgrid(
    *arrays: ArrayLike,
    copy: bool = True,
    sparse: bool = False,
    indexing: Literal["xy", "ij"] = "xy",
) -> tuple[Array, ...]:
    """One coordinate grid for each vector. ``"xy"`` swaps the first two axes.

    A ``sparse`` grid has size 1 along the axes of the other vectors. Without ``copy`` the grids
    are views of the vectors, which are read-only where they repeat elements.
    """
    if indexing not in ("xy", "ij"):
        raise ValueError(f"meshgrid: indexing must be 'xy' or 'ij', not {indexing!r}")
    backend, vectors = conversion.to_arrays("meshgrid", arrays)
    axes = list(range(len(vectors)))
    if indexing == "xy":
        axes[:2] = reversed(axes[:2])
    shape = [vectors[axis].size for axis in axes]
    lines = tuple(laid_along(vector, axis, len(shape)) for axis, vector in zip(axes, vectors))
    if not copy:
        return lines if sparse else broadcast_arrays(*lines)
    grids = []
    for line in lines:
        grids.append(allocate("meshgrid", line.shape if sparse else shape, line.dtype, backend))
        write(grids[-1], COPY, line)
    return tuple(grids)
