"""Views whose strides the caller chooses, and whose elements may overlap."""

from gparray._core.shapes import IntsLike, Shape, check_size, to_axis, to_ints, to_shape
from gparray._core.strides import (
    Strides,
    byte_span,
    dense_strides,
    lies_in_order,
    may_overlap_itself,
)
from gparray._functions.arguments.conversion import ArrayLike, as_array, unscalar
from gparray._ops.views import OVERLAPPING, RESHAPE
from gparray._runtime import Array, apply, storage_bytes


def as_strided(
    x: ArrayLike,
    shape: IntsLike | None = None,
    strides: IntsLike | None = None,
    subok: bool = False,
    writeable: bool = True,
) -> Array:
    """A view with this shape and these strides in bytes, which starts where ``x`` does.

    It must stay within the memory that ``x`` shares with its views. Where its elements overlap,
    only parts of it that do not can be written to.
    """
    array = unscalar(as_array(x))
    extents = array.shape if shape is None else to_shape("as_strided", shape)
    if strides is not None:
        steps = to_ints("as_strided", "strides", strides)
    elif shape is not None and lies_in_order(array.shape, array.strides, array.itemsize):
        steps = dense_strides(extents, array.itemsize)
    else:
        steps = array.strides
    if len(steps) != len(extents):
        raise ValueError(f"as_strided: strides {steps} do not fit shape {extents}")
    if any(step % array.itemsize for step in steps):
        raise ValueError(
            f"as_strided: strides count bytes, and must be multiples of {array.itemsize} for "
            f"{array.dtype}, not {steps}"
        )
    low, high = (array._offset + end for end in byte_span(extents, steps, array.itemsize))
    if 0 not in extents and (low < 0 or high > storage_bytes(array)):
        raise ValueError(
            f"as_strided: shape {extents} with strides {steps} would reach bytes {low} to {high}, "
            f"outside the array's memory of {storage_bytes(array)} bytes"
        )
    return _view("as_strided", array, extents, steps, writeable)


def sliding_window_view(
    x: ArrayLike,
    window_shape: IntsLike,
    axis: IntsLike | None = None,
    *,
    subok: bool = False,
    writeable: bool = False,
) -> Array:
    """A view of every window along these axes. The windows' own axes come last."""
    caller, array = "sliding_window_view", unscalar(as_array(x))
    window = to_ints(caller, "window_shape", window_shape)
    given = range(array.ndim) if axis is None else to_ints(caller, "axis", axis)
    axes = [to_axis(caller, each, array.ndim) for each in given]
    if min(window, default=0) < 0:
        raise ValueError(f"{caller}: `window_shape` cannot contain negative values: {window}")
    if len(window) != len(axes):
        raise ValueError(f"{caller}: window_shape {window} needs one extent for each of {axes}")
    counts = list(array.shape)
    for each, extent in zip(axes, window):
        if extent > counts[each]:
            raise ValueError(
                f"{caller}: window shape cannot be larger than input array shape, but {window} "
                f"does not fit in {array.shape}"
            )
        counts[each] -= extent - 1
    strides = (*array.strides, *(array.strides[each] for each in axes))
    return _view(caller, array, (*counts, *window), strides, writeable)


def _view(caller: str, x: Array, shape: Shape, strides: Strides, writeable: bool) -> Array:
    check_size(caller, shape, x.itemsize)
    view: Array = apply(RESHAPE, x, shape, strides)
    if not writeable:
        view._read_only = f"{caller} made it read-only"
    elif may_overlap_itself(shape, strides, x.itemsize):
        view._read_only = x._read_only or OVERLAPPING
    return view
