"""Tuning figures for the launch queue and its list kernel, and for compiling side by side."""

# The list kernel takes this much as its argument, and this many inputs and steps in a statement.
LIST_BYTES = 4096
LIST_VALUES = 96
# Up to this many elements, interpreting a statement takes the card less time than a launch.
TINY_ELEMENTS = 512
# Up to this many, a kernel takes about as long as its launch, which a second thread then makes.
QUEUED_ELEMENTS = 2**20
# That thread needs this many processors, and keeps one busy for this long after its last launch.
LAUNCH_THREAD_CORES = 4
LAUNCH_THREAD_MICROSECONDS = 200
# The queue keeps its buffers alive, so it is emptied once this share of the device's cap on
# retained memory has been allocated.
QUEUED_SHARE = 1 / 8

# Kernels are compiled by up to this many threads, and this many may wait for them.
COMPILING_THREADS = 8
STARTED_KERNELS = 64
