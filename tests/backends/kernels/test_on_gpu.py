"""The GPU agrees with the cpu device."""

import pytest

import gparray as xp
from tests.backends.kernels.cases import CASES, JOIN_CASES
from tests.backends.kernels.fused_cases import FUSED_CASES
from tests.backends.kernels.reduction_cases import REDUCE_CASES
from tests.support import assert_same


@pytest.mark.parametrize(
    "case", CASES + JOIN_CASES + REDUCE_CASES + FUSED_CASES, ids=lambda case: case.name
)
def test_gpu_agrees_with_cpu(case, gpu):
    got, want = case.call(gpu), case.call("cpu")
    assert (got.device, got.strides) == (gpu, want.strides)
    assert_same(got, xp.to_numpy(want), ulps=case.ulps)
