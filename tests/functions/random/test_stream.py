"""A seed's samples: what they are, and that nothing changes them."""

import copy
import ctypes
import pickle
from concurrent.futures import ThreadPoolExecutor

import mpmath
import numpy as np
import pytest

import gparray as xp
from gparray._backends.cpu.kernels import random as numpy_random
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray.random import default_rng
from tests.backends.kernels.host_compiler import compile_library
from tests.support import ROOT, assert_same, kernels_of

# From Random123's kat_vectors: the counter, the key and the result, as 32-bit words.
KNOWN_ANSWERS = [
    "00000000 00000000 00000000 00000000 00000000 00000000 6627e8d5 e169c58d bc57ac4c 9b00dbd8",
    "ffffffff ffffffff ffffffff ffffffff ffffffff ffffffff 408f276d 41c83b0e a20bc7c6 6d5451fd",
    "243f6a88 85a308d3 13198a2e 03707344 a4093822 299f31d0 d16cfe09 94fdcceb 5001e420 24126ea1",
]
ONE_BLOCK = (
    paste_headers(["random"])
    + """
#ifndef __CUDA_ARCH__
#define __global__ __attribute__((visibility("default")))
#endif
extern "C" __global__ void one_block(gp::uint64* words) {
  const gp::RandomBlock block = gp::philox(words[2], words[1], words[0]);
  words[3] = block.low;
  words[4] = block.high;
}
"""
)
DRAWS = {
    "random": lambda rng, **where: rng.random(**where),
    "random32": lambda rng, **where: rng.random(dtype=xp.float32, **where),
    "uniform": lambda rng, **where: rng.uniform(-2, 5, **where),
    "integers": lambda rng, **where: rng.integers(-(2**62), 2**62 + 2**61, **where),
    "normal": lambda rng, **where: rng.normal(**where),
    "normal32": lambda rng, **where: rng.normal(dtype=xp.float32, **where),
    "exponential": lambda rng, **where: rng.exponential(**where),
    "exponential32": lambda rng, **where: rng.exponential(dtype=xp.float32, **where),
}


@pytest.fixture(params=["python", "numpy", "host compiler", "cuda"])
def fill_block(request, tmp_path):
    """Takes five words, and computes the last two from the others."""
    if request.param == "host compiler":
        library = compile_library(ONE_BLOCK, str(tmp_path / "philox.so"))
        return lambda words: library.one_block(ctypes.c_void_p(words.ctypes.data))
    if request.param != "cuda":
        copies = 1 if request.param == "python" else 99  # A few blocks do not use NumPy.
        return lambda w: np.copyto(w[3:], numpy_random.philox(w[2:3], w[1:2], w[[0] * copies])[0])
    request.getfixturevalue("gpu")
    import cupy

    def on_gpu(words):
        there = cupy.asarray(words)
        cupy.RawKernel(ONE_BLOCK, "one_block")((1,), (1,), (there,))
        words[...] = there.get()

    return on_gpu


def test_known_answers(fill_block):
    for line in KNOWN_ANSWERS:
        want = np.array([int(word, 16) for word in line.split()], np.uint32).view(np.uint64)
        got = np.append(want[:3], np.zeros(2, np.uint64))
        fill_block(got)
        assert got.tolist() == want.tolist()


