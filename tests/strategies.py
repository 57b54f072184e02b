"""Seeded Hypothesis settings, and arrays in random layouts."""

import numpy as np
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import gparray as xp
from gparray._core import dtypes


def seeded(examples=60):
    return settings(
        derandomize=True,
        deadline=None,
        database=None,
        max_examples=examples,
        suppress_health_check=list(HealthCheck),
    )


def shapes(min_dims=0, max_dims=4, min_side=0, max_side=5):
    return hnp.array_shapes(
        min_dims=min_dims, max_dims=max_dims, min_side=min_side, max_side=max_side
    )


def axis_of(ndim):
    return st.integers(-ndim, ndim - 1)


def axes_of(ndim):
    return st.none() | hnp.valid_tuple_axes(ndim) | (axis_of(ndim) if ndim else st.nothing())


@st.composite
def values(draw, shape, dtype, special=False):
    """Small multiples of a half, so that ties are common and sums are exact."""
    generator = np.random.default_rng(draw(st.integers(0, 2**16)))
    dtype = np.dtype(dtype)
    if dtype in dtypes.EXACT:
        return np.asarray(generator.integers(-3, 4, shape)).astype(dtype)
    pool = np.array([*np.arange(-3, 3.5, 0.5), *([-0.0, np.inf, -np.inf, np.nan] * special)])
    parts = generator.choice(pool, (*shape, 2))
    return np.array(
        parts.view(complex)[..., 0] if dtype in dtypes.COMPLEX else parts[..., 0], dtype
    )


@st.composite
def views(draw, host, device):
    """The same values on the device, with the axes in any order, direction and spacing."""
    order = draw(st.permutations(range(host.ndim)))
    steps = [draw(st.sampled_from([1, 1, -1, 2])) for _ in order]
    shape = [host.shape[axis] * abs(step) for axis, step in zip(order, steps)]
    base = xp.zeros(shape, dtype=host.dtype, device=device)
    view = base[(*(slice(None, None, step) for step in steps), ...)]
    view = xp.permute_dims(view, np.argsort(order).tolist())
    view[...] = host
    return view
