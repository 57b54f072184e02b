"""Tapes, and the marks that say which values depend on their inputs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

from gparray._autodiff.regions import Region
from gparray._backends.base import Backend
from gparray._core.dtypes import DType, component_dtype
from gparray._runtime import Array, get_mark, set_mark

# Takes the cotangent of a step's result, and adds to those of its operands. Its arguments are a
# Total and a Backward, which are defined above this module.
Pull: TypeAlias = Callable[[Any, Any], None]


class Tape:
    """The steps that depend on the inputs of one differentiation."""

    __slots__ = ("steps",)

    def __init__(self) -> None:
        self.steps: list[TapeEntry] = []


OPEN_TAPES: set[Tape] = set()


@dataclass(eq=False, slots=True)
class Mark:
    """A storage's whole contents, between two writes."""

    tapes: set[Tape]
    backend: Backend
    dtype: DType
    home: Region  # Covers every element once.
    refusal: str | None = None  # Why no cotangent may reach it.


class Traced(NamedTuple):
    """A traced array, as it was when an operation read it."""

    node: Mark
    place: Region


TracedOperands: TypeAlias = Sequence[Traced | None]


class TapeEntry(NamedTuple):
    result: Mark
    pull: Pull


def mark_of(x: Array) -> Mark | None:
    found: Mark | None = get_mark(x)
    return found


def source_of(operand: object) -> Traced | None:
    if not isinstance(operand, Array):
        return None
    node = mark_of(operand)
    if node is None or OPEN_TAPES.isdisjoint(node.tapes):
        return None
    if operand.dtype != node.dtype and operand.dtype != component_dtype(node.dtype):
        raise NotImplementedError(
            f"view has no derivative: traced {node.dtype} memory was used as {operand.dtype}"
        )
    return Traced(node, Region.of(operand))


def mark(x: Array, sources: TracedOperands, home: Region | None = None) -> Mark:
    """Marks the value of ``x``, which is all of it unless ``home`` is given."""
    tapes = {tape for each in sources if each for tape in each.node.tapes} & OPEN_TAPES
    node = Mark(tapes, x._backend, x.dtype, home or Region.of(x))
    set_mark(x, node)
    return node


def add_entry(result: Mark, pull: Pull) -> None:
    step = TapeEntry(result, pull)
    for tape in result.tapes:
        tape.steps.append(step)
