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
    """cuBLAS reads by columns, so it sees each matrix transposed, and is asked for b.T @ a.T."""

    result: Layout
    nbytes: int
    extents: tuple[int, ...]  # With the two flags that say whether an operand is transposed.
    a_place: tuple[int, ...]
    b_place: tuple[int, ...]
    rest: tuple[int, ...]


@cache
def _factors(dtype: DType) -> tuple[int, int, object]:
    """The addresses of a one and a zero, and their owner."""
    factors = np.array([1, 0], dtypes.widened(dtype))
    return factors.ctypes.data, factors.ctypes.data + factors.itemsize, factors


def _operand(shape: Shape, strides: Strides, dtype: DType) -> tuple[int, tuple[int, ...]]:
    """Whether the matrices are transposed, and how cuBLAS finds them."""
    found = leading_dimension(shape, strides, dtype.itemsize)
    assert found is not None
    is_transposed, leading = found
    stride = strides[0] // dtype.itemsize if len(shape) > 2 else 0
    return is_transposed, (_CUDA_TYPES[dtype], leading, stride)


@lru_cache(maxsize=1024)
def _plan(a: tuple[Shape, Strides], b: tuple[Shape, Strides], dtype: DType) -> _Product:
    cublas = cupy.cuda.cublas
    (*stack, rows, inner), columns = a[0], b[0][-1]
    (a_transposed, a_place), (b_transposed, b_place) = _operand(*a, dtype), _operand(*b, dtype)
    is_double = dtypes.component_dtype(dtype) == dtypes.FLOAT64
    precision = cublas.CUBLAS_COMPUTE_64F if is_double else cublas.CUBLAS_COMPUTE_32F
    return _Product(
        *dense_layout((*stack, rows, columns), dtype),
        (b_transposed, a_transposed, columns, rows, inner),
        a_place,
        b_place,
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
            *(b[0].ptr + b[1].offset, *product.b_place, a[0].ptr + a[1].offset, *product.a_place),
            *(zero, memory.ptr, *product.rest),
        )
    finally:
        cublas.setMathMode(handle, previous)
    return product.result, memory
