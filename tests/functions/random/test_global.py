"""The module's functions, ``RandomState``, and saved states."""

import copy
import inspect
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import gparray as xp
from gparray import random
from gparray.random import Generator, RandomState, default_rng
from tests.support import assert_same, builtin_kind, each_line, run_python


def some(rng):
    return rng.random(3, device="cpu").tolist()


@pytest.mark.parametrize("owner", ["random", "random.Generator", "random.RandomState"])
def test_numpys_names_and_arguments_exist(owner):
    ours, theirs = (eval(f"module.{owner}", {"module": module}) for module in (xp, np))
    names = getattr(theirs, "__all__", [name for name in dir(theirs) if name[0] != "_"])
    assert [name for name in names if not hasattr(ours, name)] == []
    for name in set(names) - {"rand", "randn", "ranf", "sample", "bit_generator"}:
        if name.islower():
            got, want = (
                [*inspect.signature(getattr(each, name)).parameters] for each in (ours, theirs)
            )
            assert got[: len(want)] == want, name


@each_line(
    """
    rand(); rand(2); rand(2, 0, 3); randn(); randn(2, 3); randint(5); randint(-2, 5, (2, 3));
    randint(2, dtype=bool); randint([1, 2], 9, dtype=np.uint8); random(); random_sample((2, 1));
    ranf(2); sample(2); uniform(3, 1); uniform([0, 5], 2); choice(5, 2, False); permutation(3);
    normal(size=2); poisson([1, 2]); multinomial(3, [0.5, 0.5], 4); standard_gamma(2, 3)
    """,
    "call",
)
def test_shape_and_dtype(call, device, as_default):
    got, want = (eval(f"module.random.{call}", {"module": each, "np": np}) for each in (xp, np))
    assert (got.shape, got.dtype, got.device) == (np.shape(want), np.asarray(want).dtype, device)


@each_line(
    """
    rand(-1); rand(2.5); rand((2, 3)); randn((2, 3)); randint(0); randint(3, 3); seed(-1);
    randint(3, dtype=float); seed(1.5); uniform(0, np.inf); set_state(3);
    set_state(("PCG64", [1, 2], 0)); set_state({})
    """,
    "call",
)
def test_error_is_numpys_and_leaves_the_state(call):
    with pytest.raises(Exception) as theirs:
        eval(f"np.random.RandomState(0).{call}")
    rng = RandomState(0)
    with pytest.raises(builtin_kind(theirs)):
        eval(f"rng.{call}")
    assert some(rng) == some(RandomState(0))


def test_a_seed_starts_the_stream_of_default_rng(device):
    random.seed(5)
    for rng in (random, RandomState(5)):
        model = default_rng(5)
        for got, want in [
            (rng.rand(2, 3, device=device), model.random((2, 3), device=device)),
            (rng.randn(4, device=device), model.standard_normal(4, device=device)),
            (rng.randint(1, 7, 9, device=device), model.integers(1, 7, 9, device=device)),
            (rng.uniform(1, 7, 9, device=device), model.uniform(1, 7, 9, device=device)),
        ]:
            assert_same(got, xp.to_numpy(want))
    random.seed()
    first = some(random)
    random.seed()
    assert some(random) != first


def test_bounds_in_either_order(device):
    ends = xp.asarray([2**22 - 1, 2**22, 2**22 + 2], xp.float32, device=device)
    x = xp.to_numpy(RandomState(0).uniform(2**22, ends, (4000, 3), dtype=xp.float32) - 2**22)
    assert [set(each) for each in x.T] == [{0, -0.25, -0.5, -0.75}, {0}, {0, 0.5, 1, 1.5}]
    x = xp.to_numpy(RandomState(0).uniform(3, -1, 4000, device=device))
    assert stats.kstest(x, stats.uniform(-1, 4).cdf).pvalue > 1e-4


def test_inclusive_integers(as_default):
    with pytest.warns(DeprecationWarning, match="use randint"):
        assert set(RandomState(0).random_integers(3, size=99).tolist()) == {1, 2, 3}
    x = RandomState(0).tomaxint(99)
    assert x.dtype == xp.int64 and 0 <= x.min() < 2**60 < 2**62 < x.max()


@pytest.mark.parametrize("legacy", [True, False])
def test_a_state_can_be_restored(legacy):
    random.seed()
    state = pickle.loads(pickle.dumps(random.get_state(legacy)))
    want, other = some(random), RandomState()
    for rng in (random, other):
        rng.set_state(state)
        assert some(rng) == want
    with pytest.raises(ValueError, match="not of MT19937"):
        random.set_state(np.random.RandomState(0).get_state(legacy))


def test_a_bit_generator_holds_the_state():
    rng, other = default_rng(3), default_rng()
    saved = json.dumps(rng.bit_generator.state)
    want = some(rng)
    other.bit_generator.state = json.loads(saved)
    assert some(other) == want
    assert rng.bit_generator.seed_seq.entropy == 3
    for bad in ({"key": 1}, {"key": -1, "number": 0}, {"key": 0.5, "number": 0}):
        with pytest.raises(ValueError, match="key and number"):
            other.bit_generator.state = {"bit_generator": "Philox4x32-10", "state": bad}
    assert some(Generator(rng.bit_generator)) == some(other)
    assert some(rng) == some(other)


def test_numpys_bit_generators_serve_as_seeds():
    shared = random.PCG64(1)
    sources = [shared, shared, random.PCG64(1).jumped(), random.MT19937(1)]
    samples = [tuple(some(Generator(each))) for each in sources]
    assert len(set(samples)) == 4
    assert tuple(some(default_rng(random.PCG64(1)))) == samples[0]


def test_copies_of_a_random_state_go_on_alone():
    rng = RandomState(2)
    some(rng)
    copies = [copy.copy(rng), copy.deepcopy(rng), pickle.loads(pickle.dumps(rng))]
    assert [(type(each), some(each)) for each in copies] == [(RandomState, some(rng))] * 3
    assert type(default_rng(rng)) is Generator


def test_threads_never_get_the_same_draw():
    def draw(_):
        return int(random.randint(2**63, device="cpu"))

    random.seed(0)
    with ThreadPoolExecutor(8) as pool:
        together = sorted(pool.map(draw, range(400)))
    random.seed(0)
    assert together == sorted(map(draw, range(400)))


def test_forked_children_repeat_only_seeded_samples():
    code = """
import os
from gparray import random

def distinct(rng):
    reader, writer = os.pipe()
    for _ in range(2):
        if not os.fork():
            os.write(writer, rng.bytes(16))
            os._exit(0)
        os.wait()
    return len({os.read(reader, 16), os.read(reader, 16), rng.bytes(16)})

print(*map(distinct, [random, random.RandomState(), random.default_rng().spawn(1)[0]]))
random.seed(1)
print(distinct(random), distinct(random.default_rng(1)))
random.seed()
print(distinct(random))
random.set_state(random.get_state())
print(distinct(random))
"""
    assert run_python(code, GPARRAY_DEVICE="cpu").split() == list("3331131")
