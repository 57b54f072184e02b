"""Operands other than arrays and numbers."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from gparray._backends.base import Backend
from gparray._core.casting import Scalar
from gparray._engine.forms import Along, FusedForm, OperandForm, Position, TableForm
from gparray._engine.strided import Strided
from gparray._ops.elementwise import Elementwise
from gparray._ops.reductions import Reduction


class Table:
    """An array's memory, reached at offsets in elements from its first one."""

    __slots__ = ("array", "backend")

    def __init__(self, array: Strided) -> None:
        self.array = array
        self.backend: Backend | None = array._storage.backend


class Fused:
    """An operation that runs inside the kernel of the one that takes it as an operand.

    The operands are on one device. After a reduction, all other operands are numbers.
    """

    __slots__ = ("along", "backend", "operands", "operation")

    def __init__(
        self, operation: Elementwise | Reduction, *operands: "Operand", along: Along | None = None
    ) -> None:
        self.operation, self.operands, self.along = operation, operands, along
        self.backend: Backend | None = None
        for operand in operands:
            if isinstance(operand, Strided):
                self.backend = operand._storage.backend
            elif isinstance(operand, (Fused, Table)):
                self.backend = operand.backend or self.backend


Operand: TypeAlias = Strided | Position | Table | Fused | Scalar


def sort_operands(
    operands: Sequence[Any], arrays: list[Strided], scalars: list[Scalar]
) -> list[OperandForm]:
    """The operands' forms. Their arrays and scalars are appended in the order of a recipe's."""
    forms: list[OperandForm] = []
    for operand in operands:
        if isinstance(operand, Strided):
            forms.append((operand._shape, operand._strides, operand._dtype))
            arrays.append(operand)
        elif (kind := type(operand)) is Position:
            forms.append(operand)
        elif kind is Fused:
            inner = tuple(sort_operands(operand.operands, arrays, scalars))
            forms.append(FusedForm(operand.operation, inner, operand.along))
        elif kind is Table:
            forms.append(TableForm(operand.array._dtype))
            arrays.append(operand.array)
        else:
            forms.append(kind)
            scalars.append(operand)
    return forms
