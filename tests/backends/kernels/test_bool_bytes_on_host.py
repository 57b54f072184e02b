"""The GPU's kernels, built by the host compiler, take any nonzero byte of a bool as true."""

import pytest

from tests.backends.kernels import host_compiler
from tests.backends.kernels.bool_cases import BOOL_CALLS, masks
from tests.backends.kernels.recording import record

pytestmark = pytest.mark.xdist_group("host_bools")


@pytest.fixture(scope="module")
def runs():
    return {
        name: record(lambda device, call=call: call(masks(device)))
        for name, call in BOOL_CALLS.items()
    }


@pytest.fixture(scope="module")
def entries(runs, tmp_path_factory):
    all_runs = [run for each in runs.values() for run in each]
    return host_compiler.build(all_runs, tmp_path_factory.mktemp("bools"))


@pytest.mark.parametrize("name", BOOL_CALLS)
def test_kernel_agrees_with_cpu(name, runs, entries):
    assert runs[name]
    for run in runs[name]:
        host_compiler.replay(run, entries)
