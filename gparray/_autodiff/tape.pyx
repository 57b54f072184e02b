"""Tapes of recorded operations, and the marks that say which arrays are traced."""

cimport cython

from collections.abc import Callable, Sequence
from itertools import count

from gparray._autodiff.regions import region_at
from gparray._core.dtypes import component_dtype
from gparray._runtime import Array, get_mark, set_mark

# For annotations. The stub describes them.
BackwardRule, TracedOperands, TapeEntry = Callable, Sequence, tuple

cdef object _serials = count()
cdef set _open_tapes = set()
OPEN_TAPES = _open_tapes


@cython.final
cdef class Tape:
    """The operations that depend on the inputs of one differentiation, in call order.

    Each entry is a pair of the mark of an operation's result and its backward rule.
    """

    def __init__(self):
        self.entries, self.serial = [], next(_serials)


@cython.final
cdef class Mark:
    """Identifies one version of a traced storage's contents.

    All views of the storage share the mark, and a write gives the storage a new one.
    """

    cdef object _region_of(self, x):
        shape, strides, offset, dtype = x.shape, x.strides, x._offset, x.dtype
        if shape is self._shape and strides is self._strides and dtype is self._dtype:
            if offset is self._offset:
                return self._region
        region = region_at(shape, strides, offset, dtype)
        self._shape, self._strides, self._offset, self._dtype, self._region = (
            shape, strides, offset, dtype, region
        )
        return region


@cython.final
cdef class Traced:
    """The region of a marked storage that an operation read."""


cpdef Traced as_traced(operand):
    """The operand's mark and region, or None if it depends on no open tape's inputs."""
    if not isinstance(operand, Array):
        return None
    cdef Mark mark = get_mark(operand)
    if mark is None or _open_tapes.isdisjoint(mark.tapes):
        return None
    dtype = operand.dtype
    if dtype is not mark.dtype and dtype != mark.dtype and not _is_regrouped(operand, mark.dtype):
        raise NotImplementedError(
            f"view has no derivative: traced {mark.dtype} memory was used as {dtype}"
        )
    cdef Traced traced = Traced.__new__(Traced)
    traced.mark, traced.region = mark, mark._region_of(operand)
    return traced


def _is_regrouped(x, stored):
    """Whether ``x`` reads complex numbers as their parts, or aligned pairs of parts as complex."""
    is_aligned = not any(each % x.itemsize for each in (x._offset, *x.strides))
    return is_aligned and component_dtype(x.dtype) == component_dtype(stored)


cpdef Mark new_mark(x, traced_operands, full_region=None):
    """Gives the storage of ``x`` a new mark, on the open tapes of these operands.

    ``x`` must cover its whole storage, unless ``full_region`` is given.
    """
    cdef Mark mark = Mark.__new__(Mark)
    cdef Traced traced
    mark.tapes = set()
    for traced in traced_operands:
        if traced is not None:
            for tape in traced.mark.tapes:
                if tape in _open_tapes:
                    mark.tapes.add(tape)
    mark.backend, mark.dtype = x._backend, x.dtype
    mark.full_region = mark._region_of(x) if full_region is None else full_region
    set_mark(x, mark)
    return mark


cpdef add_entry(Mark result, rule):
    """Appends an operation to every tape that its result depends on."""
    cdef Tape tape
    entry = result, rule
    for tape in result.tapes:
        tape.entries.append(entry)
