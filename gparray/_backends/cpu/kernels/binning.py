"""The routines that count, combine by key and select, in NumPy."""

import numpy as np

from gparray._core import dtypes
from gparray._core.dtypes import HostArray

# Keys and values are widened in parts of this many elements, which stay in the cache.
_PART = 1 << 16
# For more ranks than this, one sort is faster than a partition for each.
_FEW_RANKS = 8


def _combine(function: np.ufunc, totals: HostArray, keys: HostArray, rows: HostArray) -> HostArray:
    """NumPy's ``at`` is fast only for vectors of one dtype."""
    width, flat = rows.shape[1], totals.reshape(-1)
    step = max(_PART // width, 1)
    with np.errstate(all="ignore"):
        for start in range(0, len(keys), step):
            places = keys[start : start + step].astype(np.intp, copy=False)
            if width > 1:
                places = (places[:, None] * width + np.arange(width)).reshape(-1)
            values = rows[start : start + step].reshape(-1)
            function.at(flat, places, values.astype(flat.dtype, copy=False))
    return totals


def count(keys: HostArray, bins: int, lowest: int) -> HostArray:
    counts = np.zeros(bins, np.int64)
    for start in range(0, len(keys), _PART):
        np.add.at(counts, keys[start : start + _PART].astype(np.intp, copy=False) - lowest, 1)
    return counts


def scatter_add(keys: HostArray, rows: HostArray, bins: int, start: float) -> HostArray:
    dtype = np.int64 if rows.dtype in dtypes.EXACT else np.float64
    return _combine(np.add, np.full((bins, rows.shape[1]), start, dtype), keys, rows)


def scatter_extreme(keys: HostArray, rows: HostArray, bins: int, is_max: bool) -> HostArray:
    ends = dtypes.INTEGER_RANGES.get(rows.dtype, (-np.inf, np.inf))
    found = np.full((bins, rows.shape[1]), ends[not is_max], rows.dtype)
    _combine(np.maximum if is_max else np.minimum, found, keys, rows)
    if rows.dtype in dtypes.FLOATING and not found.all():  # NumPy gives either of two zeros.
        has_winner = np.zeros(found.shape, np.uint8)
        _combine(np.maximum, has_winner, keys, (rows == 0) & (np.signbit(rows) != is_max))
        found[(found == 0) & (has_winner != 0)] = 0.0 if is_max else -0.0
    return found


def histogram(x: HostArray, edges: HostArray) -> HostArray:
    return np.histogram(x.astype(edges.dtype, copy=False), edges)[0]


def select(rows: HostArray, ranks: HostArray) -> HostArray:
    wanted, arranged, start = np.unique(ranks).tolist(), rows.copy(), 0
    if len(wanted) > _FEW_RANKS:
        arranged.sort()
    else:
        for rank in wanted:  # NumPy partitions quickly only at a single rank.
            arranged[:, start:].partition(rank - start)
            start = rank + 1
    return np.take_along_axis(arranged, ranks, -1)


def partition(rows: HostArray, rank: int, gives_indices: bool) -> HostArray:
    return np.argpartition(rows, rank) if gives_indices else np.partition(rows, rank)
