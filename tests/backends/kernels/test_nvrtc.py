"""Generated kernels compile under NVRTC with CuPy's headers and options."""

import os
import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from cupy.cuda import nvrtc

import gparray as xp
from gparray._backends.cuda.launch.joins import join_source
from tests.backends.kernels.cases import CASES
from tests.backends.kernels.fused_cases import FUSED_CASES
from tests.backends.kernels.nvrtc_compiler import compile_batch, compile_source
from tests.backends.kernels.recording import batches, is_chosen, record
from tests.backends.kernels.reduction_cases import REDUCE_CASES

pytestmark = pytest.mark.xdist_group("nvrtc")


@pytest.fixture
def compile_many(request):
    """Without --long it stops at PTX, and leaves the cases that match a pattern to the host."""

    def compile_cases(cases, repeats):
        if request.config.getoption("--long"):
            return compile_calls(case.call for case in cases)
        chosen = (case for case in cases if is_chosen(case, request.config))
        return compile_calls(
            (case.call for case in chosen if not re.search(repeats, case.name)), "compute_90"
        )

    return compile_cases


def compile_calls(calls, architecture="sm_90"):
    """The PTX of every kernel behind these calls."""
    groups = batches([run for call in calls for run in record(call)], 40)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        ptx = "".join(pool.map(lambda group: compile_batch(*group, architecture), groups))
    launches = [launch for _, members in groups for launch, _ in members]
    assert ptx.count(".entry kernel") == sum(len(x.grids) for x in launches) > 0
    return ptx


def calls_named(pattern):
    return [case.call for case in CASES if re.fullmatch(pattern, case.name)]


def test_every_operation_and_dtype_family_compiles(compile_many):
    ptx = compile_many(CASES, "^astype-(?!.*float32)")
    assert ".shared" in ptx


def test_narrow_floats_compile_for_older_cards():
    ptx = compile_calls(calls_named(r"(exp|astype-float64)-b?float(8.*|16)"), "sm_75")
    assert "bf16" not in ptx


def test_kernels_compile_for_cards_that_need_cuda_12():
    if nvrtc.getVersion()[0] > 12:
        pytest.skip("needs CUDA 12's compiler")
    calls = [case.call for case in FUSED_CASES if re.match("(softmax|two_outputs)-", case.name)]
    assert ".target sm_70" in compile_calls(calls, "sm_70")


def test_exact_operations_neither_flush_nor_contract():
    names = (
        "add|subtract|multiply|divide|square|reciprocal|sqrt|negative|abs|sign|copysign|nextafter|"
        "floor|ceil|trunc|round|equal|less|greater_equal|maximum|minimum|clip|isnan|isinf|where"
    )
    pattern = rf"({names})-(bfloat16|float32|float64)|astype-b?float\d+-(bool|b?float\d+)"
    ptx = compile_calls(calls_named(pattern))
    assert not set(re.findall(r"\S*\.ftz\S*|fma\.\S*", ptx))


@pytest.mark.parametrize("dtype", [xp.int8, xp.float16, xp.float32, xp.float64])
def test_dense_arrays_move_in_16_byte_packs(dtype):
    ptx = compile_calls([lambda device: abs(xp.empty(4096, dtype=dtype, device=device))])
    assert re.search(r"ld\.global\S*\.(v4\.[ubf]32|v2\.[ubf]64)", ptx)
    assert re.search(r"st\.global\S*\.(v4\.[ubf]32|v2\.[ubf]64)", ptx)
    assert ".local" not in ptx
    assert not re.search(r"ld\.param\.[ub]8", ptx)


def test_every_reduction_compiles_and_none_flushes(compile_many):
    norms = [case for case in REDUCE_CASES if case.name.startswith("norm")]
    assert "shfl.sync" in compile_calls(case.call for case in norms)
    # The norms are apart because they call CUDA's maths library.
    ptx = compile_many([case for case in REDUCE_CASES if case not in norms], "-edges-")
    assert not set(re.findall(r"\S*\.ftz\S*", ptx))


def test_fused_kernels_compile(compile_many):
    assert "bar.sync" in compile_many(FUSED_CASES, "-int8$")


@pytest.mark.parametrize("reduces", [False, True])
def test_neighbouring_samples_share_their_work(reduces):
    """They cannot in a view that starts at an odd place, whose machine code is far longer."""

    def code_bytes(start):
        def call(device):
            z = xp.random.default_rng(0).standard_normal(2**16, xp.float32, device=device)
            return xp.sum(z[start:]) if reduces else z[start:].copy()

        (batch,) = batches(record(call), 1)
        return len(compile_batch(*batch, "sm_90", nvrtc.getCUBIN))

    assert code_bytes(4) < 0.8 * code_bytes(1)


def test_the_joining_kernel_needs_no_local_memory():
    for word_bytes in (1, 16):
        ptx = compile_source(join_source(word_bytes), "sm_90")
        assert "st.global" in ptx and ".local" not in ptx
