"""Runs a chain that has not earned a kernel of its own, a few calls at a time."""

from gparray._runtime.graph.nodes cimport Node, oldest_last, pending_below
from gparray._runtime.graph.plans cimport Plan, choose_piece, find_plan, run_plan

from gparray._scheduler import limits

cdef Py_ssize_t _PIECE_CALLS = limits.PIECE_CALLS


cdef int run_in_pieces(Graph graph, Subgraph subgraph, list roots, bint is_call) except -1:
    """Runs distinct, pending roots. The subgraph is only scratch."""
    cdef Node root
    try:
        return _run_in_order(graph, subgraph, roots, is_call)
    except MemoryError:
        pass
    # Fused kernels may need less memory than the pieces.
    roots = [root for root in roots if root.spec is not None]
    return run_plan(graph, find_plan(graph, subgraph, roots, is_call), subgraph) if roots else 0


cdef int _run_in_order(Graph graph, Subgraph subgraph, list roots, bint is_call) except -1:
    """Follows the order of the calls, so that no more results are alive than without fusion."""
    cdef Node node
    cdef bint is_due
    subgraph.collect(graph, roots)
    # Nodes leave the list, which must not keep one alive once its readers have run.
    cdef list nodes = [node for node in subgraph.nodes if node.spec is not None]
    del subgraph.nodes[:]
    oldest_last(nodes)
    while nodes:
        node = nodes.pop()
        while len(pending_below(node)) > _PIECE_CALLS:
            _advance(subgraph, _longest_operand(node), False)
        # A scatter has no result, so it is still pending after it has run.
        is_due = node.spec is not None and node in roots
        while is_due:
            is_due = not _advance(subgraph, node, is_call and node is roots[0])
    return 0


cdef Node _longest_operand(Node node):
    """The operand with the most pending calls behind it."""
    cdef Node longest = None, operand
    cdef Py_ssize_t most = 0, count
    cdef int place
    for place in range(node.edge_count):
        operand = <Node>node.edges[place].operand
        count = 0 if operand.spec is None else len(pending_below(operand))
        if count > most:
            longest, most = operand, count
    return longest


cdef bint _advance(Subgraph subgraph, Node node, bint is_call) except -1:
    """Runs the piece that ends in this node. False if only its oldest call was allowed to run."""
    cdef Graph graph = node.graph
    cdef Plan plan = choose_piece(graph, subgraph, node, is_call)
    cdef bint is_whole = plan is not None
    if not is_whole:
        plan = choose_piece(graph, subgraph, oldest_last(pending_below(node)).pop(), False)
    run_plan(graph, plan, subgraph)
    del subgraph.nodes[:]
    return is_whole
