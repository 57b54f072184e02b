"""Decomposes a small symmetric matrix in one launch, where cuSOLVER takes many and then waits."""

from functools import cache
from typing import Any

import cupy

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.jacobi import KERNEL_NAME, jacobi_source
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._core.dtypes import DType, to_dtype


def is_small(x: Any) -> bool:
    return bool(x.ndim == 2 and x.dtype.kind == "f" and len(x) <= limits.JACOBI_SIDE)


def decompose(x: Any, *, has_vectors: bool) -> Any:
    """The eigenvalues, or a tuple of them and the eigenvectors."""
    values = cupy.empty(len(x), x.dtype)
    vectors = cupy.empty(x.shape, x.dtype, order="F") if has_vectors else None
    _kernel(to_dtype(x.dtype), x.device.id)(
        (1,),
        (limits.JACOBI_THREADS,),
        (x.data.ptr, values.data.ptr, 0 if vectors is None else vectors.data.ptr, len(x)),
        shared_mem=limits.JACOBI_SHARED_BYTES,
    )
    return values if vectors is None else (values, vectors)


@cache
def _kernel(dtype: DType, device_index: int) -> Any:
    kernel = cupy.RawKernel(jacobi_source(dtype), KERNEL_NAME, COMPILE_OPTIONS)
    kernel.max_dynamic_shared_size_bytes = limits.JACOBI_SHARED_BYTES  # This holds for one device.
    return kernel
