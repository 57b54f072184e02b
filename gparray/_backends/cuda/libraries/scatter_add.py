"""Chooses and launches the kernels that sum the values of each bin."""

from typing import Any, NamedTuple

import cupy
import numpy as np

from gparray._backends.cuda.card import Card, read_card
from gparray._backends.cuda.libraries.bin_launch import (
    BLOCK_ELEMENTS,
    KEYED,
    LOAD,
    SLOTS,
    THREADS,
    BinKernel,
    BinLaunch,
    keyed_arguments,
)
from gparray._backends.cuda.libraries.binning import count

# Up to this many elements and bins, one block runs all the phases of a sum in a single launch.
_ONE_LAUNCH_SIZE = 8192
# Grouping by band pays from this many keys, or from more if the bins' totals stay in the cache.
_BANDED_KEYS = 2**22
_CACHED_BINS, _CACHED_KEYS_FACTOR = 2**21, 4
# A processor gets at least this many bands,
_BANDS_EACH = 3
# and since a band has one block, it may hold only this many times a processor's share of the keys.
_BAND_IMBALANCE = 2
_TILE_ITEMS_EACH = 12
# These follow ``kernels/scatter_add.cuh`` and ``kernels/scatter_add_many.cuh``.
_RECORD_WORDS = 8
_TOTAL_WORDS = {4: 5, 8: 6}  # By the size of a value.
_SCALING, _ADDING, _ROUNDING, _SURVEYING = 1, 2, 4, 8
_MOST_KEYS = 2**30

_SUM_INTEGERS = BinKernel(
    "sum_integers",
    "binning",
    f"gp::uint64* sums, {KEYED}",
    f"gp::sum_integers<threads>(sums, {SLOTS}, size, {LOAD});",
)
_SUM_FLOATS = BinKernel(
    "sum_floats",
    "scatter_add",
    f"gp::uint32* records, double* sums, {KEYED}, double start, gp::int64 phases",
    f"gp::sum_floats<threads, B>(records, sums, {SLOTS}, size, {LOAD}, start, int(phases));",
    blocks_each=1,  # Unless told, the compiler spills registers to fit two.
)
_SUM_MANY_FLOATS = BinKernel(
    "sum_many_floats",
    "scatter_add_many",
    f"gp::uint64* limbs, gp::uint32* scales, double* sums, {KEYED}, double start, gp::int64 phases",
    "gp::sum_many_floats<threads, B>(limbs, scales, sums, gp::Slots{shared, int(slots), -1},"
    f" size, {LOAD}, start, int(phases));",
    blocks_each=2,  # It waits for global atomics, so it needs every thread.
)
_GROUP_BY_BAND = BinKernel(
    "group_by_band",
    "scatter_add_bands",
    f"gp::BandItem<B>* grouped, gp::uint32* next, {KEYED}, gp::int64 band_bits, gp::int64 bands,"
    " gp::int64 tile",
    f"gp::group_by_band<threads, {_TILE_ITEMS_EACH}>(grouped, next, shared, size, {LOAD},"
    " int(band_bits), int(bands), int(tile));",
    blocks_each=1,
)
_SUM_BANDS = BinKernel(
    "sum_bands",
    "scatter_add_bands",
    "double* sums, gp::int64 bins, const gp::BandItem<B>* grouped, const gp::uint32* ends,"
    " gp::int64 band_bits, double start",
    "gp::sum_band<threads>(sums, bins, gp::Slots{shared, 1 << band_bits, 0},"
    " grouped, ends, start);",
    blocks_each=1,
)


class _Bands(NamedTuple):
    """How items are grouped for ``kernels/scatter_add_bands.cuh``."""

    bits: int
    sizes: np.ndarray
    tile: int  # How many items a block groups,
    tile_bytes: int  # and the shared memory that it needs.


def scatter_add(keys: Any, rows: Any, bins: int, start: float) -> Any:
    shape, card = (bins, rows.shape[1]), read_card(keys.device.id)
    if rows.dtype.kind != "f":
        sums, launch = cupy.zeros(shape, np.int64), BinLaunch(_SUM_INTEGERS, keys, rows, rows.size)
        launch.give_slots(sums.size, 2)
        launch.run(sums.data.ptr, *keyed_arguments(keys, rows, bins))
        return sums
    sums, words = cupy.empty(shape, np.float64), _TOTAL_WORDS[rows.dtype.itemsize]
    slots = card.shared_bytes // (4 * (words + 1))
    if sums.size <= slots:
        _sum_floats(sums, keys, rows, words, float(start))
        return sums
    first_keys, first_rows = keys[:_MOST_KEYS], rows[:_MOST_KEYS]
    if bands := _plan_bands(card, first_keys, first_rows, bins, slots):
        _sum_by_bands(sums, first_keys, first_rows, words, float(start), bands)
    else:
        _sum_many_floats(sums, first_keys, first_rows, words - 1, float(start))
    if len(keys) > _MOST_KEYS:
        sums += scatter_add(keys[_MOST_KEYS:], rows[_MOST_KEYS:], bins, -0.0)
    return sums


