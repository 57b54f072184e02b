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
    # The last layout that was looked up, in bytes, and its region. Most reads repeat it.
    cdef object _shape, _strides, _offset, _dtype, _region

    cdef object _region_of(self, x)


@cython.final
cdef class Traced:
    cdef readonly Mark mark
    cdef readonly object region


cpdef Traced as_traced(operand)
cpdef Mark new_mark(x, traced_operands, full_region=*)
cpdef add_entry(Mark result, rule)
