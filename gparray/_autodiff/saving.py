"""What a step keeps for its derivative."""

from gparray._api.array import Array
from gparray._api.dispatch import apply
from gparray._engine.execute import compute
from gparray._ops.elementwise import COPY


class Saved:
    """An array as it is now. Its deferred copy runs only if a write would lose these values."""

    __slots__ = ("_copy", "_original")

    def __init__(self, x: Array, is_nested: bool) -> None:
        """Only where tapes are nested can one of them see the backward pass of another."""
        self._original = x
        self._copy = apply(COPY, x) if is_nested else compute(Array, COPY, (x,))

    def get(self) -> Array:
        # A partial write runs the copy, and a whole one gives the original a new value.
        awaited = self._copy._storage.value.operands
        is_unchanged = awaited and awaited[0][0] is self._original._storage.value
        return self._original if is_unchanged else self._copy
