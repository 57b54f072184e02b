"""What it takes to compute a pending value again, and whether that beats storing it."""

import math
from collections.abc import Container
from typing import NamedTuple

from gparray._ops.elementwise import BY_NAME, COPY
from gparray._ops.random import DRAWS
from gparray._scheduler import limits
from gparray._scheduler.accesses import own_operands
from gparray._scheduler.graph_key import KeyNode
from gparray._scheduler.specs import OpSpec


class Cone(NamedTuple):
    """An elementwise node with the calls below it, down to values that have or get memory."""

    costs: dict[KeyNode, int]
    # The size of an element and the number of them, by node, offset and slot.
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
        """Storing would move the result twice: out, and back in."""
        return self.cost <= limits.CHEAP_COST and self.bytes_read <= 2 * self.nbytes

    @property
    def is_trivial(self) -> bool:
        return self.cost <= limits.TRIVIAL_COST and len(self.reads) <= 1

    @property
    def only_draws(self) -> bool:
        """Whether it is samples and what follows from them, and needs next to no memory so far."""
        return self.draws and all(count < self.size for _, count in self.reads.values())

    @property
    def earlier_uses(self) -> int:
        """It grows where a loop builds on a value that is read, but not stored, in each round."""
        return sum(node.uses for node in self.costs if not node.is_held)

    @property
    def frees_memory(self) -> bool:
        """Whether it reads a buffer that nothing else needs, as an in-access update does."""
        return any(not (node.spec or node.is_live_out) for node, _, _ in self.reads)


class Costs:
    def __init__(self, nodes: list[KeyNode], arguments: Container[KeyNode]) -> None:
        """``arguments`` are held by a call that runs at once, and perhaps by nothing else."""
        self.cones: dict[KeyNode, Cone] = {}
        # Wanted nodes that are to be stored, unless only a small part of them is read.
        self.worth_storing: set[KeyNode] = set()
        for node in nodes:
            spec = node.spec
            if spec and not (node.is_root or spec.reduction or spec.is_barrier):
                cone = self.cones[node] = self._cone(node, spec)
                is_likely_used = node.is_live_out and (node not in arguments or node.uses)
                if is_likely_used and _is_worth_storing(node, cone):
                    self.worth_storing.add(node)

    def _cone(self, node: KeyNode, spec: OpSpec) -> Cone:
        records = [BY_NAME[step.operation] for step in spec.program.steps]
        cost = sum(record.code_size for record in records if record is not COPY)
        draws = not DRAWS.isdisjoint(records)
        cone = Cone({node: cost}, {}, math.prod(spec.shape), spec.nbytes, draws)
        for access in own_operands(node, spec):
            if access.node is None:
                continue
            below, count = self.cones.get(access.node), access.count(spec.shape)
            is_inline = access.node not in self.worth_storing
            if below and is_inline and (count == cone.size or below.is_trivial):
                cone.costs.update(below.costs)
                cone.reads.update(below.reads)
                cone = cone._replace(draws=True) if below.draws else cone
            else:
                cone.reads[access.node, access.offset, access.slot] = access.dtype.itemsize, count
        return cone


def _is_worth_storing(node: KeyNode, cone: Cone) -> bool:
    # Samples are drawn anew for an estimate or two, but not for every round of a loop.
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
