"""Hardware limits and tuning figures. The tuning was measured on an H100."""

WARP_THREADS = 32
BLOCK_THREADS = 256
PACK_BYTES = 16
ARGUMENT_BYTES = 4096

# Loops are padded to one of these ranks, so that few kernels serve all shapes.
RANKS = (1, 2, 3, 4, 8, 16, 32, 64)

# Counts and offsets below this use 32-bit arithmetic. The margin covers a last, partial warp.
INDEX32_LIMIT = 2**31 - 2**16

# A thread's elements are unrolled. This caps their instructions, and so the time to compile.
UNROLLED_CODE_SIZE = 512
# From this many instructions an element, a thread loads a second pack to keep memory busy.
SECOND_PACK_CODE_SIZE = 20
FLOAT64_CODE_FACTOR = 3
# No instruction converts an 8-bit float as we need it.
FLOAT8_CAST_CODE_SIZE = 20

# What a thread handles when the output is not aligned.
SINGLES_PER_THREAD = 4

TILE_SIDES = (128, 64, 32, 16)
TILE_BYTES = 16 * 1024
# Narrower or smaller arrays are better served by the cache than by mostly empty tiles.
TILE_MIN_EXTENT = 16
TILE_MIN_ELEMENTS = 4096
