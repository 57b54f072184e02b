cimport cython

from gparray._core.loop_nest cimport Index
from gparray._runtime.graph.nodes cimport Graph, Node
from gparray._runtime.graph.keys cimport Subgraph


cdef struct Use:
    # A live-out node that the plan computes and does not store.
    int node, count
    # If just one of its elements is read: the symbol of its offset, or else -1 and the offset.
    bint is_element
    int symbol
    Index offset


@cython.final
cdef class Plan:
    cdef list tasks, memory
    cdef int use_count
    cdef Use* uses
    cdef int run_count  # It stops counting at 2.
    cdef bint is_admitted  # False while it has served only to estimate memory.

    cdef Index new_bytes(self, Subgraph subgraph, bint only_temporary) noexcept


cdef Subgraph open_subgraph()
cdef int close_subgraph(Subgraph subgraph) except -1
cdef Plan find_plan(Graph graph, Subgraph subgraph, list roots, bint is_call)
cdef Plan choose_plan(Graph graph, Subgraph subgraph, list roots, bint is_call)
cdef Plan choose_piece(Graph graph, Subgraph subgraph, Node root, bint is_call)
cdef list prepare_plan(Graph graph, Plan plan, Subgraph subgraph)
cdef int run_plan(Graph graph, Plan plan, Subgraph subgraph) except -1
cdef list list_tasks(Plan plan, Subgraph subgraph)
