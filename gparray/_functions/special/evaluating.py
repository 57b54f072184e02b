"""The three ways to run a special function: fused, in a library, or on the host."""

import math
import operator
from collections.abc import Sequence
from functools import reduce
from typing import Any

from gparray._backends.cpu.kernels import special as numpy_special
from gparray._backends.registry import HOST
from gparray._core import dtypes
from gparray._core.dtypes import DType
from gparray._core.promotion import common_dtype, promote
from gparray._core.shapes import broadcast_shapes
from gparray._core.strides import broadcast_strides, memory_order
from gparray._functions.arguments import host_copies
from gparray._functions.arguments.conversion import ArrayLike, as_result, convert, on_one_device
from gparray._functions.standard.creation import allocate, full
from gparray._functions.standard.data_types import operand_type
from gparray._functions.standard.manipulation import permute_dims, reshape
from gparray._ops import elementwise as ops
from gparray._ops import rules, special
from gparray._ops.elementwise import Elementwise
from gparray._runtime import Array, apply


class Arguments:
    """A call's arguments in double precision, and the dtype that SciPy gives its result."""

    def __init__(self, name: str, given: Sequence[ArrayLike], takes_complex: bool = False) -> None:
        backend, operands = on_one_device(name, given)
        self.types = list(map(operand_type, operands))
        rule = rules.SPECIAL if takes_complex else rules.REAL_SPECIAL
        self.dtype = rule(name, self.types).output
        self.arrays = [
            convert(x, _in_double(x.dtype))
            if isinstance(x, Array)
            else full((), x, dtype=_in_double(common_dtype([kind])), device=backend.device)
            for x, kind in zip(operands, self.types)
        ]
        broadcast_shapes(name, [x.shape for x in self.arrays])

    def result(self, x: Array) -> Array:
        return as_result(convert(x, self.dtype))

    def result_of_counts(self, x: Array, counts: tuple[int, ...]) -> Array:
        """As ``result``, but float64 if the arguments at ``counts`` are integers, as in SciPy."""
        is_exact = all(common_dtype([self.types[index]]) in dtypes.EXACT for index in counts)
        return as_result(x) if is_exact else self.result(x)


def _in_double(dtype: DType) -> DType:
    return promote(dtype, dtypes.FLOAT64)


def is_complex(name: str, *given: ArrayLike) -> bool:
    return common_dtype(map(operand_type, on_one_device(name, given)[1])) in dtypes.COMPLEX


def fused(record: Elementwise, *given: ArrayLike) -> Array:
    """Runs a function that has an elementwise operation of its own, and so can fuse."""
    backend, operands = on_one_device(record.name, given)
    if backend is HOST and record not in special.WITHOUT_SCIPY:
        numpy_special.load(record.name)  # If SciPy is missing, fail now and not at evaluation.
    return apply(record, *operands)


def fused_if_real(record: Elementwise, x: ArrayLike) -> Array:
    if is_complex(record.name, x):
        return on_host(record.name, "for complex input", x)
    return fused(record, x)


def call(name: str, *arrays: Array, counts: tuple[int, ...] = ()) -> Array:
    """Calls the device library's function on double-precision arrays.

    A NaN in any argument gives NaN. ``counts`` holds the indices of the arguments that are
    truncated to whole numbers.
    """
    shape = broadcast_shapes(name, [x.shape for x in arrays])
    order = memory_order(shape, [broadcast_strides(x.shape, x.strides, shape) for x in arrays])
    if 0 in shape:
        dtype = common_dtype(x.dtype for x in arrays)
        return allocate(name, shape, dtype, arrays[0]._backend)
    ready, invalid = [], []
    for index, x in enumerate(arrays):
        # Some of CuPy's functions ignore a NaN, or loop as many times as a huge or NaN count says.
        is_count = index in counts
        invalid.append(~(abs(x) < 2**31) if is_count else apply(ops.ISNAN, x))
        safe = apply(ops.WHERE, invalid[-1], 1, apply(ops.TRUNC, x) if is_count else x)
        ready.append(permute_dims(reshape(safe, (1,) * (len(shape) - x.ndim) + x.shape), order))
    (ordered,) = apply(special.routine(name, counts), *ready)
    result = permute_dims(ordered, [order.index(axis) for axis in range(len(shape))])
    nan: Any = complex(math.nan, math.nan) if result.dtype in dtypes.COMPLEX else math.nan
    return apply(ops.WHERE, reduce(operator.or_, invalid), nan, result)


def in_library(
    name: str, *given: ArrayLike, takes_complex: bool = False, counts: tuple[int, ...] = ()
) -> Array:
    """Converts the arguments, and calls CuPy's function on a GPU or SciPy's on ``cpu``."""
    arguments = Arguments(name, given, takes_complex)
    return arguments.result(call(name, *arguments.arrays, counts=counts))


def with_counts(name: str, counts: tuple[int, ...], *given: ArrayLike) -> Array:
    """As ``in_library``, for functions whose dtype follows ``Arguments.result_of_counts``."""
    arguments = Arguments(name, given)
    return arguments.result_of_counts(call(name, *arguments.arrays, counts=counts), counts)


def on_host(name: str, reason: str, *given: ArrayLike) -> Array:
    """Runs SciPy's function on the host. For GPU arrays it warns, and gives the reason."""
    arguments = Arguments(name, given, takes_complex=True)
    backend = arguments.arrays[0]._backend
    numpy_special.load(name)
    if backend is not HOST:
        host_copies.warn_of_copy(f"special.{name} runs on the host {reason}")
    result = call(name, *(convert(x, backend=HOST) for x in arguments.arrays))
    return convert(arguments.result(result), backend=backend)
