cimport cython


@cython.final
cdef class Tape:
    cdef public list entries
    cdef readonly object serial  # Of two nested tapes, the inner has the higher.


@cython.final
cdef class Mark:
    cdef readonly set tapes
    cdef readonly object backend
    cdef public object dtype
    cdef readonly object full_region  # Covers every element of the storage once.
    cdef public object error  # Raised if the backward pass reaches this mark.


@cython.final
cdef class Traced:
    cdef readonly Mark mark
    cdef readonly object region


cpdef Traced as_traced(operand)
cpdef Mark new_mark(x, traced_operands, full_region=*)
cpdef add_entry(Mark result, rule)
