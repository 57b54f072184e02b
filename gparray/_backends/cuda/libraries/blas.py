"""Floating-point matrix products.

cupy.matmul follows CUPY_TF32, copies transposed or broadcast stacks, and widens stacks of float16,
so this calls cuBLAS itself.
"""

from functools import cache, lru_cache
from typing import NamedTuple

import cupy
import numpy as np
from cupy.cuda import alloc, get_cublas_handle, runtime

from gparray._backends.base import Buffer, Matrix, Multiplier
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import Layout, Strides, dense_layout, leading_dimension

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


class Product(NamedTuple):
    """The product of operands with given layouts."""

    run: Multiplier
    result: Layout
    nbytes: int


@cache
def _factors(dtype: DType) -> tuple[int, int, object]:
    """Returns the addresses of cuBLAS's alpha = 1 and beta = 0, and the array that holds them."""
    factors = np.array([1, 0], dtypes.widened(dtype))
    return factors.ctypes.data, factors.ctypes.data + factors.itemsize, factors


def _operand(shape: Shape, strides: Strides, dtype: DType) -> tuple[int, tuple[int, ...]]:
    """Returns the transposition flag, and the CUDA type, leading dimension and any batch stride."""
    found = leading_dimension(shape, strides, dtype.itemsize)
    assert found is not None
    is_transposed, leading = found
    batch_strides = [stride // dtype.itemsize for stride in strides[:-2]]
    return is_transposed, (_CUDA_TYPES[dtype], leading, *batch_strides)


@lru_cache(maxsize=1024)
def plan_product(a: Matrix, b: Matrix, dtype: DType) -> Product:
    """The operands are two matrices, or two stacks of one length."""
    cublas = cupy.cuda.cublas  # CuPy loads it on first use.
    (*stack, rows, inner), columns = a[0], b[0][-1]
    (a_transposed, a_layout), (b_transposed, b_layout) = _operand(*a, dtype), _operand(*b, dtype)
    is_double = dtypes.component_dtype(dtype) == dtypes.FLOAT64
    precision = cublas.CUBLAS_COMPUTE_64F if is_double else cublas.CUBLAS_COMPUTE_32F
    one, zero, _ = _factors(dtype)
    function = cublas.gemmStridedBatchedEx if stack else cublas.gemmEx
    get_mode, set_mode = cublas.getMathMode, cublas.setMathMode
    # cuBLAS reads by columns, so it sees each matrix transposed, and is asked for b.T @ a.T.
    extents = (b_transposed, a_transposed, columns, rows, inner, one)
    batch = (rows * columns, *stack) if stack else ()
    rest = (_CUDA_TYPES[dtype], columns, *batch, precision, cublas.CUBLAS_GEMM_DEFAULT)

    def run(a_address: int, b_address: int, result: int) -> None:
        handle = get_cublas_handle()
        previous = get_mode(handle)
        set_mode(handle, _FULL_PRECISION)
        try:
            function(
                handle, *extents, b_address, *b_layout, a_address, *a_layout, zero, result, *rest
            )
        finally:
            set_mode(handle, previous)

    return Product(run, *dense_layout((*stack, rows, columns), dtype))


def multiply(a: tuple[Buffer, Layout], b: tuple[Buffer, Layout]) -> tuple[Layout, Buffer]:
    (a_buffer, a_layout), (b_buffer, b_layout) = a, b
    run, result, nbytes = plan_product(a_layout[:2], b_layout[:2], a_layout.dtype)
    memory = alloc(nbytes)
    run(a_buffer.ptr + a_layout.offset, b_buffer.ptr + b_layout.offset, memory.ptr)
    return result, memory
