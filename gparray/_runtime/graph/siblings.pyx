"""Finds pending reductions that can share a pass with those that are about to run."""

from libc.string cimport memcmp

from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.nodes cimport Edge, Node, pending_below

from gparray._scheduler import limits

cdef Py_ssize_t _MOST_SIBLINGS = limits.SIBLINGS, _MOST_VISITS = limits.SIBLING_VISITS


cdef list find_siblings(Graph graph, Subgraph subgraph):
    """Reductions outside the subgraph, of the same inputs and along the same axes as one in it."""
    cdef list siblings = []
    cdef Node reduction, other
    cdef dict known = {}
    for reduction in subgraph.nodes:
        if reduction.spec is None or not reduction.spec.reduces or reduction.spec.is_barrier:
            continue
        for other in _reductions_beside(reduction, subgraph.stamp):
            if other in siblings:
                continue
            if other not in known:
                known[other] = _reductions_below(other)
            # One that waits for a further reduction would need a pass of its own.
            if _are_below(known[other], reduction):
                siblings.append(other)
                if len(siblings) == _MOST_SIBLINGS:
                    return siblings
    return siblings


cdef list _reductions_beside(Node reduction, Index inside):
    """Those outside the subgraph, along the same axes, that this one's large inputs lead to."""
    cdef list unvisited = [reduction], found = [], neighbours = []
    cdef Py_ssize_t visited = 0, seen = 0
    cdef int place
    cdef Edge* edge
    cdef Node node, other
    reduction.graph.clock += 1
    cdef Index stamp = reduction.graph.clock
    reduction.visit_stamp = stamp
    while visited < len(unvisited):
        node = <Node>unvisited[visited]
        visited += 1
        del neighbours[:]
        edge = NULL if node is reduction else node.readers
        while edge != NULL and len(neighbours) < _MOST_VISITS:
            neighbours.append(<object>edge.reader)
            edge = edge.next
        neighbours.reverse()
        for place in range(node.edge_count if node.key_stamp == inside else 0):
            if (<Node>node.edges[place].operand).nbytes >= reduction.size:
                neighbours.append(<object>node.edges[place].operand)
        for other in neighbours:
            if other.visit_stamp == stamp or seen >= _MOST_VISITS:
                continue
            other.visit_stamp = stamp
            seen += 1
            if other.spec is None or not other.spec.reduces:
                unvisited.append(other)
            elif other.key_stamp != inside and _has_same_axes(other, reduction):
                found.append(other)
    return found


cdef bint _has_same_axes(Node first, Node second) noexcept:
    if first.rank != second.rank or first.swept != second.swept:
        return False
    if first.spec.is_barrier or first.is_in_place:  # Its own call runs it.
        return False
    return memcmp(first.shape, second.shape, first.rank * sizeof(Index)) == 0


cdef list _reductions_below(Node node):
    return [each for each in pending_below(node)[1:] if (<Node>each).spec.reduces]


cdef bint _are_below(list reductions, Node node) except -1:
    if not reductions:
        return True
    pending_below(node)
    cdef Index stamp = node.graph.clock
    for each in reductions:
        if (<Node>each).visit_stamp != stamp:
            return False
    return True
