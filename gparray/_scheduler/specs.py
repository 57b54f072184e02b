"""Works out, once for each kind of call, its result's layout and the steps that compute it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from gparray._core.encoding import encoder
from gparray._core.program import Program
from gparray._core.promotion import is_same_kind_cast
from gparray._core.shapes import Shape, broadcast_shapes, broadcasts_to, check_size
from gparray._core.strides import (
    Layout,
    Strides,
    broadcast_strides,
    byte_span,
    dense_strides,
    memory_order,
)
from gparray._ops.elementwise import COPY, SCATTER, Elementwise
from gparray._ops.reductions import Reduction
from gparray._scheduler import limits
from gparray._scheduler.forms import ArrayForm, OperandForm
from gparray._scheduler.formula import Formula


@dataclass(frozen=True, eq=False, slots=True)
class OpSpec:
    """A call, but for its arrays' memory and its scalars' values."""

    program: Program
    scalar_count: int
    encode: Callable[..., list[bytes]]
    tables: tuple[int, ...]  # Their places among the arrays. They must be in memory.
    layout: Layout  # The result's, in a buffer of its own.
    form: ArrayForm
    nbytes: int
    # All the work, without the axes of extent 1. The next three lie along it.
    shape: Shape
    input_strides: tuple[Strides, ...]  # Of the arrays and positions.
    output_strides: Strides | None
    swept: tuple[int, ...]
    reduction: Reduction | None
    is_empty: bool
    is_copy: bool  # Of one array or number, with no cast.
    # Scans and steps on tables run at once, and in a kernel with one result.
    is_barrier: bool
    # The result goes into the memory of one more operand, the last.
    is_in_place: bool
    weight: int  # Towards the cap on a graph's size.


@lru_cache(maxsize=4096)
def result_spec(operation: Elementwise, *forms: OperandForm) -> OpSpec:
    """For a call that makes a new array."""
    formula = Formula(operation, forms)
    shape, dtype = broadcast_shapes(operation.name, formula.shapes), formula.dtype
    kept, dropped = list(shape), set[int]()
    if formula.reduction and not formula.reduction[0].scan:
        axes, keepdims = formula.reduction[1]
        kept = [1 if axis in axes else extent for axis, extent in enumerate(shape)]
        dropped = set() if keepdims else set(axes)
    check_size(operation.name, tuple(kept), dtype.itemsize)
    order = memory_order(shape, [broadcast_strides(*form[:2], shape) for form in formula.arrays])
    strides = dense_strides(tuple(kept), dtype.itemsize, order)
    shown = [axis for axis in range(len(shape)) if axis not in dropped]
    layout = Layout(tuple(kept[a] for a in shown), tuple(strides[a] for a in shown), 0, dtype)
    return _spec(formula, shape, layout, broadcast_strides(tuple(kept), strides, shape))


@lru_cache(maxsize=4096)
def update_spec(
    operation: Elementwise,
    target: ArrayForm,
    any_cast: bool,
    is_in_place: bool,
    *forms: OperandForm,
) -> OpSpec:
    """For a call that gives an existing array new elements."""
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
    offset = 0 if is_in_place else -byte_span(shape, strides, dtype.itemsize)[0]
    return _spec(formula, shape, Layout(shape, strides, offset, dtype), strides, is_in_place)


@lru_cache(maxsize=4096)
def scatter_spec(*forms: OperandForm) -> OpSpec:
    """For a call that writes to the table which is its first operand."""
    formula = Formula(SCATTER, forms)
    shape = broadcast_shapes(SCATTER.name, formula.shapes)
    return _spec(formula, shape, Layout(shape, (), 0, formula.inputs[0].dtype), None)


def _spec(
    formula: Formula,
    shape: Shape,
    result: Layout,
    strides: Strides | None,
    is_in_place: bool = False,
) -> OpSpec:
    """``shape`` is that of all the work, and ``strides`` are the output's along it, if any."""
    program = formula.program(None if strides is None else result.dtype)
    axes = [axis for axis, extent in enumerate(shape) if extent != 1]
    reduction, (swept, _) = formula.reduction or (None, ((), False))
    scalars = tuple(each.dtype for each in program.inputs if each.kind == "scalar")
    kinds = [each.kind for each in program.inputs if each.kind in ("array", "table")]
    tables = tuple(place for place, kind in enumerate(kinds) if kind == "table")

    def squeezed(entries: tuple[int, ...]) -> tuple[int, ...]:
        return tuple([entries[axis] for axis in axes])

    return OpSpec(
        program=program,
        scalar_count=len(scalars),
        encode=encoder(formula.scalar_classes, scalars),
        tables=tables,
        layout=result,
        form=(result.shape, result.strides, result.dtype),
        nbytes=math.prod(result.shape) * result.dtype.itemsize,
        shape=squeezed(shape),
        input_strides=tuple(map(squeezed, formula.input_strides(shape))),
        output_strides=None if strides is None else squeezed(strides),
        swept=tuple(place for place, axis in enumerate(axes) if axis in swept),
        reduction=reduction,
        is_empty=0 in shape,
        is_copy=[step.operation for step in program.steps] == [COPY.name]
        and program.inputs[0].kind != "iota",
        is_barrier=bool(tables or (reduction and reduction.scan)),
        is_in_place=is_in_place,
        weight=limits.REDUCTION_WEIGHT if reduction else 1,
    )
