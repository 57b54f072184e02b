"""Finds pending reductions that can share a pass with those that are about to run."""

import math
from collections.abc import Container, Iterator
from weakref import ref

from gparray._engine import limits
from gparray._engine.graph import Graph
from gparray._engine.recipes import Recipe
from gparray._engine.values import Value, pending_among, pending_below


def find_siblings(graph: Graph, traced: Container[Value], reductions: list[Value]) -> list[Value]:
    """``reductions`` are those among the traced values."""
    siblings: dict[Value, None] = {}
    if len(graph.reductions) <= limits.SIBLING_VISITS:  # Then this is quicker than any search.
        waiting = pending_among(graph.reductions)
        graph.reductions = list(map(ref, waiting))
        if len(waiting) == len(reductions):
            return []
        offered = {_axes(each.recipe) for each in waiting if each.recipe and each not in traced}
        reductions = [each for each in reductions if each.recipe and _axes(each.recipe) in offered]
    for reduction in reductions:
        for other in _reductions_beside(reduction, traced):
            # One that waits for a further reduction would need a pass of its own.
            if _reductions_below(other) <= _reductions_below(reduction):
                siblings[other] = None
                if len(siblings) == limits.SIBLINGS:
                    return list(siblings)
    return list(siblings)


def _reductions_beside(reduction: Value, traced: Container[Value]) -> Iterator[Value]:
    """Those outside the graph, along the same axes, that its large inputs lead to."""
    recipe = reduction.recipe
    if recipe is None or not recipe.reduction or recipe.is_solitary:
        return
    size = math.prod(recipe.shape)
    unvisited, seen = [reduction], {reduction}
    for value in unvisited:
        neighbours = (
            [] if value is reduction else pending_among(value.readers[-limits.SIBLING_VISITS :])
        )
        if value in traced:
            neighbours += [each for each, _ in value.operands if each.nbytes >= size]
        for each in neighbours:
            if each in seen or len(seen) > limits.SIBLING_VISITS:
                continue
            seen.add(each)
            other = each.recipe
            if other is None or not other.reduction:
                unvisited.append(each)
            elif each not in traced and _axes(other) == _axes(recipe):
                yield each


def _axes(recipe: Recipe) -> tuple[object, ...]:
    return recipe.shape, recipe.swept, recipe.is_solitary


def _reductions_below(value: Value) -> set[Value]:
    below = pending_below(value) - {value}
    return {each for each in below if each.recipe and each.recipe.reduction}
