"""Functions that rearrange axes and elements."""

from typing import Literal

from gparray._core.dtypes import INTEGRAL
from gparray._core.shapes import IntsLike, to_axis, to_int, with_extent
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.keys import to_indices
from gparray._functions.linalg.norms import diagonal
from gparray._functions.standard.creation import zeros
from gparray._functions.standard.manipulation import permute_dims, reshape
from gparray._functions.standard.ranges import arange
from gparray._runtime import Array, check_writable, storage_key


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


def ravel(a: ArrayLike, order: Literal["C", "F"] = "C") -> Array:
    """The elements as a vector: a view if they are contiguous in that order, or else a copy."""
    return as_array(a).ravel(order)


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
        reshape(arange(extent, device=arr.device), with_extent((1,) * arr.ndim, each, extent))
        for each, extent in enumerate(arr.shape)
    ]
    key[axis] = chosen
    arr[tuple(key)] = values
