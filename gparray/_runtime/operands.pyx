"""Operands other than arrays and numbers, and operations that are built from several."""

cimport cython

from gparray._scheduler.forms import ArrayForm, FusedForm, Iota, TableForm


@cython.final
cdef class Table:
    """An array's memory, reached at offsets in elements from its first one."""

    def __init__(self, Strided array not None):
        self.array = array


@cython.final
cdef class Fused:
    """An operation that is part of the call which takes it as an operand, even with fusion off.

    The operands are on one device. After a reduction, all other operands are numbers.
    """

    def __init__(self, operation, *operands, along=None):
        self.operation, self.operands, self.along = operation, operands, along

    @property
    def _backend(self):
        for operand in self.operands:
            backend = getattr(operand, "_backend", None)
            if backend is not None:
                return backend


@cython.final
cdef class Composite:
    """An operation on one array, whose Fused steps are built once and then reused.

    ``build`` takes the name, the array and the options. Equal options must mean the same. The
    extents of a nonempty array may reach the steps only as scalars, such as a mean's count.
    """

    def __init__(self, name, build):
        self.name, self.build = name, build


cdef tuple forms_of(tuple operands):
    """What the operands' kinds and dtypes are, in the terms that a Formula takes."""
    return tuple([_form_of(operand) for operand in operands])


cdef object _form_of(operand):
    if isinstance(operand, Strided):
        return ArrayForm(operand.dtype)
    if isinstance(operand, Table):
        return TableForm(operand.array.dtype)
    if isinstance(operand, Fused):
        return FusedForm(operand.operation, forms_of(operand.operands), operand.along)
    return operand if isinstance(operand, Iota) else type(operand)
