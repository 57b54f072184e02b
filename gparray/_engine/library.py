"""Runs the operations that a numerical library does."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

from gparray._engine import profiling
from gparray._engine.evaluation import allocating
from gparray._engine.execute import ArrayT
from gparray._engine.graph import graphs
from gparray._engine.strided import Strided
from gparray._ops.library import Library


def call(array_class: type[ArrayT], routine: Library, operands: Sequence[Any]) -> list[ArrayT]:
    """The operands are arrays on one device, and then options."""
    arrays = [each for each in operands if isinstance(each, Strided)]
    backend = arrays[0]._storage.backend
    given = [(array._storage.for_reading(), array._layout) for array in arrays]
    run = partial(backend.call, routine, given, operands[len(arrays) :])
    results = [
        array_class._adopt(backend, layout, owner, is_read_only=False, is_shared=False)
        for layout, owner in allocating(graphs[backend], sum(map(_result_bytes, arrays)), run)
    ]
    if profiling.active:
        shared = any(array._storage.is_shared for array in arrays)
        read, written = _bytes_in(arrays), _bytes_in(results)
        profiling.record(backend.device, (routine.name,), read, written, shared)
    return results


def _bytes_in(arrays: Sequence[Strided]) -> int:
    return sum(math.prod(array._shape) * array._dtype.itemsize for array in arrays)


def _result_bytes(x: Strided) -> int:
    """Roughly the most that this operand can lead to: a matrix may give a square one."""
    side = max(x._shape[-2:], default=1) ** min(len(x._shape), 2)
    return int(math.prod(x._shape[:-2]) * side * x._dtype.itemsize)
