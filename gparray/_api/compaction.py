"""Packing together the elements where a mask is true."""

from gparray._api.array import Array
from gparray._api.dispatch import write
from gparray._api.manipulation import reshape
from gparray._api.statistical import cumulative_sum, sum
from gparray._core.dtypes import INT64, UINT32
from gparray._engine.forms import Position
from gparray._engine.graph import graphs
from gparray._engine.operands import Fused
from gparray._ops.elementwise import SCATTER, SUBTRACT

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
        storage, place = mask._storage, (mask._shape, mask._strides, mask._offset)
        graph = graphs[storage.backend]
        with graph.lock:
            memo = storage.memo
            if memo is None or memo[0] != place:
                memo = place, *_rank(mask)
                if mask.size <= _REMEMBERED_SIZE and not storage.is_shared:
                    graph.memos.pop(storage, None)
                    graph.memos[storage] = memo[1].nbytes
                    storage.memo = memo
                    graph.trim_memos(storage.backend.retained_bytes // 4)
        self.count: int = memo[2]
        # How many true elements come before each one, in C order, less one if it is false.
        self.ranks = Fused(SUBTRACT, memo[1], 1)

    def select(self, values: Array | Position) -> Array:
        """A vector, from values of the mask's shape."""
        dtype = values.dtype if isinstance(values, Array) else INT64
        out = Array._empty(self._mask._storage.backend, (self.count,), dtype)
        if self.count:
            write(out, SCATTER, self.ranks, values, self._mask)
        return out
