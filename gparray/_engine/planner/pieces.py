"""Chooses the values that are computed whole. Each other one is computed where it is used."""

import math
from collections import Counter
from collections.abc import Container

from gparray._engine import limits
from gparray._engine.planner.costs import Costs
from gparray._engine.planner.outline import Node
from gparray._engine.planner.places import Place, own_operands, own_place, push_down, splitting
from gparray._engine.planner.work import Work
from gparray._engine.recipes import Recipe


class Pieces:
    def __init__(self, nodes: list[Node], arguments: Container[Node]) -> None:
        self._costs = Costs(nodes, arguments)
        # A piece is the work of one node, with the calls that it takes in.
        self.work: dict[Node, Work] = {}
        # What each wanted node that stays pending adds to its count of uses, and the offset if
        # just one element is read.
        self.uses: dict[Node, tuple[int, int | None]] = {}
        for node in reversed(nodes):
            if (recipe := node.recipe) and not self._take_in(node, recipe):
                place, swept = own_place(node, recipe), recipe.swept if recipe.reduction else None
                calls = {place: own_operands(node, recipe)}
                self.work[node] = Work(recipe.shape, swept, calls, [place])

    def _take_in(self, node: Node, recipe: Recipe) -> bool:
        """Has every piece that reads the node compute it, unless it is better off by itself."""
        if node not in self._costs.cones:
            return False
        reads = [
            (owner, place)
            for owner, work in self.work.items()
            for place in work.inputs()
            if place.node is node
        ]
        count = sum(place.count(self.work[owner].shape) for owner, place in reads)
        is_small_part = 2 * count <= math.prod(recipe.shape)
        if self._prefers_memory(node, reads, count, is_small_part):
            return False
        grown = {}
        for owner in dict(reads):
            work = _with_call(self.work[owner], node, recipe)
            if work is None or not work.fits_a_kernel():
                return False
            if work.is_tangled and not self.work[owner].is_tangled:
                return False
            grown[owner] = work
        self.work.update(grown)
        if node.is_wanted:
            element = reads[0][1].offset if is_small_part and count == 1 else None
            is_light = is_small_part or self._costs.cones[node].only_draws
            self.uses[node] = 1 if is_light else limits.WORN, element
        return True

    def _prefers_memory(
        self, node: Node, reads: list[tuple[Node, Place]], count: int, is_small_part: bool
    ) -> bool:
        cone = self._costs.cones[node]
        if is_small_part:
            own_uses = node.uses if count > 1 or node.uses == limits.PEEKED else 0
            is_repeated = own_uses + cone.earlier_uses >= limits.WORN
            return node.is_wanted and (is_repeated or (cone.frees_memory and cone.earlier_uses > 0))
        is_broadcast = any(0 in (place.strides or ()) for _, place in reads)
        copies = max(Counter(owner for owner, _ in reads).values())
        shifted_cost = copies * (cone.cost + limits.LOAD_COST * len(cone.reads))
        return (
            node in self._costs.worth_storing
            or (is_broadcast and not cone.is_trivial)
            or (count > cone.size and not (cone.is_cheap or cone.only_draws))
            or (count > cone.size and copies > 1 and shifted_cost > limits.SHIFTED_COST)
        )


def _with_call(work: Work, node: Node, recipe: Recipe) -> Work | None:
    """The work with the node computed at each place where it was read."""
    added = {}
    for place in work.inputs():
        if place.node is node:
            operands = push_down(node, recipe, place, work.shape)
            if operands is None:
                # A reshape may have joined axes that the operands need apart.
                cut = splitting(recipe, place, work.shape)
                return cut and _with_call(work.split(*cut), node, recipe)
            added[place] = operands
    return work.with_calls(added)
