"""Values that are evenly spaced on a logarithmic scale."""

from numpy.typing import DTypeLike

from gparray._backends.registry import chosen_backend
from gparray._core.device import DeviceLike
from gparray._core.dtypes import optional_dtype
from gparray._core.shapes import to_axis
from gparray._functions.arguments.conversion import ArrayLike, convert, to_arrays
from gparray._functions.standard.manipulation import broadcast_arrays, expand_dims, moveaxis
from gparray._functions.standard.ranges import has_axes, linspace, to_real
from gparray._runtime import Array


def logspace(
    start: ArrayLike,
    stop: ArrayLike,
    num: int = 50,
    endpoint: bool = True,
    base: ArrayLike = 10.0,
    dtype: DTypeLike | None = None,
    axis: int = 0,
    *,
    device: DeviceLike | None = None,
) -> Array:
    """``base ** linspace(start, stop, num)``. An array of bases broadcasts with the ends."""
    if has_axes(base):
        _, given = to_arrays("logspace", [start, stop, base])
        start, stop, base = broadcast_arrays(
            *(convert(x, None, chosen_backend(device)) for x in given)
        )
        base = expand_dims(base, axis)
    else:
        base = to_real("logspace", "base", base)
    exponents = linspace(start, stop, num, endpoint, device=device)
    exponents = moveaxis(exponents, 0, to_axis("logspace", axis, exponents.ndim))
    return convert(base**exponents, optional_dtype(dtype))
