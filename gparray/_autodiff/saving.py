"""What a step keeps for its derivative."""

from gparray._ops.elementwise import COPY
from gparray._runtime import Array, apply, apply_unrecorded, is_unchanged_since


class Saved:
    """An array as it is now. Its deferred copy runs only if a write would lose these values."""

    __slots__ = ("_copy", "_original")

    def __init__(self, x: Array, is_nested: bool) -> None:
        """Only where tapes are nested can one of them see the backward pass of another."""
        self._original = x
        self._copy: Array = apply(COPY, x) if is_nested else apply_unrecorded(COPY, (x,))

    def get(self) -> Array:
        # A partial write runs the copy, and a whole one gives the original a new value.
        return self._original if is_unchanged_since(self._original, self._copy) else self._copy
