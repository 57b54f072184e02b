"""Calls that between them reach every reduction, and every way to share one among threads."""

import itertools
from functools import partial

import numpy as np

import gparray as xp
from gparray._core import dtypes
from tests.backends.kernels.cases import BY_SIZE, Case, random_array, random_view
from tests.support import edge_values, random_values

_FUNCTIONS = [
    "sum",
    "prod",
    "max",
    "min",
    "argmax",
    "argmin",
    "mean",
    "std",
    "all",
    "count_nonzero",
]
_SCANS = ["cumulative_sum", "cumulative_prod"]
_DTYPES = [dtypes.BOOL, dtypes.UINT64, dtypes.FLOAT64, dtypes.COMPLEX64, *BY_SIZE[:3]]

# Each takes a function that makes an array of a shape, and gives an array and the axes to reduce.
_LAYOUTS = {
    "small": lambda new: (new(5, 7, 3)[:, ::-1], 1),
    "whole": lambda new: (new(70_003), 0),
    "whole_offset": lambda new: (new(70_003)[1:], 0),
    "whole_reversed": lambda new: (new(70_000)[::-1], 0),
    "long_rows": lambda new: (new(3, 40_000), 1),
    "rows": lambda new: (new(37, 1040), 1),
    "odd_rows": lambda new: (new(37, 1043), 1),
    "short_rows": lambda new: (new(1043, 8), 1),
    "triples": lambda new: (new(2003, 3), 1),
    "long_columns": lambda new: (new(9001, 16), 0),
    "odd_columns": lambda new: (new(9001, 3), 0),
    "columns": lambda new: (new(1043, 144), 0),
    "short_columns": lambda new: (new(3, 4112)[:, ::-1], 0),
    "middle": lambda new: (new(5, 133, 48), 1),
    "outer_axes": lambda new: (new(301, 37, 2), (0, 2)),
    "inner_columns": lambda new: (new(301, 66)[:, 1:-1], None),
    "broadcast": lambda new: (xp.broadcast_to(new(48), (301, 48)), 0),
}


def _ulps(name, dtype):
    """How far apart two orders of accumulation may end."""
    if name in ("var", "std", "mean"):
        return 4
    if dtype in dtypes.EXACT or not name.endswith(("sum", "prod")):
        return 0
    # Products, and the cpu device's scans, round at each step in double precision.
    return 256 if name != "sum" and dtypes.component_dtype(dtype) == dtypes.FLOAT64 else 2


def whole_numbers(dtype, device, *shape):
    """Their sums are exact in any order, and their extremes are tied."""
    parts = np.random.default_rng(sum(shape)).integers(-9, 10, (2, *shape))
    values = parts[0] + 1j * parts[1] if dtype in dtypes.COMPLEX else parts[0]
    return xp.asarray(values.astype(dtype), device=device, copy=True)


def _call(name, x, axis):
    if name not in ("sum", "var") and not isinstance(axis, int):
        axis = None if name == "argmax" else 0
    return getattr(xp, name)(x, axis=axis)


def _lay_out(name, layout, dtype, device):
    return _call(name, *layout(partial(whole_numbers, dtype, device)))


def _random_layout(seed, new):
    generator = np.random.default_rng(seed)
    shape = [*generator.choice([1, 2, 5], seed % 3), *generator.choice([7, 48, 67, 128, 400], 2)]
    axes = np.flatnonzero(generator.random(len(shape)) < 0.5).tolist()
    return random_view(generator, new, shape)[1], axes[0] if len(axes) == 1 else tuple(axes)


def _reduce_edges(name, dtype, device):
    """Each pair of special values, alone in a row of ordinary ones."""
    edges = edge_values(dtype)
    if dtype in dtypes.FLOATING:  # Whether the largest ones overflow depends on the order.
        sizes = np.abs(edges.astype(np.complex128))
        edges = edges[~np.isfinite(sizes) | (sizes < 1e4)]
        edges = edges[np.isfinite(edges)] if "prod" in name and dtype in dtypes.COMPLEX else edges
    pairs = np.stack(np.meshgrid(edges[:40], edges[-40:]), -1).reshape(-1, 2)
    return _call(name, xp.asarray(pairs, device=device), 1)


def _reduce_random(name, dtype, device):
    values = random_values(dtype, 3 * 20_000).reshape(3, -1)
    if dtype in dtypes.FLOATING:  # Keeps products in range, and sums from cancelling.
        values = (1 + values / 1024).astype(dtype)
    return _call(name, xp.asarray(values, device=device), 1)


def _accepts(name, dtype):
    return dtype not in dtypes.COMPLEX or not name.endswith(("max", "min"))


def _with_initial(device):
    return xp.cumulative_sum(whole_numbers(dtypes.FLOAT32, device, 70_003), include_initial=True)


def _dot(dtype, device):
    new = partial(whole_numbers, dtype, device)
    return xp.vecdot(new(37, 1, 1040), new(1040, 3).T[::-1])


def _norm(order, device):
    return xp.linalg.vector_norm(random_array(dtypes.COMPLEX64, device, 37, 304), axis=1, ord=order)


_MAIN = ["sum", "argmax", "var", "cumulative_sum"]
REDUCE_LAYOUT_CASES = [
    Case(f"{name}-{label}-{dtype}", partial(_lay_out, name, layout, dtype), 4 * (name == "var"))
    for (label, layout), (name, dtype) in itertools.product(
        _LAYOUTS.items(),
        [
            *((name, dtypes.FLOAT32) for name in _MAIN),
            ("sum", dtypes.INT8),
            ("cumulative_sum", dtypes.COMPLEX128),
        ],
    )
] + [
    Case(
        f"{name}-random_{seed}-{dtype}",
        partial(_lay_out, name, partial(_random_layout, seed), dtype),
        4 * (name == "var"),
    )
    for seed, name, dtype in zip(range(60), itertools.cycle(_MAIN), itertools.cycle(BY_SIZE))
    if _accepts(name, dtype)
]
REDUCE_CASES = [
    *REDUCE_LAYOUT_CASES,
    *(
        Case(
            f"{name}-{label}-{dtype}",
            partial(call, name, dtype),
            _ulps(name, dtype),
        )
        for name, dtype in itertools.product(_FUNCTIONS + _SCANS, _DTYPES)
        for label, call in [("edges", _reduce_edges), ("values", _reduce_random)]
        if _accepts(name, dtype)
    ),
    Case("with_initial", _with_initial),
    *(Case(f"vecdot-{dtype}", partial(_dot, dtype)) for dtype in BY_SIZE),
    *(Case(f"norm-{order}", partial(_norm, order), 4) for order in (2, 1, 0, -1.5, np.inf)),
]
