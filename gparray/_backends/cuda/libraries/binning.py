"""Launches the kernels that count, sum and find extremes for each bin."""

from functools import cache
from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS, dtype_name
from gparray._core.dtypes import DType, to_dtype

_THREADS = 1024
# A block takes at least this many elements, so that clearing and merging its slots pays.
_BLOCK_ELEMENTS = 4096
# Up to this many elements and bins, one block runs all the phases of a sum in a single launch.
_ONE_LAUNCH_SIZE = 8192
# Few bins get copies up to this size, and a copy for each lane of a warp at most. More would take
# too much from the first-level cache, which holds the loads in flight.
_COPIED_BYTES = 48 * 1024
_MOST_COPY_BITS = 5
_CACHE_SLOTS = 1024
_SHARED_EDGE_BYTES = 16 * 1024
# These follow ``kernels/scatter_add.cuh`` and ``kernels/scatter_add_many.cuh``.
_RECORD_WORDS = 8
_TOTAL_WORDS = {4: 5, 8: 6}  # By the size of a value.
_SCALING, _ADDING, _ROUNDING, _SURVEYING = 1, 2, 4, 8
_MOST_KEYS = 2**30
_HEADERS = {"sum_floats": "scatter_add", "sum_many_floats": "scatter_add_many"}
# How many blocks share a processor's registers. Unless told, the compiler spills some to fit two
# blocks of the first kernel. The second waits for global atomics, so it needs every thread.
_BLOCKS_EACH = {"sum_floats": 1, "sum_many_floats": 2}

# Each kernel's parameters after those that all have, and its body. CuPy passes an int as 64 bits.
_KEYED = "const A* keys, const B* values, gp::int64 width, gp::int64 bins"
_LOAD = "gp::Keyed<A, B, is_wide>{keys, values, width, bins}"
_SLOTS = "gp::Slots{shared, int(slots), int(copy_bits)}"
_KERNELS = {
    "count": (
        "gp::uint64* counts, const A* keys, gp::int64 bins, gp::int64 lowest",
        f"gp::count<threads>(counts, {_SLOTS}, size, keys, bins, lowest);",
    ),
    "histogram": (
        "gp::uint64* counts, const A* values, const B* edges, gp::int64 bins, gp::int64 edge_words",
        "gp::histogram<threads>(counts, gp::Slots{shared + edge_words, int(slots), int(copy_bits)},"
        " size, values, edges, int(bins), edge_words ? reinterpret_cast<B*>(shared) : nullptr);",
    ),
    "sum_integers": (
        f"gp::uint64* sums, {_KEYED}",
        f"gp::sum_integers<threads>(sums, {_SLOTS}, size, {_LOAD});",
    ),
    "sum_floats": (
        f"gp::uint32* records, double* sums, {_KEYED}, double start, gp::int64 phases",
        f"gp::sum_floats<threads, B>(records, sums, {_SLOTS}, size, {_LOAD}, start, int(phases));",
    ),
    "sum_many_floats": (
        f"gp::uint64* limbs, gp::uint32* scales, double* sums, {_KEYED}, double start,"
        " gp::int64 phases",
        "gp::sum_many_floats<threads, B>(limbs, scales, sums, gp::Slots{shared, int(slots), -1},"
        f" size, {_LOAD}, start, int(phases));",
    ),
    "extremes": (
        f"gp::Code<B>* codes, gp::Bits<B>* found, {_KEYED}, gp::int64 is_max",
        f"gp::extremes<threads, B>(codes, found, size, {_LOAD}, is_max);",
    ),
}


@cache
def device_size(index: int) -> tuple[int, int]:
    """The device's number of processors, and the most bytes of shared memory that a block gets."""
    attributes = cupy.cuda.Device(index).attributes
    names = "MaxSharedMemoryPerBlock", "MaxSharedMemoryPerBlockOptin"
    return attributes["MultiProcessorCount"], max(attributes[name] for name in names)


@cache
def _kernel(name: str, first: DType, second: DType, is_wide: bool, device_index: int) -> Any:
    parameters, body = _KERNELS[name]
    bounds = f"{_THREADS}, {_BLOCKS_EACH[name]}" if name in _BLOCKS_EACH else _THREADS
    source = f"""{paste_headers([_HEADERS.get(name, "binning")])}
using A = {dtype_name(to_dtype(first))};
using B = {dtype_name(to_dtype(second))};
extern "C" __global__ void __launch_bounds__({bounds})
gparray_{name}(gp::int64 size, gp::int64 slots, gp::int64 copy_bits, {parameters}) {{
  extern __shared__ gp::uint64 memory[];
  gp::uint32* const shared = reinterpret_cast<gp::uint32*>(memory);
  constexpr int threads = {_THREADS};
  constexpr bool is_wide = {str(is_wide).lower()};
  {body}
}}
"""
    kernel = cupy.RawKernel(source, f"gparray_{name}", COMPILE_OPTIONS)
    kernel.max_dynamic_shared_size_bytes = device_size(device_index)[1]  # For this device alone.
    return kernel


