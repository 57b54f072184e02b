"""Describes a call's operands by their kinds and dtypes, which is all that fixes its Program."""

from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from gparray._core.dtypes import DType
from gparray._core.shapes import Shape
from gparray._ops.elementwise import Elementwise
from gparray._ops.reductions import Reduction


@dataclass(frozen=True, slots=True)
class Iota:
    """An int64 operand without memory: the sum of each element's last indices times ``weights``."""

    weights: tuple[int, ...]
    shape: Shape = ()  # Broadcast with the other operands'.


class Along(NamedTuple):
    """The axes of a reduction or a scan."""

    axes: tuple[int, ...]
    keepdims: bool = False


class ArrayForm(NamedTuple):
    dtype: DType


class TableForm(NamedTuple):
    dtype: DType


class FusedForm(NamedTuple):
    operation: Elementwise | Reduction
    operands: tuple[Any, ...]  # Forms.
    along: Along | None = None


# A number is described by its class.
OperandForm: TypeAlias = ArrayForm | Iota | TableForm | FusedForm | type
