"""Fused kernels, built by the host compiler, agree with the cpu device."""

import pytest

import gparray as xp
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._backends.lowering import split_at_reductions
from tests.backends.kernels import host_compiler
from tests.backends.kernels.fused_cases import FUSED_CASES
from tests.backends.kernels.recording import each_case, record_cases
from tests.support import assert_same

pytestmark = pytest.mark.xdist_group("host_fused")

WIDE_INDEX_CASES = [case for case in FUSED_CASES if case.name.endswith("-rows-float32")]


@pytest.fixture(scope="module")
def runs(pytestconfig):
    return record_cases(FUSED_CASES, WIDE_INDEX_CASES, pytestconfig)


@pytest.fixture(scope="module")
def entries(runs, tmp_path_factory):
    all_runs = [run for each in runs.values() for run in each]
    return host_compiler.build(all_runs, tmp_path_factory.mktemp("fused"))


@each_case(FUSED_CASES, WIDE_INDEX_CASES)
def test_fused_kernel_agrees_with_cpu(case, index_bytes, runs, entries):
    assert runs[case.name, index_bytes]
    for run in runs[case.name, index_bytes]:
        host_compiler.replay(run, entries, case.ulps)


@pytest.mark.parametrize("case", FUSED_CASES, ids=lambda case: case.name)
def test_case_is_the_same_unfused(case):
    with xp.fusion(False):
        unfused = xp.to_numpy(case.call("cpu"))
    assert_same(case.call("cpu"), unfused, ulps=case.ulps)


def test_cases_reach_every_kind_of_reduction(runs):
    launches = [run.launch for each in runs.values() for run in each]
    variants = {each.variant for each in launches if isinstance(each, ReduceLaunch)}
    kinds = {
        (
            len(split_at_reductions(each.program).passes),
            each.program.full_outputs > 0,
            each.is_across,
        )
        for each in variants
    }
    wanted = [(1, True), (2, False), (3, True)]
    assert kinds >= {(*kind, is_across) for kind in wanted for is_across in (False, True)}
    assert any(each.is_split and each.program.full_outputs for each in variants)
    assert any(each.program.inputs_of_kind("iota") for each in variants)
    assert len({each.threads for each in variants}) > 1
