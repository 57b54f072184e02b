"""The kernels that read moves compile, and agree with the cpu device on the host and on a GPU."""

import pytest

import gparray as xp
from gparray._backends.cuda.launch.elementwise import ElementwiseLaunch
from gparray._backends.cuda.limits import SMALL_ELEMENTS
from gparray._ops.moves import LOCATE_UNCHECKED, MOVES
from tests.backends.kernels import host_compiler
from tests.backends.kernels.recording import batches, record, record_cases, small_below
from tests.backends.moves.cases import MOVE_CASES
from tests.support import assert_same

pytestmark = pytest.mark.xdist_group("host_moves")

WIDE_INDEX_CASES = [case for case in MOVE_CASES if "odd_rows-float32" in case.name]


@pytest.fixture(scope="module")
def runs(pytestconfig):
    return record_cases(MOVE_CASES, WIDE_INDEX_CASES, pytestconfig)


@pytest.fixture(scope="module")
def all_runs(runs):
    small = [run for case in WIDE_INDEX_CASES for run in record(case.call, SMALL_ELEMENTS)]
    return [run for each in runs.values() for run in each] + small


def test_kernels_agree_with_cpu_on_the_host(all_runs, tmp_path):
    entries = host_compiler.build(all_runs, tmp_path)
    for run in all_runs:
        host_compiler.replay(run, entries, 0)


def test_cases_reach_every_move_in_packs_and_some_in_tiles_and_reductions(all_runs):
    def moves_in(launches):
        return MOVES & {name for each in launches for name in each.program.operations()}

    launches = {run.launch for run in all_runs}
    plain = {each for each in launches if isinstance(each, ElementwiseLaunch)}
    assert moves_in(each for each in plain if each.variant.width > 1) == MOVES
    assert moves_in(each for each in plain if each.variant.tile_side)
    assert len(moves_in(launches - plain)) >= 3
    for some in (plain, launches - plain):
        assert any(LOCATE_UNCHECKED.name in each.program.operations() for each in some)


def test_kernels_compile_and_never_divide(all_runs):
    from tests.backends.kernels.nvrtc_compiler import compile_batch

    ptx = "".join(compile_batch(*group, "compute_90") for group in batches(all_runs, 40))
    assert "ld.global.v4" in ptx
    assert not any(word in ptx for word in ("div.", "rem.", ".local"))


@pytest.mark.parametrize("small_elements", [0, SMALL_ELEMENTS], ids=["large", "small"])
@pytest.mark.parametrize("case", MOVE_CASES, ids=lambda case: case.name)
def test_gpu_agrees_with_cpu(case, small_elements, gpu):
    with small_below(small_elements, gpu):
        assert_same(case.call(gpu), xp.to_numpy(case.call("cpu")))
