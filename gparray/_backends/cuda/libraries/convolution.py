"""Convolves two vectors with the kernels in ``kernels/convolve.cuh``."""

from functools import cache
from typing import Any

import cupy

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.convolution import (
    KERNEL_NAME,
    MERGE_NAME,
    convolution_source,
    share_convolution,
)
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._core.dtypes import DType, to_dtype


def convolve(signal: Any, taps: Any, margins: tuple[int, int], mode: str) -> Any:
    count = len(signal) + sum(margins) - len(taps) + 1
    tiles, parts, part_length, merging_blocks = share_convolution(count, len(taps))
    dtype, block = to_dtype(signal.dtype), (limits.CONVOLVE_THREADS,)
    results = cupy.empty(count, dtype)
    rows = cupy.empty((parts, count), dtype) if parts > 1 else results
    addresses = (signal.data.ptr, taps.data.ptr, rows.data.ptr)
    extents = (len(signal), len(taps), margins[0], count, part_length)
    _kernel(dtype, KERNEL_NAME)((tiles, parts), block, addresses + extents)
    if parts > 1:
        arguments = (rows.data.ptr, results.data.ptr, count, parts)
        _kernel(dtype, MERGE_NAME)((merging_blocks,), block, arguments)
    return results


@cache
def _kernel(dtype: DType, name: str) -> Any:
    return cupy.RawKernel(convolution_source(dtype), name, COMPILE_OPTIONS)
