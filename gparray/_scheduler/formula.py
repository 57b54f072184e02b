"""Turns an operation and the forms of its operands into a Program."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from gparray._core.casting import SCALAR_DTYPES
from gparray._core.dtypes import INT64, DType
from gparray._core.program import Input, InputKind, Program, ProgramBuilder
from gparray._core.promotion import DEFAULT_DTYPES, OperandType
from gparray._ops.elementwise import ASTYPE, Elementwise
from gparray._ops.reductions import Reduction
from gparray._ops.rules import Signature
from gparray._scheduler.forms import Along, FusedForm, Iota, OperandForm, TableForm


class _Resolved(NamedTuple):
    name: str
    signature: Signature
    arguments: Sequence[Any]  # Resolved operations, and the numbers of inputs.


class Formula:
    """Applies the dtype rules to a call and its Fused operands. ``dtype`` is the result's."""

    def __init__(self, operation: Elementwise, forms: Sequence[OperandForm]) -> None:
        self.name = operation.name
        self.inputs: list[Input] = []
        self.reduction: tuple[Reduction, Along] | None = None
        self._root = self._resolve(FusedForm(operation, tuple(forms)))
        self.dtype = self._root.signature.output

    def program(self, dtype: DType | None) -> Program:
        """The call's Program, with one output of this dtype or with none."""
        builder = ProgramBuilder(tuple(self.inputs))
        result = self._emit(builder, self._root)
        return builder.finish() if dtype is None else builder.finish(builder.cast(result, dtype))

    def _resolve(self, form: FusedForm) -> _Resolved:
        operation = form.operation
        if isinstance(operation, Reduction):
            assert form.along is not None
            self.reduction = operation, form.along
        arguments, types = zip(*map(self._operand, form.operands))
        signature = operation.rule(operation.name, types)
        for operand, argument, wanted in zip(form.operands, arguments, signature.inputs):
            if isinstance(operand, type):
                self.inputs[argument] = Input("scalar", wanted)
        return _Resolved(operation.name, signature, arguments)

    def _operand(self, form: OperandForm) -> tuple[Any, OperandType]:
        if isinstance(form, FusedForm):
            call = self._resolve(form)
            return call, call.signature.output
        kind: InputKind
        if isinstance(form, type):
            kind, dtype = "scalar", SCALAR_DTYPES[form]
        elif isinstance(form, TableForm):
            kind, dtype = "table", form.dtype
        elif isinstance(form, Iota):
            kind, dtype = "iota", INT64
        else:
            kind, dtype = "array", form.dtype
        self.inputs.append(Input(kind, dtype))
        weak = form if isinstance(form, type) and form in DEFAULT_DTYPES else None
        return len(self.inputs) - 1, weak or dtype

    def _emit(self, builder: ProgramBuilder, call: _Resolved) -> int:
        values = [
            builder.cast(self._emit(builder, each) if isinstance(each, _Resolved) else each, wanted)
            for each, wanted in zip(call.arguments, call.signature.inputs)
        ]
        # An output must be a step, so only an input is worth copying.
        if call.name == ASTYPE.name and (call is not self._root or values[0] >= len(self.inputs)):
            return builder.cast(values[0], call.signature.output)
        return builder.add(call.name, call.signature.output, *values)
