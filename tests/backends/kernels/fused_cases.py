"""Expressions that between them reach every shape of fused kernel."""

import itertools
from functools import partial

import numpy as np

import gparray as xp
from gparray._core import dtypes
from tests.backends.kernels.cases import Case, random_array
from tests.backends.kernels.reduction_cases import whole_numbers


def _together(*arrays):
    """Evaluates them in one graph, and gives all their elements."""
    xp.evaluate(*arrays)
    return xp.concat([xp.astype(each, xp.float64) for each in arrays], axis=None)


def _normalise(new, layout):
    """Three passes, in the memory of their input."""
    x, axis = layout(new)
    x -= xp.min(x, axis=axis, keepdims=True)
    x *= xp.sum(x, axis=axis, keepdims=True, dtype=x.dtype)
    return x


def _moments(new, layout):
    """Two passes of reductions, with an array among the steps after them."""
    x, axis = layout(new)
    peak = xp.max(x, axis=axis, keepdims=True)
    weights = new(*peak.shape)
    return _together(xp.sum(x - peak, axis=axis, keepdims=True) * weights, peak)


def _stored_beside(new, layout):
    """Full outputs of two sizes beside two reductions, over a position."""
    x, axis = layout(new)
    ramp = xp.arange(x.shape[-1] + 3, dtype=xp.int32, device=x.device)[3:]
    y = (
        x * 2 + xp.astype(ramp % 5, x.dtype)[::-1]
        if x.ndim > 1
        else x + xp.astype(ramp > 7, x.dtype)
    )
    return _together(y, y > 0, xp.sum(y, axis=axis), xp.argmax(y, axis=axis))


# Each takes a function that makes an array of a shape, and gives an array and the axis to reduce.
_LAYOUTS = {
    "small": lambda new: (new(5, 7, 3), 1),
    "vector": lambda new: (new(9003), 0),
    "long_vector": lambda new: (new(300_000), 0),
    "long_rows": lambda new: (new(3, 16384), 1),
    "rows": lambda new: (new(37, 1040), 1),
    "odd_rows": lambda new: (new(37, 1043), 1),
    "short_rows": lambda new: (new(1043, 8), 1),
    "triples": lambda new: (new(2003, 3), 1),
    "reversed_rows": lambda new: (new(37, 1040)[:, ::-1], 1),
    "columns": lambda new: (new(133, 144), 0),
    "odd_columns": lambda new: (new(2001, 3), 0),
    "long_columns": lambda new: (new(9001, 32), 0),
    "middle": lambda new: (new(5, 33, 48), 1),
}


def _reduction(job, layout, dtype, device):
    return job(partial(whole_numbers, dtype, device), layout)


def _stencil(new):
    x = new(67, 132)
    return 3 * (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]) - x[1:-1, 1:-1]


def _two_outputs(new):
    x = new(144, 80) * new(80, 144).T
    return _together(x - 1, x > 0)


def _reversed_update(new):
    x = new(4099)
    x[::-1] += new(4099)
    x[x > 0] = 3
    return x


_ELEMENTWISE = {
    "stencil": _stencil,
    "two_outputs": _two_outputs,
    "reversed_update": _reversed_update,
    "tiled_position": lambda new: xp.tril(new(144, 80) + new(80, 144).T, k=-3),
    "pushed_views": lambda new: (new(37, 64) - new(64)).T[::-2, 3:] * 2,
    "flattened": lambda new: xp.reshape(new(37, 64) - new(37, 1), -1) + new(37 * 64),
    "many_inputs": lambda new: sum(new(1043 + k)[k:] for k in range(40)),
}


def _elementwise(job, dtype, device):
    return job(partial(random_array, dtype, device))


def _softmax(dtype, device):
    values = np.random.default_rng(0).normal(size=(37, 1040)).astype(dtype)
    x = xp.asarray(values, device=device, copy=True)
    powers = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


def _constants(device):
    ramp = xp.arange(9000, device=device)
    return _together(xp.sum(xp.ones(9000, device=device)), xp.cumulative_sum(ramp[::-3] * 2))


def _flattened_scan(device):
    new = partial(whole_numbers, dtypes.FLOAT32, device)
    return xp.cumulative_sum(xp.reshape(new(301, 68) - new(68), -1))


FUSED_CASES = [
    *(
        Case(f"{job.__name__[1:]}-{label}-{dtype}", partial(_reduction, job, layout, dtype))
        for job, (label, layout), dtype in itertools.product(
            (_normalise, _moments, _stored_beside), _LAYOUTS.items(), (dtypes.FLOAT32, dtypes.INT8)
        )
    ),
    *(
        Case(f"{label}-{dtype}", partial(_elementwise, job, dtype))
        for (label, job), dtype in itertools.product(
            _ELEMENTWISE.items(), (dtypes.INT8, dtypes.FLOAT16, dtypes.FLOAT64)
        )
    ),
    *(
        Case(f"softmax-{dtype}", partial(_softmax, dtype), 8)
        for dtype in (dtypes.BFLOAT16, dtypes.FLOAT32, dtypes.FLOAT64)
    ),
    Case("constants", _constants),
    Case("flattened_scan", _flattened_scan),
]
