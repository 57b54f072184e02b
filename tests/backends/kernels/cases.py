"""Calls that between them reach every operation, dtype and kind of kernel.

The cpu device gives each one's right answer. NVRTC compiles their kernels, the host compiler
runs them, and a GPU runs them where there is one.
"""

import itertools
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

import gparray as xp
from gparray._core import dtypes
from gparray._ops import elementwise as ops
from gparray._runtime import apply
from tests.support import random_values, sample_operands

# These take operands of fixed dtypes, so their functions' cases reach them.
_INTERNAL = {ops.ASTYPE, ops.RAMP, ops.KEEP_LOWER, ops.ROUND_TO_FRACTION, ops.ROUND_TO_MULTIPLE}
_INTERNAL |= {
    each for each in ops.BY_NAME.values() if each.header.startswith(("indirect", "random"))
}
# For complex operands, whether a partial result overflows or underflows depends on the method.
_OVERFLOW_DIFFERENTLY = {ops.MULTIPLY, ops.SQUARE, ops.POW, ops.RSQRT, ops.EXPM1}
# One dtype for each size of element.
BY_SIZE = (dtypes.INT8, dtypes.FLOAT16, dtypes.FLOAT32, dtypes.INT64, dtypes.COMPLEX128)
_SEARCHED = (dtypes.BOOL, dtypes.UINT64, dtypes.FLOAT32, dtypes.FLOAT64, dtypes.COMPLEX64)


class Case(NamedTuple):
    name: str
    call: Callable  # Takes the device.
    ulps: int = 0


def _ulps(operation, dtype):
    """How far two sound implementations may differ."""
    if dtype in dtypes.COMPLEX:
        inexact = {ops.ABS, ops.SIGN, ops.MULTIPLY, ops.SQUARE, ops.DIVIDE, ops.RECIPROCAL}
        is_inexact = operation in inexact or operation.header == "elementary"
        return (256 if operation is ops.POW else 8) if is_inexact else 0
    if operation.header in ("special", "beta"):
        # SciPy loses digits in the far tails. test_special_accuracy.py has the tight bounds.
        return {dtypes.FLOAT64: 2**14, dtypes.FLOAT32: 16}.get(dtype, 1)
    if operation.header != "elementary" or operation is ops.SQRT or dtype in dtypes.EXACT:
        return 0
    return 1 if dtype in dtypes.NARROW else 6


def _operands(operation, operand_dtypes):
    operands = sample_operands(*operand_dtypes)
    dtype = operand_dtypes[0]
    if operation is ops.POW and dtype in dtypes.SIGNED:
        operands[1] = operands[1] & dtypes.INTEGER_RANGES[dtype][1]
    if operation.header == "beta":
        # SciPy's values for extreme parameters are wrong, or change between its releases.
        sizes = np.abs([each.astype(np.float64) for each in operands])
        operands = [each[~((sizes < 0.2) | (sizes > 200)).any(axis=0)] for each in operands]
    if operation.name == "gammaln":  # It has a zero at 1, where no relative bound holds.
        operands = [operands[0][abs(operands[0].astype(np.float64) - 1) > 1e-3]]
    if operation is ops.LOGADDEXP:
        # Where the result is near zero it cancels, and no relative bound holds.
        larger = np.maximum(*(each.astype(np.float64) for each in operands))
        operands = [each[~((larger > -1.5) & (larger < 0))] for each in operands]
    if dtype in dtypes.COMPLEX and operation in _OVERFLOW_DIFFERENTLY:
        sizes = np.abs([part(each) for each in operands for part in (np.real, np.imag)])
        is_extreme = np.isfinite(sizes) & (sizes != 0) & ((sizes < 1e-30) | (sizes > 1e30))
        operands = [each[~is_extreme.any(axis=0)] for each in operands]
    return operands


@np.errstate(all="ignore")
def _operate(operation, operand_dtypes, device):
    operands = _operands(operation, operand_dtypes)
    return apply(operation, *(xp.asarray(each, device=device) for each in operands))


