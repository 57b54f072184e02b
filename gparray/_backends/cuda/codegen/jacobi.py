"""The source of the kernel in ``kernels/jacobi.cuh``."""

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import dtype_name
from gparray._core.dtypes import DType

KERNEL_NAME = "gparray_eigh"


def jacobi_source(dtype: DType) -> str:
    element, side, threads = dtype_name(dtype), limits.JACOBI_SIDE, limits.JACOBI_THREADS
    return f"""{paste_headers(["jacobi"])}
static_assert(sizeof(gp::Jacobi<{side}>) <= {limits.JACOBI_SHARED_BYTES}, "too little memory");
extern __shared__ gp::Jacobi<{side}> state[];
extern "C" __global__ void __launch_bounds__({threads})
{KERNEL_NAME}(const {element}* matrix, {element}* values, {element}* vectors, gp::int64 n) {{
  gp::eigh<{element}, {side}, {threads}>(*state, matrix, values, vectors, n);
}}
"""
