"""The source of the kernels in ``kernels/convolve.cuh``, and how their work is shared."""

from typing import NamedTuple

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core.dtypes import DType

KERNEL_NAME, MERGE_NAME = "gparray_convolve", "gparray_convolve_merge"


class Sharing(NamedTuple):
    """A block takes one tile of the results, and one part of the taps."""

    tiles: int
    parts: int
    part_length: int
    merging_blocks: int


def share_convolution(count: int, taps: int) -> Sharing:
    """Splits the taps only if ``count`` results are too few to fill the card."""
    tiles = -(-count // (limits.CONVOLVE_THREADS * limits.CONVOLVE_RUN))
    parts = max(min(limits.CONVOLVE_BLOCKS // tiles, taps // limits.CONVOLVE_PART_TAPS), 1)
    part_length = -(-taps // (parts * limits.CONVOLVE_CHUNK)) * limits.CONVOLVE_CHUNK
    return Sharing(tiles, -(-taps // part_length), part_length, -(-count // limits.WARP_THREADS))


def convolution_source(dtype: DType) -> str:
    threads, run, chunk = limits.CONVOLVE_THREADS, limits.CONVOLVE_RUN, limits.CONVOLVE_CHUNK
    return f"""{paste_headers(["convolve"])}
using T = {dtype_name(dtype)};
using Convolution = gp::Convolution<T, {threads}, {run}, {chunk}>;
extern "C" __global__ void __launch_bounds__({threads})
{KERNEL_NAME}(const T* signal, const T* taps, T* results, gp::int64 length, gp::int64 tap_count,
    gp::int64 before, gp::int64 count, gp::int64 part_length) {{
  __shared__ Convolution state;
  state.run(signal, taps, results, length, tap_count, before, count, part_length);
}}
extern "C" __global__ void __launch_bounds__({threads})
{MERGE_NAME}(const T* rows, T* results, gp::int64 count, gp::int64 parts) {{
  __shared__ Convolution state;
  state.merge(rows, results, count, parts);
}}
"""
