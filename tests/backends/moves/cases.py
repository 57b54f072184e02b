"""Rolls, pads and joins that between them reach every way in which a kernel reads a move."""

import itertools
from functools import partial

import gparray as xp
from gparray._core import dtypes
from tests.backends.kernels.cases import BY_SIZE, Case
from tests.backends.kernels.reduction_cases import whole_numbers


def _stencil(p):
    return p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - p[1:-1, 1:-1]


def _copied(x):
    """It is in memory, so that a move can take a view of it."""
    xp.evaluate(x)
    return x


def _take(x, numbers):
    """Indexing by them once makes the indices known to be in range."""
    indices = _copied(xp.astype(numbers, xp.int16))
    x[indices]
    return x[indices]


_PLAIN = {
    "roll_rows": lambda new: xp.roll(new(37, 64), (3, -5), (0, 1)),
    "pad_odd_rows": lambda new: xp.pad(new(21, 51), ((2, 0), (17, 3)), constant_values=3),
    "concat": lambda new: xp.concat([new(1001), new(2), new(48)]),
}
_FUSED = {
    "laplacian": lambda new: sum(xp.roll(new(9, 160), s, a) for s in (1, -1) for a in (0, 1)),
    "stencil": lambda new: _stencil(xp.pad(new(19, 96), 1, "edge")),
    "stencil_odd_rows": lambda new: _stencil(xp.pad(new(19, 97), 1, "wrap")),
    "reflect_flipped": lambda new: xp.pad(new(19, 40)[::-1], (9, 15), "reflect")[:, ::-1] + 1,
    "symmetric_stepped": lambda new: xp.pad(new(5, 4, 60)[..., ::2], (4, 2), "symmetric") > 0,
    "roll_flat": lambda new: xp.roll(new(31, 40), 47) * new(31, 1),
    "diagonal": lambda new: xp.pad(new(70, 70), (3, 9), "wrap")[:, ::-1].diagonal(2).copy(),
    "stack": lambda new: xp.stack([new(401), new(401), new(401)], axis=1),
    "halo": lambda new: xp.diff(xp.concat([new(9, 1), new(9, 63), new(9, 1)], axis=1)),
    "tiled": lambda new: xp.pad(new(70, 62), 1, "edge") + new(64, 72).T,
    "sum": lambda new: xp.sum(xp.roll(new(40, 300), 1, 1) * new(40, 300)),
    "column_peaks": lambda new: xp.max(xp.pad(new(90, 126), 1, constant_values=-1), axis=0),
    "joined_rows": lambda new: xp.sum(xp.concat([new(70, 31), new(70, 45)], axis=1), axis=1),
    "after_sum": lambda new: xp.sum(new(70, 80), axis=1) + xp.roll(new(70), 2),
    "scan": lambda new: xp.cumulative_sum(xp.roll(new(5000), 9)),
    "gather": lambda new: _take(new(50, 8), new(90)) * new(90, 8),
    "gathered_sum": lambda new: xp.sum(_take(new(50), new(70, 100)), axis=1),
    "wide_places": lambda new: xp.pad(new(3, 50), ((0, 0), (2**32, 7)), "edge")[:, -64:] + 1,
}


def _move(job, dtype, device):
    return job(lambda *shape: _copied(whole_numbers(dtype, device, *shape)))


MOVE_CASES = [
    Case(f"move_{label}-{dtype}", partial(_move, job, dtype))
    for jobs, chosen in ((_PLAIN, (*BY_SIZE, dtypes.BOOL)), (_FUSED, [dtypes.FLOAT32]))
    for (label, job), dtype in itertools.product(jobs.items(), chosen)
]
