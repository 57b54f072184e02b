"""Caps on deferred work, and the planner's figures. Each backend caps retained memory itself."""

# A graph's weight counts its calls. Past the first cap it runs when a call repeats its first one,
# so that a loop is always cut at the same access. Past the second it runs at once.
USUAL_WEIGHT = 64
MOST_WEIGHT = 128
REDUCTION_WEIGHT = 6
# Past this many pending values on a device, the older half run.
MOST_PENDING = 4096

# What one kernel may hold.
KERNEL_CALLS = 2 * MOST_WEIGHT
KERNEL_ARRAYS = 32
KERNEL_ARGUMENT_BYTES = 4096
KERNEL_STATE_BYTES = 160
# A reduction brings this many others of the same input along, found within so many visits.
SIBLINGS = 7
SIBLING_VISITS = 128
# Rows of up to this size stay in the cache between passes.
ROW_BYTES = 128 * 1024
# Where the kept axes are the faster in memory, this many rows are walked together.
ADJACENT_ROWS = 128
# From this size the cache no longer hides the cost of reading an array against its order.
UNCACHED_ELEMENTS = 2**20

# Costs are the operations' code sizes: roughly, instructions for each element.
CHEAP_COST = 64  # Hidden behind the traffic of one read and one write.
TRIVIAL_COST = 4  # Repeated even for each element of a broadcast.
SHIFTED_COST = 100  # For all of a kernel's shifted copies of one value.
LOAD_COST = 8
# A value counts this much when it is computed whole and not stored. It counts 1 for a small part,
# and for random samples.
OVERUSED = 3
# It counts this much once that many of its elements have been read, each by itself.
PEEKED = OVERUSED + 1
