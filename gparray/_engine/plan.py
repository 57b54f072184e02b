"""Works out, once for each kind of call, its result's layout and the kernel that computes it."""

import math
from functools import lru_cache
from typing import NamedTuple

from gparray._backends.base import Backend, Kernel
from gparray._core.dtypes import DType
from gparray._core.loop import ordered_loop, simplify_loop, split_loop
from gparray._core.promotion import is_same_kind_cast
from gparray._core.shapes import Shape, broadcast_shapes, broadcasts_to, check_size
from gparray._core.strides import (
    Layout,
    Strides,
    broadcast_strides,
    dense_strides,
    distinct_bytes,
    memory_order,
)
from gparray._engine.formula import Formula
from gparray._engine.operands import ArrayForm, OperandForm
from gparray._ops.elementwise import SCATTER, Elementwise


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
    formula = Formula(operation, forms)
    shape, dtype = broadcast_shapes(operation.name, formula.shapes), formula.dtype
    kept, dropped = list(shape), set[int]()
    if formula.reduction and not formula.reduction[0].scan:
        axes, keepdims = formula.reduction[1]
        kept = [1 if axis in axes else extent for axis, extent in enumerate(shape)]
        dropped = set() if keepdims else set(axes)
    check_size(operation.name, tuple(kept), dtype.itemsize)
    strides = dense_strides(tuple(kept), dtype.itemsize, _input_order(formula, shape))
    shown = [axis for axis in range(len(shape)) if axis not in dropped]
    layout = Layout(tuple(kept[a] for a in shown), tuple(strides[a] for a in shown), 0, dtype)
    return _plan(formula, backend, shape, layout, broadcast_strides(tuple(kept), strides, shape))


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
    formula = Formula(operation, forms)
    if not (any_cast or is_same_kind_cast(formula.dtype, dtype)):
        raise TypeError(
            f"in-place {operation.name} gives {formula.dtype}, which an array of {dtype} "
            "cannot hold; use the plain operator, or convert with astype first"
        )
    for given in formula.shapes:
        if not broadcasts_to(given, shape):
            raise ValueError(f"cannot write values of shape {given} to an array of shape {shape}")
    return _plan(formula, backend, shape, Layout(shape, strides, 0, dtype), strides)


@lru_cache(maxsize=4096)
def plan_scatter(backend: Backend, *forms: OperandForm) -> Plan:
    """The plan for a call that writes to the table which is its first operand."""
    formula = Formula(SCATTER, forms)
    shape = broadcast_shapes(SCATTER.name, formula.shapes)
    return _plan(formula, backend, shape, Layout(shape, (), 0, formula.inputs[0].dtype), None)


def _input_order(formula: Formula, shape: Shape) -> list[int]:
    return memory_order(shape, [broadcast_strides(*form[:2], shape) for form in formula.arrays])


def _plan(
    formula: Formula, backend: Backend, shape: Shape, result: Layout, strides: Strides | None
) -> Plan:
    """``shape`` is that of all the work, and ``strides`` are the output's along it, if any."""
    program = formula.program(None if strides is None else result.dtype)
    inputs, size = formula.input_strides(shape), math.prod(shape)
    kernel: Kernel | None
    if not size:
        kernel = None
    elif strides is None:
        walked = range(len(shape)) if backend.writes_in_order else _input_order(formula, shape)
        kernel = backend.prepare(program, ordered_loop(shape, inputs, walked))
    elif formula.reduction is None:
        kernel = backend.prepare(program, simplify_loop(shape, [*inputs, strides]))
    else:
        record, (axes, _) = formula.reduction
        order = _input_order(formula, shape)
        swept = sorted(axes) if record.is_ordered else [axis for axis in order if axis in axes]
        kept = [axis for axis in order if axis not in axes]
        kernel = backend.prepare_sweep(program, split_loop(shape, [*inputs, strides], kept, swept))

    bytes_read = sum(
        distinct_bytes(shape, broadcast_strides(*form[:2], shape), form[2].itemsize)
        for form in formula.arrays
    )
    bytes_read += size * sum(
        step.dtype.itemsize for step in program.steps if step.operation == "gather"
    )
    return Plan(
        result,
        kernel,
        tuple(each.dtype for each in program.inputs if each.kind == "scalar"),
        tuple(step.operation for step in program.steps),
        bytes_read,
        math.prod(result.shape) * result.dtype.itemsize,
    )
