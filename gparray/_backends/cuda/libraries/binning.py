"""Launches the kernels that count, and that find extremes, for each bin."""

from typing import Any

import cupy
import numpy as np

from gparray._backends.cuda.libraries.bin_launch import (
    KEYED,
    LOAD,
    SLOTS,
    BinKernel,
    BinLaunch,
    keyed_arguments,
)

_SHARED_EDGE_BYTES = 16 * 1024

_COUNT = BinKernel(
    "count",
    "binning",
    "gp::uint64* counts, const A* keys, gp::int64 bins, gp::int64 lowest, gp::int64 band_bits",
    f"gp::count<threads>(counts, {SLOTS}, size, keys, bins, lowest, int(band_bits));",
)
_HISTOGRAM = BinKernel(
    "histogram",
    "binning",
    "gp::uint64* counts, const A* values, const B* edges, gp::int64 bins, gp::int64 edge_words",
    "gp::histogram<threads>(counts, gp::Slots{shared + edge_words, int(slots), int(copy_bits)},"
    " size, values, edges, int(bins), edge_words ? reinterpret_cast<B*>(shared) : nullptr);",
)
_EXTREMES = BinKernel(
    "extremes",
    "binning",
    f"gp::Code<B>* codes, gp::Bits<B>* found, {KEYED}, gp::int64 is_max",
    f"gp::extremes<threads, B>(codes, found, size, {LOAD}, is_max);",
)


def count(keys: Any, bins: int, lowest: int, band_bits: int = 0) -> Any:
    """Each run of ``2**band_bits`` bins shares a count."""
    counts = cupy.zeros(-(-bins >> band_bits), np.int64)
    launch = BinLaunch(_COUNT, keys, keys, keys.size)
    launch.give_slots(counts.size, 1)
    launch.run(counts.data.ptr, keys.data.ptr, bins, lowest, band_bits)
    return counts


def histogram(x: Any, edges: Any) -> Any:
    bins = edges.size - 1
    counts, launch = cupy.zeros(bins, np.int64), BinLaunch(_HISTOGRAM, x, edges, x.size)
    edge_words = -(-edges.nbytes // 4) if edges.nbytes <= _SHARED_EDGE_BYTES else 0
    launch.give_slots(bins, 1, other_bytes=4 * edge_words)
    launch.run(counts.data.ptr, x.data.ptr, edges.data.ptr, bins, edge_words)
    return counts


def scatter_extreme(keys: Any, rows: Any, bins: int, is_max: bool) -> Any:
    found, keyed = cupy.empty((bins, rows.shape[1]), rows.dtype), keyed_arguments(keys, rows, bins)
    codes = cupy.zeros(found.size, np.uint64 if rows.dtype.itemsize == 8 else np.uint32)
    launch = BinLaunch(_EXTREMES, keys, rows, rows.size)
    launch.run(codes.data.ptr, 0, *keyed, int(is_max))
    launch.run(codes.data.ptr, found.data.ptr, *keyed, int(is_max), work=found.size)
    return found
