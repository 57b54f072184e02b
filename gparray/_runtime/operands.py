"""Operands other than arrays and numbers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

from gparray._backends.base import Backend
from gparray._core.casting import SCALAR_DTYPES, Scalar
from gparray._ops.elementwise import Elementwise
from gparray._ops.reductions import Reduction
from gparray._runtime.strided import Strided
from gparray._scheduler.forms import Along, FusedForm, Iota, OperandForm, TableForm


class Table:
    """An array's memory, reached at offsets in elements from its first one."""

    __slots__ = ("array",)

    def __init__(self, array: Strided) -> None:
        self.array = array


class Fused:
    """An operation that is part of the call which takes it as an operand, even with fusion off.

    The operands are on one device. After a reduction, all other operands are numbers.
    """

    __slots__ = ("along", "operands", "operation")

    def __init__(
        self, operation: Elementwise | Reduction, *operands: "Operand", along: Along | None = None
    ) -> None:
        self.operation, self.operands, self.along = operation, operands, along

    @property
    def backend(self) -> Backend:
        arrays: list[Strided] = []
        sort_operands(self.operands, [], arrays, [])
        return arrays[0]._storage.backend


@dataclass(frozen=True, eq=False, slots=True)
class Composite:
    """An operation on one array, whose steps depend only on that array's form and some options."""

    name: str
    # Takes the name, the array and the options. Equal options must mean the same.
    build: Callable[..., Fused]


Operand: TypeAlias = Strided | Iota | Table | Fused | Scalar


class UnreadyError(Exception):
    """Operands must first become arrays and plain numbers, on one device."""


def sort_operands(
    operands: Sequence[Any], forms: list[OperandForm], arrays: list[Strided], numbers: list[Scalar]
) -> None:
    """Appends the operands' forms, and their arrays and numbers in the order of a spec's."""
    for operand in operands:
        if (kind := type(operand)) in SCALAR_DTYPES:
            forms.append(kind)
            numbers.append(operand)
        elif isinstance(operand, Strided):
            forms.append((operand._shape, operand._strides, operand._dtype))
            if arrays and operand._storage.backend is not arrays[0]._storage.backend:
                raise UnreadyError
            arrays.append(operand)
        elif kind is Fused:
            inner: list[OperandForm] = []
            sort_operands(operand.operands, inner, arrays, numbers)
            forms.append(FusedForm(operand.operation, tuple(inner), operand.along))
        elif kind is Iota:
            forms.append(operand)
        elif kind is Table:
            forms.append(TableForm(operand.array._dtype))
            arrays.append(operand.array)
        else:
            raise UnreadyError
