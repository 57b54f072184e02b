"""Calls on bool arrays in which any nonzero byte is true. Each takes a maker of such arrays."""

import numpy as np

import gparray as xp


def odd_bytes(*shape):
    choices = np.array([0, 0, 0, 0, 1, 2, 4, 128, 254, 255], np.uint8)
    return np.random.default_rng(shape).choice(choices, shape)


def masks(device, *, is_plain=False):
    """Gives the same truth values either way, but plain bytes are 0 or 1."""

    def new(*shape, is_sorted=False):
        data = odd_bytes(*shape)
        data = data[np.argsort(data != 0, stable=True)] if is_sorted else data
        data = np.minimum(data, 1) if is_plain else data
        return xp.asarray(data, device=device, copy=True).view("bool")

    return new


def _ramp(x):
    return xp.reshape(xp.arange(x.size, device=x.device), x.shape)


def _assigned(mask):
    x = _ramp(mask)
    x[mask] = -x[mask]
    return x


def _pair(function):
    return lambda new: function(new(4099), new(4100)[1:])


BOOL_CALLS = {
    **{
        name: _pair(getattr(xp, name))
        for name in (
            *("equal", "not_equal", "less", "greater_equal", "add", "multiply", "maximum"),
            *("minimum", "bitwise_and", "bitwise_xor", "logical_xor", "isin", "vecdot"),
        )
    },
    "invert": lambda new: ~new(4099)[::-1],
    "tiled": lambda new: new(144, 80) == new(80, 144).T,
    "where": lambda new: xp.where(new(4099), new(4100)[1:], new(4101)[2:]) * 3,
    "count": lambda new: xp.sum(new(9003)),
    "column_counts": lambda new: xp.count_nonzero(new(133, 144), axis=0),
    "mean": lambda new: xp.mean(new(37, 128), axis=1),
    "product": lambda new: xp.prod(new(2003, 3), axis=1),
    "all": lambda new: xp.all(new(2003, 3), axis=1) * 3,
    "max": lambda new: xp.max(new(2003, 3), axis=1) * 3,
    "argmax": lambda new: xp.argmax(new(37, 144), axis=1),
    "argmin": lambda new: xp.argmin(new(2003, 3), axis=1),
    "scan": lambda new: xp.cumulative_sum(new(9003)),
    "select": lambda new: _ramp(mask := new(4099))[mask],
    "assign": lambda new: _assigned(new(4099)),
    "nonzero": lambda new: xp.stack(xp.nonzero(new(37, 40))),
    "gather": lambda new: new(4099)[_ramp(new(900)) * 7 % 4099] * 3,
    "search_left": lambda new: xp.searchsorted(new(99, is_sorted=True), new(50)),
    "search_right": lambda new: xp.searchsorted(new(99, is_sorted=True), new(50), side="right"),
    "sort": lambda new: xp.sort(new(5, 300)) * 3,
    "argsort": lambda new: xp.argsort(new(5, 300)),
    "long_argsort": lambda new: xp.argsort(new(9003), descending=True),
    "unique": lambda new: xp.unique_counts(new(300)).counts,
    "matmul": lambda new: (new(40, 3) @ new(50, 3).T) * 3,
    "concat": lambda new: xp.concat([new(n) for n in range(1, 40)]) * 3,
    **{
        f"astype-{name}": lambda new, name=name: xp.astype(new(4099), name)
        for name in ("uint8", "int64", "float16", "bfloat16", "float8_e4m3fn", "complex64")
    },
}
