"""Joins arrays along an axis: by a deferred move if they are few, and otherwise by copies."""

from libc.string cimport memcmp, memcpy

from gparray._core.loop_nest cimport MAX_RANK, Index, View, magnitude, order_axes, product, reserve
from gparray._runtime.graph.nodes cimport new_node
from gparray._runtime.numbers cimport code_of
from gparray._runtime.operands cimport Table
from gparray._runtime.recording cimport try_compute
from gparray._runtime.storage cimport hold
from gparray._runtime.strided cimport Strided, fill_dense, new_array, new_view, settle
from gparray._runtime.writes cimport try_update

import numpy as np

from gparray._backends.base import JoinParts
from gparray._core.promotion import common_dtype
from gparray._core.shapes import check_size, with_extent
from gparray._ops.elementwise import CAST_TO, COPY
from gparray._ops.moves import JOIN, NARROW_LIMIT
from gparray._runtime import profiling
from gparray._scheduler.forms import Iota

# A smaller array takes less time to copy than its own kernel would take to launch.
cdef Index _SMALL_BYTES = 1 << 25
# Up to this many arrays get a kernel each, which costs less than describing them to one kernel.
cdef Py_ssize_t _FEW_ARRAYS = 4
cdef Py_ssize_t _MOST_MOVED_ARRAYS = 6
cdef Py_ssize_t _MOST_FORMS = 1024
# The operands of a move, with None for each table, by the parts' shapes and strides.
cdef dict _forms = {}


def join(name, tuple arrays, int axis):
    """A new array with the arrays, which are on one device, one after another along the axis."""
    cdef int order[MAX_RANK]
    for entry in arrays:
        settle(<Strided?>entry)
    cdef Strided result = _lay_out(name, arrays, axis, order), x, target
    cdef Index start = 0, length, step = result.axes.strides[axis], rows = 1, copied = 0
    cdef Index run_length = -1
    cdef list sources = [], buffers = [], offsets = [], counts = [], starts = [], lengths = []
    if len(arrays) <= _MOST_MOVED_ARRAYS and _try_move(result, arrays, axis, order):
        return result
    for x in arrays:
        length = x.axes.shape[axis] * step
        if len(arrays) > _FEW_ARRAYS and _is_small_part(x, result.code, order):
            sources.append(x)
            buffers.append(x._storage.node.buffer())
            offsets.append(x._offset)
            if length == run_length:
                counts[len(counts) - 1] += 1
            else:
                counts.append(1)
                starts.append(start)
                lengths.append(length)
            run_length, copied = length, copied + length
        else:  # A pending array is computed straight into its place.
            target = new_view(result, x.axes.rank)
            memcpy(target.axes.shape, x.axes.shape, x.axes.rank * sizeof(Index))
            memcpy(target.axes.strides, result.axes.strides, x.axes.rank * sizeof(Index))
            target._offset, run_length = start, -1
            try_update(target, _copy_or_cast(x, result), (x,), False)
        start += length
    if sources:
        rows = result._storage.node.nbytes // start
        parts = JoinParts(buffers, offsets, counts, starts, lengths)
        result._backend.copy_parts(result._storage.for_writing(), start, rows, parts)
        if profiling.active:
            is_shared = any([x._storage.node.is_shared() for x in sources])
            profiling.record(result.device, (name,), rows * copied, rows * copied, is_shared)
    return result


cdef bint _try_move(Strided result, tuple arrays, int axis, const int* order) except -1:
    """Makes the result a pending move of the arrays. False where copies would serve better."""
    cdef list parts = [x for x in arrays if (<Strided>x).axes.shape[axis]], operands
    cdef Strided part
    cdef Py_ssize_t place
    if len(parts) < 2 or not _count_bytes(result):
        return False
    for part in parts:
        if part.code != result.code or not _follows(part, order):
            return False
        # A move needs its tables in memory, where a copy computes its source on the way.
        if part._storage.node.spec is not None and 4 * _count_bytes(part) > _count_bytes(result):
            if _bytes_read(part, parts) == _count_bytes(part):
                return False
    for place, part in enumerate(parts[:]):
        if part._storage.node.spec is not None:
            if 2 * _bytes_read(part, parts) <= part._storage.node.nbytes:
                parts[place] = try_compute(COPY, (part,))
    key = (axis, result.code, *[(part.shape, part.strides) for part in parts])
    form = _forms.get(key)
    if form is None:
        if len(_forms) >= _MOST_FORMS:
            _forms.clear()
        form = _forms[key] = _describe_move(parts, axis)
    operands = list(form)
    for place, part in enumerate(parts):
        operands[max(4 * place - 1, 0)] = Table(part)
    return try_update(result, JOIN, tuple(operands), False)


