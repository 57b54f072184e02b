"""Functions that rearrange axes and elements."""

from gparray._core.dtypes import INTEGRAL
from gparray._core.shapes import IntsLike, to_axis, to_int, to_ints
from gparray._core.strides import memory_order
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.keys import to_indices
from gparray._functions.arguments.memory_order import (
    Order,
    in_order,
    is_c_contiguous,
    resolve_order,
    to_order,
)
from gparray._functions.linalg.norms import diagonal
from gparray._functions.standard import manipulation
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.manipulation import laid_along, permute_dims
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array, check_writable, reshaped_view, storage_key


def swapaxes(a: ArrayLike, axis1: int, axis2: int) -> Array:
    """A view with two axes swapped."""
    array = as_array(a)
    first, second = to_axis("swapaxes", axis1, array.ndim), to_axis("swapaxes", axis2, array.ndim)
    axes = list(range(array.ndim))
    axes[first], axes[second] = second, first
    return permute_dims(array, axes)


def transpose(a: ArrayLike, axes: IntsLike | None = None) -> Array:
    """A view with the axes in this order, or reversed."""
    return as_array(a).transpose(axes)


def reshape(
    a: ArrayLike, /, shape: IntsLike, order: Order = "C", *, copy: bool | None = None
) -> Array:
    """The elements in another shape: a view where strides allow, or else a copy.

    They are read and placed in C or Fortran ``order``. "A" means the order that ``a`` is in.
    """
    if order == "C" and copy is None and (view := reshaped_view(a, shape)) is not None:
        return view
    if isinstance(copy, str):
        raise ValueError(f"reshape: copy must be True, False or None, not {copy!r}")
    array = as_array(a)
    if resolve_order(to_order("reshape", order, "C", "CFA"), array) == "C":
        return manipulation.reshape(array, shape, copy=copy)
    return manipulation.reshape(array.T, to_ints("reshape", "shape", shape)[::-1], copy=copy).T


def _in_reading_order(caller: str, x: Array, order: Order) -> Array:
    """A view whose C order is the order in which NumPy's ``ravel`` reads the elements."""
    letter = resolve_order(to_order(caller, order, "C"), x)
    if letter == "K":
        return permute_dims(x, memory_order(x.shape, [x.strides]))
    return x.T if letter == "F" else x


def ravel(a: ArrayLike, order: Order = "C") -> Array:
    """The elements as a vector: a view if they are contiguous in that order, or else a copy."""
    if order == "C" and (view := reshaped_view(a, -1)) is not None:
        return view
    x = _in_reading_order("ravel", as_array(a), order)
    return manipulation.reshape(x, x.size) if is_c_contiguous(x) else flattened(x)


def flattened(x: Array, order: Order = "C") -> Array:
    """A copy of the elements as a vector, which has no ``base``."""
    flat = in_order(x if order == "C" else _in_reading_order("flatten", x, order), "C", copy=True)
    flat._is_scalar = False
    flat._become(manipulation.reshape(flat, flat.size))
    return flat


def diag(v: ArrayLike, k: int = 0) -> Array:
    """A matrix's diagonal ``k``, or a matrix with a vector on that diagonal.

    The diagonal is a view that can be written to, where NumPy's is read-only.
    """
    array, offset = as_array(v), to_int("diag", "k", k)
    if array.ndim == 2:
        return diagonal(array, offset=offset)
    if array.ndim != 1:
        raise ValueError(f"diag needs a vector or a matrix, not shape {array.shape}")
    side = array.size + abs(offset)
    matrix = zeros((side, side), dtype=array.dtype, device=array.device)
    diagonal(matrix, offset=offset)[...] = array
    return matrix


def put_along_axis(arr: Array, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Writes the values where ``take_along_axis`` would read. The last of repeated indices wins."""
    caller = "put_along_axis"
    if not isinstance(arr, Array):
        raise TypeError(f"{caller} writes into a gparray array, not a {type(arr).__name__}")
    check_writable(arr)
    chosen = to_indices(caller, arr, indices, INTEGRAL)
    if axis is None:
        flat = reshape(arr, arr.size)
        put_along_axis(flat, chosen, values, 0)
        if storage_key(flat) is not storage_key(arr):
            arr[...] = reshape(flat, arr.shape)
        return
    axis = to_axis(caller, axis, arr.ndim)
    if chosen.ndim != arr.ndim:
        raise ValueError(f"{caller}: indices of shape {chosen.shape} do not fit shape {arr.shape}")
    key = [
        laid_along(arange(extent, device=arr.device), each, arr.ndim)
        for each, extent in enumerate(arr.shape)
    ]
    key[axis] = chosen
    arr[tuple(key)] = values
