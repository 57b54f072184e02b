"""Tapes, and the marks that say which values depend on their inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from gparray._api.array import Array
from gparray._autodiff.places import Place
from gparray._backends.base import Backend
from gparray._core.dtypes import DType, component_dtype

if TYPE_CHECKING:
    from gparray._autodiff.backward import Backward, Total

# Takes the cotangent of a step's result, and adds to those of its operands.
Pull: TypeAlias = Callable[["Total", "Backward"], None]


class Tape:
    """The steps that depend on the inputs of one differentiation."""

    __slots__ = ("steps",)

    def __init__(self) -> None:
        self.steps: list[Step] = []


OPEN_TAPES: set[Tape] = set()


@dataclass(eq=False, slots=True)
class Node:
    """A storage's whole contents, between two writes."""

    tapes: set[Tape]
    backend: Backend
    dtype: DType
    home: Place  # Covers every element once.
    refusal: str | None = None  # Why no cotangent may reach it.


class Source(NamedTuple):
    """A traced array, as it was when an operation read it."""

    node: Node
    place: Place


Sources: TypeAlias = Sequence[Source | None]


class Step(NamedTuple):
    result: Node
    pull: Pull


def node_of(x: Array) -> Node | None:
    return getattr(x._storage.value, "mark", None)


def source_of(operand: object) -> Source | None:
    if not isinstance(operand, Array):
        return None
    node = node_of(operand)
    if node is None or OPEN_TAPES.isdisjoint(node.tapes):
        return None
    if operand._dtype != node.dtype and operand._dtype != component_dtype(node.dtype):
        raise NotImplementedError(
            f"view has no derivative: traced {node.dtype} memory was used as {operand._dtype}"
        )
    return Source(node, Place.of(operand))


def mark(x: Array, sources: Sources, home: Place | None = None) -> Node:
    """Marks the value of ``x``, which is all of it unless ``home`` is given."""
    tapes = {tape for each in sources if each for tape in each.node.tapes} & OPEN_TAPES
    node = Node(tapes, x._storage.backend, x._dtype, home or Place.of(x))
    x._storage.value.mark = node
    return node


def add_step(result: Node, pull: Pull) -> None:
    step = Step(result, pull)
    for tape in result.tapes:
        tape.steps.append(step)
