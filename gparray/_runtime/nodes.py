"""The nodes of the graph of deferred work, and walks over them. The caller holds the lock."""

import weakref
from collections.abc import Callable, Iterable, Sequence
from itertools import count
from operator import attrgetter, call
from typing import Any

from gparray._backends.base import Buffer
from gparray._scheduler import limits
from gparray._scheduler.specs import OpSpec

# Stands for a weak reference that has died.
NOBODY: Callable[[], None] = type(None)
serials = count()
in_order_made = attrgetter("serial")


class Node:
    """The contents of a storage at one time: a buffer, or while it is pending, a call.

    A value with neither is unset, and gets a buffer when it is first needed. A value refers
    strongly to its operands alone, so there are no cycles.
    """

    __slots__ = (
        "__weakref__",
        "buffer",
        "holder",
        "mark",
        "nbytes",
        "operands",
        "origin",
        "peeked",
        "readers",
        "scalars",
        "serial",
        "spec",
        "uses",
        "weight",
    )
    # A value, and an offset in it, for each array and table that the spec takes.
    operands: Sequence[tuple["Node", int]]
    scalars: Sequence[bytes]
    serial: int
    peeked: set[int]  # Set with ``uses``: the offsets of the elements that were read alone.
    mark: Any  # Set only on a value whose gradient is being taken, and unknown to the engine.
    weight: int  # At least that of all the pending values that it reaches.
    origin: tuple[int, OpSpec]  # The serial and the spec with which those begin.

    def __init__(self, nbytes: int, buffer: Buffer | None) -> None:
        self.nbytes = nbytes
        self.buffer = buffer
        self.spec: OpSpec | None = None
        self.operands = ()
        # Gives the storage whose current value this is, if there is one.
        self.holder: Callable[[], Any] = NOBODY
        # The values that were made from this one. Some may have run, or gone.
        self.readers: list[weakref.ref[Node]] = []
        self.uses = 0  # How often it was computed and not stored.

    def count_use(self, count: int, element: int | None) -> None:
        """Probing the same few elements again and again gives no reason to store the rest."""
        if not self.uses:
            self.peeked = set()
        if element is None:
            self.uses = max(self.uses, min(self.uses + count, limits.OVERUSED))
        else:
            self.peeked.add(element)
            self.uses = limits.PEEKED if len(self.peeked) >= limits.OVERUSED else self.uses or count


def pending_among(references: Iterable[weakref.ref[Node]]) -> list[Node]:
    return [value for value in filter(None, map(call, references)) if value.spec]


def pending_below(value: Node) -> set[Node]:
    """The pending values that this one reaches, and itself."""
    found, unvisited = {value}, [value]
    for each in unvisited:
        for operand, _ in each.operands:
            if operand.spec and operand not in found:
                found.add(operand)
                unvisited.append(operand)
    return found


def first_readers(values: Iterable[Node], accepts: Callable[[Node], bool]) -> list[Node]:
    """The first accepted pending value on each path from these."""
    unvisited, seen = list(values), set()
    found: list[Node] = []
    for each in unvisited:
        for reader in pending_among(each.readers):
            if reader not in seen:
                seen.add(reader)
                (found if accepts(reader) else unvisited).append(reader)
    return found


def held_readers(values: Iterable[Node]) -> list[Node]:
    """Once these have run, no array depends on the given values."""
    return first_readers(values, lambda value: value.holder() is not None)
