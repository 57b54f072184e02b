"""Rolls, pads, tiles and joins give NumPy's values, and fuse into the kernels that read them."""

import random

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._core import dtypes
from gparray._runtime.graph.nodes import graph_of
from tests.support import assert_same, each_dtype, each_line, grid, kernels_of, random_values

COPYING_MODES = ["constant", "edge", "reflect", "symmetric", "wrap"]


def laplacian(ns, x):
    return ns.roll(x, 1, 0) + ns.roll(x, -1, 0) + ns.roll(x, 1, 1) + ns.roll(x, -1, 1) - 4 * x


def stencil(p):
    return p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * p[1:-1, 1:-1]


def box(p):
    rows, columns = p.shape[0] - 2, p.shape[1] - 2
    return sum(p[i : i + rows, j : j + columns] for i in range(3) for j in range(3))


def names(ns, device, shape):
    generator = np.random.default_rng(0)
    arrays = {name: generator.integers(-3, 4, shape).astype("f") for name in "xyz"}
    arrays = {name: ns.asarray(each, device=device, copy=True) for name, each in arrays.items()}
    return arrays | {"ns": ns, "laplacian": laplacian, "stencil": stencil, "box": box}


@pytest.mark.parametrize("shape", [(12, 10), (1100, 1000)], ids=["small", "large"])
@each_line("""
laplacian(ns, x); stencil(ns.pad(x, 1, mode="edge")); stencil(ns.pad(x, 1));
box(ns.pad(x, 1, mode="wrap")); ns.pad(x, ((2, 0), (1, 3)), "reflect") * 2;
ns.pad(x.T, 2, "symmetric") + 1; ns.roll(x, 7) - y; ns.roll(x, (2, -3), (0, 1)) * y;
ns.roll(x[::-1, ::2], 3, 1) + y[:, 1::2]; ns.sum(ns.roll(x, 1, 1) * x);
ns.max(ns.pad(x, 1, "edge"), axis=0); ns.sum(x, axis=1) + ns.roll(y[:, 0], 1);
ns.concat([x, y]) + 1; ns.sum(ns.concat([x[:, -1:], y, z[:, :1]], axis=1), axis=1);
ns.stack([x, y, z], axis=-1) * 2; ns.max(ns.stack([x, y, z]), axis=0);
ns.diff(ns.concat([x, y], axis=None)); ns.tile(x[:2], (len(x) // 2, 1)) + y;
ns.repeat(x[:, ::2], 2, axis=1) - y; ns.sum(ns.tile(x, (2, 3))); ns.sum(ns.repeat(x, 3, 0), axis=1);
ns.roll(ns.roll(x, 1, 0), -2, 1) + y; ns.roll(ns.roll(x.T, 3, 1), 4, 1) + 1
""")
def test_a_move_fuses_into_its_reader(device, shape, line):
    ours = names(xp, device, shape)
    kernels, result = kernels_of(lambda: eval(line, ours))
    assert len(kernels) == 1
    wanted = eval(line, names(np, "cpu", shape))
    assert_same(result, wanted)
    assert kernels[0].bytes_written == wanted.nbytes


def test_one_plan_serves_every_shift_and_size(device):
    def run(rows, columns, shift):
        a, x = grid(device, rows, columns)
        assert_same(xp.roll(a, shift, axis=1) - a, np.roll(x, shift, axis=1) - x)

    run(5, 7, 1)
    graph = graph_of(get_backend(device))
    planned = graph.planned
    for size in range(8, 30):
        run(size, size + 3, size - 20 or 1 if size > 10 else 2)
    assert graph.planned == planned


def test_a_large_transposed_move_is_stored_for_the_tiles(device):
    a, x = grid(device, 1024, 1024, dtype=np.int32)
    kernels, result = kernels_of(lambda: xp.roll(a, 1, axis=1).T + a)
    assert len(kernels) == 2
    assert_same(result, np.roll(x, 1, axis=1).T + x)


