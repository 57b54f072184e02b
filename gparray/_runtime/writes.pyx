"""Writes to existing arrays, as if every operand were read before the first element is written."""

from cpython.bytes cimport PyBytes_FromStringAndSize

from gparray._core.loop_nest cimport Index, View, broadcast_stride, product
from gparray._runtime.calls cimport (
    Call,
    add_array,
    encode_numbers,
    find_spec,
    gather,
    graph_for,
    shape_of,
    shapes_of,
    start_call,
)
from gparray._runtime.graph.evaluation cimport evaluate
from gparray._runtime.graph.nodes cimport Graph, Node, OpSpec
from gparray._runtime.moves.selections cimport update_selection
from gparray._runtime.numbers cimport encode
from gparray._runtime.operands cimport Table
from gparray._runtime.overwriting cimport can_overwrite_its_input
from gparray._runtime.recording cimport (
    check_broadcast,
    is_urgent,
    prepare_node,
    record,
    try_compute,
)
from gparray._runtime.storage cimport Region, Storage, may_overlap
from gparray._runtime.strided cimport new_dense, region_of, settle

from gparray._core.dtypes import ALL_DTYPES
from gparray._core.shapes import broadcasts_to
from gparray._core.strides import may_overlap_itself
from gparray._ops.elementwise import COPY, SCATTER
from gparray._ops.views import OVERLAPPING
from gparray._runtime import profiling

cdef object _COPY = COPY
cdef list _fill_specs = [None] * len(ALL_DTYPES)  # By the code of the dtype.
cdef list _open_profiles = profiling.active


cpdef int check_writable(Strided target) except -1:
    if target._read_only is None:
        return 0
    if target._read_only is not OVERLAPPING or may_overlap_itself(
        target.shape, target.strides, target.element_bytes
    ):
        raise ValueError(
            f"cannot write to this array: {target._read_only}; "
            "write to a copy, from asarray(x, copy=True)"
        )
    return 0


def check_update(Strided target not None, operation, tuple operands, bint any_cast):
    """Raises the errors that writing this call's result to the target would raise."""
    cdef Call call
    _read_update(&call, target, operation, operands, any_cast)


cdef OpSpec _read_update(Call* call, Strided target, operation, tuple operands, bint any_cast):
    """Gathers and checks the call. None if the operands must be converted first."""
    settle(target)
    start_call(call)
    if not gather(call, operation, operands):
        return None
    if call.array_count and graph_for(call) is not target._storage.graph:
        return None
    check_writable(target)
    cdef OpSpec spec = find_spec(call, operation, operands, target.code, any_cast)
    cdef int extra = target.axes.rank - call.rank, axis
    cdef bint fits = extra >= 0 and not call.is_mismatched
    for axis in range(call.rank if fits else 0):
        fits &= shape_of(call)[axis] == 1 or shape_of(call)[axis] == target.axes.shape[extra + axis]
    for shape in () if fits else shapes_of(call):
        if not broadcasts_to(shape, target.shape):
            raise ValueError(
                f"cannot write values of shape {shape} to an array of shape {target.shape}"
            )
    encode_numbers(call, spec)
    return spec


cdef bint try_update(Strided target, operation, tuple operands, bint any_cast) except -1:
    """Stores an elementwise call's result. False if the operands must be converted first."""
    cdef Call call
    if target._selection is not None and update_selection(target, operation, operands, any_cast):
        return True
    cdef OpSpec spec = _read_update(&call, target, operation, operands, any_cast)
    return spec is not None and _store(&call, spec, target, operation, operands, any_cast)


cpdef Strided fill(Strided target, number):
    """Sets every element to a real number, unseen by any gradient tape. Gives the target."""
    cdef Call call
    cdef OpSpec spec = <OpSpec>_fill_specs[target.code]
    settle(target)
    check_writable(target)
    if spec is None:
        spec = _read_update(&call, target, _COPY, (target.dtype.type(0),), False)
        _fill_specs[target.code] = spec
    start_call(&call)
    encode(number, target.code, call.scalars)
    _store(&call, spec, target, None, None, False)
    return target


cdef bint _store(
    Call* call, OpSpec spec, Strided target, operation, tuple operands, bint any_cast
) except -1:
    cdef Index nbytes = product(target.axes.shape, target.axes.rank) * target.element_bytes
    if not nbytes:
        return True
    # Python ends `x[key] += y` by assigning the view to itself.
    if spec.is_copy and call.array_count and _coincides(<Strided>call.arrays[0], target):
        return True
    cdef Storage storage = target._storage
    cdef int place
    storage.graph.lock.acquire()
    try:
        if nbytes == storage.node.nbytes:
            if not (storage.node.is_shared() or is_urgent(call, spec)):
                return _replace(call, spec, target)
        elif not target.axes.rank and _write_constant(call, spec, target):
            return True
        for place in range(call.array_count):
            is_read_anywhere = spec.rows[place] < 0 or spec.reduces
            if _is_hazard(<Strided>call.arrays[place], is_read_anywhere, target):
                return _write_through_temporary(target, operation, operands, any_cast)
        _write_in_place(call, spec, target)
    finally:
        storage.graph.lock.release()
    return True


cdef bint _replace(Call* call, OpSpec spec, Strided target) except -1:
    """A write to all of a storage only gives it a new, pending node."""
    cdef Node node = _prepare_write(call, spec, target)
    node.offset = target._offset
    record(node, call, spec, None)
    target._storage.replace(node)
    return True


