"""The forms by which specs know a call's operands."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._ops.elementwise import Elementwise
from gparray._ops.reductions import Reduction


@dataclass(frozen=True, slots=True)
class Iota:
    """An int64 operand without memory: the last indices of each element, times ``weights``."""

    weights: tuple[int, ...]
    shape: Shape = ()  # Broadcast with the other operands'.


class Along(NamedTuple):
    """The axes of a reduction or a scan."""

    axes: tuple[int, ...]
    keepdims: bool = False


class TableForm(NamedTuple):
    dtype: DType


class FusedForm(NamedTuple):
    operation: Elementwise | Reduction
    operands: tuple[Any, ...]  # Forms.
    along: Along | None = None


ArrayForm: TypeAlias = tuple[Shape, Strides, DType]
# All that a spec depends on: a scalar is known by its class alone.
OperandForm: TypeAlias = ArrayForm | Iota | TableForm | FusedForm | type