def words_of(seed, call, count, retry=0):
    """The 64-bit words of a generator's call of this number, as the docs define them."""
    key, number = np.random.SeedSequence(seed).generate_state(2, np.uint64)[:, None]
    blocks = numpy_random.philox(key + retry, number + call, np.arange(count // 2))
    return blocks.ravel().tolist()


def test_uniform_samples_are_the_documented_bits(device):
    rng = default_rng(7)
    assert rng.random(99, device=device).tolist() == [
        (word >> 11) / 2**53 for word in words_of(7, 0, 100)[:99]
    ]
    halves = [half for word in words_of(7, 1, 50) for half in (word % 2**32, word >> 32)]
    assert rng.random((4, 25), xp.float32, device=device).ravel().tolist() == [
        (half >> 8) / 2**24 for half in halves
    ]


@pytest.mark.parametrize("count", [1, 6, 2**32 + 1, 2**63 + 1, 3 * 2**62, 2**64 - 1, 2**64])
def test_integers_reject_as_documented(count, device):
    tries = zip(*(words_of(3, 0, 200, retry) for retry in range(30)))
    fair = [next(w for w in each if w * count % 2**64 >= 2**64 % count) for each in tries]
    got = default_rng(3).integers(count, size=200, dtype=xp.uint64, device=device)
    assert got.tolist() == [word * count >> 64 for word in fair]


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_normal_and_exponential_samples_are_within_a_few_ulps(dtype, device):
    def wait(word):
        return -mpmath.log(mpmath.mpf(float(np.uint64(word | 1).astype(dtype))) / 2**64)

    def pair(radius, angle):
        bits = np.finfo(dtype).nmant
        turns = mpmath.mpf(angle % 2**bits | 1) / 2 ** (bits + 1) - 0.25
        length = mpmath.sqrt(2 * wait(radius)) * (-1) ** (angle >> bits & 1)
        return [length * mpmath.cospi(turns), length * mpmath.sinpi(turns)][:: (-1) ** (angle & 1)]

    rng, words = default_rng(5), words_of(5, 0, 1000)
    pairs = zip(words[:500], words) if dtype is np.float32 else zip(words[::2], words[1::2])
    with mpmath.workprec(100):
        normal = [float(sample) for each in pairs for sample in pair(*each)]
        exponential = [float(wait(word)) for word in words_of(5, 1, 1000)]
    assert_same(rng.standard_normal(1000, dtype, device=device), np.array(normal, dtype), ulps=4)
    got = rng.exponential(size=1000, dtype=dtype, device=device)
    assert_same(got, np.array(exponential, dtype), ulps=4)


def test_a_seed_gives_these_samples_in_every_release(device):
    rng = default_rng(2026)
    child = rng.spawn(2)[1]
    assert [
        rng.random(2, device=device).tolist(),
        rng.random(2, xp.float32, device=device).tolist(),
        rng.uniform(-1, 3, 2, device=device).tolist(),
        rng.integers(-5, 1000, 4, device=device).tolist(),
        rng.permutation(6, device=device).tolist(),
        child.integers(1000, size=3, device=device).tolist(),
    ] == [
        [0.22004464509132993, 0.00620016456926642],
        [0.09647548198699951, 0.5366793870925903],
        [2.5509612326758138, 0.6923813933074721],
        [931, 114, 434, 744],
        [1, 0, 3, 2, 5, 4],
        [674, 667, 538],
    ]


@pytest.mark.parametrize("name", DRAWS)
def test_fusion_and_views_change_no_bit(name, device):
    def draw():
        return DRAWS[name](default_rng(1), size=(6, 20, 52), device=device)

    with xp.fusion(False):
        whole = xp.to_numpy(draw())
    for view in (
        lambda x: x,
        lambda x: x[3, 7, 11],
        lambda x: x[::-2, 1:, ::-1],
        lambda x: x.T[1::3],
        lambda x: x[..., 2:50],
        lambda x: x[..., 4:].mT.copy(),
        lambda x: x.reshape(-1)[1:],
        lambda x: x.max(axis=0),
        lambda x: x[:, :, 1:].min(axis=2),
        lambda x: x[:, [3, 0]],
    ):
        assert_same(view(draw()), view(whole))
    shorter = DRAWS[name](default_rng(1), size=7, device=device)
    assert_same(shorter, whole.ravel()[:7])


@pytest.mark.parametrize("name", DRAWS)
def test_the_devices_agree(name, gpu):
    got, want = (DRAWS[name](default_rng(1), size=10**6, device=each) for each in (gpu, "cpu"))
    assert_same(got, xp.to_numpy(want), ulps=6 * name.startswith(("normal", "exponential")))


def test_positions_past_32_bits_have_their_own_samples(device):
    key, number = np.random.SeedSequence(0).generate_state(2, np.uint64)[:, None]
    words = numpy_random.philox(key, number, np.arange(2**40, 2**40 + 4)).ravel()
    kernels, got = kernels_of(lambda: default_rng(0).random(2**42, device=device)[2**41 :][:8] + 0)
    assert_same(got, (words >> 11) / 2**53)
    assert [kernel.bytes_written for kernel in kernels] == [64]


def test_draws_and_spawned_generators_do_not_overlap(device):
    parent = default_rng(0)
    children = [*parent.spawn(3), *parent.spawn(2)]
    generators = [parent, *children, *children[0].spawn(2), default_rng(1), default_rng([0, 1])]
    draws = np.array(
        [
            xp.to_numpy(rng.integers(2**64, size=20_000, dtype=xp.uint64, device=device))
            for rng in generators
            for _ in range(3)
        ]
    )
    assert np.unique(draws).size == draws.size
    correlations = np.corrcoef(draws.astype(float)) - np.eye(len(draws))
    assert abs(correlations).max() < 4.5 / np.sqrt(draws.shape[1])


def test_threads_never_get_the_same_draw(device):
    def draw(rng):
        return int(rng.integers(2**63, device=device))

    shared, alone = default_rng(0), default_rng(0)
    with ThreadPoolExecutor(8) as pool:
        assert sorted(pool.map(draw, [shared] * 400)) == sorted(map(draw, [alone] * 400))


def test_the_forms_of_a_seed():
    def first(seed):
        return float(default_rng(seed).random(device="cpu"))

    same = [5, np.int8(5), [5], np.array([5]), xp.asarray(5), np.random.SeedSequence(5)]
    assert len(set(map(first, same))) == 1
    assert len(set(map(first, [None, None, 5, 2**200, [5, 6]]))) == 5
    rng = default_rng()
    assert default_rng(rng) is rng and isinstance(rng, xp.random.Generator)


def later_samples(rng):
    return [each.integers(1000, size=3, device="cpu").tolist() for each in (rng, *rng.spawn(1))]


@pytest.mark.parametrize("seed", [None, 3, [1, 2], np.random.SeedSequence(4, pool_size=8)])
def test_a_copy_goes_on_where_the_generator_was(seed):
    (rng,) = default_rng(seed).spawn(1)
    later_samples(rng)
    copies = [pickle.loads(pickle.dumps(rng, protocol)) for protocol in (0, 5)]
    copies += [copy.copy(rng), copy.deepcopy(rng)]
    assert [later_samples(each) for each in copies] == [later_samples(rng)] * 4


def test_format_1_loads_and_a_newer_one_is_refused():
    rng = pickle.loads((ROOT / "tests/stored/generator_format_1.pickle").read_bytes())
    assert later_samples(rng) == [[448, 216, 670], [477, 223, 3]]
    restore, (version, *fields) = rng.__reduce__()
    with pytest.raises(pickle.UnpicklingError, match=r"format 2.*upgrade gparray"):
        restore(version + 1, *fields)