def _sum_floats(sums: Any, keys: Any, rows: Any, words: int, start: float) -> None:
    launch = BinLaunch(_SUM_FLOATS, keys, rows, rows.size)
    launch.give_slots(sums.size, words + 1)
    records = cupy.zeros(sums.size * _RECORD_WORDS, np.uint32)
    arguments = records.data.ptr, sums.data.ptr, *keyed_arguments(keys, rows, len(sums)), start
    if max(rows.size, sums.size) <= _ONE_LAUNCH_SIZE:
        launch.run(*arguments, _SCALING | _ADDING | _ROUNDING, work=1)
    else:
        launch.run(*arguments, _SCALING, blocks_each=1)
        launch.run(*arguments, _ADDING, blocks_each=1)
        launch.run(*arguments, _ROUNDING, work=sums.size * BLOCK_ELEMENTS // THREADS)


def _sum_many_floats(sums: Any, keys: Any, rows: Any, limb_count: int, start: float) -> None:
    launch = BinLaunch(_SUM_MANY_FLOATS, keys, rows, rows.size)
    launch.give_cache(2 * limb_count)
    limbs = cupy.empty(limb_count * sums.size, np.uint64)
    scales = cupy.zeros(sums.size + 2, np.uint32)
    keyed, work = keyed_arguments(keys, rows, len(sums)), max(rows.size, sums.size)
    arguments = limbs.data.ptr, scales.data.ptr, sums.data.ptr, *keyed, start
    if work <= _ONE_LAUNCH_SIZE:
        launch.run(*arguments, _SURVEYING | _SCALING | _ADDING | _ROUNDING, work=1)
    else:
        launch.run(*arguments, _SURVEYING)
        launch.run(*arguments, _SCALING, work=work)
        launch.run(*arguments, _ADDING)
        launch.run(*arguments, _ROUNDING, work=sums.size)


def _plan_bands(card: Card, keys: Any, rows: Any, bins: int, slots: int) -> _Bands | None:
    """None if grouping would not pay. Finding the sizes of the bands waits for the device."""
    least_keys = _BANDED_KEYS * (_CACHED_KEYS_FACTOR if bins <= _CACHED_BINS else 1)
    # The atomics of a wider row lie together, and so cost little.
    if rows.shape[1] > 1 or len(keys) < least_keys:
        return None
    most_bins = min(slots, bins // (_BANDS_EACH * card.processors))
    bits, item_bytes = max(most_bins.bit_length() - 1, 0), 2 * rows.dtype.itemsize
    bands = -(-bins >> bits)
    band_bytes = 8 * bands + 4
    tile = min(_TILE_ITEMS_EACH * THREADS, (card.shared_bytes - band_bytes) // item_bytes)
    if tile < bands:  # A block would write single items, and no runs.
        return None
    sizes = cupy.asnumpy(count(keys, bins, 0, bits))
    if sizes.max() * card.processors > _BAND_IMBALANCE * len(keys):
        return None
    return _Bands(bits, sizes, tile, tile * item_bytes + band_bytes)


def _sum_by_bands(sums: Any, keys: Any, rows: Any, words: int, start: float, bands: _Bands) -> None:
    # Grouping moves each band's place from its start to its end.
    places = cupy.asarray((bands.sizes.cumsum() - bands.sizes).astype(np.uint32))
    grouped, keyed = cupy.empty(2 * len(keys), rows.dtype), keyed_arguments(keys, rows, len(sums))
    launch = BinLaunch(_GROUP_BY_BAND, keys, rows, len(keys))
    launch.shared_bytes = bands.tile_bytes
    sizes = bands.bits, len(places), bands.tile
    launch.run_blocks(
        -(-len(keys) // bands.tile), grouped.data.ptr, places.data.ptr, *keyed, *sizes
    )
    launch = BinLaunch(_SUM_BANDS, rows, rows, len(keys))
    launch.shared_bytes = 4 * (words + 1) << bands.bits
    launch.run_blocks(
        len(places), sums.data.ptr, len(sums), grouped.data.ptr, places.data.ptr, bands.bits, start
    )
