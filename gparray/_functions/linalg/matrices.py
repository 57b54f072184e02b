"""Checks, converts and scales stacks of matrices, and runs library routines on them."""

import math
from typing import Any

from numpy.linalg import LinAlgError

from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.shapes import IntsLike, Shape
from gparray._functions.arguments import host_copies
from gparray._functions.arguments.conversion import ArrayLike, as_array, convert
from gparray._functions.arguments.memory_order import ordered_like
from gparray._functions.standard import statistical
from gparray._functions.standard.creation import allocate
from gparray._functions.standard.data_types import finfo
from gparray._functions.standard.manipulation import in_c_order, reshape
from gparray._functions.standard.reducing import Axes, cast, floating_dtype, reduction
from gparray._ops import elementwise as ops
from gparray._ops.derivatives import Formula
from gparray._ops.library import Library
from gparray._ops.reductions import MAX
from gparray._runtime import (
    Array,
    Composite,
    Fused,
    Iota,
    apply,
    apply_reduction,
    get_recorder,
    write,
)

# NVIDIA's routines square elements, which can overflow or underflow. So a matrix is scaled first if
# its largest element is above this, or below its reciprocal.
_SAFE_MAGNITUDE = 2.0**16


def as_matrices(caller: str, x: ArrayLike, *, square: bool = False) -> Array:
    array = as_array(x)
    if array.ndim < 2 or (square and array.shape[-1] != array.shape[-2]):
        kind = "square matrices" if square else "matrices"
        raise LinAlgError(f"{caller} needs {kind} in the last two axes, not shape {array.shape}")
    return array


def in_working_dtype(x: Array) -> Array:
    """Integers compute in float64, and narrow floats in float32."""
    return convert(x, dtypes.widened(floating_dtype(x.dtype)))


def restored(x: Array, source: DType) -> Array:
    """A result in C order. A real result is rounded back if the input was a narrow float."""
    is_narrowed = source in dtypes.NARROW and x.dtype == dtypes.FLOAT32
    return ordered_like(convert(x, source) if is_narrowed else x)


def identities(shape: Shape, like: Array) -> Array:
    out = allocate("linalg", shape, like.dtype, like._backend)
    write(out, ops.EQUAL, Iota((-1, 1)), 0)
    return out


def run(caller: str, routine: Library, *operands: Any) -> list[Array]:
    """Runs a library routine on stacks of matrices that have the same batch shape."""
    arrays = [each for each in operands if isinstance(each, Array)]
    batch, backend = arrays[0].shape[:-2], arrays[0]._backend
    # The libraries have faster routines for a lone matrix.
    stack = () if math.prod(batch) == 1 else (math.prod(batch),)
    ready = [reshape(x, stack + x.shape[-2:]) for x in arrays]
    if routine.works_by_columns and not stack and ready[0].shape[0] > ready[0].shape[1]:
        ready = [in_c_order(x.T).T for x in ready]  # CuPy's transposing copy is ten times slower.
    else:
        ready = [in_c_order(x) for x in ready]
    if not backend.can_call(routine):
        host_copies.warn_of_copy(f"{caller} runs on the host, since this CUDA has no such routine")
        ready = [convert(x, backend=HOST) for x in ready]
    try:
        results = apply(routine, *ready, *operands[len(arrays) :])
    except LinAlgError:
        raise LinAlgError(f"{caller}: {routine.failure}, in shape {arrays[0].shape}") from None
    return [reshape(convert(x, backend=backend), batch + x.shape[len(stack) :]) for x in results]


def with_derivative(formula: Formula, matrices: Array, result: Array) -> Array:
    """``result``, differentiated by the formula and not through the steps that computed it."""
    recorder = get_recorder()
    recorded = recorder.apply(formula, (matrices, result)) if recorder and matrices.size else None
    return result if recorded is None else recorded


def _peak_steps(x: Array, axes: Axes) -> Fused:
    return cast(axes.reduce(MAX, Fused(ops.BINADE, x), None), dtypes.component_dtype(x.dtype))


def _divisor_steps(_: str, peak: Array) -> Fused:
    smallest = finfo(peak.dtype).smallest_normal
    is_safe = Fused(ops.EQUAL, peak, Fused(ops.CLIP, peak, 1 / _SAFE_MAGNITUDE, _SAFE_MAGNITUDE))
    is_kept = Fused(ops.LOGICAL_OR, is_safe, Fused(ops.ISINF, peak))
    return Fused(ops.WHERE, is_kept, 1, Fused(ops.MAXIMUM, peak, smallest))


_PEAKS = reduction("linalg", _peak_steps)
_DIVISORS = Composite("linalg", _divisor_steps)


def peaks(x: Array, axis: IntsLike) -> Array:
    """The largest magnitudes along the axes, rounded down to powers of two. NaN gives infinity."""
    return apply_reduction(_PEAKS, x, axis, True, None)


def scaled_down(x: Array, peak: Array) -> tuple[Array, Array]:
    """Divides ``x`` by its ``peaks`` where they are far from 1, and also returns the divisors.

    The divisors are powers of two, so the division is exact.
    """
    factor = apply(_DIVISORS, peak)
    return apply(ops.DIVIDE_PARTS, x, factor), factor


def scaled(x: Array) -> tuple[Array, Array]:
    """Scales each matrix by one divisor. The divisors have the shape ``(*batch, 1)``."""
    x, factor = scaled_down(x, peaks(x, (-2, -1)))
    return x, factor[..., 0]


def scaled_if_finite(caller: str, x: Array) -> tuple[Array, Array]:
    """As ``scaled``, but NaN or infinity is an error."""
    peak = peaks(x, (-2, -1))
    x, factor = scaled_down(x, peak)
    if math.isinf(peak if peak.size == 1 else statistical.max(peak)):
        raise LinAlgError(f"{caller}: a matrix of shape {x.shape[-2:]} holds NaN or infinity")
    return x, factor[..., 0]


def unscaled(values: Array, factor: Array) -> Array:
    """Multiplies by the divisors that ``scaled`` returned."""
    # The reciprocal of a power of two is exact, even where it is subnormal.
    return apply(ops.DIVIDE_PARTS, values, Fused(ops.RECIPROCAL, factor))
