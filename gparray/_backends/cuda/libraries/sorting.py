"""Stable sorts along the last axis. CuPy's are fast for a vector, but ten times slower for rows."""

import math
from functools import cache
from typing import Any

import cupy
import numpy as np

from gparray._backends.base import Buffer
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.row_sort import KERNEL_NAME, plan_row_sort, row_sort_source
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._core.dtypes import BOOL, DType, to_dtype
from gparray._core.shapes import Shape
from gparray._core.strides import Layout


def sort_if_short(buffer: Buffer, layout: Layout) -> bool:
    """Sorts dense, short rows in place, with no CuPy array. False if ``sort`` must do it."""
    shape, _, offset, dtype = layout
    if shape[-1] > limits.SORTED_TILE or offset or dtype == BOOL:
        return False
    _sort_short(dtype, (math.prod(shape[:-1]), shape[-1]), buffer.ptr, 0)
    return True


def sort(x: Any, is_stable: bool) -> Any:
    rows = x.reshape(-1, x.shape[-1])
    if x.shape[-1] <= limits.SORTED_TILE:
        _sort_short(to_dtype(x.dtype), rows.shape, rows.data.ptr, 0)
    elif _goes_by_row(rows):
        for row in rows:
            row.sort()
    else:
        return cupy.take(x, _flat_order(rows)).reshape(x.shape)
    return x


def argsort(x: Any) -> Any:
    rows = x.reshape(-1, x.shape[-1])
    if x.shape[-1] <= limits.SORTED_TILE:
        order = cupy.empty(rows.shape, np.int64)
        _sort_short(to_dtype(x.dtype), rows.shape, rows.data.ptr, order.data.ptr)
    elif len(rows) == 1:
        order = cupy.argsort(rows[0])
    elif _goes_by_row(rows):
        order = cupy.empty(rows.shape, np.int64)
        for row, target in zip(rows, order):
            target[...] = cupy.argsort(row)
    else:
        order = _flat_order(rows) % x.shape[-1]
    return order.reshape(x.shape)


def _goes_by_row(rows: Any) -> bool:
    return len(rows) <= limits.FEW_SORTED_ROWS or bool(rows.shape[1] >= limits.LONG_SORTED_ROW)


def _flat_order(rows: Any) -> Any:
    """Gives the flat indices that sort each row, by sorting on value and then stably on row."""
    order = cupy.argsort(rows.ravel())
    row_numbers = (order // rows.shape[1]).astype(np.min_scalar_type(len(rows) - 1))
    return cupy.take(order, cupy.argsort(row_numbers))


@cache
def _kernel(dtype: DType) -> Any:
    return cupy.RawKernel(row_sort_source(dtype), KERNEL_NAME, COMPILE_OPTIONS)


def _sort_short(dtype: DType, shape: Shape, values: int, order: int) -> None:
    """Takes the addresses of the rows, and of room for their sorting indices or else 0."""
    blocks, threads, sizes = plan_row_sort(*shape)
    _kernel(dtype)((blocks,), (threads,), (values, order, *sizes))
