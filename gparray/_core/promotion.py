"""Type promotion: the standard's table, NumPy 2's mixed kinds, and the narrow floats."""

from collections.abc import Iterable
from functools import reduce
from typing import TypeAlias

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import DType

# A dtype, or a Python number's class. Such a number is weak: it adapts to the other operands.
OperandType: TypeAlias = DType | type

DEFAULT_DTYPES: dict[type, DType] = {
    bool: dtypes.BOOL,
    int: dtypes.INT64,
    float: dtypes.FLOAT64,
    complex: dtypes.COMPLEX128,
}


def promote(first: DType, second: DType) -> DType:
    if first == second:
        return first
    if second in dtypes.NARROW:
        first, second = second, first
    if first in dtypes.NARROW:
        if second in dtypes.EXACT and second.itemsize == 1:
            return first
        if second in dtypes.NARROW:
            return dtypes.FLOAT32
        first = dtypes.FLOAT32
    return dtypes.to_dtype(np.promote_types(first, second))


def _promote_weak(dtype: DType, number: type) -> DType:
    if number is complex and dtype in dtypes.FLOATING:
        return promote(dtype, dtypes.COMPLEX64)
    if number is bool or dtype in dtypes.FLOATING or (number is int and dtype in dtypes.INTEGRAL):
        return dtype
    return DEFAULT_DTYPES[number]


def common_dtype(types: Iterable[OperandType]) -> DType:
    strong: list[DType] = []
    weak: list[type] = []
    for each in types:
        if isinstance(each, type):
            weak.append(each)
        else:
            strong.append(each)
    # Floats go first, so that the result does not depend on the order of mixed integers.
    strong.sort(key=lambda dtype: dtype not in dtypes.FLOATING)
    return reduce(_promote_weak, weak, reduce(promote, strong, dtypes.BOOL))


def is_same_kind_cast(source: DType, target: DType) -> bool:
    """Whether NumPy's "same_kind" rule, which in-place operators follow, allows this cast."""
    kinds = (dtypes.BOOLEAN, dtypes.UNSIGNED, dtypes.SIGNED, dtypes.REAL_FLOATING, dtypes.COMPLEX)
    rank = {dtype: place for place, kind in enumerate(kinds) for dtype in kind}
    return rank[source] <= rank[target]