def _operation_cases():
    for operation, dtype in itertools.product(ops.BY_NAME.values(), dtypes.ALL_DTYPES):
        given = (
            (dtypes.BOOL, dtype, dtype) if operation is ops.WHERE else (dtype,) * operation.arity
        )
        given = (dtype, dtypes.INT64) if operation.name == "ldexp" else given
        try:
            is_native = operation not in _INTERNAL and operation.rule("", given).inputs == given
        except TypeError:
            continue
        # The iterative functions compute in double whatever the dtype, and are slow to compile.
        if is_native and not (operation.header == "beta" and dtype in dtypes.NARROW):
            call = partial(_operate, operation, given)
            yield Case(f"{operation.name}-{dtype}", call, _ulps(operation, dtype))
    for operation in (ops.EQUAL, ops.LESS, ops.LESS_EQUAL):
        for given in itertools.permutations([dtypes.INT64, dtypes.UINT64]):
            yield Case(
                f"{operation.name}-{given[0]}-{given[1]}", partial(_operate, operation, given)
            )


def _cast_cases():
    for source, target in itertools.permutations(dtypes.ALL_DTYPES, 2):
        if source not in dtypes.COMPLEX or target in dtypes.COMPLEX | dtypes.BOOLEAN:
            yield Case(
                f"astype-{source}-{target}", partial(_operate, ops.CAST_TO[target], [source])
            )


def random_array(dtype, device, *shape):
    values = random_values(dtype, int(np.prod(shape)), seed=sum(shape)).reshape(shape)
    return xp.asarray(values, device=device, copy=True)


def _indices(extent, *shape):
    return np.random.default_rng(extent).integers(-extent, extent, shape)


def _assign(target, key, value):
    target[key] = value
    return target


def _subtract_own_transpose(x):
    x -= x.T
    return x


# Each takes a function that makes a random array of a shape.
_LAYOUTS = {
    "zero_dim": lambda new: new() - new(),
    "short": lambda new: new(3) - 1,
    "tail": lambda new: new(4099) - new(4099),
    "offset": lambda new: new(4100)[1:] - new(4099),
    "reversed": lambda new: new(4096)[::-1] - new(4099)[3:][::-1],
    "stepped": lambda new: new(4099)[::3] - 1,
    "row": lambda new: new(37, 64) - new(64),
    "odd_row": lambda new: new(37, 61) - new(61),
    "column": lambda new: new(37, 64) - new(37, 1),
    "outer": lambda new: new(37, 1) - new(61),
    "zero_dim_operand": lambda new: new(37, 61) - new(),
    "inner_columns": lambda new: -new(37, 64)[:, 1:-1],
    "transposed_result": lambda new: -new(75, 64)[::2, ::-1].T,
    "five_axes": lambda new: new(3, 4, 5, 6, 7)[:, ::2, ::-2, 1:, ::3] - new(2, 1, 5, 1),
    "ten_axes": lambda new: new(*[2, 1] * 5) - new(*[1, 3] * 5),
    "tiled": lambda new: new(144, 208) - new(208, 144).T,
    "tiled_odd": lambda new: new(131, 67) - new(67, 131).T,
    "tiled_reversed": lambda new: new(144, 80) - new(80, 144)[::-1, ::-1].T,
    "tiled_batch": lambda new: new(3, 48, 80) - new(3, 80, 48).mT - new(80),
    "tiled_copy": lambda new: xp.reshape(new(144, 80).T, (-1,)),
    "tiled_twice": lambda new: _assign(new(80, 80), ..., xp.where(new(80, 80).T, 1, new(80, 80).T)),
    "tiled_in_place": lambda new: _subtract_own_transpose(new(80, 80)),
    "write_offset": lambda new: _assign(new(4100), np.s_[1:-2], new(4097)),
    "write_reversed": lambda new: _assign(new(4096), np.s_[::-1], new(4096)),
    "write_rows": lambda new: _assign(new(37, 96), np.s_[1:, 16:80], new(64)),
    "write_stepped": lambda new: _assign(new(37, 61), np.s_[::2, ::-3], 5),
    "write_tiled": lambda new: _assign(new(133, 70), np.s_[1:-1, 3:], new(67, 131).T),
    "lower_triangle": lambda new: xp.tril(new(2, 37, 61), k=3),
    "upper_triangle": lambda new: xp.triu(new(61, 37).T[::-1], k=-2),
    "take": lambda new: xp.take(new(4099)[::-1], _indices(4099, 1043)),
    "take_rows": lambda new: new(37, 64)[_indices(37, 45).astype(np.int8), ::-3],
    "take_pairs": lambda new: new(37, 5, 61)[_indices(37, 9, 1), 1:, _indices(61, 7)],
    "take_along": lambda new: xp.take_along_axis(new(61, 37).T, _indices(61, 37, 9)),
    "mask": lambda new: new(61, 37).T[_indices(9, 37, 61) > 0],
    "mask_rows": lambda new: new(61, 37)[::-1][_indices(9, 61) > 0],
    "put": lambda new: _assign(new(4099), _indices(4099, 5001), new(5001)),
    "put_rows": lambda new: _assign(new(37, 61), np.s_[_indices(37, 45), ::-2], new(45, 31)),
    "put_number": lambda new: _assign(new(37, 61), np.s_[:, _indices(61, 45)], 5),
    "search_left": lambda new: xp.searchsorted(xp.sort(new(1043)), new(1043)),
    "search_right": lambda new: xp.searchsorted(xp.sort(new(1043)), new(1043), side="right"),
}

