"""Finds pending reductions that can share a pass with those that are about to run."""

import math
from collections.abc import Container, Iterator
from weakref import ref

from gparray._runtime.graph import Graph
from gparray._runtime.nodes import Node, pending_among, pending_below
from gparray._scheduler import limits
from gparray._scheduler.specs import OpSpec


def find_siblings(graph: Graph, bound: Container[Node], reductions: list[Node]) -> list[Node]:
    """``reductions`` are those among the bound values."""
    siblings: dict[Node, None] = {}
    if len(graph.reductions) <= limits.SIBLING_VISITS:  # Then this is quicker than any search.
        waiting = pending_among(graph.reductions)
        graph.reductions = list(map(ref, waiting))
        if len(waiting) == len(reductions):
            return []
        offered = {_axes(each.spec) for each in waiting if each.spec and each not in bound}
        reductions = [each for each in reductions if each.spec and _axes(each.spec) in offered]
    for reduction in reductions:
        for other in _reductions_beside(reduction, bound):
            # One that waits for a further reduction would need a pass of its own.
            if _reductions_below(other) <= _reductions_below(reduction):
                siblings[other] = None
                if len(siblings) == limits.SIBLINGS:
                    return list(siblings)
    return list(siblings)


def _reductions_beside(reduction: Node, bound: Container[Node]) -> Iterator[Node]:
    """Those outside the graph, along the same axes, that its large inputs lead to."""
    spec = reduction.spec
    if spec is None or not spec.reduction or spec.is_barrier:
        return
    size = math.prod(spec.shape)
    unvisited, seen = [reduction], {reduction}
    for value in unvisited:
        neighbours = (
            [] if value is reduction else pending_among(value.readers[-limits.SIBLING_VISITS :])
        )
        if value in bound:
            neighbours += [each for each, _ in value.operands if each.nbytes >= size]
        for each in neighbours:
            if each in seen or len(seen) > limits.SIBLING_VISITS:
                continue
            seen.add(each)
            other = each.spec
            if other is None or not other.reduction:
                unvisited.append(each)
            elif each not in bound and _axes(other) == _axes(spec):
                yield each


def _axes(spec: OpSpec) -> tuple[object, ...]:
    return spec.shape, spec.swept, spec.is_barrier


def _reductions_below(value: Node) -> set[Node]:
    below = pending_below(value) - {value}
    return {each for each in below if each.spec and each.spec.reduction}
