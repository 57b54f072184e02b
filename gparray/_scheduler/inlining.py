"""Chooses the nodes that are computed whole. Each other one is inlined where it is read."""

import math
from collections import Counter

from gparray._scheduler import limits
from gparray._scheduler.accesses import (
    Access,
    can_push_down,
    find_split,
    own_access,
    own_operands,
    push_down_by_indices,
    push_down_by_matching,
)
from gparray._scheduler.costs import Costs
from gparray._scheduler.graph_key import Call, KeyGraph, KeyNode
from gparray._scheduler.groups import FusionGroup


class Inliner:
    """Walks the graph from its roots, and inlines each node into its readers where that pays."""

    def __init__(self, graph: KeyGraph) -> None:
        self._costs = Costs(graph.nodes, graph.arguments)
        # For each node that is computed whole, its call and those that were inlined into it.
        self.groups: dict[KeyNode, FusionGroup] = {}
        # For each live-out node that stays pending: what it adds to its count of uses, and the
        # offset if just one element is read.
        self.uses: dict[KeyNode, tuple[int, int | None]] = {}
        # False once a choice has depended on arithmetic with extents, strides or offsets.
        self.fits_any_size = True
        for node in reversed(graph.nodes):
            if (call := node.call) and not self._inline(node, call):
                access, swept = own_access(node, call), call.swept if call.reduction else None
                calls = {access: own_operands(node, call)}
                self.groups[node] = FusionGroup(call.shape, swept, calls, [access])

    def _inline(self, node: KeyNode, call: Call) -> bool:
        """Makes every group that reads the node compute it. False if it needs its own group."""
        if node not in self._costs.cones:
            return False
        reads = [
            (owner, access)
            for owner, group in self.groups.items()
            for access in group.inputs()
            if access.node is node
        ]
        if any(self._needs_memory(call, access, self.groups[owner]) for owner, access in reads):
            return False
        count = sum(access.count(self.groups[owner].shape) for owner, access in reads)
        is_small_part = 2 * count <= math.prod(call.shape)
        if self._prefers_memory(node, reads, count, is_small_part):
            return False
        grown = {}
        for owner in dict(reads):
            group = self._with_call(self.groups[owner], node, call)
            if group is None or not group.fits_a_kernel():
                return False
            if group.mixes_orders and not self.groups[owner].mixes_orders:
                return False
            grown[owner] = group
        self.groups.update(grown)
        if node.is_live_out:
            element = reads[0][1].offset if is_small_part and count == 1 else None
            is_light = is_small_part or self._costs.cones[node].only_draws
            self.uses[node] = 1 if is_light else limits.OVERUSED, element
        return True

    def _needs_memory(self, call: Call, access: Access, reader: FusionGroup) -> bool:
        """Whether the access is a table, or transposes a large move and so should use tiles."""
        if access.strides is None:
            return True
        is_large = access.count(reader.shape) >= limits.UNCACHED_ELEMENTS
        axis = reader.results[0].fastest_axis
        is_transposed = axis not in (None, access.fastest_axis) and access.strides[axis or 0] != 0
        return call.is_move and reader.swept is None and is_large and is_transposed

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
        if node.call and node.call.is_move:  # Its shifted views are only loads, like an array's.
            shifted_cost = 0
        return (
            node in self._costs.worth_storing
            or (is_broadcast and not cone.is_trivial)
            or (count > cone.size and not (cone.is_cheap or cone.only_draws))
            or (count > cone.size and copies > 1 and shifted_cost > limits.SHIFTED_COST)
        )

    def _with_call(self, group: FusionGroup, node: KeyNode, call: Call) -> FusionGroup | None:
        """The group with the node computed at each access that read it, if that can be done."""
        added = {}
        for access in group.inputs():
            if access.node is not node:
                continue
            if not can_push_down(call, access):
                return None
            operands = push_down_by_matching(node, call, access, group.shape)
            if operands is None:
                self.fits_any_size = False
                operands = push_down_by_indices(node, call, access, group.shape)
            if operands is None:
                # A reshape may have joined axes that the operands need apart.
                split = find_split(call, access, group.shape)
                return split and self._with_call(group.split(*split), node, call)
            added[access] = operands
        return group.with_calls(added)
