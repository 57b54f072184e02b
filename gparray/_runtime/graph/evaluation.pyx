"""Evaluates nodes and allocates memory, under the device's cap on what pending nodes retain."""

from gparray._runtime.graph.nodes cimport first_readers, oldest_last
from gparray._runtime.graph.keys cimport Subgraph
from gparray._runtime.graph.pieces cimport run_in_pieces
from gparray._runtime.graph.plans cimport (
    Plan,
    choose_plan,
    close_subgraph,
    find_plan,
    open_subgraph,
    prepare_plan,
    run_plan,
)


cdef int evaluate(Node node, bint is_call) except -1:
    """Runs a pending node. The caller holds the lock."""
    return _evaluate(node, is_call, None)


cdef list evaluate_if_compiled(Node node):
    """As ``evaluate``, unless that would wait for the compiler. Then it gives the Futures."""
    cdef list work = []
    _evaluate(node, False, work)
    return work


cdef int _evaluate(Node node, bint is_call, list work) except -1:
    cdef Graph graph = node.graph
    cdef Subgraph subgraph = open_subgraph()
    cdef list roots = [node], due = None
    cdef Plan plan
    cdef Index nbytes
    try:
        plan = choose_plan(graph, subgraph, roots, is_call)
        # Nothing that affects a result has changed yet, so stopping here cannot alter one.
        if work is not None and plan is not None:
            work += prepare_plan(graph, plan, subgraph) or ()
            if work:
                return 0
        nbytes = node.nbytes if plan is None else plan.new_bytes(subgraph, False)
        if _count_allocation(graph, nbytes):
            due = _find_due(graph, graph.retained_bytes)
        if not due or due == roots:
            try:
                return _run(graph, plan, subgraph, roots, is_call)
            except MemoryError:
                has_freed, due = graph.trim_memos(0), _find_due(graph, 0)
                if not has_freed and (not due or due == roots):
                    raise
    finally:
        close_subgraph(subgraph)
    return _release(graph, due, roots)


cdef inline int _run(Graph graph, Plan plan, Subgraph subgraph, list roots, bint is_call) except -1:
    if plan is None:
        return run_in_pieces(graph, subgraph, roots, is_call)
    return run_plan(graph, plan, subgraph)


cdef int evaluate_all(Graph graph, list nodes) except -1:
    """Runs those that are pending, in shared kernels where it can. The caller holds the lock."""
    cdef list due = []
    cdef Node node
    cdef bint is_time = False
    nodes = [node for node in nodes if node.spec is not None]
    if len(nodes) <= 1:
        return evaluate(<Node>nodes[0], False) if nodes else 0
    for node in nodes:
        is_time = _count_allocation(graph, node.nbytes)
    if is_time:
        due = _find_due(graph, graph.retained_bytes)
    try:
        return _release(graph, due, nodes)
    except MemoryError:
        if not _can_free_memory(graph):
            raise
    _release(graph, _find_due(graph, 0), [])
    return _release(graph, due, nodes)


cpdef object allocating(Graph graph, Index nbytes, action, tuple arguments):
    """Calls something that takes memory, after making room for about this much."""
    if _count_allocation(graph, nbytes):
        with graph.lock:
            _release(graph, _find_due(graph, graph.retained_bytes), [])
    try:
        return action(*arguments)
    except MemoryError:
        with graph.lock:
            if not _can_free_memory(graph):
                raise
    # Out here the failed attempt's frames are gone, and so is the memory that they held.
    with graph.lock:
        _release(graph, _find_due(graph, 0), [])
    return action(*arguments)


def evaluate_held(Graph graph):
    """Runs every pending node that an array holds."""
    with graph.lock:
        evaluate_all(graph, [node for node in graph.pending() if (<Node>node).is_held])


cdef inline bint _count_allocation(Graph graph, Index nbytes) noexcept:
    """True each time that a quarter of the cap has been allocated, when it is time to check."""
    graph.unchecked_bytes = min(graph.unchecked_bytes, graph.retained_bytes) + min(
        nbytes, graph.retained_bytes
    )
    return graph.unchecked_bytes > graph.retained_bytes // 4


cdef bint _can_free_memory(Graph graph) except -1:
    return graph.trim_memos(0) | bool(_find_due(graph, 0))


cdef list _find_due(Graph graph, Index cap):
    """The pending nodes that cost memory while they wait.

    They keep more than the cap alive that nothing else needs, or will need large temporaries.
    """
    cdef list pending = graph.pending(), retained = [], large = [], due = []
    cdef Node node, operand
    cdef int place
    graph.unchecked_bytes = 0
    cap -= cap // 4  # The rest is for what is allocated between two checks.
    cdef double room = cap
    graph.clock += 1
    for node in pending:
        if node.nbytes > cap // 2 > 0 and not node.is_held:
            large.append(node)
        for place in range(node.edge_count):
            operand = <Node>node.edges[place].operand
            if operand.spec is None and not operand.is_held and operand.visit_stamp != graph.clock:
                operand.visit_stamp = graph.clock
                retained.append(operand)
                room -= operand.nbytes
    graph.trim_memos(<Index>max(room, 0))
    if room < 0:
        due = first_readers(retained, 0)
        for node in retained:
            due += _bottleneck(node)
    for node in first_readers(large, 0):
        if node not in due and _temporary_bytes(node) > cap:
            due.append(node)
    return due


cdef list _bottleneck(Node retained):
    """Small nodes between this buffer and large results, which then need not meet in memory."""
    cdef list small = first_readers([retained], retained.nbytes // 2)
    cdef Node node
    cdef double saved = 0
    for node in first_readers([retained], 0):
        saved += node.nbytes
    for node in small:
        if node.nbytes > retained.nbytes // 2 or node.is_in_place or node.spec.is_barrier:
            return []
        saved -= node.nbytes
    return small if saved > 0 else []


cdef Index _temporary_bytes(Node node) except -1:
    cdef Subgraph subgraph = open_subgraph()
    try:
        return find_plan(node.graph, subgraph, [node], False).new_bytes(subgraph, True)
    finally:
        close_subgraph(subgraph)


cdef int _release(Graph graph, list due, list others) except -1:
    """Runs what is due, and other nodes in the same kernels. Empties the first list."""
    _run_in_batches(graph, [node for node in due if not (<Node>node).is_held])
    cdef list held = [node for node in due if (<Node>node).is_held]
    del due[:]
    return _run_in_batches(graph, held + others)


cdef int _run_in_batches(Graph graph, list nodes) except -1:
    """Runs those that are pending, oldest first, in subgraphs of a bounded size."""
    cdef list batch
    cdef Subgraph subgraph
    cdef int weight
    # Nodes leave the list, which must not keep one alive once its readers have run.
    oldest_last(nodes)
    while nodes:
        batch, weight = [], 0
        while nodes and (
            not batch or weight + (<Node>nodes[len(nodes) - 1]).weight <= graph.most_weight
        ):
            batch.append(nodes.pop())
            if _is_new_root(batch):
                weight += (<Node>batch[len(batch) - 1]).weight
            else:
                batch.pop()
        if batch:
            subgraph = open_subgraph()
            try:
                _run(graph, choose_plan(graph, subgraph, batch, False), subgraph, batch, False)
            finally:
                close_subgraph(subgraph)
    return 0


cdef inline bint _is_new_root(list batch) noexcept:
    """Whether the last of a sorted batch is pending, and does not repeat the one before it."""
    cdef Py_ssize_t last = len(batch) - 1
    return (<Node>batch[last]).spec is not None and not (last and batch[last] is batch[last - 1])
