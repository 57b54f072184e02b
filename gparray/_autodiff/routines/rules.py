"""The form of a routine's backward rule."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from gparray._runtime import Array


class Weight(NamedTuple):
    """The cotangent of one result."""

    values: Array  # These are zero outside the mask.
    mask: Array | None  # The elements that the output depends on, or None for all of them.


class Call(NamedTuple):
    """What a rule gets. An array that the rule did not ask to save is None."""

    operands: Sequence[Any]  # The arrays, and then the options.
    results: Sequence[Any]
    weights: Sequence[Any]  # A Weight for each result, or None if the output does not depend on it.
    shape: tuple[int, ...]  # That of the first operand.
    wants_first: bool  # Whether the first operand needs a gradient.


class Rule(NamedTuple):
    """A routine's derivative, and what the forward pass must save for it."""

    # Gives a gradient for each array among the operands.
    pullback: Callable[[Call], Sequence[Array | None]]
    saves_matrix: bool = False  # The first operand.
    saves_results: bool = False
    # Whether the operands are stacks of matrices, each of which affects only its own results.
    is_stacked: bool = True
