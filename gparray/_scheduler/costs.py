"""Estimates the cost of computing a pending node again, and whether storing it is better."""

import math
from collections.abc import Container
from typing import NamedTuple

from gparray._ops.elementwise import BY_NAME, COPY, GATHER
from gparray._ops.random import DRAWS
from gparray._scheduler import limits
from gparray._scheduler.accesses import own_operands
from gparray._scheduler.graph_key import Call, KeyNode


class Cone(NamedTuple):
    """An elementwise node and all that would be inlined into it, down to nodes in memory."""

    costs: dict[KeyNode, int]
    # For each node, offset and slot that it reads: the size of an element, and their number.
    reads: dict[tuple[KeyNode, int, int], tuple[int, int]]
    size: int
    nbytes: int
    draws: bool  # Whether it computes random samples.

    @property
    def cost(self) -> int:
        return sum(self.costs.values())

    @property
    def bytes_read(self) -> int:
        return sum(itemsize * min(count, self.size) for itemsize, count in self.reads.values())

    @property
    def is_cheap(self) -> bool:
        """Whether computing it again beats storing it, which moves its bytes out and back in."""
        return self.cost <= limits.CHEAP_COST and self.bytes_read <= 2 * self.nbytes

    @property
    def is_trivial(self) -> bool:
        return self.cost <= limits.TRIVIAL_COST and len(self.reads) <= 1

    @property
    def only_draws(self) -> bool:
        """Whether it computes random samples, and reads only broadcast inputs."""
        return self.draws and all(count < self.size for _, count in self.reads.values())

    @property
    def earlier_uses(self) -> int:
        """The uses of the nodes inside it that no array holds. A loop that reads a result in each
        round without storing it makes this grow."""
        return sum(node.uses for node in self.costs if not node.is_held)

    @property
    def frees_memory(self) -> bool:
        """Whether it reads a buffer that nothing else needs, as an in-place update does."""
        return any(not (node.call or node.is_live_out) for node, _, _ in self.reads)


class Costs:
    def __init__(self, nodes: list[KeyNode], arguments: Container[KeyNode]) -> None:
        """``arguments`` are held by a call that runs at once, and perhaps by nothing else."""
        self.cones: dict[KeyNode, Cone] = {}
        # Live-out nodes that are to be stored, unless only a small part of them is read.
        self.worth_storing: set[KeyNode] = set()
        for node in nodes:
            call = node.call
            if call and not (node.is_root or call.reduction or call.is_barrier):
                cone = self.cones[node] = self._cone(node, call)
                is_likely_used = node.is_live_out and (node not in arguments or node.uses)
                if is_likely_used and _is_worth_storing(node, cone):
                    self.worth_storing.add(node)

    def _cone(self, node: KeyNode, call: Call) -> Cone:
        records = [BY_NAME[step.operation] for step in call.program.steps]
        cost = sum(record.code_size for record in records if record is not COPY)
        cost = limits.MOVE_COST if call.is_move else cost
        cost += limits.GATHER_COST * (GATHER in records)
        draws = not DRAWS.isdisjoint(records)
        cone = Cone({node: cost}, {}, math.prod(call.shape), node.nbytes, draws)
        for access in own_operands(node, call):
            if access.node is None:
                continue
            below, count = self.cones.get(access.node), access.count(call.shape)
            is_inline = access.node not in self.worth_storing
            if access.strides is None:  # Each element comes from one of the tables.
                share = cone.size // len(call.program.inputs_of_kind("table"))
                cone.reads[access.node, access.offset, access.slot] = access.dtype.itemsize, share
            elif below and is_inline and (count == cone.size or below.is_trivial):
                cone.costs.update(below.costs)
                cone.reads.update(below.reads)
                cone = cone._replace(draws=True) if below.draws else cone
            else:
                cone.reads[access.node, access.offset, access.slot] = access.dtype.itemsize, count
        return cone


def _is_worth_storing(node: KeyNode, cone: Cone) -> bool:
    # Random samples are drawn again for their first few uses, but not for every round of a loop.
    if cone.draws and node.uses + cone.earlier_uses >= limits.OVERUSED:
        return True
    if cone.only_draws:
        return False
    saves_reads = node.uses >= limits.OVERUSED and 4 * cone.bytes_read > 5 * cone.nbytes
    return (
        not cone.is_cheap
        or cone.frees_memory
        or saves_reads
        or cone.earlier_uses >= limits.OVERUSED
    )
