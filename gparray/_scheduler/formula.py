"""Turns an operation and the forms of its operands into a Program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gparray._core.casting import SCALAR_DTYPES
from gparray._core.dtypes import INT64, DType
from gparray._core.program import Input, InputKind, Program, ProgramBuilder
from gparray._core.promotion import DEFAULT_DTYPES, OperandType
from gparray._core.shapes import Shape
from gparray._core.strides import Strides, broadcast_strides
from gparray._ops.elementwise import ASTYPE, Elementwise
from gparray._ops.reductions import Reduction
from gparray._ops.rules import Signature
from gparray._scheduler.forms import Along, ArrayForm, FusedForm, Iota, OperandForm, TableForm


class _Call(NamedTuple):
    name: str
    signature: Signature
    arguments: Sequence[Any]  # Calls, and the numbers of inputs.


class Formula:
    def __init__(self, operation: Elementwise, forms: Sequence[OperandForm]) -> None:
        self.inputs: list[Input] = []
        self.arrays: list[ArrayForm] = []
        self.shapes: list[Shape] = []
        self.scalar_classes: list[type] = []
        self.reduction: tuple[Reduction, Along] | None = None
        self._strided: list[ArrayForm | Iota] = []
        self._root = self._resolve(FusedForm(operation, tuple(forms)))
        self.dtype = self._root.signature.output

    def input_strides(self, shape: Shape) -> list[Strides]:
        """For the arrays and positions, broadcast to this shape."""
        return [
            (0,) * (len(shape) - len(form.weights)) + form.weights
            if isinstance(form, Iota)
            else broadcast_strides(form[0], form[1], shape)
            for form in self._strided
        ]

    def program(self, dtype: DType | None) -> Program:
        """With one output of this dtype, or with none."""
        builder = ProgramBuilder(tuple(self.inputs))
        result = self._emit(builder, self._root)
        return builder.finish() if dtype is None else builder.finish(builder.cast(result, dtype))

    def _resolve(self, form: FusedForm) -> _Call:
        operation = form.operation
        if isinstance(operation, Reduction):
            assert form.along is not None
            self.reduction = operation, form.along
        arguments, types = zip(*map(self._operand, form.operands))
        signature = operation.rule(operation.name, types)
        for operand, argument, wanted in zip(form.operands, arguments, signature.inputs):
            if isinstance(operand, type):
                self.inputs[argument] = Input("scalar", wanted)
        return _Call(operation.name, signature, arguments)

    def _operand(self, form: OperandForm) -> tuple[Any, OperandType]:
        if isinstance(form, FusedForm):
            call = self._resolve(form)
            return call, call.signature.output
        kind: InputKind
        if isinstance(form, type):
            kind, dtype = "scalar", SCALAR_DTYPES[form]
            self.scalar_classes.append(form)
        elif isinstance(form, TableForm):
            kind, dtype = "table", form.dtype
        elif isinstance(form, Iota):
            kind, dtype = "iota", INT64
            self._strided.append(form)
            self.shapes.append(form.shape)
        else:
            kind, dtype = "array", form[2]
            self._strided.append(form)
            self.arrays.append(form)
            self.shapes.append(form[0])
        self.inputs.append(Input(kind, dtype))
        weak = form if isinstance(form, type) and form in DEFAULT_DTYPES else None
        return len(self.inputs) - 1, weak or dtype

    def _emit(self, builder: ProgramBuilder, call: _Call) -> int:
        values = [
            builder.cast(self._emit(builder, each) if isinstance(each, _Call) else each, wanted)
            for each, wanted in zip(call.arguments, call.signature.inputs)
        ]
        # An output must be a step, so only an input is worth copying.
        if call.name == ASTYPE.name and (call is not self._root or values[0] >= len(self.inputs)):
            return builder.cast(values[0], call.signature.output)
        return builder.add(call.name, call.signature.output, *values)
