"""Chooses the NumPy function for a step."""

from functools import cache

import numpy as np

from gparray._core import dtypes
from gparray._core.casting import cast
from gparray._core.dtypes import DType, HostArray
from gparray._ops.elementwise import BY_NAME, BlockFunction, Elementwise


def block_function(operation: str, dtype: DType) -> BlockFunction:
    """For a first operand of this dtype. Only unary operations may still need widening."""
    record = BY_NAME[operation]
    if dtype in dtypes.NARROW and record.widens:
        return _tabulated(record, dtype)
    if dtype in dtypes.COMPLEX:
        return record.numpy_complex or record.numpy
    if dtype in dtypes.EXACT:
        return record.numpy_exact or record.numpy
    return record.numpy


@cache
def _tabulated(record: Elementwise, dtype: DType) -> BlockFunction:
    """A narrow float has so few values that looking a result up beats converting it twice."""
    bits = np.dtype(f"u{dtype.itemsize}")
    inputs = cast(np.arange(256**dtype.itemsize, dtype=bits).view(dtype), dtypes.FLOAT32)
    results = np.empty_like(inputs)
    with np.errstate(all="ignore"):
        record.numpy(inputs, out=results)
    table = cast(results, dtype)

    def look_up(x: HostArray, out: HostArray) -> None:
        table.take(x.view(bits), out=out, mode="wrap")  # The mode spares a buffer for `out`.

    return look_up
