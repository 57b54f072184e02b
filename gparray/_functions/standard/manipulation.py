"""The standard's manipulation functions that give views."""

import math
from functools import lru_cache

from gparray._core import shapes as shape_rules
from gparray._core.dtypes import DType
from gparray._core.shapes import (
    IntsLike,
    Shape,
    check_size,
    to_axes,
    to_axis,
    to_ints,
    to_shape,
    with_extent,
)
from gparray._core.strides import Layout, Strides, dense_strides, lies_in_order, reshaped_strides
from gparray._functions.arguments import conversion
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._ops.elementwise import COPY, copy_or_cast
from gparray._ops.views import BROADCAST, PERMUTE, RESHAPE
from gparray._runtime import (
    Array,
    apply,
    broadcast_view,
    new_dense,
    permuted_view,
    reshaped_view,
    write,
)

_LIBRARY_ALIGNMENT = 16
_WHOLE, _REVERSED = slice(None), slice(None, None, -1)


def broadcast_arrays(*arrays: ArrayLike) -> tuple[Array, ...]:
    """The arrays in their common shape. Those that grow are read-only views."""
    _, given = conversion.to_arrays("broadcast_arrays", arrays)
    shape = shape_rules.broadcast_shapes("broadcast_arrays", [x.shape for x in given])
    return tuple(
        conversion.unscalar(x) if x.shape == shape else broadcast_to(x, shape) for x in given
    )


def broadcast_shapes(*shapes: IntsLike) -> Shape:
    """The shape that arrays of these shapes broadcast to."""
    given = [to_shape("broadcast_shapes", shape) for shape in shapes]
    return shape_rules.broadcast_shapes("broadcast_shapes", given)


def broadcast_to(x: ArrayLike, /, shape: IntsLike) -> Array:
    """A read-only view that repeats ``x`` to fill ``shape``."""
    if (view := broadcast_view(x, shape, BROADCAST.read_only)) is not None:
        return view
    array, target = as_array(x), to_shape("broadcast_to", shape)
    if not shape_rules.broadcasts_to(array.shape, target):
        raise ValueError(f"broadcast_to: shape {array.shape} cannot be broadcast to {target}")
    check_size("broadcast_to", target, array.dtype.itemsize)
    view = apply(BROADCAST, array, target)
    view._is_scalar = False
    return view


def expand_dims(x: ArrayLike, /, axis: IntsLike = 0) -> Array:
    """A view with new axes of size 1 at these positions of the result."""
    if type(axis) is int and isinstance(x, Array) and 0 <= axis <= x.ndim:
        view = reshaped_view(x, (*x.shape[:axis], 1, *x.shape[axis:]))
        if view is not None:
            return view
    array, given = as_array(x), to_ints("expand_dims", "axis", axis)
    array, shape = conversion.unscalar(array), list(array.shape)
    for position in sorted(to_axes("expand_dims", given, array.ndim + len(given))):
        shape.insert(position, 1)
    check_size("expand_dims", tuple(shape), array.dtype.itemsize)
    return reshape(array, shape)


def flip(x: ArrayLike, /, axis: IntsLike | None = None) -> Array:
    """A view with these axes reversed; all of them by default."""
    array = as_array(x)
    axes = range(array.ndim) if axis is None else to_axes("flip", axis, array.ndim)
    return array[tuple([_REVERSED if each in axes else _WHOLE for each in range(array.ndim)])]


def matrix_transpose(x: ArrayLike, /) -> Array:
    """A view with the last two axes swapped."""
    array = as_array(x)
    if array.ndim < 2:
        raise ValueError(f"matrix_transpose needs two axes or more, not shape {array.shape}")
    return permute_dims(array, (*range(array.ndim - 2), -1, -2))


def moveaxis(x: ArrayLike, source: IntsLike, destination: IntsLike, /) -> Array:
    """A view with the ``source`` axes at ``destination``, and the others in their order."""
    array = as_array(x)
    sources, destinations = (to_ints("moveaxis", "axis", axes) for axes in (source, destination))
    return permute_dims(array, _moved_order(array.ndim, sources, destinations))


@lru_cache(maxsize=1024)
def _moved_order(
    ndim: int, source: tuple[int, ...], destination: tuple[int, ...]
) -> tuple[int, ...]:
    sources, destinations = (to_axes("moveaxis", axes, ndim) for axes in (source, destination))
    if len(sources) != len(destinations):
        raise ValueError(f"moveaxis: {len(sources)} sources for {len(destinations)} destinations")
    axes = [axis for axis in range(ndim) if axis not in sources]
    for position, axis in sorted(zip(destinations, sources)):
        axes.insert(position, axis)
    return tuple(axes)


def permute_dims(x: ArrayLike, /, axes: IntsLike) -> Array:
    """A view whose axis ``i`` is axis ``axes[i]`` of ``x``."""
    if (view := permuted_view(x, axes)) is not None:
        return view
    array = as_array(x)
    order = to_axes("permute_dims", axes, array.ndim)
    if len(order) != array.ndim:
        raise ValueError(f"permute_dims: axes {order} must list all {array.ndim} axes")
    return apply(PERMUTE, array, order)


