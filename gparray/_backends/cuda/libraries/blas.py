"""Floating-point matrix products.

cupy.matmul follows CUPY_TF32, copies transposed or broadcast stacks, and widens stacks of float16,
so this calls cuBLAS itself.
"""

import math
from functools import cache, lru_cache
from typing import NamedTuple

import cupy
import numpy as np
from cupy.cuda import runtime

from gparray._backends.base import Buffer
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


class _Product(NamedTuple):
    """The arguments of a cuBLAS product that depend only on the operands' layouts.

    cuBLAS reads by columns, so it sees each matrix transposed, and is asked for b.T @ a.T.
    """

    result: Layout
    nbytes: int
    extents: tuple[int, ...]  # The two transposition flags, and then the three extents.
    a_layout: tuple[int, ...]
    b_layout: tuple[int, ...]
    rest: tuple[int, ...]  # The arguments that follow the result's address.


@cache
def _factors(dtype: DType) -> tuple[int, int, object]:
    """Returns the addresses of cuBLAS's alpha = 1 and beta = 0, and the array that holds them."""
    factors = np.array([1, 0], dtypes.widened(dtype))
    return factors.ctypes.data, factors.ctypes.data + factors.itemsize, factors


def _operand(shape: Shape, strides: Strides, dtype: DType) -> tuple[int, tuple[int, ...]]:
    """Returns the transposition flag, and the CUDA type, leading dimension and batch stride."""
    found = leading_dimension(shape, strides, dtype.itemsize)
    assert found is not None
    is_transposed, leading = found
    stride = strides[0] // dtype.itemsize if len(shape) > 2 else 0
    return is_transposed, (_CUDA_TYPES[dtype], leading, stride)


@lru_cache(maxsize=1024)
def _plan(a: tuple[Shape, Strides], b: tuple[Shape, Strides], dtype: DType) -> _Product:
    cublas = cupy.cuda.cublas
    (*stack, rows, inner), columns = a[0], b[0][-1]
    (a_transposed, a_layout), (b_transposed, b_layout) = _operand(*a, dtype), _operand(*b, dtype)
    is_double = dtypes.component_dtype(dtype) == dtypes.FLOAT64
    precision = cublas.CUBLAS_COMPUTE_64F if is_double else cublas.CUBLAS_COMPUTE_32F
    return _Product(
        *dense_layout((*stack, rows, columns), dtype),
        (b_transposed, a_transposed, columns, rows, inner),
        a_layout,
        b_layout,
        (
            _CUDA_TYPES[dtype],
            columns,
            rows * columns,
            math.prod(stack),
            precision,
            cublas.CUBLAS_GEMM_DEFAULT,
        ),
    )


def multiply(a: tuple[Buffer, Layout], b: tuple[Buffer, Layout]) -> tuple[Layout, Buffer]:
    cublas, dtype = cupy.cuda.cublas, a[1].dtype
    product = _plan(a[1][:2], b[1][:2], dtype)
    memory, (one, zero, _) = cupy.cuda.alloc(product.nbytes), _factors(dtype)
    handle = cupy.cuda.get_cublas_handle()
    previous = cublas.getMathMode(handle)
    cublas.setMathMode(handle, _FULL_PRECISION)
    try:
        cublas.gemmStridedBatchedEx(
            *(handle, *product.extents, one),
            *(b[0].ptr + b[1].offset, *product.b_layout),
            *(a[0].ptr + a[1].offset, *product.a_layout),
            *(zero, memory.ptr, *product.rest),
        )
    finally:
        cublas.setMathMode(handle, previous)
    return product.result, memory
