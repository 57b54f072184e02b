from gparray._runtime.graph.nodes cimport Graph
from gparray._runtime.graph.keys cimport Subgraph


cdef list find_siblings(Graph graph, Subgraph subgraph)
