"""Launches the kernels that find the elements of given ranks, and partition, without a sort."""

from functools import cache
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda.card import read_card
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS, dtype_name
from gparray._core.dtypes import DType, to_dtype

_THREADS = 512
_BLOCKS_PER_PROCESSOR = 2
# The counts of a group of ranks take 40 KiB of shared memory.
_GROUP, _DIGIT_BITS = 5, 11
# A row is split only into parts of this length or more, since it then takes a launch for each pass.
_PART_LENGTH = 16384
# What a warp takes of a row that is partitioned.
_SEGMENT = 1024


@cache
def _select_kernel(dtype: DType) -> Any:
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
    kernel, jobs = _select_kernel(rows.dtype), count * -(-ranks.shape[1] // _GROUP)
    arguments = rows.data.ptr, ranks.data.ptr, found.data.ptr, length, ranks.shape[1]
    blocks = _BLOCKS_PER_PROCESSOR * read_card(rows.device.id).processors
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


@cache
def _partition_kernel(dtype: DType) -> Any:
    source = f"""{paste_headers(["partition"])}
using T = {dtype_name(to_dtype(dtype))};
extern "C" __global__ void __launch_bounds__({_THREADS})
gparray_partition(const T* values, const T* pivots, gp::int64 rows, gp::int64 length,
    gp::int64* ends, T* moved, gp::int64* columns) {{
  gp::partition<T, {_THREADS}, {_SEGMENT}>(values, pivots, ends, moved, columns, rows, length);
}}
"""
    return cupy.RawKernel(source, "gparray_partition", COMPILE_OPTIONS)


def partition(rows: Any, rank: int, gives_indices: bool) -> Any:
    (count, length), kernel = rows.shape, _partition_kernel(rows.dtype)
    pivots = select(rows, cupy.full((count, 1), rank, np.int64))
    warps = count * -(-length // _SEGMENT)
    blocks, arguments = -(-32 * warps // _THREADS), (rows.data.ptr, pivots.data.ptr, count, length)
    counts = cupy.empty(3 * warps, np.int64)
    kernel((blocks,), (_THREADS,), (*arguments, counts.data.ptr, 0, 0))
    ends, result = (
        counts.cumsum(),
        cupy.empty(rows.shape, np.int64 if gives_indices else rows.dtype),
    )
    outputs = (0, result.data.ptr) if gives_indices else (result.data.ptr, 0)
    kernel((blocks,), (_THREADS,), (*arguments, ends.data.ptr, *outputs))
    return result
