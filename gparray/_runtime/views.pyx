"""The commonest views beyond indexing. Each gives None where the general function is needed."""

from cpython.number cimport PyNumber_AsSsize_t

from gparray._core.loop_nest cimport Index, broadcast_stride, product
from gparray._runtime.strided cimport Strided, new_view, settle

from gparray._core.shapes import MAX_DIMENSIONS

cdef int _MAX_DIMENSIONS = MAX_DIMENSIONS


def reshaped_view(x, shape):
    """For a nonempty array in C order, and a valid shape of Python integers."""
    cdef tuple extents = _as_tuple(shape)
    if not _is_array(x) or (<Strided>x)._is_scalar or not _is_in_order(<Strided>x):
        return None
    if len(extents) > _MAX_DIMENSIONS:
        return None
    cdef Strided view = new_view(<Strided>x, len(extents))
    cdef Index rest = product((<Strided>x).axes.shape, (<Strided>x).axes.rank), extent
    cdef int unknown = -1, axis
    for axis in range(view.axes.rank):
        if type(extents[axis]) is not int:
            return None
        extent = view.axes.shape[axis] = PyNumber_AsSsize_t(extents[axis], <object>NULL)
        if extent == -1 and unknown < 0:
            unknown = axis
        elif extent <= 0 or rest % extent:
            return None
        else:
            rest //= extent
    if unknown >= 0:
        view.axes.shape[unknown] = rest
    elif rest != 1:
        return None
    extent = view.element_bytes
    for axis in range(view.axes.rank - 1, -1, -1):
        view.axes.strides[axis] = extent
        extent *= view.axes.shape[axis]
    return view


def permuted_view(x, axes):
    """For a valid order of the axes, given as Python integers."""
    cdef tuple order = _as_tuple(axes)
    if not _is_array(x) or not 0 < len(order) == (<Strided>x).axes.rank:
        return None
    cdef Strided source = <Strided>x, view = new_view(source, source.axes.rank)
    cdef Index rank = source.axes.rank, place, axis
    cdef unsigned long long seen = 0
    for place in range(rank):
        if type(order[place]) is not int:
            return None
        axis = PyNumber_AsSsize_t(order[place], <object>NULL)
        axis += rank if axis < 0 else 0
        if not 0 <= axis < rank or seen >> axis & 1:
            return None
        seen |= 1ULL << axis
        view.axes.shape[place] = source.axes.shape[axis]
        view.axes.strides[place] = source.axes.strides[axis]
    return view


def broadcast_view(x, shape, read_only):
    """For a valid, nonempty shape of Python integers. ``read_only`` says why it refuses writes."""
    cdef tuple extents = _as_tuple(shape)
    if not (_is_array(x) and (<Strided>x).axes.rank <= len(extents) <= _MAX_DIMENSIONS):
        return None
    cdef Strided source = <Strided>x, view = new_view(source, len(extents))
    cdef int rank = view.axes.rank, extra = rank - source.axes.rank, axis
    cdef double nbytes = view.element_bytes
    for axis in range(rank):
        if type(extents[axis]) is not int:
            return None
        view.axes.shape[axis] = PyNumber_AsSsize_t(extents[axis], <object>NULL)
        view.axes.strides[axis] = broadcast_stride(&source.axes, rank, axis)
        nbytes *= view.axes.shape[axis]
        if not 0 < nbytes < 2.0**62:
            return None
        if axis >= extra and source.axes.shape[axis - extra] not in (1, view.axes.shape[axis]):
            return None
    view._read_only = source._read_only or read_only
    return view


def is_part_of_pending(Strided x not None):
    """Whether it shows at most half of a storage that has not been computed."""
    settle(x)
    cdef Index nbytes = product(x.axes.shape, x.axes.rank) * x.element_bytes
    return x._storage.node.spec is not None and nbytes <= x._storage.node.nbytes // 2


cdef inline bint _is_array(x) except -1:
    """If so, it is settled too."""
    if not isinstance(x, Strided):
        return False
    settle(<Strided>x)
    return True


cdef inline tuple _as_tuple(given):
    if type(given) is tuple:
        return <tuple>given
    return tuple(given) if type(given) is list else (given,)


cdef bint _is_in_order(Strided x) noexcept:
    """Whether it is dense, in C order and not empty."""
    cdef Index stride = x.element_bytes
    cdef int axis
    for axis in range(x.axes.rank - 1, -1, -1):
        if not x.axes.shape[axis] or (x.axes.shape[axis] > 1 and x.axes.strides[axis] != stride):
            return False
        stride *= x.axes.shape[axis]
    return True