_CREATIONS = {
    "full": lambda **where: xp.full(4099, 3, **where),
    "eye": lambda **where: xp.eye(37, 61, k=2, **where),
    "arange": lambda **where: xp.arange(100, -100, -3, **where),
    "linspace": lambda **where: xp.linspace(-3, 100, 1043, **where),
}


def _lay_out(layout, dtype, device):
    return layout(partial(random_array, dtype, device))


def random_view(generator, new, shape):
    """A base array, and its view of this shape at a random offset, with random steps and order."""
    order = generator.permutation(len(shape))
    steps = generator.choice([1, 1, 1, -1, 2, -3], len(shape)).tolist()
    margins = generator.choice([0, 0, 1, 3, 16], len(shape)).tolist()
    extents = [shape[axis] for axis in order]
    base = new(*(n * abs(step) + margin for n, step, margin in zip(extents, steps, margins)))
    view = base[tuple(slice(margin, None) for margin in margins)]
    view = view[tuple(slice(None, None, step) for step in steps)]
    return base, xp.permute_dims(view, np.argsort(order))


def _random_layout(seed, new):
    generator = np.random.default_rng(seed)
    shape = [*generator.choice([1, 2, 3], seed % 3), *generator.choice([7, 17, 48, 67, 128], 2)]
    _, x = random_view(generator, new, shape)
    _, y = random_view(generator, new, [n if generator.random() < 0.8 else 1 for n in shape])
    base, target = random_view(generator, new, shape)
    target += x - y
    return base


def _create(creation, dtype, device):
    return creation(dtype=dtype, device=device)


def _round(decimals, dtype, device):
    return xp.round(xp.asarray(*sample_operands(dtype), device=device), decimals)


def _search_edges(dtype, device):
    x = xp.asarray(*sample_operands(dtype), device=device)
    ordered = xp.sort(x)
    return xp.stack([xp.searchsorted(ordered, x, side=side) for side in ("left", "right")])


def _join(rows, dtype, device):
    lengths = [1, 1043, 0, 2, *range(200)]
    return xp.concat([random_array(dtype, device, rows, length) for length in lengths], axis=1)


