"""Packing together the elements where a mask is true."""

from gparray._api.array import Array
from gparray._api.dispatch import write
from gparray._api.manipulation import reshape
from gparray._api.statistical import cumulative_sum
from gparray._core.dtypes import INT32, INT64
from gparray._engine.forms import Position
from gparray._engine.operands import Fused
from gparray._ops.elementwise import SCATTER, SUBTRACT


class Compaction:
    """Waits for the device, to learn how many elements the mask selects."""

    def __init__(self, mask: Array) -> None:
        self._mask = mask
        ranks = cumulative_sum(
            reshape(mask, mask.size), dtype=INT32 if mask.size < 2**31 else INT64
        )
        self.count = int(ranks[-1, ...]) if mask.size else 0
        # How many true elements come before each one, in C order, less one if it is false.
        self.ranks = Fused(SUBTRACT, reshape(ranks, mask.shape), 1)

    def select(self, values: Array | Position) -> Array:
        """A vector, from values of the mask's shape."""
        dtype = values.dtype if isinstance(values, Array) else INT64
        out = Array._empty(self._mask._storage.backend, (self.count,), dtype)
        if self.count:
            write(out, SCATTER, self.ranks, values, self._mask)
        return out
