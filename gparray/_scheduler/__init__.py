"""What runs at a cache miss: pure functions that cut a graph into kernels, alike for all devices.

``graph_key`` reads the graph. ``inlining`` chooses the nodes that get a fusion group of their own,
``merging`` joins the groups that can share a kernel, ``programs`` writes each group's kernel, and
``schedule`` orders the kernels and reuses dead buffers.
"""
