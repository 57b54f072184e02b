"""Stream compaction: gathers the elements where a mask is true into a vector."""

from functools import partial

from gparray._core.dtypes import INT64, UINT32
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.statistical import cumulative_sum, sum
from gparray._ops.elementwise import SCATTER, SUBTRACT
from gparray._runtime import Array, Fused, Iota, new_dense, remembered, write

# The largest mask whose ranks are cached until it changes. They take four times its memory.
_REMEMBERED_SIZE = 1 << 21


def _rank(mask: Array) -> tuple[Array, int]:
    """The running count of true elements in C order, and their total."""
    size = mask.size
    # Only 2**32 true elements or more need 64-bit ranks, and counting them first is cheaper.
    is_narrow = size < 2**32 or int(sum(mask)) < 2**32
    ranks = cumulative_sum(reshape(mask, size), dtype=UINT32 if is_narrow else INT64)
    return reshape(ranks, mask.shape), int(ranks[-1, ...]) if size else 0


class Compaction:
    """Selects by one mask. Creating it waits for the device, to learn the result's length."""

    def __init__(self, mask: Array) -> None:
        self._mask = mask
        # Programs tend to index several arrays with one mask.
        if mask.size <= _REMEMBERED_SIZE:
            ranks, self.count = remembered(mask, "ranks", partial(_rank, mask), 4 * mask.size)
        else:
            ranks, self.count = _rank(mask)
        # Each true element's index in the result. A false one has the index of the last true one.
        self.ranks = Fused(SUBTRACT, ranks, 1)

    def select(self, values: Array | Iota) -> Array:
        """The values where the mask is true, as a vector. ``values`` has the mask's shape."""
        dtype = values.dtype if isinstance(values, Array) else INT64
        out = new_dense(self._mask._backend, (self.count,), dtype)
        if self.count:
            write(out, SCATTER, self.ranks, values, self._mask)
        return out
