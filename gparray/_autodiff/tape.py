"""Tapes of recorded operations, and the marks that say which arrays are traced."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TypeAlias

from gparray._autodiff.regions import Region
from gparray._backends.base import Backend
from gparray._core.dtypes import DType, component_dtype
from gparray._runtime import Array, get_mark, set_mark

# Reads the cotangent of an operation's result, and adds to those of its operands. Its arguments are
# the result's Accumulator and the BackwardPass, typed Any because their module imports this one.
BackwardRule: TypeAlias = Callable[[Any, Any], None]

_SERIALS = count()


class Tape:
    """The operations that depend on the inputs of one differentiation, in call order."""

    __slots__ = ("entries", "serial")

    def __init__(self) -> None:
        self.entries: list[TapeEntry] = []
        self.serial = next(_SERIALS)  # Of two nested tapes, the inner has the higher.


OPEN_TAPES: set[Tape] = set()


@dataclass(eq=False, slots=True)
class Mark:
    """Identifies one version of a traced storage's contents.

    All views of the storage share the mark, and a write gives the storage a new one.
    """

    tapes: set[Tape]
    backend: Backend
    dtype: DType
    full_region: Region  # Covers every element of the storage once.
    error: str | None = None  # Raised if the backward pass reaches this mark.


class Traced(NamedTuple):
    """The region of a marked storage that an operation read."""

    mark: Mark
    region: Region


# One item for each operand of a call, which is None for a constant.
TracedOperands: TypeAlias = Sequence[Traced | None]


class TapeEntry(NamedTuple):
    """One recorded operation: the mark of its result, and its backward rule."""

    result: Mark
    rule: BackwardRule


def mark_of(x: Array) -> Mark | None:
    found: Mark | None = get_mark(x)
    return found


def as_traced(operand: object) -> Traced | None:
    """The operand's mark and region, or None if it depends on no open tape's inputs."""
    if not isinstance(operand, Array):
        return None
    mark = mark_of(operand)
    if mark is None or OPEN_TAPES.isdisjoint(mark.tapes):
        return None
    if operand.dtype != mark.dtype and not _is_regrouped(operand, mark.dtype):
        raise NotImplementedError(
            f"view has no derivative: traced {mark.dtype} memory was used as {operand.dtype}"
        )
    return Traced(mark, Region.of(operand))


def _is_regrouped(x: Array, stored: DType) -> bool:
    """Whether ``x`` reads complex numbers as their parts, or aligned pairs of parts as complex."""
    is_aligned = not any(each % x.itemsize for each in (x._offset, *x.strides))
    return is_aligned and component_dtype(x.dtype) == component_dtype(stored)


def new_mark(x: Array, traced_operands: TracedOperands, full_region: Region | None = None) -> Mark:
    """Gives the storage of ``x`` a new mark, on the open tapes of these operands.

    ``x`` must cover its whole storage, unless ``full_region`` is given.
    """
    tapes = {tape for each in traced_operands if each for tape in each.mark.tapes} & OPEN_TAPES
    mark = Mark(tapes, x._backend, x.dtype, full_region or Region.of(x))
    set_mark(x, mark)
    return mark


def add_entry(result: Mark, rule: BackwardRule) -> None:
    """Appends an operation to every tape that its result depends on."""
    entry = TapeEntry(result, rule)
    for tape in result.tapes:
        tape.entries.append(entry)
