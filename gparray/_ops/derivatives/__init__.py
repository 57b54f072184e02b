"""The derivatives of the operations. Each is a tuple with a partial derivative for each operand.

A partial derivative takes the namespace ``xp`` and the result's cotangent ``g``, and returns ``g``
times the derivative. The names of its other parameters say what the forward pass must save: ``x``
(or ``x1``), ``x2`` and ``x3`` are the operands, and ``y`` is the result. The operand that is being
differentiated is an array, but the others may be Python numbers. For an operation that selects
elements, such as ``where``, it returns a ``Selected``.
"""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

Partial: TypeAlias = Callable[..., Any]
# None, in place of the tuple or of one partial, makes differentiating an error.
Derivative: TypeAlias = tuple[Partial | None, ...] | None


class Selected(NamedTuple):
    """A gradient that counts only where the condition holds, and is zero elsewhere."""

    values: Any
    condition: Any


class Formula(NamedTuple):
    """A function of matrices with a derivative of its own, which holds where its steps' do not.

    The recorder takes it as an operation on the matrices and their finished result.
    """

    name: str


DETERMINANT, PSEUDO_INVERSE = Formula("det"), Formula("pinv")


def zero() -> None:
    """Marks a partial derivative that is zero everywhere, as for ``floor``. It is never called."""


def like(xp: Any, operand: Any, g: Any) -> Any:
    """Converts an operand to an array with the dtype and device of ``g``."""
    return xp.asarray(operand, dtype=g.dtype, device=g.device)


def ratio(xp: Any, numerator: Any, denominator: Any) -> Any:
    """Divides, but gives 0 for 0 / 0."""
    return xp.where((numerator == 0) & (denominator == 0), 0.0, numerator / denominator)
