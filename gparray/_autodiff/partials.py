"""Steps for the operations whose records hold a derivative."""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, lru_cache, partial
from inspect import signature
from typing import Any, TypeAlias

from gparray._autodiff.backward import Backward, Total
from gparray._autodiff.cotangents import Cotangent
from gparray._autodiff.refusals import no_derivative, refuse
from gparray._autodiff.saving import Saved
from gparray._autodiff.tape import Traced, TracedOperands, add_entry, mark
from gparray._core.casting import cast_scalar
from gparray._core.dtypes import COMPLEX, EXACT, DType, widened
from gparray._core.promotion import OperandType
from gparray._functions.arguments.conversion import convert
from gparray._functions.standard import elementwise, manipulation, statistical, utility
from gparray._functions.standard.data_types import operand_type
from gparray._ops.derivatives import Partial, Selected, zero
from gparray._ops.elementwise import Elementwise
from gparray._ops.library import MATMUL, Library
from gparray._ops.reductions import Reduction
from gparray._runtime import Along, Array

_Record: TypeAlias = Elementwise | Reduction | Library
# Among a call's values, which are its operands and then its result.
_PLACES = {"x": 0, "x1": 0, "x2": 1, "x3": 2, "y": -1}


@cache
def _needs(slope: Partial) -> tuple[int, ...]:
    return tuple(_PLACES[name] for name in signature(slope).parameters if name in _PLACES)


class _Call:
    """A call's traced operands, and the values that their partials need."""

    __slots__ = ("_kept", "_traced")

    def __init__(self, record: _Record, sources: TracedOperands) -> None:
        self._traced: list[tuple[Traced, int, Partial | str]] = []
        self._kept: dict[int, Any] = {}
        for place, (source, slope) in enumerate(zip(sources, record.derivative or ())):
            if source and slope:
                self._traced.append((source, place, slope))
                self._kept |= dict.fromkeys(_needs(slope))
            elif source:
                refusal = no_derivative(record.name, f" in its argument {place + 1}")
                self._traced.append((source, place, refusal))

    def save(self, values: Sequence[Any], is_nested: bool) -> None:
        for place in self._kept:
            value = values[place]
            self._kept[place] = Saved(value, is_nested) if isinstance(value, Array) else value

    def wanted(self, backward: Backward) -> Iterator[tuple[Traced, int, Partial]]:
        for source, place, slope in self._traced:
            if backward.wants(source):
                if isinstance(slope, str):
                    raise NotImplementedError(slope)
                yield source, place, slope

    def value(self, place: int) -> Any:
        kept = self._kept[place]
        return kept.get() if isinstance(kept, Saved) else kept


def _record(
    record: _Record,
    values: Sequence[Any],
    sources: TracedOperands,
    pull: Callable[[_Call, Total, Backward], None],
) -> None:
    result = values[-1]
    if record.derivative is None or result.dtype in COMPLEX:
        refuse(record.name, result, sources)
        return
    sources = [None if slope is zero else each for each, slope in zip(sources, record.derivative)]
    if any(sources):
        call, node = _Call(record, sources), mark(result, sources)
        add_entry(node, partial(pull, call))
        call.save(values, len(node.tapes) > 1)  # Last, since copying the result is a later step.


def record_elementwise(
    operation: Elementwise, operands: Sequence[Any], sources: TracedOperands, result: Array
) -> None:
    pull = partial(_pull_elementwise, operation, tuple(map(operand_type, operands)))
    _record(operation, [*operands, result], sources, pull)


def _pull_elementwise(
    operation: Elementwise,
    types: Sequence[OperandType],
    call: _Call,
    total: Total,
    backward: Backward,
) -> None:
    g, dtypes = total.cotangent(), _dtypes_of_values(operation, *types)
    for source, _, slope in call.wanted(backward):
        given = [_as_computed(call.value(each), dtypes[each]) for each in _needs(slope)]
        backward.add(
            source, _masked(slope(g.values.__array_namespace__(), g.values, *given), g.mask)
        )


def _masked(share: Array | Selected, mask: Array | None) -> Cotangent:
    """A partial's result, under the mask of the cotangent that the partial was given."""
    if isinstance(share, Selected):
        return Cotangent(share.values, mask).only_where(share.condition)
    return Cotangent(share, mask)


@lru_cache(maxsize=4096)
def _dtypes_of_values(operation: Elementwise, *types: OperandType) -> tuple[DType, ...]:
    inputs, output = operation.rule(operation.name, types)
    return *inputs, output


def _as_computed(value: Any, dtype: DType) -> Any:
    """As the operation saw it, but a narrow float in float32."""
    if isinstance(value, Array):
        is_ready = value.dtype == dtype == widened(dtype)
        return value if is_ready else convert(convert(value, dtype), widened(dtype))
    number = cast_scalar(value, dtype)
    return number.item() if dtype in EXACT else float(number)


def record_reduction(
    operation: Reduction, along: Along, x: Array, source: Traced, result: Array
) -> None:
    _record(operation, [x, result], [source], partial(_pull_reduction, operation, along.axes))


def _pull_reduction(
    operation: Reduction, axes: tuple[int, ...], call: _Call, total: Total, backward: Backward
) -> None:
    for source, _, slope in call.wanted(backward):
        shape, dtype, g = source.place.shape, widened(source.node.dtype), total.cotangent()
        if operation.scan:
            kept, g = shape, Cotangent(g.resolved(), _scanned(g.mask, axes))
        else:
            kept = tuple([1 if axis in axes else n for axis, n in enumerate(shape)])
        g = g.arranged(partial(manipulation.reshape, shape=kept))
        given = [
            manipulation.reshape(convert(call.value(each), dtype), kept if each else shape)
            for each in _needs(slope)
        ]
        if operation.scan and g.mask is not None:
            # An infinite factor in the tail that was left out would spoil the earlier slopes.
            given = [elementwise.where(g.mask, each, 1.0) for each in given]
        share = _masked(
            slope(g.values.__array_namespace__(), convert(g.values, dtype), *given, axes), g.mask
        )
        backward.add(source, share.arranged(partial(manipulation.broadcast_to, shape=shape)))


def _scanned(mask: Array | None, axes: tuple[int, ...]) -> Array | None:
    """The elements that a scan has read by its last result within the mask."""
    if mask is None:
        return None
    return (
        manipulation.flip(
            statistical.cumulative_sum(manipulation.flip(mask, axis=axes), axis=axes[0]), axis=axes
        )
        > 0
    )


def record_library(
    routine: Library, operands: Sequence[Any], sources: TracedOperands, result: Array
) -> None:
    _record(routine, [*operands, result], sources, partial(_pull_library, routine, result.dtype))


def _pull_library(
    routine: Library, dtype: DType, call: _Call, total: Total, backward: Backward
) -> None:
    cotangent = total.cotangent()
    g, lines = convert(cotangent.resolved(), dtype), None
    if routine is MATMUL and cotangent.mask is not None:
        # The rows of the first operand, and the columns of the second, that the result depends on.
        lines = [utility.any(cotangent.mask, axis=axis, keepdims=True) for axis in (-1, -2)]
    for source, place, slope in call.wanted(backward):
        given = [call.value(each) for each in _needs(slope)]
        if lines is None:
            backward.add(source, Cotangent(slope(g.__array_namespace__(), g, *given)))
        else:
            given = [
                elementwise.where(lines[each], x, 0.0) for each, x in zip(_needs(slope), given)
            ]
            backward.add(
                source,
                Cotangent(slope(g.__array_namespace__(), g, *given)).only_where(lines[place]),
            )
