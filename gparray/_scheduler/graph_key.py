"""A graph as the planner sees it: all that a schedule depends on, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from gparray._scheduler.specs import OpSpec


class Edge(NamedTuple):
    """An offset in a pending value is part of the key. One in memory comes with each run."""

    node: "KeyNode"
    offset: int
    slot: int  # Among the run's offsets, of which the first is zero.


@dataclass(eq=False, slots=True)
class KeyNode:
    number: int
    spec: OpSpec | None = None  # None for memory.
    edges: list[Edge] = field(default_factory=list)
    first_scalar: int = 0
    rank: int = 0  # Above those of its operands.
    is_root: bool = False
    # Whether a storage, or a value outside this graph, may need it later.
    is_live_out: bool = False
    is_held: bool = False  # By a storage.
    uses: int = 0
    nbytes: int = 0  # Not known of memory that is wanted.


def read_key(root_count: int, key: Sequence[Any]) -> list[KeyNode]:
    """The nodes, operands first. ``_runtime/keys.py`` writes the key, in three parts.

    First come the pending values, roots first: a spec, then each operand's number and offset or
    slot. Then each value but the roots has a state. That of memory is its size, or 0 if it is
    wanted. That of a pending value is -1, less 1 if it is wanted, 1 more if it is held, and 3 for
    each use. Last comes the number of values.
    """
    nodes = [KeyNode(number) for number in range(key[-1])]
    states = [-1] * root_count + list(key[root_count - len(nodes) - 1 : -1])
    entries, scalar_count = iter(key), 0
    for node, state in zip(nodes, states):
        if state >= 0:
            node.is_live_out, node.nbytes = not state, state
            continue
        spec = node.spec = next(entries)
        node.is_root = node.number < root_count
        node.uses, demand = divmod(-1 - state, 3)
        node.is_live_out, node.is_held = node.is_root or demand > 0, demand > 1
        node.nbytes, node.first_scalar = spec.nbytes, scalar_count
        scalar_count += spec.scalar_count
        count = len(spec.program.inputs_of_kind("array", "table")) + spec.is_in_place
        node.edges = [
            Edge(nodes[number], where, 0) if states[number] < 0 else Edge(nodes[number], 0, where)
            for number, where in islice(zip(entries, entries), count)
        ]
    ordered = list(_operands_first(nodes[:root_count]))
    for rank, node in enumerate(ordered):
        node.rank = rank
    return ordered


def _operands_first(roots: list[KeyNode]) -> Iterator[KeyNode]:
    entered, path = set(), [(root, False) for root in reversed(roots)]
    while path:
        node, is_ready = path.pop()
        if is_ready:
            yield node
        elif node not in entered:
            entered.add(node)
            path += [(node, True), *((edge.node, False) for edge in reversed(node.edges))]
