"""Rounding to a number of decimal places, by scaling as NumPy does."""

import math

import numpy as np

from gparray._core import dtypes
from gparray._core.promotion import promote
from gparray._functions.standard.creation import zeros_like
from gparray._ops.elementwise import CAST_TO, COPY, ROUND_TO_FRACTION, ROUND_TO_MULTIPLE
from gparray._runtime import Array, apply

# The largest powers of ten in these dtypes.
_UINT64_DIGITS, _FLOAT32_DIGITS, _FLOAT64_DIGITS = 19, 38, 308


def to_places(x: Array, places: int) -> Array:
    digits = abs(places)
    if x.dtype in dtypes.EXACT:
        if places > 0:
            return apply(COPY, x)
        if digits > _UINT64_DIGITS or x.dtype == dtypes.BOOL:
            return zeros_like(x)
        return apply(ROUND_TO_MULTIPLE, x, np.uint64(10**digits))

    operation = ROUND_TO_FRACTION if places > 0 else ROUND_TO_MULTIPLE
    scale = float(10**digits) if digits <= _FLOAT64_DIGITS else math.inf
    if dtypes.component_dtype(x.dtype) == dtypes.FLOAT64:
        return apply(operation, x, scale)
    if digits <= _FLOAT32_DIGITS:
        # Narrow floats scale in float32 too, where they cannot overflow on the way.
        return apply(operation, x, np.float32(scale))
    wide = apply(CAST_TO[promote(x.dtype, dtypes.FLOAT64)], x)
    return apply(CAST_TO[x.dtype], apply(operation, wide, scale))
