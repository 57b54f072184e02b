"""Records a call as a node of the graph, and caps the graph's size."""

from cpython.bytes cimport PyBytes_AS_STRING, PyBytes_FromStringAndSize
from cpython.contextvars cimport get_value
from cpython.mem cimport PyMem_Malloc
from libc.string cimport memcpy

from gparray._backends.launcher cimport SCALAR_BYTES
from gparray._core.loop_nest cimport MAX_RANK, broadcast_stride, order_axes, product, to_tuple
from gparray._runtime.calls cimport (
    MOST_OPERANDS,
    add_array,
    encode_numbers,
    find_spec,
    gather,
    graph_for,
    shape_of,
    shapes_of,
    start_call,
)
from gparray._runtime.graph.evaluation cimport evaluate, evaluate_all
from gparray._runtime.graph.nodes cimport Edge, kind_of, new_node, pending_below, row_of
from gparray._runtime.moves.selections cimport ask_selection, review_selections
from gparray._runtime.storage cimport hold
from gparray._runtime.strided cimport fill_dense, new_array, settle

from gparray._core.settings import is_fusing
from gparray._core.shapes import MAX_DIMENSIONS, broadcast_shapes, check_size

cdef int _MAX_DIMENSIONS = MAX_DIMENSIONS
cdef Py_ssize_t _MOST_COMPOSITES = 4096
# For each, the OpSpec, its scalars, and how often it takes the array.
cdef dict _composites = {}
cdef object _is_fusing = is_fusing


cpdef Strided try_compute(operation, tuple operands):
    """An elementwise call's result, or None if the operands must be converted first."""
    cdef Call call
    for operand in operands:
        if isinstance(operand, Strided) and (<Strided>operand)._selection is not None:
            result = ask_selection(<Strided>operand, "computed", (operation, operands))
            if result is not None:
                return <Strided?>result
            break
    start_call(&call)
    if not gather(&call, operation, operands):
        return None
    cdef OpSpec spec = find_spec(&call, operation, operands, -1, False)
    check_broadcast(&call, spec)
    encode_numbers(&call, spec)
    return compute_call(&call, spec)


cdef int check_broadcast(Call* call, OpSpec spec) except -1:
    if call.is_mismatched:
        broadcast_shapes(spec.name, shapes_of(call))  # This raises the error.
    return 0


cdef Strided compute_composite(Composite operation, Strided x, tuple options):
    """The result of a Composite, whose steps are built once for each rank or shape."""
    cdef Call call
    cdef OpSpec spec
    cdef bytes scalars
    cdef int place, _
    if x._selection is not None:
        result = ask_selection(x, "reduced", (operation, options))
        if result is not None:
            return <Strided?>result
        settle(x)
    cdef bint is_empty = not product(x.axes.shape, x.axes.rank)
    start_call(&call)
    general_key = (operation, x.axes.rank, x.code, options)
    known = None if is_empty else _composites.get(general_key)
    if known is None:
        key = (operation, x.shape, x.code, options)
        known = _composites.get(key)
    if known is not None:
        spec, scalars = <OpSpec>(<tuple>known)[0], <bytes>(<tuple>known)[1]
        memcpy(call.scalars, PyBytes_AS_STRING(scalars), len(scalars))
        for _ in range(spec.edge_count):
            add_array(&call, x)
        return compute_call(&call, spec)

    steps = operation.build(operation.name, x, *options)
    gather(&call, steps.operation, steps.operands)
    spec = find_spec(&call, steps.operation, steps.operands, -1, False)
    encode_numbers(&call, spec)
    reads = [<object>call.strided[place] is x for place in range(call.row_count)]
    if all(reads) and call.row_count == call.array_count:
        if len(_composites) >= _MOST_COMPOSITES:
            _composites.clear()
        scalars = PyBytes_FromStringAndSize(call.scalars, SCALAR_BYTES * spec.scalar_count)
        is_general = not (is_empty or spec.scalar_count)
        _composites[general_key if is_general else key] = spec, scalars
    return compute_call(&call, spec)


