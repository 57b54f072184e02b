"""Deferring work takes no more memory than running it at once, beyond the cap."""

import gc
import random
import tracemalloc
import weakref
from functools import partial
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._scheduler import limits
from tests import programs
from tests.support import assert_same, set_cap

CAP = 1 << 12
SIZE = 1 << 14
BYTES = 8 * SIZE


class Meter:
    """Counts the buffers that a device has given out, and refuses any past a limit."""

    def __init__(self, backend):
        self._allocate, self._flush = backend.allocate_here, backend.flush
        self.used = self.peak = 0
        self.limit = float("inf")

    def allocate(self, nbytes):
        if self.used + nbytes > self.limit:
            self._flush()  # As a GPU does when its pool refuses.
        if self.used + nbytes > self.limit:
            raise MemoryError
        buffer = _Counted(self._allocate(nbytes))
        self.used += nbytes
        self.peak = max(self.peak, self.used)
        weakref.finalize(buffer, self._free, nbytes)
        return buffer

    def _free(self, nbytes):
        self.used -= nbytes


class _Counted:
    def __init__(self, buffer):
        self._buffer = buffer

    def __getattr__(self, name):
        return getattr(self._buffer, name)


@pytest.fixture
def meter(device, monkeypatch):
    gc.collect()
    xp.synchronize()
    backend = get_backend(device)
    meter = Meter(backend)
    monkeypatch.setattr(backend, "allocate_here", meter.allocate)
    set_cap(monkeypatch, device, CAP)
    gc.disable()  # Memory must return without the garbage collector.
    yield meter
    gc.enable()


def load(number, device):
    x = xp.empty(SIZE, device=device)
    x[1:] = number
    x[0] = number
    return x


def test_updates_in_place_need_no_second_buffer(meter, device):
    x = load(1, device)
    total = xp.sum(x)
    x += 1
    x[::-1] *= 3
    middle = xp.max(x)
    x[x > 0] = 4
    x -= 1
    x /= xp.sum(x)
    x = x * SIZE
    assert [float(each) for each in (x[0], xp.min(x), total, middle)] == [1, 1, SIZE, 6]
    xp.evaluate(x)
    assert meter.peak < BYTES + CAP


def test_pending_sums_do_not_hold_every_input(meter, device):
    sums = [xp.sum(load(number, device)) for number in range(50)]
    assert [float(each) for each in sums] == [number * SIZE for number in range(50)]
    assert meter.peak < BYTES + CAP


def test_an_accumulator_lets_go_of_its_inputs(meter, device):
    total = 0
    for number in range(50):
        total = total + load(number, device)
    assert float(total[0]) == sum(range(50))
    assert meter.peak < 3 * BYTES + CAP


def test_running_out_evaluates_what_frees_memory(meter, device, monkeypatch):
    set_cap(monkeypatch, device, 100 * BYTES)
    meter.limit = 3.5 * BYTES
    sums = [xp.sum(load(number, device)) for number in range(8)]
    kept = [xp.full(SIZE, 2.0, device=device) for _ in range(4)]
    xp.evaluate(kept[0])
    xp.evaluate(*kept[1:3])
    with pytest.raises(MemoryError):
        xp.evaluate(kept[3])
    del kept[0]
    xp.evaluate(*kept)
    assert [float(each) for each in (*sums, kept[-1][0])] == [n * SIZE for n in range(8)] + [2]


def test_a_large_temporary_does_not_wait_for_a_later_array(meter, device):
    x = load(1, device)
    total = xp.sum(xp.imag(x * 1j))
    later = load(2, device), load(3, device)
    assert (float(total), len(later)) == (SIZE, 2)
    assert meter.peak < 3 * BYTES + CAP


def test_a_small_value_between_large_ones_frees_its_input_first(meter, device):
    mask = load(1, device)[::-1] > 0
    y = xp.astype(mask, xp.float64)
    del mask
    xp.evaluate(y)
    assert meter.peak < 1.125 * BYTES + CAP


