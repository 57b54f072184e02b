"""The operations of ``_ops/library.py``, in NVIDIA's libraries, over views of our memory."""

from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, cast

import cupy
import numpy as np

from gparray._backends.base import Buffer
from gparray._backends.cuda import limits
from gparray._backends.cuda.libraries import (
    binning,
    blas,
    convolution,
    eigen,
    fourier,
    scatter_add,
    selection,
    solvers,
    sorting,
    triangular,
)
from gparray._core import dtypes
from gparray._core.dtypes import DType, to_dtype
from gparray._core.strides import Layout, byte_span
from gparray._ops import library as ops
from gparray._ops.special import SpecialRoutine


def call(
    routine: ops.Library, arrays: Sequence[tuple[Buffer, Layout]], options: Sequence[Any]
) -> list[tuple[Layout, Buffer]]:
    if routine is ops.MATMUL and arrays[0][1].dtype in dtypes.FLOATING:
        return [blas.multiply(*arrays)]
    if routine is ops.SORT and sorting.sort_if_short(*arrays[0]):
        return [arrays[0][::-1]]
    views = [
        cupy.ndarray(shape, dtype, cast(Any, buffer) + offset, strides)
        for buffer, (shape, strides, offset, dtype) in arrays
    ]
    # CuPy's kernels take the byte of a bool to be 0 or 1.
    views = [x.view(np.uint8) != 0 if x.dtype == dtypes.BOOL else x for x in views]
    results = _function(routine)(*views, *options)
    return list(map(_own, results if isinstance(results, tuple) else [results]))


def _own(x: Any) -> tuple[Layout, Buffer]:
    """Wraps a CuPy result as a buffer, without a copy."""
    low, _ = byte_span(x.shape, x.strides, x.itemsize)
    return Layout(x.shape, x.strides, -low, to_dtype(x.dtype)), x.data + low if low else x.data


def _function(routine: ops.Library) -> Callable[..., Any]:
    if isinstance(routine, SpecialRoutine):
        return partial(_special, routine.name)
    if routine in _SOLVERS:
        return partial(solvers.solve, routine.name, _SOLVERS[routine])
    return _FUNCTIONS[routine]


def _special(name: str, *arrays: Any) -> Any:
    from cupyx.scipy import special  # This is slow, and imports SciPy where it is installed.

    return getattr(special, name)(*arrays)


def can_multiply(dtype: DType, batch: int, rows: int, inner: int, columns: int) -> bool:
    if dtype in dtypes.FLOATING:
        return max(batch, rows, inner, columns) < limits.BLAS_EXTENT_LIMIT
    largest = batch * max(rows * inner, inner * columns, rows * columns)
    return largest < limits.BLAS_EXTENT_LIMIT and rows <= limits.INTEGER_PRODUCT_ROWS


@cache
def can_call(routine: ops.Library) -> bool:
    if routine not in (ops.EIG, ops.EIGVALS):
        return True
    from cupyx.cusolver import check_availability  # This loads cuSOLVER.

    return bool(check_availability("geev"))


def _one_by_one_if_needed(function: Callable[..., Any], x: Any, *options: Any) -> Any:
    """Calls a solver on a stack, and on each matrix in turn if that fails.

    For stacks CuPy uses Jacobi's method, which may not converge where its method for one does.
    """
    try:
        return function(x, *options)
    except np.linalg.LinAlgError:
        if x.ndim == 2:
            raise
    results = [function(matrix, *options) for matrix in x]
    if isinstance(results[0], tuple):
        return tuple(map(cupy.stack, zip(*results)))
    return cupy.stack(results)


def _svdvals(x: Any) -> Any:
    return cupy.linalg.svd(x, compute_uv=False)


def _eigh(x: Any) -> Any:
    if eigen.is_small(x):
        return eigen.decompose(x, has_vectors=True)
    return _one_by_one_if_needed(cupy.linalg.eigh, x)


def _eigvalsh(x: Any) -> Any:
    if eigen.is_small(x):
        return eigen.decompose(x, has_vectors=False)
    return _one_by_one_if_needed(cupy.linalg.eigvalsh, x)


_FUNCTIONS: dict[ops.Library, Callable[..., Any]] = {
    ops.SOLVE_TRIANGULAR: triangular.solve_rows,
    ops.MATMUL: cupy.matmul,
    ops.CONVOLVE: convolution.convolve,
    ops.SORT: sorting.sort,
    ops.ARGSORT: sorting.argsort,
    ops.SELECT: selection.select,
    ops.PARTITION: selection.partition,
    ops.COUNT: binning.count,
    ops.SCATTER_ADD: scatter_add.scatter_add,
    ops.SCATTER_EXTREME: binning.scatter_extreme,
    ops.HISTOGRAM: binning.histogram,
    ops.FFT: fourier.fft,
    ops.RFFT: fourier.rfft,
    ops.IRFFT: fourier.irfft,
}
_SOLVERS: dict[ops.Library, Callable[..., Any]] = {
    ops.CHOLESKY: cupy.linalg.cholesky,
    ops.INV: cupy.linalg.inv,
    ops.SOLVE: cupy.linalg.solve,
    ops.SLOGDET: cupy.linalg.slogdet,
    ops.QR: cupy.linalg.qr,
    ops.SVD: partial(_one_by_one_if_needed, cupy.linalg.svd),
    ops.SVDVALS: partial(_one_by_one_if_needed, _svdvals),
    ops.EIGH: _eigh,
    ops.EIGVALSH: _eigvalsh,
    ops.EIG: cupy.linalg.eig,
    ops.EIGVALS: cupy.linalg.eigvals,
}
