"""Helpers that the reductions and scans share."""

import math
from collections.abc import Callable
from typing import Any

from numpy.typing import DTypeLike

from gparray._core import dtypes
from gparray._core.casting import check_cast
from gparray._core.dtypes import DType, to_dtype
from gparray._core.shapes import IntsLike, Shape, to_axes, to_ints
from gparray._core.strides import dense_strides
from gparray._functions.arguments.conversion import ArrayLike, as_array
from gparray._functions.arguments.outputs import into, to_mask
from gparray._functions.standard.creation import full
from gparray._ops import reductions
from gparray._ops.elementwise import CAST_TO, ISNAN, WHERE
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array, Composite, Fused, Iota, Operand, apply


class Axes:
    """The axes that a call reduces."""

    def __init__(self, caller: str, shape: Shape, axis: IntsLike | None, keepdims: bool) -> None:
        self.caller, self.shape = caller, shape
        axes = range(len(shape)) if axis is None else sorted(to_axes(caller, axis, len(shape)))
        self.along = Along(tuple(axes), bool(keepdims))
        self.count = math.prod([shape[each] for each in axes])

    def across(self, operation: Reduction, operand: Array) -> Array:
        """Reduces an operand that has elements, and keeps these axes so that it broadcasts."""
        along = Along(self.along.axes, True)
        return result(Fused(operation, operand, along=along), operand.dtype)

    def positions(self) -> Iota:
        """Numbers the elements that each result reduces, in C order."""
        axes = self.along.axes
        steps = dict(zip(axes, dense_strides(tuple(self.shape[each] for each in axes), 1)))
        return Iota(tuple(steps.get(each, 0) for each in range(len(self.shape))), self.shape)

    def reduce(
        self, operation: Reduction, operand: Array | Fused, empty: complex | None
    ) -> Operand:
        """Reduces the operand over these axes.

        ``empty`` is the result if they hold no elements. With None, that case is a ValueError.
        """
        if self.count:
            return Fused(operation, operand, along=self.along)
        axes, keepdims = self.along
        if empty is None:
            raise ValueError(f"{self.caller}: axes {axes} of shape {self.shape} have no elements")
        kept = enumerate(self.shape)
        shape = [1 if axis in axes else n for axis, n in kept if keepdims or axis not in axes]
        return full(shape, empty, device=operand._backend.device)


def reduce_with_out(
    operation: Composite, x: ArrayLike, axis: Any, keepdims: bool, out: Any, *options: object
) -> Array:
    """``apply_reduction`` for any input, any axes, and NumPy's ``out`` argument."""
    if axis is not None and type(axis) is not int:
        axis = to_ints(operation.name, "axis", axis)
    return into(out, apply(operation, as_array(x), axis, bool(keepdims), *options))


def reduction(name: str, steps: Callable[..., Fused], *fixed: object) -> Composite:
    """Defines a reduction whose fused steps are built once for each layout.

    They are built by ``steps(*fixed, x, axes, *options)``, where ``options`` are the extra
    arguments of ``apply_reduction``.
    """

    def build(
        caller: str, x: Array, axis: IntsLike | None, keepdims: bool, *options: object
    ) -> Fused:
        return steps(*fixed, x, Axes(caller, x.shape, axis, keepdims), *options)

    return Composite(name, build)


def is_complex_extreme(x: Array, axes: Axes, is_largest: bool) -> Array:
    """Marks the candidates for the extreme of complex numbers, of which NumPy takes the first.

    Numbers are ordered by their real and then their imaginary parts, and a NaN in either wins.
    """
    operation, weakest = (reductions.MAX, -math.inf) if is_largest else (reductions.MIN, math.inf)
    is_nan = apply(ISNAN, x)
    real = apply(WHERE, is_nan, math.nan, x.real)
    leads = real == axes.across(operation, real)  # None does, if there is a NaN.
    imag = apply(WHERE, leads, x.imag, weakest)
    return is_nan | leads & (imag == axes.across(operation, imag))


def masked(caller: str, x: Array, where: ArrayLike, filler: Any) -> Array:
    """``x`` with ``filler`` where the mask of NumPy's ``where`` argument is false."""
    return x if where is True else apply(WHERE, to_mask(caller, where, x), x, filler)


def cast(operand: Operand, dtype: DType) -> Fused:
    return Fused(CAST_TO[dtype], operand)


def result(operand: Operand, dtype: DType) -> Array:
    """Turns a fused operand into an array of this dtype."""
    return apply(CAST_TO[dtype], operand)


def total_dtype(caller: str, source: DType, dtype: DTypeLike | None) -> DType:
    """The dtype of a sum or a product: small integers widen unless one is given."""
    if dtype is not None:
        wanted = to_dtype(dtype)
        check_cast(source, wanted, caller)
        return wanted
    if source in dtypes.EXACT:
        return dtypes.UINT64 if source in dtypes.UNSIGNED else dtypes.INT64
    return source


def floating_dtype(source: DType) -> DType:
    return dtypes.FLOAT64 if source in dtypes.EXACT else source


def require_real(caller: str, x: Array) -> None:
    if x.dtype in dtypes.COMPLEX:
        raise TypeError(f"{caller} needs real-valued input, not {x.dtype}")
