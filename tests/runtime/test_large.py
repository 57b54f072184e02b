"""Arrays past 2**31 and 2**32 elements."""

import numpy as np
import pytest

import gparray as xp
from tests.support import assert_same

pytestmark = pytest.mark.xdist_group("large")


def test_past_int32(device):
    x = xp.zeros(2**31 + 900, dtype=xp.int8, device=device)
    x[2**31 + 333] = 5
    x += 1
    x[1:] *= 2
    assert [int(x[i]) for i in (0, 2**31 - 1, 2**31, 2**31 + 333, -1)] == [1, 2, 2, 12, 2]
    assert_same(x[333 :: 2**30] + 1, [3, 3, 13])
    assert_same(x[2**31 + 333 :: -(2**30)] + 1, [13, 3, 3])


def test_past_uint32(gpu):
    side = 2**16 + 16
    index = xp.arange(side, device=gpu)
    row, column = (xp.astype(index % prime, xp.uint8) for prime in (101, 53))
    x = row + 2 * column[:, None]
    xp.evaluate(x)
    cases = [
        (x + x.T, lambda i, j: (j % 101 + 2 * (i % 53) + i % 101 + 2 * (j % 53)) % 256),
        (xp.triu(x), lambda i, j: (j % 101 + 2 * (i % 53)) * (j >= i)),
        (x[:, 1:] + 1, lambda i, j: (j + 1) % 101 + 2 * (i % 53) + 1),
    ]
    for result, formula in cases:
        xp.evaluate(result)
        for i in (0, 2**15, 2**15 + 1, 2**16, side - 1):
            assert_same(result[i], [formula(i, j) for j in range(result.shape[1])])


def test_places_past_int32(device):
    x = xp.zeros(2**31 + 900, dtype=xp.int8, device=device)
    x[[2**31 + 333, 5]] = [1, -1]
    assert int(xp.argmax(x)) == 2**31 + 333
    assert int(xp.argmax(x[7:])) == 2**31 + 326
    assert int(xp.argmin(x[::-1])) == x.size - 6
    assert_same(x[[5, 2**31 + 333, -1]], [-1, 1, 0])


def test_a_scan_carries_past_uint32(device, request):
    """On the cpu device the input is a broadcast view, which halves the memory."""
    if device == "cpu" and not request.config.getoption("--long"):
        pytest.skip("takes half a minute; pass --long")
    size = 2**32 + 40
    ones = xp.ones(1 if device == "cpu" else size, dtype=xp.uint8, device=device)
    xp.evaluate(ones)
    y = xp.cumulative_sum(xp.broadcast_to(ones, (size,)), dtype=xp.uint8)
    places = [8, 2**31 - 1, 2**31 + 9, 2**32 - 1, 2**32 + 9, size - 1]
    assert_same(y[places], [(place + 1) % 256 for place in places])


def test_counts_and_masks_past_uint32(gpu):
    mask, places = xp.zeros(2**32 + 40, dtype=xp.bool, device=gpu), [9, 2**31 + 9, 2**32 + 9]
    mask[places] = True
    y = xp.cumulative_sum(mask, dtype=xp.uint8)
    assert_same(y[[8, 2**31, 2**32, -1]], [0, 1, 2, 3])
    assert int(xp.count_nonzero(~mask)) == mask.size - 3
    assert_same(xp.sum(xp.reshape(mask, (-1, 8)), axis=0), [0, 3, 0, 0, 0, 0, 0, 0])
    assert_same(xp.nonzero(mask)[0], places)


@pytest.mark.parametrize("size", [2**31 + 40, 2**32 + 2, 2**32 + 40])
def test_a_mask_that_selects_nearly_all(size, gpu):
    """The second size is the largest whose ranks fit in 32 bits."""
    x = xp.ones(size, dtype=xp.uint8, device=gpu)
    x[[0, 7, -2]] = 0
    x[[1, 2**31 + 9, -1]] = [2, 3, 4]
    chosen = x[x > 0]
    assert (chosen.size, int(xp.sum(chosen))) == (size - 3, size + 3)
    assert_same(chosen[[0, 2**31 + 7, -2, -1]], [2, 3, 1, 4])
    del x, chosen
    xp.release_memory()


def test_transforms_past_int32(gpu):
    x = xp.random.default_rng(0).random((2**21 + 2**14, 1023), xp.float32)
    spectra = xp.fft.rfft(x)
    rows = [0, 2**20, len(x) - 1]
    want = np.fft.rfft(xp.to_numpy(x[rows]))
    np.testing.assert_allclose(xp.to_numpy(spectra[rows]), want, atol=1e-3)
    assert float(xp.max(abs(xp.fft.irfft(spectra, 1023) - x))) < 1e-5
    del x, spectra
    xp.release_memory()


def test_an_update_of_most_of_the_card(gpu, cupy):
    cupy.get_default_memory_pool().free_all_blocks()
    size = int(0.6 * cupy.cuda.Device(gpu.index).mem_info[1]) // 4
    x = xp.zeros(size, dtype=xp.float32, device=gpu)
    x[-1] = 5
    before = xp.max(x)
    x += 1
    xp.evaluate(x)
    x *= 2
    assert [float(each) for each in (xp.min(x), x[-1], before)] == [2, 12, 5]
    del x
    cupy.get_default_memory_pool().free_all_blocks()
