"""An array's data: a storage, and the shape, strides, offset and dtype of a view of it."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from cpython.number cimport PyNumber_AsSsize_t
from cpython.object cimport PyObject, PyTypeObject
from cpython.slice cimport PySlice_AdjustIndices, PySlice_Unpack
from libc.string cimport memcmp, memcpy

from gparray._core.loop_nest cimport MAX_RANK, from_sequence, order_axes, product, to_tuple
from gparray._runtime.graph.nodes cimport graph_of, new_node
from gparray._runtime.numbers cimport code_of, dtype_of, itemsize_of
from gparray._runtime.storage cimport evaluate_together, hold

import numpy as np

from gparray._core.shapes import MAX_DIMENSIONS, check_size
from gparray._core.strides import Layout

cdef int _MAX_DIMENSIONS = MAX_DIMENSIONS
cdef Index _MAX_BYTES = 0x7FFFFFFFFFFFFFFF
cdef type _INTEGER = np.integer
cdef tuple _NO_ARGUMENTS = ()
cdef type _array_class = Strided


def set_array_class(type array_class):
    """Chooses the subclass of which all new arrays are instances."""
    global _array_class
    _array_class = array_class


# Precedes a shape and strides on the heap. All that one array has had are linked in a ring.
cdef struct AxesHeader:
    AxesHeader* next
    Index rank


cdef inline AxesHeader* _header_of(Strided x) noexcept:
    if x.axes.shape == NULL or x.axes.shape == &x.few_axes[0]:
        return NULL
    return <AxesHeader*>x.axes.shape - 1


cdef Index* _new_axes(int rank, AxesHeader* ring) except NULL:
    """Room for a shape and strides, which joins the ring, or starts one if that is NULL."""
    cdef AxesHeader* header = <AxesHeader*>PyMem_Malloc(
        sizeof(AxesHeader) + 2 * rank * sizeof(Index)
    )
    if header == NULL:
        raise MemoryError
    header.rank, header.next = rank, header
    if ring != NULL:
        header.next, ring.next = ring.next, header
    return <Index*>(header + 1)


cdef Index* _kept_axes(AxesHeader* ring, View axes) except NULL:
    """A copy of the axes in the ring. An equal one is reused, so that a loop does not grow it."""
    cdef size_t nbytes = 2 * axes.rank * sizeof(Index)
    cdef AxesHeader* header = ring
    while header != NULL:
        if header.rank == axes.rank and not memcmp(header + 1, axes.shape, nbytes):
            return <Index*>(header + 1)
        header = NULL if header.next == ring else header.next
    return <Index*>memcpy(_new_axes(axes.rank, ring), axes.shape, nbytes)


cdef class Strided:
    def __dealloc__(self):
        cdef AxesHeader* ring = _header_of(self)
        cdef AxesHeader* header
        if ring != NULL:
            while ring.next != ring:
                header = ring.next
                ring.next = header.next
                PyMem_Free(header)
            PyMem_Free(ring)

    def _become(self, Strided model not None):
        """Takes the axes of a view of the same elements. A blank array takes its data too.

        The old axes stay in memory, since a call in another thread may have borrowed them.
        """
        cdef Index* axes
        settle(self)
        settle(model)
        with model._storage.graph.lock:
            if self._storage is not None and not (
                self._storage is model._storage
                and self._offset == model._offset
                and self.code == model.code
            ):
                raise TypeError("an array cannot be given other memory; make a new array instead")
            axes = _kept_axes(_header_of(self), model.axes)
            self.axes = View(model.axes.rank, axes, axes + model.axes.rank)
            self.shape_tuple = self.strides_tuple = None
            self._storage, self._offset = model._storage, model._offset
            self.code, self.element_bytes = model.code, model.element_bytes

    @property
    def shape(self):
        """The extent of each axis. Assigning to it reshapes the array in place."""
        if self.shape_tuple is None:
            settle(self)
            self.shape_tuple = to_tuple(self.axes.shape, self.axes.rank)
        return self.shape_tuple

    @shape.setter
    def shape(self, extents):
        self._set_shape(extents)  # The subclass has it. A property there would slow the getter.

    @property
    def strides(self):
        """The step along each axis in bytes, as in NumPy."""
        if self.strides_tuple is None:
            settle(self)
            self.strides_tuple = to_tuple(self.axes.strides, self.axes.rank)
        return self.strides_tuple

    @property
    def dtype(self):
        """The type of the elements."""
        return dtype_of(self.code)

    @property
    def device(self):
        """The device that holds the elements."""
        return self._storage.graph.backend.device

    @property
    def ndim(self):
        """The number of axes."""
        return self.axes.rank

    @property
    def size(self):
        """The number of elements."""
        settle(self)
        return product(self.axes.shape, self.axes.rank)

    @property
    def itemsize(self):
        """The bytes in one element."""
        return self.element_bytes

    @property
    def nbytes(self):
        """The bytes in all the elements."""
        settle(self)
        return product(self.axes.shape, self.axes.rank) * self.element_bytes

    @property
    def _storage(self):
        settle(self)
        return self._storage

    @property
    def _backend(self):
        return self._storage.graph.backend

    @property
    def _layout(self):
        # This takes half the time of the named tuple's own constructor.
        return tuple.__new__(Layout, (self.shape, self.strides, self._offset, dtype_of(self.code)))

    @property
    def _address(self):
        """The address of the first element, once the work behind it is queued."""
        settle(self)
        return self._storage.for_reading().ptr + self._offset


# For the annotations of the modules below ``array``. Type checkers see the public class.
Array = Strided


cdef int compact(Strided x) except -1:
    """Gives an unsettled array its elements."""
    cdef Strided result
    with x._storage.graph.lock:
        if x._selection is None:
            return 0
        result = x._selection.compacted()
        if x._selection is not None:  # Making room for the result may have settled it.
            memcpy(x.axes.shape, result.axes.shape, 2 * x.axes.rank * sizeof(Index))
            x._storage, x._offset, x._selection = result._storage, result._offset, None
    return 0


cdef Strided new_array(int rank, int code):
    """An array whose storage, shape and strides the caller must set."""
    cdef Strided x = <Strided>(<PyTypeObject*>_array_class).tp_new(
        _array_class, <PyObject*>_NO_ARGUMENTS, NULL
    )
    x.axes.shape = &x.few_axes[0] if rank <= 4 else _new_axes(rank, NULL)
    x.axes.rank, x.axes.strides = rank, x.axes.shape + rank
    x.code, x.element_bytes = code, itemsize_of(code)
    return x


cdef Strided new_view(Strided x, int rank):
    """A view that starts where ``x`` does, and whose shape and strides the caller must set."""
    cdef Strided view = new_array(rank, x.code)
    view._storage, view._offset, view._read_only = x._storage, x._offset, x._read_only
    view._base = x if x._base is None else x._base
    return view


def over(Storage storage not None, layout, read_only=None):
    """An array with this layout, which must lie within the storage."""
    cdef Index shape[MAX_RANK]
    cdef Index strides[MAX_RANK]
    extents, steps, offset, dtype = layout
    cdef int rank = from_sequence(extents, shape)
    if from_sequence(steps, strides) != rank:
        raise ValueError(f"strides {steps} do not fit shape {extents}")
    cdef Strided x = new_array(rank, code_of(dtype))
    memcpy(x.axes.shape, shape, rank * sizeof(Index))
    memcpy(x.axes.strides, strides, rank * sizeof(Index))
    x._storage, x._offset, x._read_only = storage, offset, read_only
    return x


cdef Index fill_dense(Strided x, const int* order, name) except -1:
    """Gives strides with no gaps to the axes, listed from slowest to fastest. Counts the bytes."""
    cdef Index stride = x.element_bytes, extent
    cdef bint is_empty = False
    cdef int place, axis
    for place in range(x.axes.rank - 1, -1, -1):
        axis = order[place]
        x.axes.strides[axis], extent = stride, x.axes.shape[axis]
        is_empty |= extent == 0
        if (stride | extent) >> 31 and extent and stride > _MAX_BYTES // extent:
            check_size(name, x.shape, x.element_bytes)
        stride *= extent or 1
    return 0 if is_empty else stride


cpdef Strided new_dense(backend, shape, dtype, like=None, caller="empty"):
    """A dense array whose axes lie in the order of the strides ``like``, or in C order.

    It gets memory when it first needs some.
    """
    cdef Index extents[MAX_RANK]
    cdef Index strides[MAX_RANK]
    cdef int order[MAX_RANK]
    cdef int rank = from_sequence(shape, extents)
    cdef View model = View(0 if like is None else from_sequence(like, strides), NULL, &strides[0])
    cdef Strided x = new_array(rank, code_of(dtype))
    memcpy(x.axes.shape, extents, rank * sizeof(Index))
    order_axes(rank, extents, &model, 1, order)
    x._storage = hold(new_node(graph_of(backend), fill_dense(x, order, caller)))
    return x


def try_new_dense(caller, backend, shape, dtype, like):
    """As ``new_dense``, for a user's shape. None unless that is plainly valid."""
    cdef tuple extents = <tuple>shape if type(shape) is tuple else (shape,)
    if len(extents) > _MAX_DIMENSIONS:
        return None
    for extent in extents:
        if type(extent) is not int or not 0 <= PyNumber_AsSsize_t(extent, <object>NULL) < 1LL << 62:
            return None
    return new_dense(backend, extents, dtype, like, caller)


