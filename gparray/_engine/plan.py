"""Works out, once for each kind of call, its result's layout and the kernel that computes it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple, TypeAlias

from gparray._backends.base import Backend, Kernel
from gparray._core.casting import SCALAR_DTYPES
from gparray._core.dtypes import INT64, DType
from gparray._core.loop import simplify_loop
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._core.promotion import DEFAULT_DTYPES, OperandType, is_same_kind_cast
from gparray._core.shapes import Shape, broadcast_shapes, broadcasts_to, check_size
from gparray._core.strides import (
    Layout,
    Strides,
    broadcast_strides,
    dense_strides,
    distinct_bytes,
    memory_order,
)
from gparray._ops.elementwise import Elementwise
from gparray._ops.rules import Signature


@dataclass(frozen=True, slots=True)
class Position:
    """An int64 operand without memory: the last indices of each element, times ``weights``."""

    weights: tuple[int, ...]


ArrayForm: TypeAlias = tuple[Shape, Strides, DType]
# All that a plan depends on: a scalar is known by its class alone.
OperandForm: TypeAlias = ArrayForm | Position | type


class Plan(NamedTuple):
    layout: Layout
    kernel: Kernel | None  # None when there are no elements.
    scalar_dtypes: tuple[DType, ...]
    operations: tuple[str, ...]
    bytes_read: int
    bytes_written: int


@lru_cache(maxsize=4096)
def plan_result(operation: Elementwise, backend: Backend, *forms: OperandForm) -> Plan:
    """The plan for a call that makes a new array."""
    signature = operation.rule(operation.name, [_operand_type(form) for form in forms])
    arrays = [form for form in forms if isinstance(form, tuple)]
    shape = broadcast_shapes(operation.name, [form[0] for form in arrays])
    dtype = signature.output
    check_size(operation.name, shape, dtype.itemsize)
    order = memory_order(shape, [broadcast_strides(*form[:2], shape) for form in arrays])
    layout = Layout(shape, dense_strides(shape, dtype.itemsize, order), 0, dtype)
    return _plan(operation, backend, forms, signature, layout)


@lru_cache(maxsize=4096)
def plan_update(
    operation: Elementwise,
    backend: Backend,
    target: ArrayForm,
    any_cast: bool,
    *forms: OperandForm,
) -> Plan:
    """The plan for a call that stores its result in an existing array."""
    shape, strides, dtype = target
    signature = operation.rule(operation.name, [_operand_type(form) for form in forms])
    if not (any_cast or is_same_kind_cast(signature.output, dtype)):
        raise TypeError(
            f"in-place {operation.name} gives {signature.output}, which an array of {dtype} "
            "cannot hold; use the plain operator, or convert with astype first"
        )
    for form in forms:
        if isinstance(form, tuple) and not broadcasts_to(form[0], shape):
            raise ValueError(f"cannot write values of shape {form[0]} to an array of shape {shape}")
    return _plan(operation, backend, forms, signature, Layout(shape, strides, 0, dtype))


def _operand_type(form: OperandForm) -> OperandType:
    if isinstance(form, type):
        return form if form in DEFAULT_DTYPES else SCALAR_DTYPES[form]
    return INT64 if isinstance(form, Position) else form[2]


def _plan(
    operation: Elementwise,
    backend: Backend,
    forms: Sequence[OperandForm],
    signature: Signature,
    result: Layout,
) -> Plan:
    shape = result.shape
    inputs, strides, bytes_read = [], [], 0
    for form, wanted in zip(forms, signature.inputs):
        if isinstance(form, type):
            inputs.append(Input("scalar", wanted))
        elif isinstance(form, Position):
            inputs.append(Input("position", INT64))
            strides.append((0,) * (len(shape) - len(form.weights)) + form.weights)
        else:
            inputs.append(Input("array", form[2]))
            strides.append(broadcast_strides(form[0], form[1], shape))
            bytes_read += distinct_bytes(shape, strides[-1], form[2].itemsize)

    program = _program(operation, tuple(inputs), signature, result.dtype)
    size = math.prod(shape)
    loop = simplify_loop(shape, [*strides, result.strides])
    return Plan(
        result,
        backend.prepare(program, loop) if size else None,
        tuple(each.dtype for each in inputs if each.kind == "scalar"),
        tuple(step.operation for step in program.steps),
        bytes_read,
        size * result.dtype.itemsize,
    )


def _program(
    operation: Elementwise, inputs: tuple[Input, ...], signature: Signature, dtype: DType
) -> Program:
    builder = ProgramBuilder(inputs)
    arguments = [builder.cast(value, wanted) for value, wanted in enumerate(signature.inputs)]
    result = builder.add(operation.name, signature.output, *arguments)
    return builder.finish(builder.cast(result, dtype))