@each_dtype(dtypes.ALL_DTYPES)
def test_every_dtype_moves(device, dtype):
    x = random_values(dtype, 35).reshape(5, 7)
    a = xp.asarray(x, device=device)
    results = xp.roll(a, 2, 1), xp.pad(a, 1, constant_values=1), xp.concat([a, a[::-1]], axis=1)
    wanted = np.roll(x, 2, 1), np.pad(x, 1, constant_values=1), np.concat([x, x[::-1]], axis=1)
    for got, each in zip(results, wanted):
        assert_same(got, each)


def random_view(choose, x):
    """A function that slices, flips and transposes an array like this one."""
    parts = [np.s_[:], np.s_[:], np.s_[::-1], np.s_[1:], np.s_[::2], np.s_[-2::-1]]
    key = tuple(choose.choice(parts) if extent > 1 else np.s_[:] for extent in x.shape)
    order = choose.sample(range(x.ndim), x.ndim)
    return lambda y: y[key].transpose(order)


def random_move(choose, x):
    axis, kind = choose.randrange(-x.ndim, x.ndim), choose.randrange(6)
    if kind == 0:
        axes = [choose.randrange(x.ndim) for _ in range(choose.randrange(1, 7))]
        shifts = [choose.randrange(-20, 20) for _ in axes]
        return lambda ns, y: ns.roll(y, shifts, axes)
    if kind == 1:
        shift, axes = choose.randrange(-9, 9), choose.choice([None, axis])
        return lambda ns, y: ns.roll(y, shift, axes)
    if kind == 2:
        return lambda ns, y: ns.concat([ns.flip(y, axis), y.take([0], axis), y], axis=axis)
    if kind == 3:
        return lambda ns, y: ns.stack([y, ns.flip(y)], axis=axis)
    widths = [[choose.choice([0, 1, 1, 2, 3]) for _ in "ab"] for _ in x.shape]
    mode = choose.choice(COPYING_MODES)
    return lambda ns, y: ns.pad(y, widths, mode)


@pytest.mark.parametrize("seed", range(6))
def test_random_moves_of_views_agree_with_numpy(device, seed):
    choose = random.Random(seed)
    for _ in range(60 if device == "cpu" else 8):
        shape = choose.choice([(9,), (1, 5), (6, 7), (3, 1, 4), (2, 3, 2, 2, 3), (310, 270)])
        a, x = grid(device, *shape, dtype=choose.choice([np.int8, np.int64]))
        with xp.fusion(choose.random() < 0.8):
            for _ in range(choose.randrange(1, 3)):
                if choose.random() < 0.3:
                    a, x = a * 3, x * 3
                before = random_view(choose, x)
                move = random_move(choose, before(x))
                a, x = move(xp, before(a)), move(np, before(x))
            after, axis = random_view(choose, x), choose.choice([(), (), 0, -1, None])
            assert_same(xp.sum(after(a), axis=axis), np.sum(after(x), axis=axis))
            assert_same(a.reshape(-1)[::-1], x.reshape(-1)[::-1])


