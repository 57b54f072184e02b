"""The one elementwise variant that serves every small layout."""

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.limits import SMALL_ELEMENTS
from tests.backends.kernels import host_compiler
from tests.backends.kernels.cases import DRAW_CASES, LAYOUT_CASES
from tests.backends.kernels.nvrtc_compiler import compile_batch
from tests.backends.kernels.recording import batches, is_chosen, record

pytestmark = pytest.mark.xdist_group("small_variants")


def record_both(call):
    """Each run in the variant for its own size, and in that for a large array."""
    record(call)  # The first call may also make a constant, which is kept.
    return zip(record(call, SMALL_ELEMENTS), record(call), strict=True)


@pytest.fixture(scope="module")
def pairs(pytestconfig):
    return [
        (small, large)
        for case in LAYOUT_CASES + DRAW_CASES
        if is_chosen(case, pytestconfig) and case.name.endswith(("int8", "float32"))
        for small, large in record_both(case.call)
        if isinstance(small.launch, ElementwiseLaunch)
        and small.launch.variant != large.launch.variant
    ]


def test_it_gives_the_bits_of_the_variants_for_large_arrays(pairs, tmp_path):
    assert any(large.launch.variant.tile_side for _, large in pairs)
    entries = host_compiler.build([run for pair in pairs for run in pair], tmp_path)
    for small, large in pairs:
        for ours, theirs in zip(small.memories, large.memories, strict=True):
            ours[...] = theirs  # New arrays start with whatever their memory held.
        host_compiler.execute(small, entries)
        host_compiler.execute(large, entries)
        assert all(map(np.array_equal, small.memories, large.memories))


def test_it_compiles_without_local_memory(pairs):
    for batch in batches([small for small, _ in pairs], 40):
        ptx = compile_batch(*batch, "compute_90")
        assert ptx.count(".entry") == len(batch[1]) and ".local" not in ptx


@pytest.mark.parametrize(("size", "width"), [(SMALL_ELEMENTS - 1, 1), (SMALL_ELEMENTS, 4)])
def test_large_arrays_keep_their_packs(size, width):
    (run,) = record(lambda device: -xp.empty(size, xp.float32, device=device), SMALL_ELEMENTS)
    assert run.launch.variant.width == width
