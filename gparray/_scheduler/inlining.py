"""Chooses the values that are computed whole. Each other one is computed where it is used."""

import math
from collections import Counter
from collections.abc import Container

from gparray._scheduler import limits
from gparray._scheduler.accesses import Access, own_access, own_operands, push_down, splitting
from gparray._scheduler.costs import Costs
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.groups import FusionGroup
from gparray._scheduler.specs import OpSpec


class Inliner:
    def __init__(self, nodes: list[KeyNode], arguments: Container[KeyNode]) -> None:
        self._costs = Costs(nodes, arguments)
        # A piece is the work of one node, with the calls that it takes in.
        self.work: dict[KeyNode, FusionGroup] = {}
        # What each wanted node that stays pending adds to its count of uses, and the offset if
        # just one element is read.
        self.uses: dict[KeyNode, tuple[int, int | None]] = {}
        for node in reversed(nodes):
            if (spec := node.spec) and not self._take_in(node, spec):
                access, swept = own_access(node, spec), spec.swept if spec.reduction else None
                calls = {access: own_operands(node, spec)}
                self.work[node] = FusionGroup(spec.shape, swept, calls, [access])

    def _take_in(self, node: KeyNode, spec: OpSpec) -> bool:
        """Has every piece that reads the node compute it, unless it is better off by itself."""
        if node not in self._costs.cones:
            return False
        reads = [
            (owner, access)
            for owner, work in self.work.items()
            for access in work.inputs()
            if access.node is node
        ]
        count = sum(access.count(self.work[owner].shape) for owner, access in reads)
        is_small_part = 2 * count <= math.prod(spec.shape)
        if self._prefers_memory(node, reads, count, is_small_part):
            return False
        grown = {}
        for owner in dict(reads):
            work = _with_call(self.work[owner], node, spec)
            if work is None or not work.fits_a_kernel():
                return False
            if work.is_tangled and not self.work[owner].is_tangled:
                return False
            grown[owner] = work
        self.work.update(grown)
        if node.is_live_out:
            element = reads[0][1].offset if is_small_part and count == 1 else None
            is_light = is_small_part or self._costs.cones[node].only_draws
            self.uses[node] = 1 if is_light else limits.OVERUSED, element
        return True

    def _prefers_memory(
        self, node: KeyNode, reads: list[tuple[KeyNode, Access]], count: int, is_small_part: bool
    ) -> bool:
        cone = self._costs.cones[node]
        if is_small_part:
            own_uses = node.uses if count > 1 or node.uses == limits.PEEKED else 0
            is_repeated = own_uses + cone.earlier_uses >= limits.OVERUSED
            return node.is_live_out and (
                is_repeated or (cone.frees_memory and cone.earlier_uses > 0)
            )
        is_broadcast = any(0 in (access.strides or ()) for _, access in reads)
        copies = max(Counter(owner for owner, _ in reads).values())
        shifted_cost = copies * (cone.cost + limits.LOAD_COST * len(cone.reads))
        return (
            node in self._costs.worth_storing
            or (is_broadcast and not cone.is_trivial)
            or (count > cone.size and not (cone.is_cheap or cone.only_draws))
            or (count > cone.size and copies > 1 and shifted_cost > limits.SHIFTED_COST)
        )


def _with_call(work: FusionGroup, node: KeyNode, spec: OpSpec) -> FusionGroup | None:
    """The work with the node computed at each access where it was read."""
    added = {}
    for access in work.inputs():
        if access.node is node:
            operands = push_down(node, spec, access, work.shape)
            if operands is None:
                # A reshape may have joined axes that the operands need apart.
                cut = splitting(spec, access, work.shape)
                return cut and _with_call(work.split(*cut), node, spec)
            added[access] = operands
    return work.with_calls(added)
