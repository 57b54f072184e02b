cimport cython

from gparray._autodiff.cotangents cimport Cotangent
from gparray._autodiff.tape cimport Mark, Tape, Traced


@cython.final
cdef class Accumulator:
    cdef readonly Mark mark
    cdef readonly object dtype
    # An input's cotangent is multiplied by no further derivative, so its buffer needs no mask.
    cdef bint _is_input
    cdef Cotangent _deferred
    cdef object _buffer  # Flat and packed, and no other array shares it. Or None.

    cdef add(self, region, Cotangent cotangent)
    cdef _add_deferred(self, Cotangent cotangent)
    cpdef view(self, region)
    cpdef Cotangent cotangent(self)


@cython.final
cdef class BackwardPass:
    cdef Tape _tape
    cdef object _inputs
    cdef dict _accumulators

    cpdef bint needs_gradient(self, Traced traced) except -1
    cpdef Accumulator accumulator(self, Mark mark)
    cpdef add(self, Traced traced, Cotangent cotangent)