@pytest.mark.parametrize("is_fusing", [True, False])
@each_line("""
r = ns.roll(x, 1, 0)| x[1] = 0; r = ns.pad(x, 1, "wrap")| x += 1;
r = ns.concat([x, y])| y[:, 2] = 9;
r = ns.roll(x, 1, 1)| r[0] = 5; r = ns.roll(x, 0, 1)| r[0] = 5; r = ns.pad(x, 0, "mean")| r += 1;
x[...] = ns.roll(x, 1, 0); x += ns.roll(x, -1, 1); x[1:] = ns.roll(x, 1, 0)[1:] + x[1:];
x[:, 1] = ns.roll(x[:, 1], 2); x[1:] = ns.roll(x[1:] * 2, 1, 0) + x[1:];
x[1:-1] += stencil(ns.pad(x, 1, "edge"))[1:-1]; x[2:] = ns.concat([x[:4], x[:6]]);
x = x * 2| x = ns.concat([x[-1:], x[:-1]]); x = ns.roll(x + 1, 1, 0) * 2;
r = ns.roll(x, 1, 0)| x[0] = 7| r = ns.roll(r, 1, 1);
r = ns.roll(x, 1, 0)| x += 1| y = ns.roll(r, 1, 1);
r = ns.roll(x, 1, 0)| r[0] = 7| r = ns.roll(r, 1, 1); r = ns.roll(ns.roll(x, 1, 0), -1, 0)| r += 1;
r = ns.roll(ns.roll(x, 1, 0)[::-1], 1, 0); r = ns.roll(ns.pad(x, 1, "wrap"), 1, 0);
r = ns.roll(x[:0], 1, 1); r = ns.pad(x[:0], 1); r = ns.concat([x[:0], y[:, :0].T[:, :10]]);
r = ns.roll(ns.broadcast_to(x[0], (3, 10)), (1, 2), (0, 1)); r = ns.roll((x * 1j).imag, 1, 1)
""")
def test_writes_and_moves_keep_their_order(device, is_fusing, line):
    ours, theirs = names(xp, device, (12, 10)), names(np, "cpu", (12, 10))
    with xp.fusion(is_fusing):
        exec(line.replace("|", ";"), ours)
    exec(line.replace("|", ";"), theirs)
    for name in theirs.keys() & "rxy":
        assert_same(ours[name], theirs[name])


def test_a_move_of_a_small_part_leaves_the_rest_uncomputed(device):
    huge = xp.arange(2**44, device=device)
    assert_same(xp.roll(huge[5:9], 1), [8, 5, 6, 7])
    assert_same(xp.concat([huge[:2], huge[7:8], huge[1:3]]), [0, 1, 7, 1, 2])


def test_places_past_32_bits(device):
    row = xp.arange(3, dtype=xp.int8, device=device)
    wide = xp.pad(row, (2**32, 2**31), "edge")
    assert_same(wide[2**32 - 1 : 2**32 + 4], [0, 0, 1, 2, 2])


@each_line("""
ns.roll(x, (1, -2), (0, 1)); ns.roll(x, 3); ns.pad(x, ((1, 2), (3, 0)), constant_values=2.0);
ns.pad(x, ((1, 2), (3, 0)), "edge"); ns.pad(x, (2, 1), "reflect"); ns.pad(x.T, (3, 2), "symmetric");
ns.pad(x, (3, 2), "wrap"); ns.pad(x, 5, "wrap"); ns.pad(x, 2, "reflect", reflect_type="odd");
ns.pad(x, (1, 2), "mean"); ns.pad(x, 2, "linear_ramp"); ns.tile(x, (2, 2)); ns.repeat(x, 2, 1);
ns.concat([x, x[::-1]]); ns.stack([x, x[::-1]], axis=1); ns.roll(ns.roll(x, 1, 0), 1, 1)
""")
def test_gradients_of_moves(device, line):
    """Each move is affine, so its matrix comes from NumPy's results for unit vectors."""

    def move(ns, x):
        return eval(line, {"ns": ns, "x": x})

    def loss(x):
        return xp.sum(move(xp, x) ** 2) / 2

    a, x = grid(device, 3, 4, dtype=np.float64)
    zero = move(np, 0 * x)
    matrix = np.array([(move(np, unit) - zero).ravel() for unit in np.eye(12).reshape(12, 3, 4)])
    gradient = matrix @ move(np, x).ravel()
    assert np.allclose(xp.to_numpy(xp.grad(loss)(a)).ravel(), gradient, rtol=1e-12)
    if device == "cpu":
        second = xp.grad(lambda y: xp.sum(xp.grad(loss)(y) * a))(a)
        assert np.allclose(xp.to_numpy(second).ravel(), matrix @ matrix.T @ x.ravel(), rtol=1e-12)


@pytest.mark.parametrize("mode", COPYING_MODES)
def test_unused_elements_of_a_pad_get_no_gradient(device, mode):
    x = xp.asarray([4.0, 1.0, 0.0, 0.0, 0.0], device=device)
    gradient = xp.grad(lambda y: xp.pad(xp.sqrt(y), 1, mode)[1:3].sum())(x)
    assert_same(gradient + 0.0, [0.25, 0.5, 0, 0, 0])
