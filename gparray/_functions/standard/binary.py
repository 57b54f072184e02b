"""The ``outer`` method of the elementwise functions that take two operands."""

from collections.abc import Callable
from typing import Protocol, TypeAlias, cast

from gparray._functions.arguments.conversion import ArrayLike, to_arrays
from gparray._runtime import Array

Out: TypeAlias = Array | tuple[Array] | None
Where: TypeAlias = ArrayLike


class BinaryFunction(Protocol):
    """How type checkers see a plain function that has ``outer`` as an attribute."""

    __name__: str

    def __call__(
        self, x1: ArrayLike, x2: ArrayLike, /, out: Out = None, *, where: Where = True
    ) -> Array: ...

    def outer(
        self, x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None, where: Where = True
    ) -> Array: ...


def outer_operands(caller: str, x1: ArrayLike, x2: ArrayLike) -> tuple[Array, Array]:
    """Views that broadcast to all pairs. As in NumPy, a Python number keeps its default dtype."""
    _, (first, second) = to_arrays(caller, [x1, x2])
    return first[(..., *[None] * second.ndim)], second


def with_outer(function: Callable[..., Array]) -> BinaryFunction:
    """Adds ``outer`` to the function itself. A wrapper would add to the cost of every call."""
    name = f"{function.__name__}.outer"

    def outer(x1: ArrayLike, x2: ArrayLike, /, *, out: Out = None, where: Where = True) -> Array:
        """Applies the function to all pairs of elements, giving shape ``x1.shape + x2.shape``."""
        return function(*outer_operands(name, x1, x2), out, where=where)

    outer.__qualname__ = name  # Pickle finds it by this name.
    vars(function)["outer"] = outer
    return cast(BinaryFunction, function)
