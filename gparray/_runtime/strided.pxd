from gparray._core.loop_nest cimport Index, View
from gparray._runtime.storage cimport Region, Storage


cdef class Strided:
    cdef Storage _storage
    cdef readonly Index _offset
    cdef public object _read_only  # Why it refuses writes, for the error message, or None.
    cdef public Strided _base  # For a view, the array that its memory was made for.
    cdef public bint _is_scalar  # Whether it is 0-d, and stands where NumPy has a scalar.
    # Set while the array is unsettled: see moves/selections.pyx. Only its device, dtype and rank
    # are then valid, so compiled code must call ``settle`` before it reads anything else.
    cdef object _selection
    cdef int code, element_bytes
    cdef View axes
    cdef Index few_axes[8]  # The shape and strides of up to four axes.
    cdef tuple shape_tuple, strides_tuple
    cdef object __weakref__


cdef int compact(Strided x) except -1


cdef inline int settle(Strided x) except -1:
    return 0 if x._selection is None else compact(x)


cdef inline Region region_of(Strided x) noexcept:
    return Region(x.axes, x._offset, x.element_bytes)


cdef Strided new_array(int rank, int code)
cdef Strided new_view(Strided x, int rank)
cdef Index fill_dense(Strided x, const int* order, name) except -1
cpdef Strided new_dense(backend, shape, dtype, like=*, caller=*)
cdef Strided select(Strided x, key, bint* is_element)
cdef Strided reverse_axes(Strided x)
