"""Questions about shapes and dtypes. NumPy answers them, and no data moves between devices."""

import math
from typing import Any

import numpy as np

from gparray._core.dtypes import DType
from gparray._core.shapes import IntsLike, Shape, to_axes
from gparray._functions.arguments.conversion import ArrayLike
from gparray._functions.arguments.host_copies import to_numpy
from gparray._functions.arguments.memory_order import resolve_order
from gparray._runtime import Array


def _outline(obj: Any) -> Any:
    """The object with each Array in it replaced by NumPy's zeros, which take no memory."""
    if isinstance(obj, Array):
        return np.broadcast_to(np.zeros((), obj.dtype), obj.shape)
    return list(map(_outline, obj)) if type(obj) in (list, tuple) else obj


def shape(a: ArrayLike) -> Shape:
    """The size of each axis."""
    return a.shape if isinstance(a, Array) else np.shape(_outline(a))


def ndim(a: ArrayLike) -> int:
    """The number of axes."""
    return a.ndim if isinstance(a, Array) else np.ndim(_outline(a))


def size(a: ArrayLike, axis: IntsLike | None = None) -> int:
    """The number of elements, in all or along the given axes."""
    extents = shape(a)
    if axis is None:
        return math.prod(extents)
    return math.prod(extents[each] for each in to_axes("size", axis, len(extents)))


def iscomplexobj(x: ArrayLike) -> bool:
    """Whether the dtype is complex."""
    return np.iscomplexobj(_outline(x))


def isrealobj(x: ArrayLike) -> bool:
    """Whether the dtype is not complex."""
    return not iscomplexobj(x)


def isfortran(a: ArrayLike) -> bool:
    """Whether the array is contiguous in Fortran order, and not in C order."""
    return resolve_order("A", a) == "F" if isinstance(a, Array) else np.isfortran(a)


def isscalar(element: object) -> bool:
    """Whether this is a number, a string, or a 0-d array that stands for one of NumPy's scalars."""
    return element._is_scalar if isinstance(element, Array) else np.isscalar(element)


def common_type(*arrays: ArrayLike) -> type:
    """The floating-point scalar type that holds all the arrays. Integers count as float64."""
    found: type = np.common_type(*map(_outline, arrays))
    return found


def min_scalar_type(a: ArrayLike, /) -> DType:
    """The smallest dtype that holds a number, or an array's own dtype if it has axes."""
    is_number = isinstance(a, Array) and not a.ndim
    return np.min_scalar_type(to_numpy(a) if is_number else _outline(a))


def mintypecode(typechars: Any, typeset: str = "GDFgdf", default: str = "d") -> str:
    """The code of the smallest dtype in ``typeset`` that holds all these codes or arrays."""
    return np.mintypecode(_outline(typechars), typeset, default)
