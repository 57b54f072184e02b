"""Reductions and scans, built by the host compiler, agree with the cpu device."""

import pytest

from gparray._backends.cuda.codegen.variants import stage_functions
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._ops.reductions import BUILT_IN
from tests.backends.kernels import host_compiler
from tests.backends.kernels.recording import each_case, record_cases
from tests.backends.kernels.reduction_cases import REDUCE_CASES

pytestmark = pytest.mark.xdist_group("host_reductions")

WIDE_INDEX_CASES = [
    case for case in REDUCE_CASES if case.name.endswith(("whole-float32", "long_columns-float32"))
]


@pytest.fixture(scope="module")
def runs(pytestconfig):
    return {
        key: [run for run in recorded if isinstance(run.launch, ReduceLaunch)]
        for key, recorded in record_cases(REDUCE_CASES, WIDE_INDEX_CASES, pytestconfig).items()
    }


@pytest.fixture(scope="module")
def entries(runs, tmp_path_factory):
    all_runs = [run for each in runs.values() for run in each]
    return host_compiler.build(all_runs, tmp_path_factory.mktemp("reductions"))


@each_case(REDUCE_CASES, WIDE_INDEX_CASES)
def test_reduction_agrees_with_cpu(case, index_bytes, runs, entries):
    (run,) = runs[case.name, index_bytes]
    assert run.launch.variant.index_bytes == index_bytes
    host_compiler.replay(run, entries, case.ulps)


def test_cases_reach_every_reduction_and_walk(runs):
    launches = [run.launch for each in runs.values() for run in each]
    steps = {step.operation for each in launches for step in each.variant.program.steps}
    assert steps >= set(BUILT_IN)
    walks = {
        (stage_functions(each.variant)[-1], each.variant.is_split, each.variant.is_across)
        for each in launches
    }
    endings = [("reduce", False), ("merge_parts", True), ("scan", False), ("scan", True)]
    assert walks == {(*ending, is_across) for ending in endings for is_across in (False, True)}
    access = {access for each in launches for access in each.variant.access}
    assert access == {"packed", "reversed", "repeated", "stepped"}
