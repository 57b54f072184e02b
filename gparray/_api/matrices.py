"""What the linalg functions share: stacks of matrices, made ready for a library."""

import math
from typing import Any

from numpy.linalg import LinAlgError

from gparray._api import host_copies, statistical, utility
from gparray._api.array import Array
from gparray._api.conversion import ArrayLike, as_array, convert
from gparray._api.creation import allocate
from gparray._api.dispatch import apply, write
from gparray._api.manipulation import in_c_order, reshape
from gparray._api.reducing import floating_dtype
from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._engine.operands import Fused, Position
from gparray._ops import elementwise as ops
from gparray._ops.library import Library

# cuSOLVER squares elements without scaling them, so larger or smaller matrices are scaled for it.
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


def restored(result: Array, source: DType) -> Array:
    """A real result in the narrow dtype that its input had, if it had one."""
    is_narrowed = source in dtypes.NARROW and result.dtype == dtypes.FLOAT32
    return convert(result, source) if is_narrowed else result


def identities(shape: Shape, like: Array) -> Array:
    out = allocate("linalg", shape, like.dtype, like._storage.backend)
    write(out, ops.EQUAL, Position((-1, 1)), 0)
    return out


def run(caller: str, routine: Library, *operands: Any) -> list[Array]:
    """Runs a routine on stacks with equal leading axes, which its results get too."""
    arrays = [each for each in operands if isinstance(each, Array)]
    batch, backend = arrays[0].shape[:-2], arrays[0]._storage.backend
    # The libraries have faster routines for a lone matrix.
    stack = () if math.prod(batch) == 1 else (math.prod(batch),)
    ready = [reshape(in_c_order(x), stack + x.shape[-2:]) for x in arrays]
    if not backend.can_call(routine):
        host_copies.warn_of_copy(f"{caller} runs on the host, since this CUDA has no such routine")
        ready = [convert(x, backend=HOST) for x in ready]
    try:
        results = apply(routine, *ready, *operands[len(arrays) :])
    except LinAlgError:
        raise LinAlgError(f"{caller}: {routine.failure}, in shape {arrays[0].shape}") from None
    return [reshape(convert(x, backend=backend), batch + x.shape[len(stack) :]) for x in results]


def scaled(caller: str, x: Array, *, must_be_finite: bool) -> tuple[Array, Array]:
    """The matrices, each divided by a power of two if it is far from 1, and those powers.

    The powers have one axis after those of the stack.
    """
    peak = statistical.max(apply(ops.BINADE, x), axis=(-2, -1))[..., None]
    if must_be_finite and utility.any(apply(ops.ISINF, peak)):
        raise LinAlgError(f"{caller}: a matrix of shape {x.shape[-2:]} holds NaN or infinity")
    smallest = 2.0 ** (-126 if peak.dtype == dtypes.FLOAT32 else -1022)
    is_safe = Fused(ops.EQUAL, peak, Fused(ops.CLIP, peak, 1 / _SAFE_MAGNITUDE, _SAFE_MAGNITUDE))
    is_kept = Fused(ops.LOGICAL_OR, is_safe, Fused(ops.ISINF, peak))
    factor = apply(ops.WHERE, is_kept, 1, Fused(ops.MAXIMUM, peak, smallest))
    return apply(ops.DIVIDE_PARTS, x, factor[..., None]), factor


def unscaled(values: Array, factor: Array) -> Array:
    # The reciprocal of a power of two is exact, even where it is subnormal.
    return apply(ops.DIVIDE_PARTS, values, Fused(ops.RECIPROCAL, factor))