def _join_runs(rows, device):
    x = random_array(dtypes.INT16, device, rows * 3000)
    views = [x[n : n + rows * (1 + n // 100 % 5)] for n in range(2900)]
    return xp.concat([each.reshape(rows, -1) for each in (x, *views)], axis=1)


def _sort_rows(function, length, dtype, device):
    return function(random_array(dtype, device, 37, length))


def _eigenvector_sizes(size, device):
    x = np.random.default_rng(size).random((size, size), np.float32)
    return abs(xp.linalg.eigh(xp.asarray(x, device=device)).eigenvectors[:, -1])


def _draw(method, dtype, view, device):
    rng = xp.random.default_rng(0)
    bounds = [-(2**63), 2**62] * (method == "integers")  # A quarter of the words are rejected.
    return view(getattr(rng, method)(*bounds, size=(65, 68), dtype=dtype, device=device))


def _reject(method, parameters, device):
    return getattr(xp.random.default_rng(0), method)(*parameters, (260, 3), device=device)


def _complex_ramp(device):
    return xp.linspace(-1j, 3 + 2j, 1043, device=device)


LAYOUT_CASES = [
    Case(f"{name}-{dtype}", partial(_lay_out, layout, dtype))
    for (name, layout), dtype in itertools.product(_LAYOUTS.items(), BY_SIZE)
] + [
    Case(f"random_{seed}-{dtype}", partial(_lay_out, partial(_random_layout, seed), dtype))
    for seed, dtype in zip(range(100), itertools.cycle(BY_SIZE))
]
# In one row or in several, for each size of word, and with too many parts for one launch.
JOIN_CASES = [
    Case(f"join_{rows}_rows-{dtype}", partial(_join, rows, dtype))
    for rows, dtype in itertools.product((1, 3), BY_SIZE)
] + [Case(f"join_runs_{rows}_rows", partial(_join_runs, rows)) for rows in (1, 3)]
SORT_CASES = [
    Case(f"{function.__name__}_{length}-{dtype}", partial(_sort_rows, function, length, dtype))
    for function, length, dtype in itertools.product((xp.sort, xp.argsort), (3, 100, 1500), BY_SIZE)
]
EIGEN_CASES = [Case(f"eigh_{size}", partial(_eigenvector_sizes, size), 64) for size in (1, 7, 64)]
_DRAWN_VIEWS = {
    "whole": lambda x: x[1:].ravel()[:-1].copy(),
    "rows": lambda x: x[:, 4:].copy(),
    "shifted": lambda x: x.ravel()[1:].copy(),
    "transposed": lambda x: x.T[::-1].copy(),
    "row_peaks": lambda x: x.max(axis=1),
    "column_peaks": lambda x: x.max(axis=0),
}
DRAW_CASES = [
    Case(f"draw_{name}_{method}-{dtype}", partial(_draw, method, dtype, _DRAWN_VIEWS[name]), ulps)
    for method, dtype, ulps, names in [
        ("random", dtypes.FLOAT32, 0, _DRAWN_VIEWS),
        ("random", dtypes.FLOAT64, 0, ["whole"]),
        ("integers", dtypes.INT64, 0, ["whole", "shifted"]),
        *itertools.product(
            ["standard_normal", "exponential"], [dtypes.FLOAT32, dtypes.FLOAT64], [6], [["whole"]]
        ),
    ]
    for name in names
] + [
    Case(f"draw_{method}", partial(_reject, method, parameters), ulps)
    for method, parameters, ulps in [
        ("standard_gamma", [7], 32),
        ("vonmises", [0, [0, 2, 1e9]], 2**12),  # The tangent magnifies its argument's rounding.
        ("poisson", [[3, 25, 1e9]], 0),
        ("binomial", [[9, 90, 10**9], 0.7], 0),
        ("hypergeometric", [[9, 90, 10**8], 200, 150], 0),
        ("zipf", [[1.7, 3, 50]], 0),
    ]
]

CASES = [
    *DRAW_CASES,
    *_operation_cases(),
    *_cast_cases(),
    *LAYOUT_CASES,
    *(
        Case(f"{name}-{dtype}", partial(_create, creation, dtype))
        for (name, creation), dtype in itertools.product(_CREATIONS.items(), BY_SIZE)
    ),
    *(
        Case(f"round_to_{decimals}-{dtype}", partial(_round, decimals, dtype))
        for decimals, dtype in itertools.product((-1, 2), dtypes.ALL_DTYPES)
    ),
    Case("complex_ramp", _complex_ramp),
    *(Case(f"search_edges-{dtype}", partial(_search_edges, dtype)) for dtype in _SEARCHED),
]
