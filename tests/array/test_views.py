import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp

import gparray as xp
from tests.support import assert_same, grid

VIEWS = {
    "slice": lambda ns, x: x[1:, ::-2, None, ..., 1],
    "T": lambda ns, x: x.T,
    "mT": lambda ns, x: x.mT,
    "matrix_transpose": lambda ns, x: ns.matrix_transpose(x),
    "permute_dims": lambda ns, x: ns.permute_dims(x, (1, -1, 0)),
    "moveaxis": lambda ns, x: ns.moveaxis(x, (0, 1), (2, 0)),
    "flip": lambda ns, x: ns.flip(x),
    "flip_axes": lambda ns, x: ns.flip(x, axis=(0, -1)),
    "expand_dims": lambda ns, x: ns.expand_dims(x, (0, -2)),
    "squeeze": lambda ns, x: ns.squeeze(x[:1, :, 2:3], (0, 2)),
    "reshape": lambda ns, x: ns.reshape(x[::-1], (3, -1, 2)),
    "unstack": lambda ns, x: ns.unstack(x, axis=1)[2],
    "real": lambda ns, x: ns.real(x),
    "imag": lambda ns, x: ns.imag(x),
}


@pytest.mark.parametrize("name", VIEWS)
def test_view_runs_no_kernel_and_writes_through(name, device):
    x, host = grid(device, 3, 4, 5, dtype=np.complex64)
    with xp.profile() as profile:
        view = VIEWS[name](xp, x)
        xp.evaluate(view)
    assert profile.kernels == []
    assert_same(view, VIEWS[name](np, host))
    view -= 100
    VIEWS[name](np, host)[...] -= 100
    assert_same(x, host)


def test_broadcast_views_refuse_writes(device):
    base = xp.asarray([5.0, 6.0], device=device)
    wide = xp.broadcast_to(base, (4000, 2))
    assert wide.strides == (0, 8)
    for view in (wide, wide[0], xp.broadcast_arrays(base, wide)[0]):
        with pytest.raises(ValueError, match="broadcast view"):
            view *= 2
        with pytest.raises(ValueError, match="broadcast view"):
            view[...] = view
    base[0] = 1
    assert_same(wide, [[1, 6]] * 4000)
    assert xp.broadcast_shapes((3, 1), (2,), ()) == (3, 2)


def test_results_follow_the_inputs_order(device):
    x, host = grid(device, 6, 8, dtype=np.float32)
    result = xp.exp(x[::2, ::-1].T)
    assert result.strides == (4, 32)
    assert_same(result, np.exp(host[::2, ::-1].T), ulps=4)
    assert (x.T - x[:, 0]).strides == (4, 32)
    assert (x[:, :6].T + x[:, :6]).strides == (24, 4)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.data())
def test_reshape_is_a_view_whenever_numpys_is(data):
    x, host = grid("cpu", *data.draw(hnp.array_shapes(min_dims=0, max_dims=4, max_side=6)))
    key = data.draw(st.tuples(*map(st.slices, host.shape), st.just(...)))
    axes = data.draw(st.permutations(range(host.ndim)))
    x, host = xp.permute_dims(x[key], axes), host[key].transpose(axes)
    first = data.draw(st.sampled_from([n for n in range(1, 37) if host.size % n == 0]))
    want = host.reshape(first, 1, host.size // first)
    assert_same(xp.reshape(x, want.shape), want)
    if np.shares_memory(want, host):
        assert_same(xp.reshape(x, want.shape, copy=False), want)
    elif host.size:
        with pytest.raises(ValueError, match="copy=False"):
            xp.reshape(x, want.shape, copy=False)


def test_reshape_copies_on_request(device):
    x, host = grid(device, 6)
    xp.reshape(x, (2, 3), copy=True)[...] = 0
    assert_same(x, host)


def test_one_element_can_become_zero_dim_and_stay_writable(device):
    x = xp.reshape(xp.ones((1, 1), device=device), ())
    x[...] = x + 4
    assert_same(x, 5.0)


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: xp.reshape(x, (4, -1)), ValueError, r"\(2, 3\) cannot take"),
        (lambda x: xp.reshape(x, (-1, -1)), ValueError, "one -1"),
        (lambda x: xp.reshape(x[:0], ()), ValueError, "cannot take"),
        (lambda x: xp.reshape(x[:0], (0, -1)), ValueError, "cannot take"),
        (lambda x: xp.broadcast_to(x, (3,)), ValueError, "cannot be broadcast"),
        (lambda x: xp.broadcast_to(x, (2**62, 2, 3)), ValueError, "overflows"),
        (lambda x: xp.squeeze(x, 0), ValueError, "size 1"),
        (lambda x: xp.expand_dims(x, 3), IndexError, "out of range"),
        (lambda x: xp.permute_dims(x, (0, 0)), ValueError, "twice"),
        (lambda x: xp.permute_dims(x, (0,)), ValueError, "all 2 axes"),
        (lambda x: xp.moveaxis(x, (0, 1), 0), ValueError, "2 sources"),
        (lambda x: xp.flip(x, axis=1.0), TypeError, "integer"),
        (lambda x: x[0].mT, ValueError, "two axes"),
    ],
)
def test_bad_arguments(call, error, message):
    with pytest.raises(error, match=message):
        call(xp.empty((2, 3)))
