"""The launch and the source of ``kernels/row_sort.cuh``."""

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core.dtypes import DType

KERNEL_NAME = "gparray_sort_rows"


def row_sort_source(dtype: DType) -> str:
    element, threads = dtype_name(dtype), limits.BLOCK_THREADS
    return f"""{paste_headers(["row_sort"])}
extern "C" __global__ void __launch_bounds__({threads})
{KERNEL_NAME}({element}* values, gp::int64* order, gp::int64 rows, gp::int64 length,
    gp::int64 width_bits) {{
  gp::sort_rows<{element}, {limits.SORTED_TILE}, {threads}>(
      values, order, rows, length, width_bits);
}}
"""


def plan_row_sort(rows: int, length: int) -> tuple[int, tuple[int, int, int]]:
    """Returns the number of blocks, and the kernel's arguments that follow its two addresses."""
    width_bits = (length - 1).bit_length()
    return -(-rows // (limits.SORTED_TILE >> width_bits)), (rows, length, width_bits)
