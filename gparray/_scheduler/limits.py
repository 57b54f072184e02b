"""Caps on deferred work, and the scheduler's tuning figures. Each backend caps retained memory."""

# A node's weight counts the calls in its pending subgraph. Past the first cap, that subgraph runs
# when a call repeats its oldest one, so that a loop is always cut at the same place. Past the
# second, it runs at once.
USUAL_WEIGHT = 64
MOST_WEIGHT = 128
REDUCTION_WEIGHT = 6
# Past this many pending nodes on a device, the older half run.
MOST_PENDING = 4096
# Past this many results of `x[mask]` that have not been compacted, the oldest is.
MOST_UNSETTLED = 16

# A chain of more calls than this is long. Without a kernel of its own, it runs in pieces this long.
PIECE_CALLS = 4
# New chains must earn their kernels once this many new long kernels, one after another, have led to
# their inputs. A loop that starts from fresh arrays, or has many, meets the second figure first:
# the number of new long kernels that held a call of the same operation, dtypes and size.
FREE_KERNELS_IN_A_ROW = 32
FREE_KERNELS_OF_A_KIND = 96
# Pieces must earn theirs too, once such a call has been in this many new ones.
FREE_PIECES = 24
# A chain earns a kernel by coming back this often in a row at an interval that it has had before,
# or by wasting as much time as compiling takes. Times are given as a GPU's traffic in that time.
REGULAR_RETURNS = 3
COMPILE_BYTES = 512 << 30
LAUNCH_BYTES = 12 << 20

# What one kernel may hold.
KERNEL_CALLS = 2 * MOST_WEIGHT
KERNEL_ARRAYS = 32
KERNEL_ARGUMENT_BYTES = 4096
KERNEL_STATE_BYTES = 160
# A reduction shares its pass with up to this many others, found within so many visits to nodes.
SIBLINGS = 7
SIBLING_VISITS = 128
# A call is compared with up to this many other readers of one operand, to find an equal one.
DUPLICATE_VISITS = 64
# Rows of up to this size stay in the cache between passes.
ROW_BYTES = 128 * 1024
# Where the kept axes are the faster in memory, this many rows are walked together.
ADJACENT_ROWS = 128
# All sizes below this get the same schedule.
SMALL_ELEMENTS = 4096
# From this size the cache no longer hides the cost of reading an array against its order.
UNCACHED_ELEMENTS = 2**20

# A cost is an operation's code size: roughly, its instructions for each element.
CHEAP_COST = 64  # The traffic of one read and one write hides this much.
TRIVIAL_COST = 4  # This much is worth repeating for each element of a broadcast.
SHIFTED_COST = 100  # The most for all the shifted views of one node that a kernel computes.
LOAD_COST = 8
GATHER_COST = CHEAP_COST  # Scattered reads are never cheap to repeat.
MOVE_COST = 4  # A move finds its place once for a pack of elements.
# A node that is computed and not stored counts this many uses if all of it is read, and one use for
# a small part or for random samples. With this many, storing it is considered.
OVERUSED = 3
# It has this many uses once that many different elements of it have been read, one at a time.
PEEKED = OVERUSED + 1
