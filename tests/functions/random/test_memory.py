"""When samples are stored, and when they are drawn again."""

import numpy as np
import pytest

import gparray as xp
from gparray.random import default_rng

COUNT = 2**16


def summary(profile):
    """How many kernels draw, and how many write anything large."""
    return (
        sum(any("_float" in name for name in kernel.operations) for kernel in profile.kernels),
        sum(kernel.bytes_written >= COUNT for kernel in profile.kernels),
    )


@pytest.mark.parametrize("dtype", [xp.float32, xp.float64])
def test_estimates_store_no_sample_that_the_program_holds(dtype, device):
    with xp.profile() as profile:
        z = default_rng(0).standard_normal(COUNT, dtype, device=device)
        g = 100 * xp.exp(0.03 + 0.2 * z) - 105
        payoff = xp.where(g > 0, g, 0.0)
        mean, deviation = xp.mean(payoff), xp.std(payoff)
        got = [float(mean), float(deviation), float(xp.mean(g > 0))]
    assert summary(profile) == (2, 0)
    assert [kernel.bytes_read for kernel in profile.kernels] == [0, 0]
    host = np.maximum(100 * np.exp(0.03 + 0.2 * xp.to_numpy(z)) - 105, 0)
    np.testing.assert_allclose(got, [host.mean(), host.std(), np.mean(host > 0)], 1e-4)


def test_several_draws_and_broadcast_parameters_fuse(device):
    rng, scales = default_rng(0), xp.asarray([1.0, 2.0, 3.0, 4.0], device=device)
    with xp.profile() as profile:
        x, y = rng.uniform(-1, 1, (COUNT, 4), device=device), rng.normal(0, scales, (COUNT, 4))
        spreads = xp.to_numpy(xp.mean(xp.cos(x) ** 2 * y**2 + xp.sin(x) ** 2 * y**2, axis=0))
    assert summary(profile) == (1, 0)
    np.testing.assert_allclose(spreads, [1, 4, 9, 16], 0.03)


@pytest.mark.parametrize("is_noise", [False, True])
def test_data_that_a_loop_reads_are_soon_stored(is_noise, device):
    data = default_rng(0).random(COUNT, device=device)
    if is_noise:
        signal = xp.asarray(np.ones(COUNT), device=device, copy=True)
        data = signal + data
    with xp.profile() as profile:
        means = [float(xp.mean(data * weight)) for weight in range(20)]
    assert summary(profile) == (2 if is_noise else 4, 1)
    np.testing.assert_allclose(means, means[1] * np.arange(20))


def test_a_random_walk_does_not_draw_its_past_again(device):
    def walk():
        rng, places = default_rng(0), xp.zeros(COUNT, device=device)
        for _ in range(40):
            places += rng.normal(size=COUNT, device=device)
            yield float(xp.max(places))

    with xp.profile() as profile:
        got = list(walk())
    assert sum(kernel.operations.count("normal_float64") for kernel in profile.kernels) < 50
    with xp.fusion(False):
        assert got == list(walk())
