"""Packing together the elements where a mask is true."""

from functools import partial

from gparray._core.dtypes import INT64, UINT32
from gparray._functions.standard.manipulation import reshape
from gparray._functions.standard.statistical import cumulative_sum, sum
from gparray._ops.elementwise import SCATTER, SUBTRACT
from gparray._runtime import Array, Fused, Iota, new_dense, remembered, write

# The ranks take four times a mask's memory, for as long as it stays unchanged and they fit the cap.
_REMEMBERED_SIZE = 1 << 21


def _rank(mask: Array) -> tuple[Array, int]:
    size = mask.size
    # Counting first costs less than wide ranks, which only so large a result needs.
    is_narrow = size < 2**32 or int(sum(mask)) < 2**32
    ranks = cumulative_sum(reshape(mask, size), dtype=UINT32 if is_narrow else INT64)
    return reshape(ranks, mask.shape), int(ranks[-1, ...]) if size else 0


class Compaction:
    """Waits for the device, to learn how many elements the mask selects."""

    def __init__(self, mask: Array) -> None:
        self._mask = mask
        # Programs tend to index several arrays with one mask.
        if mask.size <= _REMEMBERED_SIZE:
            ranks, self.count = remembered(mask, "ranks", partial(_rank, mask), 4 * mask.size)
        else:
            ranks, self.count = _rank(mask)
        # How many true elements come before each one, in C order, less one if it is false.
        self.ranks = Fused(SUBTRACT, ranks, 1)

    def select(self, values: Array | Iota) -> Array:
        """A vector, from values of the mask's shape."""
        dtype = values.dtype if isinstance(values, Array) else INT64
        out = new_dense(self._mask._backend, (self.count,), dtype)
        if self.count:
            write(out, SCATTER, self.ranks, values, self._mask)
        return out
