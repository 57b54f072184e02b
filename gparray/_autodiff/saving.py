"""Saves the operands and results that a backward rule needs."""

from gparray._ops.elementwise import COPY
from gparray._runtime import Array, apply, apply_unrecorded, is_unchanged_since


class Saved:
    """A snapshot of an array: a deferred copy, which runs only if a write would lose the values."""

    __slots__ = ("_copy", "_original")

    def __init__(self, x: Array, is_nested: bool) -> None:
        # A view of its own, since the program may yet assign to the shape of ``x``.
        self._original = x if x._is_scalar else x[...]
        # An outer tape differentiates the inner backward pass, so it must record the copy too.
        self._copy: Array = apply(COPY, x) if is_nested else apply_unrecorded(COPY, (x,))

    def get(self) -> Array:
        # After any write to the original, partial or whole, only the copy has the saved values.
        return self._original if is_unchanged_since(self._original, self._copy) else self._copy