cdef Strided compute_call(Call* call, OpSpec spec):
    """A new array for a call whose operands are gathered and whose scalars are encoded."""
    cdef Index output_strides[MAX_RANK]
    cdef bint is_swept[MAX_RANK]
    cdef View work = View(call.rank, shape_of(call), &output_strides[0])
    cdef Graph graph = graph_for(call)
    cdef int axis, kept = 0
    for axis in range(work.rank):
        is_swept[axis] = False
    for axis in spec.axes:
        is_swept[axis] = True
    cdef Strided result = _lay_out(call, spec, &work, is_swept)
    cdef Index nbytes = product(result.axes.shape, result.axes.rank) * spec.itemsize
    if _is_empty(&work):
        result._storage = hold(new_node(graph, 0))
        return result

    cdef Node node = prepare_node(graph, call, spec, &work)
    node.nbytes = nbytes
    for axis in range(work.rank):
        if work.shape[axis] != 1:
            node.swept |= <unsigned long long>is_swept[axis] << kept
            kept += 1
    result._storage = hold(node)
    graph.lock.acquire()
    try:
        record(node, call, spec, None)
        if is_urgent(call, spec) and node.spec is not None:
            evaluate(node, True)
    finally:
        graph.lock.release()
    return result


cdef inline bint _is_empty(const View* work) noexcept:
    cdef int axis
    for axis in range(work.rank):
        if not work.shape[axis]:
            return True
    return False


cdef Strided _lay_out(Call* call, OpSpec spec, View* work, const bint* is_swept):
    """The result, in the memory order of its inputs. Sets its strides along the work too."""
    cdef int order[MAX_RANK]
    cdef int places[MAX_RANK]
    cdef View voters[MOST_OPERANDS]
    cdef bint shrinks = spec.reduces and not spec.is_scan, drops = shrinks and not spec.keepdims
    cdef int rank = work.rank - (len(spec.axes) if drops else 0), count = 0, axis, row
    cdef Strided result = new_array(rank, spec.code)
    for axis in range(work.rank):
        places[axis] = -1 if drops and is_swept[axis] else count
        if places[axis] >= 0:
            result.axes.shape[count] = 1 if shrinks and is_swept[axis] else work.shape[axis]
            count += 1
    if rank > _MAX_DIMENSIONS:
        check_size(spec.name, result.shape, spec.itemsize)

    count = 0
    for row in range(call.row_count):
        if call.rows[row].shape != NULL:
            voters[count] = call.rows[row]
            count += 1
    order_axes(work.rank, work.shape, voters, count, order)
    count = 0
    for axis in range(work.rank):
        if places[order[axis]] >= 0:
            order[count] = places[order[axis]]
            count += 1
    fill_dense(result, order, spec.name)
    for axis in range(work.rank):
        work.strides[axis] = 0 if shrinks and is_swept[axis] else result.axes.strides[places[axis]]
    result._is_scalar = not rank
    return result


cdef Node prepare_node(Graph graph, Call* call, OpSpec spec, const View* work):
    """A node with the call's geometry and scalars. ``work`` has the output's strides, if any."""
    cdef int axes[MAX_RANK]
    cdef int rank = 0, axis, row
    cdef double size = 1
    for axis in range(work.rank):
        if work.shape[axis] != 1:
            axes[rank], size = axis, size * work.shape[axis]
            rank += 1
    if size > 2.0**62:
        check_size(spec.name, to_tuple(work.shape, work.rank), 1)
    cdef Node node = new_node(graph, 0)
    cdef size_t edge_bytes = (spec.edge_count + 1) * sizeof(Edge)
    cdef size_t geometry_bytes = (spec.row_count + 2) * rank * sizeof(Index)
    node.edges = <Edge*>PyMem_Malloc(edge_bytes + geometry_bytes + SCALAR_BYTES * spec.scalar_count)
    if node.edges == NULL:
        raise MemoryError
    node.rank, node.shape = rank, <Index*>(<char*>node.edges + edge_bytes)
    node.scalars = <char*>node.shape + geometry_bytes
    memcpy(node.scalars, call.scalars, SCALAR_BYTES * spec.scalar_count)
    for axis in range(rank):
        node.shape[axis] = work.shape[axes[axis]]
        for row in range(spec.row_count):
            row_of(node, row)[axis] = broadcast_stride(&call.rows[row], work.rank, axes[axis])
        if spec.has_output:
            row_of(node, spec.row_count)[axis] = work.strides[axes[axis]]
    node.size = product(node.shape, rank)
    return node


