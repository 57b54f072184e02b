"""The launch and the source of ``kernels/row_sort.cuh``."""

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core.dtypes import DType

KERNEL_NAME = "gparray_sort_rows"
# So few blocks cannot fill the card, and each finishes sooner with a thread for every pair.
_FEW_BLOCKS, _MOST_THREADS = 64, limits.SORTED_TILE // 2


def row_sort_source(dtype: DType) -> str:
    element = dtype_name(dtype)
    return f"""{paste_headers(["row_sort"])}
extern "C" __global__ void __launch_bounds__({_MOST_THREADS})
{KERNEL_NAME}({element}* values, gp::int64* order, gp::int64 rows, gp::int64 length,
    gp::int64 width_bits) {{
  gp::sort_rows<{element}, {limits.SORTED_TILE}>(values, order, rows, length, width_bits);
}}
"""


def plan_row_sort(rows: int, length: int) -> tuple[int, int, tuple[int, int, int]]:
    """Returns the blocks, their threads, and the kernel's arguments after its two addresses."""
    width_bits = (length - 1).bit_length()
    blocks = -(-rows // (limits.SORTED_TILE >> width_bits))
    pairs = min((rows << width_bits) // 2, _MOST_THREADS)
    threads = max(pairs, limits.WARP_THREADS) if blocks <= _FEW_BLOCKS else limits.BLOCK_THREADS
    return blocks, threads, (rows, length, width_bits)
