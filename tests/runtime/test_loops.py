"""A loop that keeps making new chains stops compiling, and other programs fuse as before."""

import itertools
import random

import numpy as np
import pytest

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._runtime.graph.history import Chain, History
from gparray._scheduler import limits
from tests import loops
from tests.support import assert_same, forget_plans, grid, kernels_of, set_cap


@pytest.fixture(autouse=True)
def _own_history(device):
    forget_plans(device)
    yield
    forget_plans(device)


@pytest.fixture
def rationed(monkeypatch):
    """Every chain must earn its kernel."""
    monkeypatch.setattr(limits, "FREE_KERNELS_IN_A_ROW", 0)


def chain(x, length=20):
    for _ in range(length // 2):
        x = x * 0.75 + 2
    return x


def kernel_counts(x, lengths):
    return [len(kernels_of(lambda length=length: chain(x, length))[0]) for length in lengths]


@loops.each_loop
def test_a_loop_stops_compiling_and_keeps_its_bits(step, steps, device):
    theirs = list(np.random.default_rng(0).random((5, 50)))
    ours = [xp.asarray(each, device=device, copy=True) for each in theirs]
    counts = []
    for seed in range(2):
        counts.append(loops.compiles_of(step, steps, ours, seed))
        loops.compiles_of(step, steps, theirs, seed)
    assert counts[0] <= 160 and counts[1] <= 10
    for got, want in zip(ours, theirs):
        assert_same(got, want)


def test_other_arrays_fuse_from_the_first_call_after_such_a_loop(device):
    (x, _), (other, _) = (grid(device, 50, dtype=np.float64) for _ in range(2))
    arrays = [x]
    loops.compiles_of(loops.two_way_branch, 3000, arrays, 0)
    xp.evaluate(*arrays)
    assert kernel_counts(arrays[0], [20]) == [5]
    assert kernel_counts(other, [20, 22, 40]) == [1, 1, 1]


def test_a_kernel_with_many_plans_counts_once(device):
    x, _ = grid(device, 2, 200, dtype=np.float64)
    for start in range(1, 150):  # Each offset into a pending broadcast needs a plan of its own.
        float(chain(x + x[0], 6)[1, start])
    assert kernel_counts(x, [20]) == [1]


@pytest.mark.parametrize("lengths", [[20], [20, 12, 16], [20, 20, 12]])
def test_chains_that_come_back_regularly_earn_their_kernels(lengths, rationed, device):
    x, _ = grid(device, 50, dtype=np.float64)
    rounds = [kernel_counts(x, lengths) for _ in range(8)]
    assert rounds[0] == [length // 4 for length in lengths]
    assert rounds[-1] == [1] * len(lengths)


def test_a_chain_earns_its_kernel_by_the_bytes_that_it_would_save():
    def refusals(nbytes):
        history, chance, serials = History(), random.Random(0), itertools.count(1)

        def admits(key):
            return history.admits(Chain(key, next(serials), [7] * 65, 64 * nbytes, 99, False))

        for count in range(3000):
            if admits(0):
                return count
            for _ in range(count % 5):  # These keep the intervals irregular.
                assert not admits(chance.getrandbits(60))
        return None

    assert [refusals(nbytes) for nbytes in (1 << 34, 1 << 31, 1 << 27)] == [1, 8, 123]


def test_the_history_is_bounded():
    history = History()
    for number in range(20_000):
        history.admits(Chain(-number, number, [number] * 9, 8, 99, False))
        history.note_plan(
            Chain(number, number, [number] * (2 + number % 9), 8, 99, False), [number]
        )
    assert 4096 < len(history) <= 5 * 4096


def test_explain_lists_the_kernels_that_then_run(rationed, device):
    y = chain(grid(device, 50, dtype=np.float64)[0])
    assert "Kernel 1 of 1" in xp.explain(y)
    assert len(kernels_of(lambda: y)[0]) == 1


def test_a_scatter_at_the_end_of_pieces_runs_once(rationed, device):
    (x, host), (places, host_places) = grid(device, 50, dtype=np.float64), grid(device, 10)
    values, host_values = grid(device, 10, dtype=np.float64)
    x[places] = values  # On a GPU, the first use of the indices takes a scatter of its own.
    with xp.profile() as profile:
        x[places] = chain(values)
    host[host_places] = chain(host_values)
    assert sum("scatter" in kernel.operations for kernel in profile.kernels) == 1
    assert_same(x, host)


def test_pieces_do_not_store_a_large_broadcast(rationed, device, monkeypatch):
    set_cap(monkeypatch, device, 4096)
    x, host = grid(device, 100, dtype=np.float64)
    kernels, got = kernels_of(lambda: chain(x[:, None] - x).max())
    assert [kernel.bytes_written for kernel in kernels] == [8]
    assert_same(got, chain(host[:, None] - host).max())


def test_a_chain_is_fused_if_its_pieces_do_not_fit_in_memory(rationed, device, monkeypatch):
    x, host = grid(device, 1000, dtype=np.float64)
    backend = get_backend(device)
    allocate = backend.allocate_here

    def refuse_arrays(nbytes):
        if nbytes >= host.nbytes:
            raise MemoryError
        return allocate(nbytes)

    with monkeypatch.context() as patch:
        patch.setattr(backend, "allocate_here", refuse_arrays)
        kernels, got = kernels_of(lambda: chain(x).max())
    assert len(kernels) == 1
    assert_same(got, chain(host).max())
