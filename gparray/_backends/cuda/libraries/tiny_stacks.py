"""Solves and decomposes long stacks of tiny matrices, in one launch and with no scratch memory.

cuSOLVER pads each such matrix to 32 rows, or takes one call for each.
"""

from functools import cache
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._backends.cuda.codegen.tiny_stacks import TinyRoutine


def run(routine: TinyRoutine, stacks: list[Any]) -> tuple[Any, ...]:
    count = len(stacks[0])
    results = tuple(cupy.empty((count, *shape), dtype) for shape, dtype in routine.results())
    status = [cupy.zeros((), np.int32)] if routine.can_fail else []
    addresses = (*_addresses(stacks, 2), *_addresses(list(results), 3), *_addresses(status, 1))
    blocks = -(-count // limits.TINY_THREADS)
    _kernel(routine)((blocks,), (limits.TINY_THREADS,), (*addresses, count))
    if status and status[0].item():
        raise np.linalg.LinAlgError
    return results


def _addresses(arrays: list[Any], count: int) -> list[int]:
    """The arrays' addresses, and then null pointers up to this count."""
    return [x.data.ptr for x in arrays] + [0] * (count - len(arrays))


@cache
def _kernel(routine: TinyRoutine) -> Any:
    return cupy.RawKernel(routine.source(), routine.kernel_name, COMPILE_OPTIONS)
