"""Saves the operands and results that a backward rule needs."""

cimport cython

from gparray._ops.elementwise import COPY
from gparray._runtime import apply, apply_unrecorded, basic_view, is_unchanged_since


@cython.final
cdef class Saved:
    """A snapshot of an array: a deferred copy, which runs only if a write would lose the values."""

    def __cinit__(self, x, bint is_nested):
        # A view of its own, since the program may yet assign to the shape of ``x``.
        self._original = x if x._is_scalar else basic_view(x, Ellipsis)
        # An outer tape differentiates the inner backward pass, so it must record the copy too.
        self._copy = apply(COPY, x) if is_nested else apply_unrecorded(COPY, (x,))

    cpdef get(self):
        # After any write to the original, partial or whole, only the copy has the saved values.
        return self._original if is_unchanged_since(self._original, self._copy) else self._copy
