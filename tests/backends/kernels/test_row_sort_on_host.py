"""The kernel for short rows, built by the host compiler, sorts as NumPy does."""

import ctypes

import numpy as np

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.row_sort import KERNEL_NAME, plan_row_sort, row_sort_source
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core import dtypes
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.support import assert_same_values, each_dtype, sample_operands


@each_dtype({dtypes.BOOL, dtypes.INT64, dtypes.FLOAT32, dtypes.COMPLEX128})
def test_kernel_agrees_with_numpy(dtype, tmp_path):
    entry = f"""
extern "C" __attribute__((visibility("default")))
void entry({dtype_name(dtype)}* values, gp::int64* order, int blocks, int threads,
           int rows, int length, int bits) {{
  run_grid(blocks, 1, threads, [&] {{ {KERNEL_NAME}(values, order, rows, length, bits); }});
}}"""
    library = compile_library(
        BLOCKS_PRELUDE + row_sort_source(dtype) + entry, str(tmp_path / "a.so")
    )
    for shape in ((5, 1), (700, 3), (33, 64), (34_000, 3), (3, 1000), (2, limits.SORTED_TILE)):
        given = np.random.default_rng(0).choice(*sample_operands(dtype), shape)
        values, order = given.copy(), np.full(shape, -1)
        blocks, threads, sizes = plan_row_sort(*shape)
        for target in (ctypes.c_void_p(order.ctypes.data), None):
            library.entry(ctypes.c_void_p(values.ctypes.data), target, blocks, threads, *sizes)
        assert_same_values(order, np.argsort(given, stable=True))
        assert_same_values(values, np.take_along_axis(given, order, -1))
    assert ".ftz" not in compile_source(row_sort_source(dtype), "sm_90")
