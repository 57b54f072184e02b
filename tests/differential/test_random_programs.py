"""Random programs give the same results fused, unfused and in NumPy. ``--long`` runs many more."""

from functools import partial

import numpy as np
import pytest
from hypothesis import seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test

import gparray as xp
from gparray._backends.registry import get_backend
from gparray._runtime.graph.nodes import graph_of
from gparray._scheduler import limits
from tests import programs
from tests.strategies import seeded
from tests.support import assert_same, assert_same_values, forget_plans, set_cap

_RANDOMS = st.randoms(use_true_random=True)


class ThreeWorlds(RuleBasedStateMachine):
    """Nothing is read between the reading steps, since that would evaluate it."""

    def __init__(self, device):
        super().__init__()
        self.model = programs.World(np)
        self.fused, self.unfused = programs.World(xp, device), programs.World(xp, device)

    @initialize(random=_RANDOMS, scale=st.sampled_from([1, 1, 8]))
    def begin(self, random, scale):
        self.create = partial(programs.create, scale=scale)
        self.perform([programs.create] * 2, random)

    @rule(steps=st.lists(st.sampled_from(programs.STEPS), min_size=2, max_size=5), random=_RANDOMS)
    @np.errstate(all="ignore")
    def perform(self, steps, random):
        for step in steps:
            action = (self.create if step is programs.create else step)(random, self.model)
            if action is None:
                continue
            with xp.fusion(False):
                unfused = self.unfused.perform(action)
            with xp.fusion(True):
                fused = self.fused.perform(action)
            if self.model.perform(action) is None:
                continue
            assert (fused.strides, fused.dtype) == (unfused.strides, unfused.dtype)
            if step is programs.round_off:
                assert_same(unfused, self.model.arrays[-1], ulps=8)
                self.model.arrays[-1] = xp.to_numpy(unfused)
            if step not in programs.MAKING_VIEWS:
                self.model.arrays[-1] = programs.laid_like(self.model.arrays[-1], fused)

    @rule(random=_RANDOMS, is_whole=st.booleans())
    def read(self, random, is_whole):
        if self.model.arrays:
            place = random.randrange(len(self.model.arrays))
            shape = () if is_whole else self.model.arrays[place].shape
            self.compare(place, (*map(random.randrange, shape), ...))

    def compare(self, place, key):
        for world in (self.unfused, self.fused):
            assert_same(world.arrays[place][key], self.model.arrays[place][key])

    def teardown(self):
        for place, wanted in enumerate(self.model.exports):
            for world in (self.unfused, self.fused):
                got = world.exports[place]
                assert_same_values(got if world.device == "cpu" else got.get(), wanted)
        for place in reversed(range(len(self.model.arrays))):
            self.compare(place, ...)


@pytest.fixture(params=["usual_caps", "tight_caps", "pieces"])
def caps(request, device, monkeypatch):
    """With tight caps, these small programs meet every one. Pieces stand in for new kernels."""
    if request.param == "pieces":
        monkeypatch.setattr(limits, "FREE_KERNELS_IN_A_ROW", 0)
        monkeypatch.setattr(limits, "FREE_PIECES", 1)
    if request.param == "tight_caps":
        monkeypatch.setattr(limits, "KERNEL_ARRAYS", 4)
        monkeypatch.setattr(limits, "ROW_BYTES", 512)
        graph = graph_of(get_backend(device))
        monkeypatch.setattr(graph, "usual_weight", 7)
        monkeypatch.setattr(graph, "most_weight", 14)
        set_cap(monkeypatch, device, 512)
    forget_plans(device)
    yield
    forget_plans(device)


@pytest.mark.parametrize("number", range(8))
def test_fused_and_unfused_agree_with_numpy(number, caps, device, request):
    # Most of these programs need new kernels, which a GPU must compile.
    examples = (12 if device == "cpu" else 2) * (20 if request.config.getoption("--long") else 1)
    options = settings(seeded(examples), derandomize=False, stateful_step_count=30)
    run_state_machine_as_test(seed(number)(lambda: ThreeWorlds(device)), settings=options)