def reshape(x: ArrayLike, /, shape: IntsLike, *, copy: bool | None = None) -> Array:
    """The elements in C order in another shape: a view where strides allow, or else a copy."""
    if not copy and (view := reshaped_view(x, shape)) is not None:
        return view
    array = as_array(x)
    given = to_ints("reshape", "shape", shape)
    target, strides = _plan_reshape(array.shape, array.strides, array.dtype, given)
    if array._is_scalar and (copy or (target and copy is None)):
        # A scalar is immutable, so the result must not share its memory.
        return apply(RESHAPE, apply(COPY, array), target, dense_strides(target, array.itemsize))
    if copy or strides is None:
        if copy is False:
            raise ValueError(
                f"reshape: copy=False, but shape {array.shape} with strides {array.strides} "
                f"needs a copy to become {target}. Unable to avoid creating a copy"
            )
        array, strides = (
            _c_order_copy(array, array.dtype),
            dense_strides(target, array.dtype.itemsize),
        )
    return apply(RESHAPE, array, target, strides)


def reshape_without_copy(x: Array, shape: IntsLike) -> Array:
    """The view that assigning to ``x.shape`` asks for, or NumPy's error if there is none."""
    target, strides = _plan_reshape(x.shape, x.strides, x.dtype, to_ints("reshape", "shape", shape))
    if strides is None:
        raise AttributeError(
            f"Incompatible shape for in-place modification: shape {x.shape} with strides "
            f"{x.strides} needs a copy to become {target}, so use reshape"
        )
    return apply(RESHAPE, x, target, strides)


def _c_order_copy(x: Array, dtype: DType) -> Array:
    out = new_dense(x._backend, x.shape, dtype)
    write(out, copy_or_cast(x.dtype, dtype), x)
    return out


def in_c_order(x: Array, dtype: DType | None = None) -> Array:
    """``x`` C-contiguous and aligned for vendor libraries: a view if it already is, or a copy."""
    dtype = x.dtype if dtype is None else dtype
    is_in_order = dtype == x.dtype and lies_in_order(x.shape, x.strides, dtype.itemsize)
    if is_in_order and x._address % _LIBRARY_ALIGNMENT == 0:
        return apply(RESHAPE, x, x.shape, dense_strides(x.shape, dtype.itemsize))
    return _c_order_copy(x, dtype)


def with_leading_axes(x: Array, ndim: int) -> Array:
    """``x`` itself if it has ``ndim`` axes or more, and else with axes of size 1 before its own."""
    return x if x.ndim >= ndim else reshape(x, (1,) * (ndim - x.ndim) + x.shape)


def laid_along(x: Array, axis: int, ndim: int) -> Array:
    """The elements along one of ``ndim`` axes, so that they broadcast over the others."""
    return reshape(x, with_extent((1,) * ndim, axis, x.size))


def sliced(x: Array, axis: int, part: slice) -> Array:
    """A view with one axis sliced."""
    return x[(_WHOLE,) * (axis % x.ndim) + (part,)]


@lru_cache(maxsize=1024)
def _plan_reshape(
    source: Shape, strides: Strides, dtype: DType, given: Shape
) -> tuple[Shape, Strides | None]:
    """The new shape, and its strides if it can be a view."""
    size = math.prod(source)
    if given.count(-1) > 1 or min(given, default=0) < -1:
        raise ValueError(
            f"reshape: can only specify one unknown dimension, so shape {given} may have one -1, "
            "and no other negative extent"
        )
    known = math.prod(extent for extent in given if extent != -1)
    shape = tuple(size // max(known, 1) if extent == -1 else extent for extent in given)
    if math.prod(shape) != size or (known == 0 and -1 in given):
        raise ValueError(
            f"cannot reshape array of size {size} into shape {given}: an array of shape {source} "
            "cannot take it"
        )
    check_size("reshape", shape, dtype.itemsize)
    return shape, reshaped_strides(Layout(source, strides, 0, dtype), shape)


def squeeze(x: ArrayLike, /, axis: IntsLike | None = None) -> Array:
    """A view without these axes, each of size 1, or without all such axes."""
    array = as_array(x)
    # NumPy lets an array with no axes be squeezed along its first.
    if axis is None or (not array.ndim and type(axis) is int and axis in (0, -1)):
        return reshape(array, [extent for extent in array.shape if extent != 1])
    axes = to_axes("squeeze", axis, array.ndim)
    for each in axes:
        if array.shape[each] != 1:
            raise ValueError(f"squeeze: axis {each} of shape {array.shape} does not have size 1")
    return reshape(array, [n for each, n in enumerate(array.shape) if each not in axes])


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """Splits ``x`` along an axis into a tuple of arrays that lack that axis."""
    array = as_array(x)
    return tuple(moveaxis(array, to_axis("unstack", axis, array.ndim), 0))