def basic_view(Strided x not None, key):
    """The view for integers, slices, None and an ellipsis. None for any other key, or a bad one."""
    cdef bint is_element
    return select(x, key, &is_element)


cdef Strided select(Strided x, key, bint* is_element):
    """As ``basic_view``. Sets ``is_element`` if the key is just an integer for every axis."""
    cdef tuple entries = <tuple>key if type(key) is tuple else (key,)
    cdef int taken = 0, rank = x.axes.rank, ellipses = 0, source = 0, target = 0
    cdef Py_ssize_t start, stop, step, extent
    settle(x)
    if len(entries) > _MAX_DIMENSIONS:
        return None
    for entry in entries:
        if type(entry) is slice:
            taken += 1
        elif type(entry) is int or isinstance(entry, _INTEGER):
            taken, rank = taken + 1, rank - 1
        elif entry is None:
            rank += 1
        elif entry is Ellipsis:
            ellipses += 1
        else:
            return None
    if taken > x.axes.rank or ellipses > 1 or rank > _MAX_DIMENSIONS:
        return None
    cdef Strided view = new_view(x, rank)
    for entry in entries:
        if type(entry) is slice:
            PySlice_Unpack(entry, &start, &stop, &step)
            extent = PySlice_AdjustIndices(x.axes.shape[source], &start, &stop, step)
            view.axes.shape[target] = extent
            # A huge step that is never taken must not reach the strides.
            view.axes.strides[target] = x.axes.strides[source] * (step if extent > 1 else 1)
            view._offset += x.axes.strides[source] * start if extent else 0
            source, target = source + 1, target + 1
        elif entry is None:
            view.axes.shape[target], view.axes.strides[target] = 1, 0
            target += 1
        elif entry is Ellipsis:
            _keep_axes(x, view, &source, &target, x.axes.rank - taken)
        else:
            start, extent = PyNumber_AsSsize_t(entry, <object>NULL), x.axes.shape[source]
            if not -extent <= start < extent:
                return None
            view._offset += x.axes.strides[source] * (start + extent if start < 0 else start)
            source += 1
    _keep_axes(x, view, &source, &target, x.axes.rank - source)
    is_element[0] = not rank and not ellipses
    return view


