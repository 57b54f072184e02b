"""A graph as the planner sees it: all that a schedule depends on, and nothing else."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple, TypeAlias

from gparray._engine.recipes import Recipe

# The fields of ``read_outline``'s arguments, which ``_engine/tracing.py`` writes.
Structure: TypeAlias = tuple[Any, ...]
States: TypeAlias = tuple[int, ...]


class Edge(NamedTuple):
    """An offset in a pending value is part of the outline. One in memory comes with each run."""

    node: "Node"
    offset: int
    slot: int  # Among the run's offsets, of which the first is zero.


@dataclass(eq=False, slots=True)
class Node:
    number: int
    recipe: Recipe | None = None  # None for memory.
    edges: list[Edge] = field(default_factory=list)
    first_scalar: int = 0
    rank: int = 0  # Above those of its operands.
    is_root: bool = False
    # Whether a storage, or a value outside this graph, may need it later.
    is_wanted: bool = False
    is_held: bool = False  # By a storage.
    uses: int = 0
    nbytes: int = 0  # Not known of memory that is wanted.


def read_outline(root_count: int, structure: Structure, states: States) -> list[Node]:
    """The nodes, operands first.

    For each value, roots first, the structure has its recipe, and then each operand's number and
    offset or slot. The state of memory is its size, or 0 if it is wanted. That of a pending value
    is three times its uses, plus 1 if it is wanted and 1 more if it is held.
    """
    nodes = [Node(number) for number in range(len(states))]
    entries, scalar_count = iter(structure), 0
    operands: list[list[tuple[int, int]]] = []
    for node, state in zip(nodes, states):
        recipe = node.recipe = next(entries)
        if recipe is None:
            node.is_wanted, node.nbytes = not state, state
            operands.append([])
            continue
        node.is_root = node.number < root_count
        node.uses, demand = divmod(state, 3)
        node.is_wanted, node.is_held = node.is_root or demand > 0, demand > 1
        node.nbytes, node.first_scalar = recipe.nbytes, scalar_count
        scalar_count += len(recipe.encoders.dtypes)
        count = len(recipe.program.inputs_of_kind("array", "table")) + recipe.is_in_place
        operands.append(list(islice(zip(entries, entries), count)))
    for node, pairs in zip(nodes, operands):
        node.edges = [
            Edge(nodes[number], where, 0) if nodes[number].recipe else Edge(nodes[number], 0, where)
            for number, where in pairs
        ]
    ordered = list(_operands_first(nodes[:root_count]))
    for rank, node in enumerate(ordered):
        node.rank = rank
    return ordered


def _operands_first(roots: list[Node]) -> Iterator[Node]:
    entered, path = set(), [(root, False) for root in reversed(roots)]
    while path:
        node, is_ready = path.pop()
        if is_ready:
            yield node
        elif node not in entered:
            entered.add(node)
            path += [(node, True), *((edge.node, False) for edge in reversed(node.edges))]
