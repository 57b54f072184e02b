"""Assigning to ``shape``, and the class under its name ``ndarray``."""

import gc
import pickle
import tracemalloc
import typing

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, each_line, grid


@pytest.mark.parametrize("shape", [24, -1, [4, 6], (2, -1, 2), (1, 2, 1, 3, 2, 2), np.int8(24)])
def test_the_shape_changes_in_place(shape, device):
    x, host = grid(device, 2, 3, 4)
    other, pending = x[...], x + 1
    x.shape = shape
    want = host.reshape(shape)
    assert (x.shape, x.strides, x.ndim, len(x)) == (want.shape, want.strides, want.ndim, len(want))
    x[-1] = want[-1] = -5
    assert_same(x * 2, want * 2)
    assert_same(other, host)
    assert_same(pending, np.arange(1, 25).reshape(2, 3, 4))


def test_views_pending_arrays_and_edge_shapes(device):
    x, host = grid(device, 4, 6)
    cases = [(x[::-1, 1::2], host[::-1, 1::2], (2, 2, 3)), (x * 2, host * 2, (24,))]
    cases += [(x[1, 2:3], host[1, 2:3], ()), (x[1, 2, ...], host[1, 2, ...], (1, 1))]
    for ours, theirs, shape in [*cases, (x[:0], host[:0], (3, 0, 2))]:
        ours.shape = shape
        assert_same(ours, theirs.reshape(shape))
        assert_same(pickle.loads(pickle.dumps(ours)), theirs.reshape(shape))


def test_a_read_only_view_stays_so(device):
    x = xp.broadcast_to(xp.ones(4, device=device), (3, 4))
    x.shape = (3, 2, 2)
    with pytest.raises(ValueError, match="broadcast view"):
        x[0] = 2


def test_a_refused_shape_changes_nothing(device):
    x, host = grid(device, 2, 3)
    x = x.T
    for shape, error in [(6, AttributeError), (5, ValueError), (1.5, TypeError), (None, TypeError)]:
        with pytest.raises(error):
            x.shape = shape
    assert_same(x, host.T)
    with pytest.raises(AttributeError, match="scalar"):
        x.sum().shape = (1,)


def test_reshaping_in_a_loop_keeps_no_more_memory(device):
    x, _ = grid(device, 1, 1, 2, 3, 4)
    tracemalloc.start()
    try:
        for _ in range(1000):
            for shape in [(24,), (4, 6), (2, 1, 3, 1, 4)]:
                x.shape = shape
        gc.collect()  # This empties Python's lists of free tuples.
        assert tracemalloc.get_traced_memory()[0] < 20_000
    finally:
        tracemalloc.stop()


def test_a_mask_and_indices_that_were_used_take_their_new_shape(device):
    x, host = grid(device, 2, 3)
    mask, indices = x % 2 == 0, x[::-1].copy()
    assert_same(x[mask], host[host % 2 == 0])
    assert_same(x.ravel()[indices], host[::-1])
    x.shape = mask.shape = indices.shape = 6
    assert_same(x[mask], host[host % 2 == 0])
    assert_same(x[indices], host[::-1].ravel())


@each_line("x * c; xp.exp(x); x @ c; xp.max(x * c, axis=0); xp.where(c > 1, x, 0); x / c[0]")
def test_gradients_use_the_shapes_at_each_call(line, device):
    def loss(x, is_in_place):
        c = xp.asarray([[1.0, 2.0], [3.0, 5.0]], device=device)
        y = eval(line, {"xp": xp, "x": x, "c": c})
        if is_in_place:
            x.shape = c.shape = y.shape = -1
        return xp.sum(y.ravel() * xp.arange(y.size, device=device)) + x.ravel()[1]

    x = xp.asarray([[0.5, 1.0], [2.0, -1.0]], device=device)
    assert_same(xp.grad(loss)(x, True), xp.to_numpy(xp.grad(loss)(x, False)))


@each_line("""
ndarray(3); ndarray(()); ndarray((2, 3), int); ndarray(shape=[2, 3], dtype="f4", order="F");
ndarray((2, 1, 3, 1, 2), None); ndarray((2, 3), complex, None, 0, None, "C")
""")
def test_calling_the_class(line, device, as_default):
    x, want = eval(line, {"ndarray": xp.ndarray}), eval(line, {"ndarray": np.ndarray})
    assert (type(x), x.device, x.strides) == (xp.Array, device, want.strides)
    x[...] = want[...] = 3
    view = x[...]
    x += 1
    assert_same(view, want + 1)


def test_the_class_refuses_bad_arguments(device, as_default):
    with pytest.raises(ValueError, match="negative"):
        xp.ndarray((2, -1))
    with pytest.raises(TypeError, match="ndarray"):
        xp.ndarray([1.5])
    with pytest.raises(TypeError, match="buffer"):
        xp.ndarray(1, buffer=bytes(8))
    with pytest.raises(ValueError, match="order"):
        xp.ndarray(1, order="X")
    x = xp.ones(2)
    with pytest.raises(TypeError, match="other memory"):
        x.__init__(3)
    assert_same(x, np.ones(2))


def test_the_class_in_isinstance_and_annotations(device):
    assert type(xp.ones(1, device=device)) is xp.ndarray
    assert not isinstance(np.ones(1), xp.ndarray)
    annotation = xp.ndarray[typing.Any, np.dtype[xp.float64]] | None
    assert typing.get_origin(typing.get_args(annotation)[0]) is xp.ndarray
