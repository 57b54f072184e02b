"""Runs the operations that a numerical library does."""

import math
from collections.abc import Sequence
from typing import Any

from gparray._core.shapes import MAX_BYTES
from gparray._core.strides import byte_span
from gparray._ops.library import MATMUL, Library
from gparray._runtime import profiling
from gparray._runtime.graph.evaluation import allocating
from gparray._runtime.graph.nodes import graph_of
from gparray._runtime.storage import Storage
from gparray._runtime.strided import Array, Strided, over


def call(routine: Library, operands: Sequence[Any]) -> list[Array]:
    """The operands are arrays on one device, and then options."""
    arrays: list[Any] = [each for each in operands if isinstance(each, Strided)]
    backend = arrays[0]._backend
    given = [(array._storage.for_reading(), array._layout) for array in arrays]
    arguments = routine, given, operands[len(arrays) :]
    results, nbytes = [], _result_bytes(routine, arrays)
    for layout, buffer in allocating(graph_of(backend), nbytes, backend.call, arguments):
        low, high = byte_span(layout.shape, layout.strides, layout.dtype.itemsize)
        results.append(over(Storage(backend, high - low, buffer), layout))
        results[-1]._is_scalar = not layout.shape
    if profiling.active:
        shared = any(array._storage.is_shared for array in arrays)
        read, written = _bytes_in(arrays), _bytes_in(results)
        profiling.record(backend.device, (routine.name,), read, written, shared)
    return results


def _bytes_in(arrays: Sequence[Array]) -> int:
    return sum(array.nbytes for array in arrays)


def _result_bytes(routine: Library, arrays: Sequence[Array]) -> int:
    """Roughly the most that the results take."""
    first, last = arrays[0], arrays[-1]
    if routine is MATMUL:
        return math.prod(first.shape[:-1]) * last.shape[-1] * first.dtype.itemsize
    return min(sum(map(_square_bytes, arrays)), MAX_BYTES)


def _square_bytes(x: Array) -> int:
    """A matrix may give a square one."""
    side = max(x.shape[-2:], default=1) ** min(len(x.shape), 2)
    return int(math.prod(x.shape[:-2]) * side * x.dtype.itemsize)