cdef inline Index _count_bytes(Strided x) noexcept:
    return product(x.axes.shape, x.axes.rank) * x.element_bytes


cdef Index _bytes_read(Strided x, list parts) noexcept:
    """What all the parts read of this one's storage."""
    cdef Index total = 0
    for part in parts:
        total += _count_bytes(<Strided>part) if (<Strided>part)._storage is x._storage else 0
    return total


cdef bint _follows(Strided x, const int* order) noexcept:
    """Whether its axes lie in memory in this order."""
    cdef Index previous = 0, step
    cdef int place
    for place in range(x.axes.rank - 1, -1, -1):
        step = magnitude(x.axes.strides[order[place]])
        if step and x.axes.shape[order[place]] > 1:
            if step < previous:
                return False
            previous = step
    return True


cdef list _describe_move(list parts, int axis):
    """The operands that ``_ops/moves.py`` lists for a join, with None for each table."""
    steps = [tuple([stride // x.itemsize for stride in x.strides]) for x in parts]
    length = sum([x.shape[axis] for x in parts])
    reach = max(
        [
            sum([n * abs(step) for n, step in zip(with_extent(x.shape, axis, length), each)])
            for x, each in zip(parts, steps)
        ]
    )
    number = np.int32 if max(reach, length) < NARROW_LIMIT else np.int64
    coordinate = Iota(tuple([int(each == axis) for each in range(parts[0].ndim)]))
    operands, begin = [None, Iota(steps[0]), coordinate], parts[0].shape[axis]
    for x, each in zip(parts[1:], steps[1:]):
        operands += [None, Iota(each), number(begin), number(begin * each[axis])]
        begin += x.shape[axis]
    return operands


cdef inline object _copy_or_cast(Strided x, Strided target):
    return COPY if x.code == target.code else CAST_TO[target.dtype]


cdef Strided _lay_out(name, tuple arrays, int axis, int* order):
    """The result, with no memory yet. Sets the order of its axes, which follows the arrays'."""
    cdef Strided first = <Strided?>arrays[0], previous = None, x
    cdef int rank = first.axes.rank, count = 0
    cdef list memory = []
    cdef View* voters = <View*>reserve(memory, len(arrays) * sizeof(View))
    cdef Index extent = 0
    cdef set dtypes = None
    if not 0 <= axis < rank:
        raise ValueError(f"{name}: there is no axis {axis} in shape {first.shape}")
    for entry in arrays:
        x = <Strided?>entry
        if not _fits_beside(x, first, axis):
            raise ValueError(
                f"{name}: shapes {first.shape} and {x.shape} differ outside axis {axis}"
            )
        if x.axes.shape[axis] > 0x7FFFFFFFFFFFFFFF - extent:
            total = sum([each.shape[axis] for each in arrays])
            check_size(name, with_extent(x.shape, axis, total), 1)
        extent += x.axes.shape[axis]
        if x.code != first.code:
            dtypes = (dtypes or {first.dtype}) | {x.dtype}
        if previous is None or memcmp(x.axes.shape, previous.axes.shape, 2 * rank * sizeof(Index)):
            voters[count] = x.axes
            count += 1
        previous = x
    cdef int code = first.code if dtypes is None else code_of(common_dtype(dtypes))
    cdef Strided result = new_array(rank, code)
    memcpy(result.axes.shape, first.axes.shape, rank * sizeof(Index))
    result.axes.shape[axis] = 2  # So that it has a say in the order, whatever its extent.
    order_axes(rank, result.axes.shape, voters, count, order)
    result.axes.shape[axis] = extent
    result._storage = hold(new_node(first._storage.graph, fill_dense(result, order, name)))
    return result


cdef bint _fits_beside(Strided x, Strided first, int axis) noexcept:
    cdef int other
    if x.axes.rank != first.axes.rank:
        return False
    for other in range(x.axes.rank):
        if other != axis and x.axes.shape[other] != first.axes.shape[other]:
            return False
    return True


cdef bint _is_small_part(Strided x, int code, const int* order) noexcept:
    """Whether it is in memory, small, and dense with its axes in this order."""
    cdef Index stride = x.element_bytes
    cdef int place, axis
    if x.code != code or x._storage.node.memory == NULL:
        return False
    for place in range(x.axes.rank - 1, -1, -1):
        axis = order[place]
        if x.axes.shape[axis] != 1 and x.axes.strides[axis] != stride:
            return False
        stride *= x.axes.shape[axis]
    return 0 < product(x.axes.shape, x.axes.rank) * x.element_bytes < _SMALL_BYTES
