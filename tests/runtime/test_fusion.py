"""Which calls share a kernel, and what is stored."""

from functools import partial
from types import SimpleNamespace

import numpy as np
import pytest

import gparray as xp
from gparray._ops.elementwise import BY_NAME
from tests.support import assert_same, grid, kernels_of, sample_operands

ROWS, COLUMNS = 3000, 64
BYTES = 4 * ROWS * COLUMNS


def inputs(ns, device):
    generator = np.random.default_rng(0)
    shapes = dict.fromkeys("xyz", (ROWS, COLUMNS)) | {"row": (COLUMNS,), "column": (ROWS, 1)}
    hosts = {name: generator.normal(size=shape).astype("f") for name, shape in shapes.items()}
    arrays = {name: ns.asarray(host, device=device, copy=True) for name, host in hosts.items()}
    return SimpleNamespace(device=device, **arrays)


def gelu(ns, a):
    return 0.5 * a.x * (1 + ns.tanh(0.7978845608 * (a.x + 0.044715 * a.x * a.x * a.x)))


def stencil(x):
    return 0.25 * (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]) - x[1:-1, 1:-1]


def softmax(ns, x, axis):
    powers = ns.exp(x - ns.max(x, axis=axis, keepdims=True))
    return powers / ns.sum(powers, axis=axis, keepdims=True)


def standardise(ns, x, axis):
    along = {"axis": axis, "keepdims": True}
    return (x - ns.mean(x, **along)) / ns.sqrt(ns.var(x, **along) + 1e-5)


def kurtosis(ns, a):
    d = a.x - ns.mean(a.x, axis=0)
    return ns.mean(d**4, axis=0) / ns.mean(d**2, axis=0) ** 2


def log_sum_exp(ns, a):
    peak = ns.max(a.x, axis=1, keepdims=True)
    return ns.log(ns.sum(ns.exp(a.x - peak), axis=1)) + peak[:, 0]


def updates(ns, a):
    a.x -= a.row
    a.x[::-1] *= a.y
    a.x[a.x < 0] = 0
    return a.x


def into_a_slice(ns, a):
    a.z[1:-1, 1:-1] = stencil(a.x) * ns.sin(a.y[2:, 2:]) * ns.cos(a.y[2:, 2:])
    return a.z


def assigned_back(ns, a):
    a.x[1:-1, 1:-1] = stencil(a.x)
    return a.x


def constants(ns, a):
    where = {"dtype": ns.float32, "device": a.device}
    return a.x * ns.ones((ROWS, 1), **where) + ns.arange(COLUMNS, **where) + ns.zeros_like(a.y)


# Each has its kernels, and how many arrays of the inputs' size they write.
EXPRESSIONS = {
    "gelu": (gelu, 1, 1),
    "stencil": (lambda ns, a: stencil(a.x), 1, 1),
    "stencil of a product": (lambda ns, a: stencil(a.x * 2), 1, 1),
    "stencil of a stencil": (lambda ns, a: stencil(stencil(a.x)), 2, 2),
    "where and casts": (lambda ns, a: ns.where(a.x > 0, ns.astype(a.y * 9, ns.int8), a.z), 1, 1),
    "broadcasts": (lambda ns, a: (a.x - a.row) * (a.column + 1), 1, 1),
    "costly broadcast": (lambda ns, a: a.x * ns.exp(a.row), 2, 1),
    "views": (lambda ns, a: ns.flip(a.x + a.row).T[None] * a.y.T, 1, 1),
    "reshape": (lambda ns, a: ns.reshape(a.x - a.row, (-1,)) * 2, 1, 1),
    "reshape that copies": (lambda ns, a: ns.reshape(a.x.T + 1, (-1,)) * 2, 1, 1),
    "constants": (constants, 1, 1),
    "updates": (updates, 1, 1),
    "into a slice": (into_a_slice, 1, 1),
    "assigned back": (assigned_back, 2, 2),
    "squared error": (lambda ns, a: ns.sqrt(ns.mean((a.x - a.y) ** 2)), 1, 0),
    "range": (lambda ns, a: ns.max(a.x, axis=0) - ns.min(a.x, axis=0), 1, 0),
    "weighted sums": (
        lambda ns, a: ns.sum(a.x * a.y, axis=0) / ns.sum(a.y**2, axis=0) * a.row,
        1,
        0,
    ),
    "both axes": (lambda ns, a: (ns.sum(a.x + 1, axis=0), ns.sum(a.x + 1, axis=1)), 2, 0),
    "kurtosis": (kurtosis, 2, 0),
    "row softmax": (lambda ns, a: softmax(ns, a.x, 1), 1, 1),
    "row softmax of a transpose": (lambda ns, a: softmax(ns, a.x.T, 0), 1, 1),
    "softmax of long columns": (lambda ns, a: softmax(ns, a.x, 0), 3, 1),
    "layer norm": (lambda ns, a: standardise(ns, a.x, 1) * a.row + a.y, 1, 1),
    "standardised columns": (lambda ns, a: standardise(ns, a.x, 0), 2, 1),
    "log-sum-exp": (log_sum_exp, 1, 0),
    "into a scan": (lambda ns, a: ns.cumulative_sum(a.x * a.y + a.z, axis=1), 1, 1),
    "into a join": (lambda ns, a: ns.concat([a.x * a.y + a.z, a.x - 1]), 2, 2),
    "two results": (lambda ns, a: (ns.sin(a.x), ns.cos(a.x)), 1, 2),
}


