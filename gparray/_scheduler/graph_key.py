"""Reads a graph key, which holds all that a schedule depends on. The runtime writes it.

The key is a list of integers. An extent, stride, offset or size in it is a symbol: an index into
the key's values. It starts with the number of nodes, the number of roots, and whether the first
root is a call that runs at once. Then come the nodes, with the roots first:

- Every node has its OpSpec's serial number (0 if it is in memory), its state, its size in bytes,
  and whether that is large. The state is 0 if the node is dead afterwards, 1 if a node outside the
  graph reads it and 2 if an array holds it, plus 3 for each earlier use.
- A pending node goes on with whether it writes in place, its rank, its size class and its offset.
- For each axis: twice the symbol of its extent, plus 1 if it is swept.
- For each array and iota, and for the output: the strides, and the fastest axis.
- For each operand: its number, its offset if it is pending or else its slot, and the share read.

The classes, fastest axes and shares only keep keys apart. The scheduler uses the values instead.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from gparray._core.dtypes import DType
from gparray._core.program import Program
from gparray._core.shapes import Shape
from gparray._core.strides import Strides
from gparray._ops.moves import LOCATE_UNCHECKED, MOVES
from gparray._ops.reductions import REDUCTIONS, Reduction


class GraphKey(NamedTuple):
    words: Sequence[int]
    values: Sequence[int]
    programs: Sequence[Program]  # One for each pending node.


@dataclass(frozen=True, eq=False, slots=True)
class Call:
    """What a pending node computes. Axes of extent 1 are left out."""

    program: Program
    shape: Shape  # Of all the work, before any reduction.
    input_strides: tuple[Strides, ...]  # Of the arrays and iotas, along that shape.
    output_strides: Strides | None  # None for a scatter, which writes to its table.
    offset: int  # Of the result's first element in its buffer.
    swept: tuple[int, ...]
    is_in_place: bool  # Whether the result goes into the memory of one more operand, the last.
    dtype: DType
    reduction: Reduction | None
    is_barrier: bool  # If so, it gets a kernel with just its one result.
    is_move: bool
    scalar_count: int


class Edge(NamedTuple):
    """An operand. Its offset is known if it is pending, and otherwise comes with each run."""

    node: "KeyNode"
    offset: int
    slot: int  # The place of its offset among the run's. That of slot 0 is zero.


@dataclass(eq=False, slots=True)
class KeyNode:
    """A node of the runtime's graph, as the key describes it."""

    number: int
    call: Call | None = None  # None for a node in memory.
    edges: list[Edge] = field(default_factory=list)
    first_scalar: int = 0  # The number of its first scalar among the graph's.
    depth: int = 0  # Its place in an order in which operands come before their readers.
    is_root: bool = False
    is_live_out: bool = False  # Whether an array, or a node outside this graph, may need it later.
    is_held: bool = False  # Whether an array holds it.
    uses: int = 0  # How often it was computed and not stored.
    nbytes: int = 0  # Left at 0 for memory that is live-out.


class KeyGraph(NamedTuple):
    nodes: list[KeyNode]  # Operands come before their readers.
    # The operands of a call that runs at once. Perhaps only that call holds them.
    arguments: frozenset[KeyNode]


def is_barrier(program: Program) -> bool:
    """Whether a call scans, or has a table that it may write to. Such a call runs at once."""
    names = program.operations()
    scans = any(REDUCTIONS[name].scan for name in names if name in REDUCTIONS)
    only_reads = LOCATE_UNCHECKED.name in names or not MOVES.isdisjoint(names)
    return scans or (bool(program.inputs_of_kind("table")) and not only_reads)


def read_key(key: GraphKey) -> KeyGraph:
    words, programs = iter(key.words), iter(key.programs)
    count, root_count, is_call = islice(words, 3)
    nodes, scalar_count = [KeyNode(number) for number in range(count)], 0
    operands: dict[KeyNode, list[tuple[KeyNode, int]]] = {}
    for node in nodes:
        serial, state, size, _ = islice(words, 4)
        node.uses, demand = divmod(state, 3)
        node.is_root, node.nbytes = node.number < root_count, key.values[size]
        node.is_live_out, node.is_held = node.is_root or demand > 0, demand > 1
        if serial:
            call = node.call = _read_call(words, key.values, next(programs))
            node.first_scalar, scalar_count = scalar_count, scalar_count + call.scalar_count
            edge_count = len(call.program.inputs_of_kind("array", "table")) + call.is_in_place
            triples = islice(zip(words, words, words), edge_count)
            operands[node] = [(nodes[number], where) for number, where, _ in triples]
    for node, pairs in operands.items():
        node.edges = [
            Edge(operand, key.values[where], 0) if operand.call else Edge(operand, 0, where)
            for operand, where in pairs
        ]
    ordered = list(_operands_first(nodes[:root_count]))
    for depth, node in enumerate(ordered):
        node.depth = depth
    return KeyGraph(ordered, frozenset(edge.node for edge in nodes[0].edges if is_call))


def _read_call(words: Iterator[int], values: Sequence[int], program: Program) -> Call:
    is_in_place, rank, _, offset = islice(words, 4)
    axes = list(islice(words, rank))
    rows = []
    for _ in program.strided_values():
        *symbols, _ = islice(words, rank + 1)
        rows.append(tuple([values[symbol] for symbol in symbols]))
    output_strides = rows.pop() if program.outputs else None
    names = (step.operation for step in program.steps)
    reduction = next((REDUCTIONS[name] for name in names if name in REDUCTIONS), None)
    return Call(
        program=program,
        shape=tuple([values[word // 2] for word in axes]),
        input_strides=tuple(rows),
        output_strides=output_strides,
        offset=values[offset],
        swept=tuple([axis for axis, word in enumerate(axes) if word % 2]),
        is_in_place=bool(is_in_place),
        dtype=program.dtype_of(program.outputs[0] if program.outputs else 0),
        reduction=reduction,
        is_barrier=is_barrier(program),
        is_move=not MOVES.isdisjoint(program.operations()),
        scalar_count=len(program.inputs_of_kind("scalar")),
    )


def _operands_first(roots: list[KeyNode]) -> Iterator[KeyNode]:
    entered, path = set(), [(root, False) for root in reversed(roots)]
    while path:
        node, is_ready = path.pop()
        if is_ready:
            yield node
        elif node not in entered:
            entered.add(node)
            path += [(node, True), *((edge.node, False) for edge in reversed(node.edges))]
