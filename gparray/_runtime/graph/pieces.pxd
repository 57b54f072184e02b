from gparray._runtime.graph.keys cimport Subgraph
from gparray._runtime.graph.nodes cimport Graph


cdef int run_in_pieces(Graph graph, Subgraph subgraph, list roots, bint is_call) except -1
