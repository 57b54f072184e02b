"""Floating-point matrix products.

cupy.matmul follows CUPY_TF32, copies transposed or broadcast stacks, and widens stacks of float16,
so this calls cuBLAS itself.
"""

import math

import cupy
import numpy as np
from cupy.cuda import runtime

from gparray._backends.base import Buffer
from gparray._core import dtypes
from gparray._core.strides import Layout, dense_strides, leading_dimension

_CUDA_TYPES = {
    dtypes.FLOAT16: runtime.CUDA_R_16F,
    dtypes.BFLOAT16: runtime.CUDA_R_16BF,
    dtypes.FLOAT32: runtime.CUDA_R_32F,
    dtypes.FLOAT64: runtime.CUDA_R_64F,
    dtypes.COMPLEX64: runtime.CUDA_C_32F,
    dtypes.COMPLEX128: runtime.CUDA_C_64F,
}
# CUBLAS_DEFAULT_MATH with CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION, which CuPy lacks.
_FULL_PRECISION = 16


def _operand(buffer: Buffer, layout: Layout) -> tuple[int, tuple[int, ...]]:
    """Whether the matrices are transposed, and how cuBLAS finds them."""
    found = leading_dimension(layout)
    assert found is not None
    is_transposed, leading = found
    stride = layout.strides[0] // layout.dtype.itemsize if len(layout.shape) > 2 else 0
    return is_transposed, (buffer.ptr + layout.offset, _CUDA_TYPES[layout.dtype], leading, stride)


def multiply(a: tuple[Buffer, Layout], b: tuple[Buffer, Layout]) -> tuple[Layout, object]:
    cublas = cupy.cuda.cublas
    (*stack, rows, inner), columns, dtype = a[1].shape, b[1].shape[-1], a[1].dtype
    batch = math.prod(stack)
    memory = cupy.cuda.alloc(batch * rows * columns * dtype.itemsize)
    shape = (*stack, rows, columns)
    result = Layout(shape, dense_strides(shape, dtype.itemsize), 0, dtype)
    factors = np.array([1, 0], dtypes.widened(dtype))
    one = factors.ctypes.data
    is_double = dtypes.component_dtype(dtype) == dtypes.FLOAT64
    (a_transposed, a_place), (b_transposed, b_place) = _operand(*a), _operand(*b)

    handle = cupy.cuda.get_cublas_handle()
    previous = cublas.getMathMode(handle)
    cublas.setMathMode(handle, _FULL_PRECISION)
    try:
        # cuBLAS reads by columns, so it sees each matrix transposed, and is asked for b.T @ a.T.
        cublas.gemmStridedBatchedEx(
            *(handle, b_transposed, a_transposed, columns, rows, inner),
            *(one, *b_place, *a_place),
            *(one + factors.itemsize, memory.ptr, _CUDA_TYPES[dtype], columns, rows * columns),
            batch,
            cublas.CUBLAS_COMPUTE_64F if is_double else cublas.CUBLAS_COMPUTE_32F,
            cublas.CUBLAS_GEMM_DEFAULT,
        )
    finally:
        cublas.setMathMode(handle, previous)
    return result._replace(offset=memory.ptr), memory
