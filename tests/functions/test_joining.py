import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same, grid


def test_many_arrays_join_in_one_pass(device):
    x, host = grid(device, 1000, 3, 5, dtype=np.int16)
    parts = xp.unstack(x)
    for axis in range(3):
        with xp.profile() as profile:
            stacked = xp.stack(parts, axis=axis)
        assert [kernel.bytes_written for kernel in profile.kernels] == [host.nbytes]
        assert_same(stacked, np.stack(host, axis))


def test_pieces_of_every_kind_mix(device):
    x, host = grid(device, 4, 6, dtype=np.float32)
    pieces = [x, x[:, ::-2], xp.astype(x, xp.int8), host, x[:, :0], [[1]] * 4]
    want = np.concatenate([host, host[:, ::-2], host, host, [[1]] * 4], axis=1)
    assert_same(xp.concat(pieces, axis=1), want)
    assert_same(xp.stack([x[0, 1], 2.5, True]), np.stack([host[0, 1], 2.5, True]))


@pytest.mark.parametrize("axis", [0, 1])
def test_runs_of_like_arrays_keep_their_places(device, axis):
    """Forms recur after others, and a run holds stored, pending and empty arrays and views."""
    rng = np.random.default_rng(0)
    pieces, hosts = [], []
    for extent in np.repeat(rng.integers(4, size=200), rng.integers(1, 6, size=200)):
        host = rng.random((2, extent, 3) if axis == 0 else (2, 3, extent))
        x, half = xp.asarray(host, device=device, copy=True), int(rng.integers(2))
        xp.evaluate(x)
        sign = rng.choice([1, -1], p=[0.9, 0.1])
        pieces.append(x[half] if sign == 1 else -x[half])
        hosts.append(sign * host[half])
    assert_same(xp.concat(pieces, axis=axis), np.concatenate(hosts, axis))


def test_empty_arrays_with_huge_extents_join(device):
    x = xp.empty((0, 2**61), dtype=xp.int8, device=device)
    assert xp.concat([x, x, x], axis=1).shape == (0, 3 * 2**61)
    with pytest.raises(ValueError, match="too large"):
        xp.concat([x] * 4, axis=1)


@pytest.mark.parametrize("join", [xp.concat, xp.stack])
def test_arrays_on_different_devices_do_not_join(gpu, join):
    here, there = xp.ones(3, device="cpu"), xp.ones(3, device=gpu)
    for arrays in ([here, there], [there, there, here], [[1, 2, 3], there, here]):
        with pytest.raises(ValueError, match="different devices"):
            join(arrays)


def test_a_large_piece_among_small_ones(device):
    x, host = grid(device, 5_000_000)
    assert_same(xp.concat([x[:3], x, x[-2:]]), np.concatenate([host[:3], host, host[-2:]]))


def test_a_join_follows_its_inputs_in_memory(device):
    x, host = grid(device, 4, 6)
    for axis in (0, 1):
        joined = xp.concat([x.T, x.T], axis=axis)
        assert joined.strides[0] == 8
        assert_same(joined, np.concatenate([host.T, host.T], axis))


def test_results_are_copies(device):
    x, host = grid(device, 4)
    for copy in (xp.concat([x]), xp.tile(x, 1), xp.repeat(x, 1), xp.roll(x, 0)):
        copy[0] = 9
    assert_same(x, host)
    assert xp.diff(x, n=0) is x  # As in NumPy.


def test_roll_adds_the_shifts_of_a_repeated_axis(device):
    x, host = grid(device, 5, 4)
    assert_same(xp.roll(x, (1, 2, 10**30), axis=(0, -2, 1)), np.roll(host, 3, 0))
