"""Maps NumPy's views back to Arrays, through a host array with the same strides (a stand-in)."""

import mmap
from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np

from gparray._core.dtypes import DType, HostArray, supported_dtype
from gparray._core.shapes import Shape
from gparray._core.strides import Strides, byte_span, may_overlap_itself
from gparray._ops.views import Placement, View
from gparray._runtime import Array, apply


def _restride(
    layout: Placement, shape: Shape, strides: Strides, shift: int, dtype: DType
) -> Placement:
    return shape, strides, layout[2] + shift, dtype


_STRIDED = View("as_strided", _restride)
_OVERLAPPING = replace(_STRIDED, read_only="its elements overlap")


def stand_in(x: Array, values: HostArray) -> HostArray:
    """A read-only NumPy array with exactly the strides of ``x``, holding ``values``.

    Only the pages that ``values`` are written to take memory.
    """
    low, high = byte_span(x.shape, x.strides, x.itemsize)
    memory = mmap.mmap(-1, max(high - low, 1), mmap.MAP_PRIVATE)
    result = np.ndarray(x.shape, x.dtype, memory, -low, x.strides if high else None)
    result[...] = values
    result.flags.writeable = False
    return result


def is_view_of(result: HostArray, host: HostArray) -> bool:
    """Whether ``result`` starts within the memory of ``host``. Either may be empty."""
    low, high = byte_span(host.shape, host.strides, host.itemsize)
    return low <= result.ctypes.data - host.ctypes.data < max(high, 1)


def same_view(caller: str, x: Array, host: HostArray, view: HostArray) -> Array:
    """Given a ``view`` of the stand-in ``host``, returns the corresponding view of ``x``."""
    if view is host:
        return x
    dtype = supported_dtype(view.dtype) if view.dtype.isnative else None
    if type(view) is not np.ndarray or dtype is None:
        raise TypeError(
            f"NumPy's {caller} gives a view that a gparray array cannot be "
            f"({type(view).__name__} of {view.dtype}); work on gparray.to_numpy(x)"
        )
    overlaps = may_overlap_itself(view.shape, view.strides, view.itemsize)
    shift = view.ctypes.data - host.ctypes.data
    return apply(_OVERLAPPING if overlaps else _STRIDED, x, view.shape, view.strides, shift, dtype)


def overlap(test: Any, a: Any, b: Any, *limit: Any, **options: Any) -> bool:
    """Runs ``test``, which is NumPy's ``shares_memory`` or ``may_share_memory``, on Arrays."""
    first, second = (str(x.device) if isinstance(x, Array) else "cpu" for x in (a, b))
    return first == second and bool(test(_at_address(a), _at_address(b), *limit, **options))


def _at_address(x: Any) -> Any:
    """For an Array, a NumPy array at its address. That may be on a GPU, so nothing may read it."""
    if not isinstance(x, Array):
        return x
    if not x.size:
        return np.empty(0)
    interface = {
        "version": 3,
        "shape": x.shape,
        "strides": x.strides,
        "typestr": f"|V{x.itemsize}",
        "data": (x._address, True),
    }
    return np.asarray(SimpleNamespace(__array_interface__=interface))
