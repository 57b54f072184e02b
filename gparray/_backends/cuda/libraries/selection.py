"""Launches ``kernels/select.cuh``, which finds the elements of given ranks without a sort."""

from functools import cache
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS, dtype_name
from gparray._backends.cuda.libraries.binning import device_size
from gparray._core.dtypes import DType, to_dtype

_THREADS = 512
_BLOCKS_PER_PROCESSOR = 2
# The counts of a group of ranks take 40 KiB of shared memory.
_GROUP, _DIGIT_BITS = 5, 11
# A row is split only into parts of this length or more, since it then takes a launch for each pass.
_PART_LENGTH = 16384


@cache
def _kernel(dtype: DType) -> Any:
    source = f"""{paste_headers(["select"])}
using T = {dtype_name(to_dtype(dtype))};
extern "C" __global__ void __launch_bounds__({_THREADS}, {_BLOCKS_PER_PROCESSOR})
gparray_select(const T* values, const gp::int64* ranks, gp::Bits<T>* found, gp::int64 length,
    gp::int64 rank_count, gp::uint32* totals, gp::int64 parts, gp::int64 step) {{
  gp::select<T, {_THREADS}, {_GROUP}, {_DIGIT_BITS}>(
      values, ranks, found, totals, length, int(rank_count), int(parts), int(step));
}}
"""
    return cupy.RawKernel(source, "gparray_select", COMPILE_OPTIONS)


def select(rows: Any, ranks: Any) -> Any:
    (count, length), found = rows.shape, cupy.empty(ranks.shape, rows.dtype)
    kernel, jobs = _kernel(rows.dtype), count * -(-ranks.shape[1] // _GROUP)
    arguments = rows.data.ptr, ranks.data.ptr, found.data.ptr, length, ranks.shape[1]
    blocks = _BLOCKS_PER_PROCESSOR * device_size(rows.device.id)[0]
    parts = min(blocks // jobs, length // _PART_LENGTH)
    if parts < 2:
        kernel((jobs,), (_THREADS,), (*arguments, 0, 1, 0))
        return found
    passes = -(-8 * rows.dtype.itemsize // _DIGIT_BITS)
    totals = cupy.zeros(jobs * passes * _GROUP << _DIGIT_BITS, np.uint32)
    for step in range(passes):
        kernel((jobs * parts,), (_THREADS,), (*arguments, totals.data.ptr, parts, step))
    kernel((jobs,), (_THREADS,), (*arguments, totals.data.ptr, 1, passes))
    return found