cdef int _write_in_place(Call* call, OpSpec spec, Strided target) except -1:
    cdef Region region = region_of(target)
    cdef Node node = _prepare_write(call, spec, target)
    if spec.is_copy and call.array_count and target._storage.node.reader_count:
        if can_overwrite_its_input(node, <Strided>call.arrays[0], target):
            return _overwrite_input(node, call, spec, target)
    target._storage.for_writing_to(&region)
    record(node, call, spec, target)
    return evaluate(node, True)


cdef int _overwrite_input(Node write, Call* call, OpSpec spec, Strided target) except -1:
    """Computes a pending value straight into the target, of which it then is a pending copy."""
    cdef Strided value = <Strided>call.arrays[0]
    cdef Node formula = value._storage.node
    cdef Region region = region_of(target)
    cdef Call back
    start_call(&back)
    add_array(&back, target)
    cdef Node copy = _prepare_write(&back, spec, value)
    copy.offset = value._offset
    formula.is_held = False  # So that the write need not store it first.
    try:
        target._storage.for_writing_to(&region)
        record(write, call, spec, target)
        record(copy, &back, spec, None)
        evaluate(write, True)
    finally:
        formula.is_held = True
        if write.memory != NULL:  # It has run, even if an interrupt followed.
            value._storage.replace(copy)
    return 0


cdef Node _prepare_write(Call* call, OpSpec spec, Strided target):
    cdef Node node = prepare_node(target._storage.graph, call, spec, &target.axes)
    cdef int axis, kept = 0
    node.nbytes = node.size * target.element_bytes
    for axis in range(target.axes.rank if spec.reduces else 0):
        if target.axes.shape[axis] != 1:
            node.swept |= <unsigned long long>(axis in spec.axes) << kept
            kept += 1
    return node


cdef bint _write_through_temporary(Strided target, operation, operands, bint any_cast) except -1:
    cdef Strided temporary = new_dense(target._backend, target.shape, target.dtype, target.strides)
    try_update(temporary, operation, operands, any_cast)
    temporary._storage.for_reading()
    return try_update(target, _COPY, (temporary,), False)


cdef bint _write_constant(Call* call, OpSpec spec, Strided target) except -1:
    """Writes one element with no kernel, if the call copies a number or a pending fill."""
    cdef Region region = region_of(target)
    cdef const char* element = call.scalars
    cdef Node source
    if not spec.is_copy or target._backend.has_queue:
        return False
    if call.array_count:
        source = (<Strided>call.arrays[0])._storage.node
        if source.spec is None or not source.spec.is_copy or source.edge_count:
            return False
        is_aligned = (<Strided>call.arrays[0])._offset % target.element_bytes == 0
        if source.spec.code != target.code or not is_aligned:
            return False
        element = source.scalars
    data = PyBytes_FromStringAndSize(element, target.element_bytes)
    cdef Storage storage = target._storage
    storage.graph.backend.write_bytes(storage.for_writing_to(&region), target._offset, data)
    if _open_profiles:
        profiling.record(target.device, (_COPY.name,), 0, len(data), storage.node.is_shared())
    return True


cdef bint try_scatter(Strided target, tuple operands) except -1:
    """Stores values at offsets from the target's first element, where a condition holds.

    The values may overlap the target, but the offsets and the condition may not.
    """
    cdef Call call
    check_writable(target)
    offsets, values, is_wanted = operands
    if isinstance(values, Strided) and _overlaps(<Strided>values, target):
        values = try_compute(_COPY, (values,))
    operands = (Table(target), offsets, values, is_wanted)
    start_call(&call)
    if not gather(&call, SCATTER, operands):
        return False
    cdef OpSpec spec = find_spec(&call, SCATTER, operands, -1, False)
    cdef View work = View(call.rank, shape_of(&call), NULL)
    cdef Graph graph = target._storage.graph
    check_broadcast(&call, spec)
    encode_numbers(&call, spec)
    if not product(work.shape, work.rank):
        return True
    cdef Node node = prepare_node(graph, &call, spec, &work)
    node.nbytes = node.size * target.element_bytes
    with graph.lock:
        target._storage.for_writing()
        record(node, &call, spec, None)
        evaluate(node, True)
    return True


cdef bint _locate(Strided first, Strided second, Region* ours, Region* theirs) except -1:
    """Where both lie in one address space. False if they cannot be in the same memory."""
    settle(first)
    settle(second)
    ours[0], theirs[0] = region_of(first), region_of(second)
    if first._storage is second._storage:
        return True
    # Two storages can cover the same memory only by way of another library.
    if not (first._storage.node.is_shared() and second._storage.node.is_shared()):
        return False
    ours.start, theirs.start = first._address, second._address
    return True


cdef bint _overlaps(Strided first, Strided second) except -1:
    cdef Region ours, theirs
    return _locate(first, second, &ours, &theirs) and may_overlap(&ours, &theirs)


cdef bint _coincides(Strided source, Strided target) except -1:
    """Whether each element is read at the very place where its result is written."""
    cdef Region read, written
    cdef int rank = target.axes.rank, axis
    if source is target:
        return True
    if not _locate(source, target, &read, &written):
        return False
    if read.start != written.start or source.code != target.code:
        return False
    for axis in range(rank):
        if broadcast_stride(&read.view, rank, axis) != broadcast_stride(&written.view, rank, axis):
            return False
    return True


cdef bint _is_hazard(Strided source, bint is_read_anywhere, Strided target) except -1:
    """Whether one thread might read an element of the source that another has overwritten."""
    return _overlaps(source, target) and (is_read_anywhere or not _coincides(source, target))
