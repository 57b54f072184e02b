cimport cython

from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.nodes cimport Graph, Node

cdef enum:
    # Numbers of different kinds get different symbols, even where they are equal.
    EXTENT, STRIDE, OFFSET, BYTES


cdef struct Vector:
    char* data
    Py_ssize_t length, capacity  # In bytes.


@cython.final
cdef class Subgraph:
    cdef list nodes
    cdef Index stamp
    cdef Vector key  # Of ints.
    cdef Vector values  # The Index that each symbol stands for.
    cdef Vector kinds  # A byte for each symbol.
    cdef Vector slots  # The Index of each offset into memory.
    cdef Vector scalars

    cdef int collect(self, Graph graph, list roots) except -1
    cdef int _walk(self, Graph graph, list roots) except -1
    cdef int describe(self, Graph graph, int root_count, bint is_call) except -1
    cdef int _describe_call(self, Node node) except -1
    cdef int find(self, int kind, Index value) noexcept
    cdef int symbol(self, int kind, Index value) except -1
    cdef int slot(self, Index offset) except -1
