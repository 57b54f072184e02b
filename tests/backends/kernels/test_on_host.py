"""Generated kernels, built by the host compiler, agree with the cpu device."""

import pytest

import gparray as xp
from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._ops.elementwise import BY_NAME
from gparray._ops.moves import LOCATE_UNCHECKED, MOVES
from tests.backends.kernels import host_compiler
from tests.backends.kernels.cases import CASES, LAYOUT_CASES
from tests.backends.kernels.recording import each_case, record, record_cases
from tests.support import assert_same

pytestmark = pytest.mark.xdist_group("host_compiler")

WIDE_INDEX_CASES = [case for case in LAYOUT_CASES if case.name.endswith("float32")]


@pytest.fixture(scope="module")
def runs(pytestconfig):
    return record_cases(CASES, WIDE_INDEX_CASES, pytestconfig)


@pytest.fixture(scope="module")
def all_runs(runs):
    return [run for each in runs.values() for run in each]


@pytest.fixture(scope="module")
def entries(all_runs, tmp_path_factory):
    return host_compiler.build(all_runs, tmp_path_factory.mktemp("kernels"))


@each_case(CASES, WIDE_INDEX_CASES)
def test_kernel_agrees_with_cpu(case, index_bytes, runs, entries):
    assert runs[case.name, index_bytes]
    for run in runs[case.name, index_bytes]:
        assert run.launch.variant.index_bytes == index_bytes
        host_compiler.replay(run, entries, case.ulps)


def test_cases_reach_every_operation_and_access(all_runs):
    variants = {run.launch.variant for run in all_runs if isinstance(run.launch, ElementwiseLaunch)}
    operations = {step.operation for each in variants for step in each.program.steps}
    assert operations | MOVES | {LOCATE_UNCHECKED.name} == set(
        BY_NAME
    )  # Those have cases of their own.
    plain = {access for each in variants if not each.tile_side for access in each.access}
    tiled = {access for each in variants if each.tile_side for access in each.access}
    assert plain == {"dense", "packed", "reversed", "repeated", "stepped", "scattered"}
    assert tiled >= {"packed", "reversed", "stepped"}


def test_no_two_threads_scatter_different_values_to_one_place():
    def assign(device):
        x = xp.zeros(3, dtype=xp.int8, device=device)
        x[[2, 0, -1, 0, 1]] = [1, 2, 3, 4, 5]
        assert_same(x, [4, 5, 3])

    *_, scatter = (run for run in record(assign) if not run.launch.variant.program.outputs)
    is_wanted = scatter.memories[-1]
    assert is_wanted.tolist() == [0, 0, 1, 1, 1]
