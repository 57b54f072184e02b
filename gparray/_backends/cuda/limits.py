"""Hardware limits and tuning figures. The tuning was measured on an H100."""

WARP_THREADS = 32
BLOCK_THREADS = 256
PACK_BYTES = 16
ARGUMENT_BYTES = 4096
SHARED_BYTES = 48 * 1024

# A loop of more axes is padded to a power of two, so that few kernels serve all shapes.
EXACT_RANKS = 4

# A small loop takes less time than its launch, so one kernel that is quick to compile serves every
# layout. Its rank is padded to a power of two, and to this at least.
SMALL_RANK = 2
SMALL_ELEMENTS = 2**16
SMALL_REDUCE_ELEMENTS = 4096

# Counts and offsets below this use 32-bit arithmetic. The margin covers a last, partial block.
INDEX32_LIMIT = 2**31 - 2**16

# Headers are precompiled only if the temporary folder takes this much, and has room for many
# processes to do the same.
PRECOMPILED_BYTES = 2**26
PRECOMPILED_FREE_BYTES = 2**30

# A thread's elements are unrolled. This caps their instructions, and so the time to compile.
UNROLLED_CODE_SIZE = 512
# A fused kernel stands for several, so it may take up to this many times as much.
FUSED_CODE_FACTOR = 5
# From this many instructions an element, a thread loads a second pack to keep memory busy.
SECOND_PACK_CODE_SIZE = 20
# A gather waits twice, for its offset and then for its element, so it needs more loads in flight.
GATHER_PACKS = 8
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


def reduce_threads(processors: int, threads_per_processor: int) -> int:
    """How many threads a reduction or a scan aims for: enough to fill the card once or twice."""
    return 1 << (processors * threads_per_processor).bit_length()


# The figure for kernels that are planned without a card, as in a listing. It is an H100's.
REDUCE_THREADS = reduce_threads(132, 2048)
# No thread gets fewer packs than this for a part.
REDUCE_PACKS_PER_PART = 16
# What a thread loads at once: packs, or single elements.
REDUCE_PACKS = 4
REDUCE_SINGLES = 8
# Adjacent threads read this much adjacent memory where they can.
REDUCE_RUN_BYTES = 512
SCAN_CODE_SIZE = 16

# A reduction of several passes gives a row one block at most, and adjacent threads this much of it.
ROW_THREADS = 1024
ROW_RUN_BYTES = 128
# A thread keeps its packs in registers if they fit. With more of them, the cache would lose a row.
RESIDENT_PACKS = 8
CACHED_PACKS = 4
RESIDENT_ELEMENTS = 32
RESIDENT_BYTES = 128 * 1024  # For all the blocks on a processor.
PAIRED_THREADS = 512  # Two blocks of this size share a processor.

# Rows up to this length are sorted in shared memory. Few or long rows are sorted one by one.
SORTED_TILE = 2048
FEW_SORTED_ROWS = 4
LONG_SORTED_ROW = 2**19

# One block finds the eigenvectors of a matrix up to this size, in 50 KiB of shared memory.
JACOBI_SIDE = 64
JACOBI_THREADS = 576
JACOBI_SHARED_BYTES = 50 * 1024

# From this length, a stack of matrices with up to these sides gets a thread for each matrix.
TINY_STACK_LENGTH = 256
TINY_EIG_STACK_LENGTH = 16  # For `eig`, cuSOLVER takes a slow call for each matrix.
TINY_REAL_SIDE = 6
TINY_COMPLEX_SIDE = 4
TINY_THREADS = 64

# A convolution's thread has a run of results, and takes the taps a chunk at a time.
CONVOLVE_THREADS = 128
CONVOLVE_RUN = 9
CONVOLVE_CHUNK = 128
# The taps are split into parts of at least this length, until there are about this many blocks.
CONVOLVE_PART_TAPS = 512
CONVOLVE_BLOCKS = 2048

# A solver takes a stack in parts of this size, and a few times as much as scratch memory.
SOLVER_PART_BYTES = 2**28
# That counts this much for each matrix's address, pivots and status.
SOLVER_RECORD_BYTES = 32
# The batched eigensolver's scratch is as large as its input, with each matrix padded to this side.
EIGH_PADDED_SIDE = 32
EIGH_PART_BYTES = 2**26
# Forming the Q of a QR takes a workspace of up to this many columns, and a little more.
QR_PANEL_COLUMNS = 128
QR_PANEL_LIMIT = 2**31 - 2**20

# A larger stack of real signals is transformed in parts of about this size.
FFT_PART_BYTES = 2**31

# cuBLAS takes extents as 32-bit integers.
BLAS_EXTENT_LIMIT = 2**31
# CuPy's integer product lays 64-row tiles along a grid axis of 65,535 blocks.
INTEGER_PRODUCT_ROWS = 64 * 65535

# The driver queues an upload up to this size, where a larger one waits for the kernels.
QUEUED_UPLOAD_BYTES = 64 * 1024

# A product with a vector is a fused sum up to this many multiplications, where it starts sooner
# than cuBLAS does, and for rows up to this long, which it reads faster.
FUSED_PRODUCT_ELEMENTS = 2**22
FUSED_PRODUCT_ROW = 128

# The most recently wanted kernels stay loaded, as do those of cached plans. The others are unloaded
# when there are this many of them, which waits for the device.
CACHED_KERNELS = 4096
UNUSED_KERNELS = 1024
