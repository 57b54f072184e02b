"""Adds calls to the graph, and caps its size. The caller holds the lock."""

import os
from collections.abc import Sequence
from contextvars import ContextVar
from weakref import ref

from gparray._runtime.evaluation import evaluate, evaluate_all
from gparray._runtime.graph import Graph
from gparray._runtime.nodes import (
    NOBODY,
    Node,
    in_order_made,
    pending_among,
    pending_below,
    serials,
)
from gparray._runtime.strided import Strided
from gparray._scheduler import limits
from gparray._scheduler.specs import OpSpec

_FEWEST_READERS_TO_PRUNE = 16
_new = object.__new__


def _is_on_by_default() -> bool:
    setting = os.environ.get("GPARRAY_FUSION", "")
    if setting not in ("", "0", "1"):
        raise ValueError(f"GPARRAY_FUSION must be 0 or 1, not {setting!r}")
    return setting != "0"


_DEFAULT = _is_on_by_default()
is_fusing = ContextVar("is_fusing", default=_DEFAULT)


def record_call(
    graph: Graph, spec: OpSpec, arrays: Sequence[Strided], scalars: Sequence[bytes]
) -> tuple[Node, bool]:
    """A pending value over the arrays' current ones, and whether it must run at once or go."""
    if len(graph.registry) > graph.prune_at:
        _cap_count(graph)
    value = _new(Node)  # Its constructor is for memory, and a call costs time.
    value.spec, value.nbytes, value.buffer = None, spec.nbytes, None
    value.holder, value.readers, value.uses = NOBODY, [], 0
    reference = ref(value)
    serial = value.serial = next(serials)
    weight, origin, operands = spec.weight, (serial, spec), []
    is_urgent = spec.is_barrier or not is_fusing.get()
    for array in arrays:
        storage = array._storage
        # Another library could change shared memory at any time.
        if storage.loan is not None and storage.is_shared:
            is_urgent = True
        operand = storage.value
        operands.append((operand, array._offset))
        readers = operand.readers
        if not readers:
            readers.append(reference)
        elif (last := readers[-1]()) is None or last.spec is None:
            readers[-1] = reference
        else:
            if len(readers) >= _FEWEST_READERS_TO_PRUNE and len(readers).bit_count() == 1:
                _prune_readers(operand)
            operand.readers.append(reference)
        if operand.spec is not None:
            weight += operand.weight
            if operand.origin[0] < origin[0]:
                origin = operand.origin
    value.operands, value.scalars = operands, scalars
    value.weight, value.origin = weight, origin
    value.spec = spec  # Last, so that no walk meets a half-made value after an interrupt.
    graph.registry.append(reference)
    if spec.reduction:
        graph.reductions.append(reference)
    if weight > limits.USUAL_WEIGHT and (weight > limits.MOST_WEIGHT or spec is origin[1]):
        _cap_weight(graph, value, spec)
    return value, is_urgent


def _prune_readers(value: Node) -> None:
    """Tried each time that the list has doubled. It is left to grow if most are still pending."""
    readers = pending_among(value.readers)
    if 2 * len(readers) <= len(value.readers):
        value.readers = list(map(ref, readers))


def _reweigh(value: Node) -> int:
    """Adding up the operands' weights counts what they share twice, and what has run since."""
    value.weight = sum(each.spec.weight for each in pending_below(value) if each.spec)
    return value.weight


def _cap_weight(graph: Graph, value: Node, spec: OpSpec) -> None:
    cap = limits.USUAL_WEIGHT if spec is value.origin[1] else limits.MOST_WEIGHT
    if _reweigh(value) <= cap:
        return
    # The oldest goes first, since in a loop the later ones build on it.
    heavy = [each for each, _ in value.operands if each.spec and 4 * _reweigh(each) > cap]
    for operand in sorted(heavy, key=in_order_made):
        if operand.spec and 4 * _reweigh(operand) > cap:
            evaluate(graph, operand)
    _reweigh(value)
    value.origin = (value.origin[0], spec)


def _cap_count(graph: Graph) -> None:
    pending = graph.pending()
    if len(pending) > limits.MOST_PENDING:
        older = [each for each in pending[: len(pending) // 2] if each.holder() is not None]
        del pending
        evaluate_all(graph, older)