def test_an_interrupted_write_does_not_happen_later(meter, device):
    target, source = load(1, device), load(2, device)
    later = xp.astype(source[::-1] > 0, xp.float64)
    interrupt = mock.patch.object(get_backend(device), "is_current", side_effect=KeyboardInterrupt)
    with interrupt, pytest.raises(KeyboardInterrupt) as failure:
        target[:9] = source[:9]
    source[...] = 0  # Only pending work now needs its old buffer.
    xp.evaluate(later)
    assert failure.traceback and float(xp.max(target)) == 1


def test_pending_values_are_capped_in_number(device):
    x = xp.asarray([1, 2], device=device, copy=True)
    with xp.profile() as profile:
        results = [x + number for number in range(4 * limits.MOST_PENDING)]
    assert sum(kernel.bytes_written for kernel in profile.kernels) >= 16 * limits.MOST_PENDING
    assert_same(results[0] + results[-1], [len(results) + 1, len(results) + 3])


def test_a_long_loop_takes_flat_memory(device):
    x, step = xp.zeros(100, device=device), xp.asarray([0.5], device=device, copy=True)
    sizes = []
    tracemalloc.start()
    try:
        for _ in range(4):
            for number in range(2500):
                x += step * number
            sizes.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert sizes[-1] < sizes[0] + 100_000
    assert float(x[0]) == 2 * sum(range(2500))


def _peak_of(seed, meter, is_fused):
    generator, model, world = random.Random(seed), programs.World(np), programs.World(xp)
    meter.peak = 0
    with xp.fusion(is_fused), np.errstate(all="ignore"):
        for step in generator.choices(programs.STEPS, k=60):
            maker = partial(step, scale=8) if step is programs.create else step
            if action := maker(generator, model):
                is_made = world.perform(action) is not None
                model.perform(action)
                if is_made and step not in programs.MAKING_VIEWS:
                    model.arrays[-1] = programs.laid_like(model.arrays[-1], world.arrays[-1])
        xp.synchronize()
    return meter.peak


@pytest.mark.parametrize("device", ["cpu"])
def test_random_programs_peak_no_higher_than_unfused(meter, request):
    seeds = range(6000 if request.config.getoption("--long") else 200)
    higher = [s for s in seeds if _peak_of(s, meter, True) > _peak_of(s, meter, False) + CAP]
    # A mask or another small temporary may outlive its place in the unfused order, but rarely.
    assert len(higher) <= len(seeds) // 1000, higher


def test_remembered_ranks_stay_within_the_cap(meter, device, monkeypatch):
    set_cap(monkeypatch, device, cap := 4 * BYTES)
    x = xp.arange(SIZE, device=device)
    masks = [x < count for count in range(40)]
    xp.evaluate(x, *masks)
    before = meter.used
    for count, mask in enumerate(masks):
        assert x[mask].tolist() == list(range(count))
        assert meter.used - before <= cap // 4
    for mask, is_remembered in ((masks[-1], True), (masks[-2], True), (masks[1], False)):
        with xp.profile() as profile:
            xp.evaluate(x[mask])
        assert (len(profile.kernels) == 1) == is_remembered


@pytest.mark.parametrize("make", [xp.ones, xp.empty])
def test_running_out_drops_remembered_ranks(make, meter, device, monkeypatch):
    set_cap(monkeypatch, device, 100 * BYTES)
    x = xp.arange(SIZE, device=device)
    mask = x < 3
    xp.evaluate(x, mask)
    meter.limit = meter.used + BYTES
    assert x[mask].tolist() == [0, 1, 2]
    y = make(SIZE, device=device)
    xp.evaluate(y)
    assert meter.used == meter.limit
    del y
    assert x[mask].tolist() == [0, 1, 2]


def test_remembered_ranks_give_way_to_what_pending_work_retains(meter, device, monkeypatch):
    set_cap(monkeypatch, device, 4 * BYTES)
    mask = load(1, device) < 0
    xp.evaluate(mask)
    before = meter.used
    xp.nonzero(mask)
    assert meter.used == before + BYTES // 2
    sums = [xp.sum(load(number, device)) for number in range(8)]
    xp.evaluate(*sums)
    assert meter.used < before + BYTES // 2