@pytest.mark.parametrize("name", EXPRESSIONS)
def test_kernel_counts(name, device):
    job, kernel_count, written = EXPRESSIONS[name]
    arrays = inputs(xp, device)
    kernels, got = kernels_of(lambda: job(xp, arrays))
    assert len(kernels) == kernel_count
    assert round(sum(kernel.bytes_written for kernel in kernels) / BYTES) == written
    wanted = job(np, inputs(np, "cpu"))
    for ours, theirs in zip(got, wanted) if isinstance(got, tuple) else [(got, wanted)]:
        np.testing.assert_allclose(xp.to_numpy(ours), theirs, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("name", sorted((BY_NAME.keys() - {"astype"}) & {*xp.__all__}))
def test_fusion_changes_no_bit(name, device):
    """Each function sits between a product and a sum, which a compiler would like to contract."""

    def job(a, b):
        result = getattr(xp, name)(*[a * b, b & 3 if a.dtype == xp.int8 else -b, a][:arity])
        return result, result + a

    arity, compared = BY_NAME[name].arity, 0
    for dtype in map(np.dtype, (xp.int8, xp.bfloat16, xp.float32, xp.float64, xp.complex64)):
        a, b = (xp.asarray(x, device=device, copy=True) for x in sample_operands(dtype, dtype))
        try:
            with xp.fusion(False):
                unfused = job(a, b)
        except TypeError:
            continue
        for got, wanted in zip(kernels_of(partial(job, a, b))[1], unfused):
            assert_same(got, xp.to_numpy(wanted))
        compared += 1
    assert compared


def test_reductions_of_one_input_share_a_pass_when_read_in_turn(device):
    x, host = grid(device, 300, 40)
    lowest, highest, total, by_row = xp.min(x), xp.max(x), xp.sum(x * x), xp.sum(x, axis=1)
    with xp.profile() as profile:
        assert [int(lowest), int(highest), int(total)] == [0, host.max(), (host * host).sum()]
    assert [kernel.bytes_read for kernel in profile.kernels] == [host.nbytes]
    assert_same(by_row, host.sum(axis=1))


def test_large_inputs_in_two_orders_meet_in_tiles_before_a_reduction(device):
    x, host = grid(device, 1024, 1024)
    kernels, total = kernels_of(lambda: xp.sum((x + x.T) * 2, axis=0))
    assert [kernel.operations for kernel in kernels] == [("add",), ("multiply", "sum")]
    assert_same(total, ((host + host.T) * 2).sum(0))


def test_a_cheap_value_is_recomputed_and_a_costly_one_stored(device):
    a = inputs(xp, device)
    cheap, costly = a.x + 1, a.x * a.y + a.z
    for value, first, second in [(cheap, 1, 1), (costly, 2, 0)]:
        (kernel,), _ = kernels_of(lambda value=value: value * 2)
        assert kernel.bytes_written == first * BYTES
        assert len(kernels_of(lambda value=value: value)[0]) == second


def test_reading_one_element_computes_one_element(device):
    a = inputs(xp, device)
    y = xp.exp(a.x - a.row) * a.y * a.z
    with xp.profile() as profile:
        assert bool(xp.any(xp.reshape(y, (-1,))[0]))
        corner = float(y[-1, -1, ...])
    assert [kernel.bytes_read for kernel in profile.kernels] == [16, 16]
    assert corner == xp.to_numpy(y)[-1, -1]


def test_repeated_partial_reads_store_the_value(device):
    x, host = grid(device, 50, 40)
    y = x * x
    with xp.profile() as profile:
        for row in range(50):
            assert_same(y[row], host[row] ** 2)
    assert sum("multiply" in kernel.operations for kernel in profile.kernels) <= 4


def test_a_view_of_a_pending_array_is_indexed_from_its_own_start(device):
    x = xp.arange(12, device=device)
    assert_same(x[::-1][[0, 2]], [11, 9])
    assert_same(xp.searchsorted((xp.arange(12, device=device) * 2)[4:], 10), 1)


def _decay(x, step):
    x *= 1 - step
    return x


def _clamp(x, step):
    x += step
    x[x > 1] = 0
    return x


_ROUNDS = {
    "in place": _decay,
    "masked": _clamp,
    "rebinding": lambda x, step: x - step * (2 * (x - 0.5)),
    "shared terms": lambda x, step: x + step * x * (1 - x / 3),
}


@pytest.mark.parametrize("is_read", [False, True])
@pytest.mark.parametrize("name", _ROUNDS)
def test_a_loop_settles_into_a_few_kernels(name, is_read, device):
    x, host = xp.full(100, 0.25, device=device), np.full(100, 0.25)
    with xp.profile() as profile:
        for number in range(1000 if is_read else 10_000):
            x, host = (_ROUNDS[name](each, number * 1e-8) for each in (x, host))
            assert not is_read or float(xp.max(x)) == host[0]
        assert_same(x, host)
    assert profile.compiles <= 5
    assert len({kernel.operations for kernel in profile.kernels}) <= 5


def test_many_axes_and_operands_fit_the_arguments(device):
    hosts = [np.arange(2**12).reshape((2,) * 12) + number for number in range(40)]
    orders = [np.random.default_rng(number).permutation(12).tolist() for number in range(40)]
    terms = [
        xp.permute_dims(xp.asarray(host, device=device, copy=True), order) * 3
        for host, order in zip(hosts, orders)
    ]
    assert_same(sum(terms), sum(host.transpose(order) * 3 for host, order in zip(hosts, orders)))


def test_three_distinct_elements_store_the_value(device):
    x, _ = grid(device, 50)
    y = x * x
    with xp.profile() as profile:
        assert [int(y[place, ...]) for place in (0, 0, 1, 0, 1, 2, 3, 4)] == [
            0,
            0,
            1,
            0,
            1,
            4,
            9,
            16,
        ]
    assert [kernel.bytes_written for kernel in profile.kernels[:7]] == [8] * 6 + [400]
