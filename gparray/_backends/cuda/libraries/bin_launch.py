"""Compiles and launches the kernels whose blocks keep bins in shared memory."""

from functools import cache
from typing import Any, NamedTuple

import cupy

from gparray._backends.cuda.card import read_card
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS, dtype_name
from gparray._core.dtypes import DType, to_dtype

THREADS = 1024
# A block takes at least this many elements, so that clearing and merging its slots pays.
BLOCK_ELEMENTS = 4096
# Few bins get copies up to this size, and a copy for each lane of a warp at most. More would take
# too much from the first-level cache, which holds the loads in flight.
_COPIED_BYTES = 48 * 1024
_MOST_COPY_BITS = 5
_CACHE_SLOTS = 1024

# Text for the kernels' parameters and bodies. CuPy passes an int as 64 bits.
KEYED = "const A* keys, const B* values, gp::int64 width, gp::int64 bins"
LOAD = "gp::Keyed<A, B, is_wide>{keys, values, width, bins}"
SLOTS = "gp::Slots{shared, int(slots), int(copy_bits)}"


class BinKernel(NamedTuple):
    """A kernel's text, in which ``A`` and ``B`` are the dtypes of two arrays."""

    name: str
    header: str
    parameters: str  # Those after the three that all have.
    body: str
    blocks_each: int = 0  # How many blocks share a processor's registers, if that matters.


def keyed_arguments(keys: Any, rows: Any, bins: int) -> tuple[int, int, int, int]:
    """The arguments for ``KEYED``."""
    return keys.data.ptr, rows.data.ptr, rows.shape[1], bins * rows.shape[1]


@cache
def _kernel(text: BinKernel, first: DType, second: DType, is_wide: bool, device_index: int) -> Any:
    bounds = f"{THREADS}, {text.blocks_each}" if text.blocks_each else THREADS
    source = f"""{paste_headers([text.header])}
using A = {dtype_name(to_dtype(first))};
using B = {dtype_name(to_dtype(second))};
extern "C" __global__ void __launch_bounds__({bounds})
gparray_{text.name}(gp::int64 size, gp::int64 slots, gp::int64 copy_bits, {text.parameters}) {{
  extern __shared__ __align__(16) gp::uint64 memory[];
  gp::uint32* const shared = reinterpret_cast<gp::uint32*>(memory);
  constexpr int threads = {THREADS};
  constexpr bool is_wide = {str(is_wide).lower()};
  {text.body}
}}
"""
    kernel = cupy.RawKernel(source, f"gparray_{text.name}", COMPILE_OPTIONS)
    # This holds for one device alone.
    kernel.max_dynamic_shared_size_bytes = read_card(device_index).shared_bytes
    return kernel


class BinLaunch:
    """A kernel over the elements of an array, with slots in shared memory for its bins."""

    def __init__(self, text: BinKernel, first: Any, second: Any, size: int) -> None:
        index = first.device.id
        self._kernel = _kernel(text, first.dtype, second.dtype, size > first.size, index)
        self._card, self._size = read_card(index), size
        self._slots, self._copy_bits, self.shared_bytes = 0, 0, 0

    def give_slots(self, bins: int, words: int, other_bytes: int = 0) -> None:
        """A slot takes ``words``. If the bins do not all fit, the slots are a cache."""
        most = (self._card.shared_bytes - other_bytes) // (4 * words)
        if bins > most:
            self.give_cache(words, other_bytes)
            return
        copies = min(most, _COPIED_BYTES // (4 * words), self._size) // bins
        self._copy_bits = min(max(copies.bit_length() - 1, 0), _MOST_COPY_BITS)
        self._slots = bins << self._copy_bits
        self.shared_bytes = 4 * words * self._slots + other_bytes

    def give_cache(self, words: int, other_bytes: int = 0) -> None:
        """A slot takes ``words``, and one more for the number of its bin."""
        self._slots, self._copy_bits = _CACHE_SLOTS, -1
        self.shared_bytes = 4 * (words + 1) * _CACHE_SLOTS + other_bytes

    def run(self, *arguments: Any, work: int | None = None, blocks_each: int = 2) -> None:
        """``work`` is the number of items for the blocks to share, if they are not the elements."""
        wanted = -(-(work or self._size) // BLOCK_ELEMENTS)
        self.run_blocks(min(wanted, blocks_each * self._card.processors), *arguments)

    def run_blocks(self, blocks: int, *arguments: Any) -> None:
        arguments = (self._size, self._slots, self._copy_bits, *arguments)
        self._kernel((blocks,), (THREADS,), arguments, shared_mem=self.shared_bytes)
