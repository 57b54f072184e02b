from gparray._core.loop_nest cimport Index


cdef bint merge_duplicates(list nodes, Py_ssize_t root_count, Index stamp) except -1
