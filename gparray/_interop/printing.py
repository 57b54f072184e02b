"""Arrays as text, under NumPy's print options. Only what is printed leaves the device."""

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import HostArray
from gparray._ops.views import RESHAPE
from gparray._runtime import Array, apply, copy_to_numpy


def to_repr(x: Array) -> str:
    prefix = "Array("
    is_shape_hidden = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f"shape={x.shape}, " if is_shape_hidden else ""
    return f"{prefix}{_elements(x, ', ', prefix)}, {shape}dtype={x.dtype}, device='{x.device}')"


def to_str(x: Array) -> str:
    return _elements(x, " ", "") if x.ndim else str(copy_to_numpy(x)[()])


def _elements(x: Array, separator: str, prefix: str) -> str:
    options = np.get_printoptions()
    is_summary = x.size > options["threshold"]
    shown = _edges(x, options["edgeitems"]) if is_summary else copy_to_numpy(x)
    if x.dtype in dtypes.NARROW and x.dtype != dtypes.FLOAT16:
        shown = shown.astype(np.float32)  # NumPy aligns only its own floats.
    threshold = 0 if is_summary else None
    return np.array2string(shown, separator=separator, prefix=prefix, threshold=threshold)


def _edges(x: Array, count: int) -> HostArray:
    """The first and last ``count`` elements of each long axis, with one filler between them.

    NumPy prints the filler as an ellipsis.
    """
    count = max(count, 1)
    shape, strides = [], []
    for extent, stride in zip(x.shape, x.strides):
        if extent > 2 * count:
            shape += [2, count]
            strides += [(extent - count) * stride, stride]
        elif extent > 1:
            shape.append(extent)
            strides.append(stride)
    ends = copy_to_numpy(apply(RESHAPE, x, tuple(shape), tuple(strides)))
    ends = ends.reshape([min(extent, 2 * count) for extent in x.shape])
    for axis, extent in enumerate(x.shape):
        if extent > 2 * count:
            ends = ends.take([*range(count), 0, *range(count, 2 * count)], axis)
    return ends
