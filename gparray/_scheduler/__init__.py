"""Cuts a graph into kernels. A pure function of the graph's key, and the same for all devices.

``key`` reads the graph, ``pieces`` chooses the values that are computed by themselves,
``groups`` merges those that can share a kernel, ``programs`` writes each kernel, and ``schedule``
orders them and hands buffers on.
"""