class _Launch:
    """A kernel over the elements of an array, with slots in shared memory for its bins."""

    def __init__(self, name: str, first: Any, second: Any, size: int) -> None:
        index = first.device.id
        self._kernel = _kernel(name, first.dtype, second.dtype, size > first.size, index)
        self.processors, self._room = device_size(index)
        self._size, self._slots, self._copy_bits, self._shared_bytes = size, 0, 0, 0

    def give_slots(self, bins: int, words: int, other_bytes: int = 0) -> None:
        """A slot takes ``words``. If the bins do not all fit, the slots are a cache."""
        most = (self._room - other_bytes) // (4 * words)
        if bins > most:
            self.give_cache(words, other_bytes)
            return
        copies = min(most, _COPIED_BYTES // (4 * words), self._size) // bins
        self._copy_bits = min(max(copies.bit_length() - 1, 0), _MOST_COPY_BITS)
        self._slots = bins << self._copy_bits
        self._shared_bytes = 4 * words * self._slots + other_bytes

    def give_cache(self, words: int, other_bytes: int = 0) -> None:
        """A slot takes ``words``, and one more for the number of its bin."""
        self._slots, self._copy_bits = _CACHE_SLOTS, -1
        self._shared_bytes = 4 * (words + 1) * _CACHE_SLOTS + other_bytes

    def run(self, *arguments: Any, work: int | None = None, blocks_each: int = 2) -> None:
        """``work`` is the number of items for the blocks to share, if they are not the elements."""
        wanted = -(-(work or self._size) // _BLOCK_ELEMENTS)
        self._kernel(
            (min(wanted, blocks_each * self.processors),),
            (_THREADS,),
            (self._size, self._slots, self._copy_bits, *arguments),
            shared_mem=self._shared_bytes,
        )


def count(keys: Any, bins: int, lowest: int) -> Any:
    counts, launch = cupy.zeros(bins, np.int64), _Launch("count", keys, keys, keys.size)
    launch.give_slots(bins, 1)
    launch.run(counts.data.ptr, keys.data.ptr, bins, lowest)
    return counts


def histogram(x: Any, edges: Any) -> Any:
    bins = edges.size - 1
    counts, launch = cupy.zeros(bins, np.int64), _Launch("histogram", x, edges, x.size)
    edge_words = -(-edges.nbytes // 4) if edges.nbytes <= _SHARED_EDGE_BYTES else 0
    launch.give_slots(bins, 1, other_bytes=4 * edge_words)
    launch.run(counts.data.ptr, x.data.ptr, edges.data.ptr, bins, edge_words)
    return counts


def _keyed(keys: Any, rows: Any, bins: int) -> tuple[int, int, int, int]:
    return keys.data.ptr, rows.data.ptr, rows.shape[1], bins * rows.shape[1]


def scatter_add(keys: Any, rows: Any, bins: int, start: float) -> Any:
    shape, keyed = (bins, rows.shape[1]), _keyed(keys, rows, bins)
    if rows.dtype.kind != "f":
        sums, launch = cupy.zeros(shape, np.int64), _Launch("sum_integers", keys, rows, rows.size)
        launch.give_slots(sums.size, 2)
        launch.run(sums.data.ptr, *keyed)
        return sums
    sums, words = cupy.empty(shape, np.float64), _TOTAL_WORDS[rows.dtype.itemsize]
    if 4 * (words + 1) * sums.size <= device_size(keys.device.id)[1]:
        _sum_floats(sums, keys, rows, words, float(start))
        return sums
    _sum_many_floats(sums, keys[:_MOST_KEYS], rows[:_MOST_KEYS], words - 1, float(start))
    if len(keys) > _MOST_KEYS:
        sums += scatter_add(keys[_MOST_KEYS:], rows[_MOST_KEYS:], bins, -0.0)
    return sums


def _sum_floats(sums: Any, keys: Any, rows: Any, words: int, start: float) -> None:
    launch = _Launch("sum_floats", keys, rows, rows.size)
    launch.give_slots(sums.size, words + 1)
    records = cupy.zeros(sums.size * _RECORD_WORDS, np.uint32)
    arguments = records.data.ptr, sums.data.ptr, *_keyed(keys, rows, len(sums)), start
    if max(rows.size, sums.size) <= _ONE_LAUNCH_SIZE:
        launch.run(*arguments, _SCALING | _ADDING | _ROUNDING, work=1)
    else:
        launch.run(*arguments, _SCALING, blocks_each=1)
        launch.run(*arguments, _ADDING, blocks_each=1)
        launch.run(*arguments, _ROUNDING, work=sums.size * _BLOCK_ELEMENTS // _THREADS)


def _sum_many_floats(sums: Any, keys: Any, rows: Any, limb_count: int, start: float) -> None:
    launch = _Launch("sum_many_floats", keys, rows, rows.size)
    launch.give_cache(2 * limb_count)
    limbs = cupy.empty(limb_count * sums.size, np.uint64)
    scales = cupy.zeros(sums.size + 2, np.uint32)
    keyed, work = _keyed(keys, rows, len(sums)), max(rows.size, sums.size)
    arguments = limbs.data.ptr, scales.data.ptr, sums.data.ptr, *keyed, start
    if work <= _ONE_LAUNCH_SIZE:
        launch.run(*arguments, _SURVEYING | _SCALING | _ADDING | _ROUNDING, work=1)
    else:
        launch.run(*arguments, _SURVEYING)
        launch.run(*arguments, _SCALING, work=work)
        launch.run(*arguments, _ADDING)
        launch.run(*arguments, _ROUNDING, work=sums.size)


def scatter_extreme(keys: Any, rows: Any, bins: int, is_max: bool) -> Any:
    found, keyed = cupy.empty((bins, rows.shape[1]), rows.dtype), _keyed(keys, rows, bins)
    codes = cupy.zeros(found.size, np.uint64 if rows.dtype.itemsize == 8 else np.uint32)
    launch = _Launch("extremes", keys, rows, rows.size)
    launch.run(codes.data.ptr, 0, *keyed, int(is_max))
    launch.run(codes.data.ptr, found.data.ptr, *keyed, int(is_max), work=found.size)
    return found