cdef inline void _keep_axes(Strided x, Strided view, int* source, int* target, int count) noexcept:
    cdef int place
    for place in range(count):
        view.axes.shape[target[0] + place] = x.axes.shape[source[0] + place]
        view.axes.strides[target[0] + place] = x.axes.strides[source[0] + place]
    source[0] += count
    target[0] += count


cdef Strided reverse_axes(Strided x):
    cdef int rank = x.axes.rank, axis
    settle(x)
    cdef Strided view = new_view(x, rank)
    for axis in range(rank):
        view.axes.shape[axis] = x.axes.shape[rank - 1 - axis]
        view.axes.strides[axis] = x.axes.strides[rank - 1 - axis]
    view._is_scalar = x._is_scalar
    return view


def evaluate_arrays(tuple arrays):
    """Queues the work behind the arrays, in shared kernels where it can."""
    for array in arrays:
        if not isinstance(array, Strided):
            raise TypeError(f"evaluate takes gparray arrays, not {type(array).__name__}")
        settle(<Strided>array)
    if len(arrays) == 1:
        (<Strided>arrays[0])._storage.for_reading()
    else:
        evaluate_together([(<Strided>array)._storage for array in arrays])
    for array in arrays:
        (<Strided>array)._storage.graph.backend.flush()
