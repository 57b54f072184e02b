"""``take`` and ``take_along_axis`` with the arguments that NumPy adds to the standard's."""

from gparray._core.dtypes import INTEGRAL
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, as_array_beside
from gparray._functions.arguments.keys import to_indices
from gparray._functions.arguments.outputs import into
from gparray._functions.numpy.indexing.index_arrays import Mode, brought_in_range
from gparray._functions.standard import indexing
from gparray._functions.standard.manipulation import reshape
from gparray._runtime import Array


def take(
    a: ArrayLike,
    indices: ArrayLike,
    axis: int | None = None,
    out: Array | None = None,
    mode: Mode = "raise",
) -> Array:
    """The elements at these indices along an axis, or along the flattened array.

    An index out of range is an IndexError, unless ``mode`` is "wrap" or "clip".
    """
    x = as_array_beside("take", a, indices, out)
    x = x if x.ndim else reshape(x, 1)
    if mode != "raise":
        extent = x.size if axis is None else x.shape[to_axis("take", axis, x.ndim)]
        indices = brought_in_range("take", to_indices("take", x, indices, INTEGRAL), extent, mode)
    return into(out, indexing.take(x, indices, axis))


def take_along_axis(arr: ArrayLike, indices: ArrayLike, axis: int | None = -1) -> Array:
    """The elements at ``indices`` along an axis, with separate indices for each 1-d slice.

    With ``axis=None``, the array is flattened first.
    """
    if axis is None:
        x = as_array_beside("take_along_axis", arr, indices)
        arr, axis = reshape(x, x.size), 0
    return indexing.take_along_axis(arr, indices, axis)
