cimport cython

from gparray._core.loop_nest cimport Index, View
from gparray._runtime.graph.nodes cimport Graph, Node


cdef struct Region:
    View view
    Index start
    int itemsize


cdef bint may_overlap(const Region* first, const Region* second) noexcept


@cython.final
cdef class Storage:
    cdef readonly Graph graph
    cdef Node node
    cdef object __weakref__

    cdef int replace(self, Node node) except -1
    cpdef object for_reading(self)
    cdef int _evaluate_from_outside(self) except -1
    cpdef object for_writing(self)
    cdef object for_writing_to(self, const Region* region)


cdef Storage hold(Node node)
cdef int evaluate_together(list storages) except -1
