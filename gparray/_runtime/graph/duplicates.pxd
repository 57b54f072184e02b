from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.nodes cimport Node


cdef bint merge_duplicates(list nodes, Py_ssize_t root_count, Index stamp) except -1
cdef bint have_equal_contents(Node first, Node second) noexcept
