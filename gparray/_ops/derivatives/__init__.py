"""The records' derivatives. Each is a tuple with one partial derivative for each operand.

A partial takes the namespace ``xp`` and the result's cotangent ``g``, and gives ``g`` times the
slope. Its further parameters name what is to be saved for it: the operands ``x`` (or ``x1``),
``x2`` and ``x3``, and the result ``y``. Operands other than its own may be Python numbers.
The partial of an operation that selects gives a ``Selected``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Partial: TypeAlias = Callable[..., Any]
# None, in place of the tuple or of one partial, makes differentiating an error.
Derivative: TypeAlias = tuple[Partial | None, ...] | None


class Selected(NamedTuple):
    """A partial's result, which counts only where the condition holds."""

    values: Any
    condition: Any


def zero() -> None:
    """Stands for the partial of a result that is piecewise constant. It is never called."""


def like(xp: Any, operand: Any, g: Any) -> Any:
    """The operand as an array beside ``g``."""
    return xp.asarray(operand, dtype=g.dtype, device=g.device)


def ratio(xp: Any, numerator: Any, denominator: Any) -> Any:
    """0 for 0 / 0."""
    return xp.where((numerator == 0) & (denominator == 0), 0.0, numerator / denominator)
