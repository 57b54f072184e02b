"""The loops that visit the elements of several operands together."""

from typing import NamedTuple

from gparray._core.shapes import Shape


class Loop(NamedTuple):
    """Nested loops, the slowest first. Each operand starts ``shifts`` bytes from its own start."""

    shape: Shape
    strides: tuple[tuple[int, ...], ...]
    shifts: tuple[int, ...]


class ReduceLoop(NamedTuple):
    """The loops of a reduction or a scan: along the swept axes, for each kept position."""

    kept: Loop
    swept: Loop


class LoopSpec(NamedTuple):
    """A loop whose axes are not yet ordered or merged, and the rules for doing so."""

    shape: Shape
    strides: tuple[tuple[int, ...], ...]
    offsets: tuple[int, ...]
    # The operands whose order in memory sets that of the axes. With None, the loop walks the last
    # operand forwards.
    voters: tuple[int, ...] | None = None
    # The axes that are reduced or scanned. None for elementwise work.
    swept: tuple[int, ...] | None = None
    # Whether the swept axes, or all the axes of elementwise work, must be walked in C order.
    is_ordered: bool = False

    def numbers(self) -> list[int]:
        """The extents, and then each operand's offset and strides."""
        rows = zip(self.offsets, self.strides)
        return [*self.shape, *(each for offset, strides in rows for each in (offset, *strides))]
