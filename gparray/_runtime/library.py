"""Runs the operations that a numerical library does."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from gparray._core.strides import byte_span
from gparray._ops.library import MATMUL, Library
from gparray._runtime import profiling
from gparray._runtime.evaluation import allocating
from gparray._runtime.graph import graphs
from gparray._runtime.nodes import Node
from gparray._runtime.storage import Storage
from gparray._runtime.strided import Array, Strided, over


def call(routine: Library, operands: Sequence[Any]) -> list[Array]:
    """The operands are arrays on one device, and then options."""
    arrays = [each for each in operands if isinstance(each, Strided)]
    backend = arrays[0]._storage.backend
    given = [(array._storage.for_reading(), array._layout) for array in arrays]
    run = partial(backend.call, routine, given, operands[len(arrays) :])
    results = []
    for layout, buffer in allocating(graphs[backend], _result_bytes(routine, arrays), run):
        low, high = byte_span(layout.shape, layout.strides, layout.dtype.itemsize)
        results.append(over(Storage(backend, Node(high - low, buffer)), layout))
        results[-1]._is_scalar = not layout.shape
    if profiling.active:
        shared = any(array._storage.is_shared for array in arrays)
        read, written = _bytes_in(arrays), _bytes_in(results)
        profiling.record(backend.device, (routine.name,), read, written, shared)
    return results


def _bytes_in(arrays: Sequence[Strided]) -> int:
    return sum(math.prod(array._shape) * array._dtype.itemsize for array in arrays)


def _result_bytes(routine: Library, arrays: Sequence[Strided]) -> int:
    """Roughly the most that the results take."""
    first, last = arrays[0], arrays[-1]
    if routine is MATMUL:
        return math.prod(first._shape[:-1]) * last._shape[-1] * first._dtype.itemsize
    return sum(map(_square_bytes, arrays))


def _square_bytes(x: Strided) -> int:
    """A matrix may give a square one."""
    side = max(x._shape[-2:], default=1) ** min(len(x._shape), 2)
    return int(math.prod(x._shape[:-2]) * side * x._dtype.itemsize)