cdef int record(Node node, Call* call, OpSpec spec, Strided target) except -1:
    """Makes a prepared node pending on the arrays' current contents. The caller holds the lock.

    With a ``target``, the result goes into that array's memory.
    """
    cdef Graph graph = node.graph
    cdef Strided operand
    cdef int place
    if graph.pending_count > graph.most_pending + graph.excused_pending:
        _cap_count(graph)
    if graph.unsettled and target is None and not spec.is_barrier:
        if node.size * spec.itemsize > graph.retained_bytes // 64:
            review_selections(graph)
    if spec.has_tables:
        for place in range(spec.edge_count):
            # A plan can hold a table that is still pending only if it starts with its buffer.
            operand = <Strided>call.arrays[place]
            if spec.rows[place] < 0 and (spec.is_barrier or operand._offset):
                operand._storage.for_reading()
    node.spec = spec
    for place in range(spec.edge_count):
        operand = <Strided>call.arrays[place]
        node.connect(operand._storage.node, operand._offset)
    if target is not None:
        node.connect(target._storage.node, target._offset)
        node.is_in_place = True
    node.enlist()
    if node.weight > graph.usual_weight:
        if node.weight > graph.most_weight or kind_of(node) == node.origin_kind:
            _cap_weight(node)
    return 0


cdef bint is_urgent(Call* call, OpSpec spec) except -1:
    """Whether the call must run at once."""
    cdef int place
    cdef Node operand
    if spec.is_barrier or get_value(_is_fusing) is False:
        return True
    for place in range(spec.edge_count):
        operand = (<Strided>call.arrays[place])._storage.node
        # Another library could change shared memory at any time.
        if operand.loan is not None and operand.is_shared():
            return True
    return False


cdef int _reweigh(Node node) except -1:
    """Adding up the operands' weights counts what they share twice, and what has run since."""
    cdef int weight = 0
    if node.spec is not None:
        for each in pending_below(node):
            weight += (<Node>each).spec.weight
    node.weight = weight
    return weight


cdef int _cap_weight(Node node) except -1:
    """Runs the heavy operands. A loop is cut where its first call recurs, so always alike."""
    cdef Graph graph = node.graph
    cdef int cap = graph.usual_weight if kind_of(node) == node.origin_kind else graph.most_weight
    cdef int place
    cdef Node oldest, operand
    if _reweigh(node) <= cap:
        return 0
    while True:
        # The oldest goes first, since in a loop the later ones build on it.
        oldest = None
        for place in range(node.edge_count):
            operand = <Node>node.edges[place].operand
            if 4 * _reweigh(operand) > cap and (oldest is None or operand.serial < oldest.serial):
                oldest = operand
        if oldest is None:
            break
        evaluate(oldest, False)
    if node.spec is not None:
        _reweigh(node)
        node.origin_kind = kind_of(node)
    return 0


cdef int _cap_count(Graph graph) except -1:
    """Runs the older half of the pending nodes."""
    cdef list nodes = graph.pending()
    nodes = [node for node in nodes[: len(nodes) // 2] if (<Node>node).is_held]
    evaluate_all(graph, nodes)
    # Nodes that no array holds cannot run alone, and must not make every call come here.
    graph.excused_pending = max(graph.pending_count - graph.most_pending * 3 // 4, 0)
    return 0
