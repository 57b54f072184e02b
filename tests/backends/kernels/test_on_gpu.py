"""The GPU agrees with the cpu device."""

import pytest

import gparray as xp
from tests.backends.kernels.cases import CASES, DRAW_CASES, JOIN_CASES, LAYOUT_CASES
from tests.backends.kernels.fused_cases import FUSED_CASES
from tests.backends.kernels.recording import small_below
from tests.backends.kernels.reduction_cases import REDUCE_CASES
from tests.support import assert_same, without_queue


@pytest.mark.parametrize(
    "case", CASES + JOIN_CASES + REDUCE_CASES + FUSED_CASES, ids=lambda case: case.name
)
def test_gpu_agrees_with_cpu(case, gpu):
    with without_queue(gpu), small_below(0, gpu):
        got, want = case.call(gpu), case.call("cpu")
        assert (got.device, got.strides) == (gpu, want.strides)
        assert_same(got, xp.to_numpy(want), ulps=case.ulps)


@pytest.mark.parametrize("case", LAYOUT_CASES + DRAW_CASES, ids=lambda case: case.name)
def test_the_list_kernel_and_the_small_and_large_variants_agree_exactly(case, gpu):
    usual = xp.to_numpy(case.call(gpu))
    with without_queue(gpu):
        assert_same(case.call(gpu), usual)
    with without_queue(gpu), small_below(0, gpu):
        assert_same(case.call(gpu), usual)
