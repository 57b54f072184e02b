"""The convolution kernel: built by the host compiler, and on a GPU."""

import ctypes

import numpy as np

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.convolution import (
    KERNEL_NAME,
    MERGE_NAME,
    convolution_source,
    share_convolution,
)
from gparray._core import dtypes
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.backends.kernels.nvrtc_compiler import compile_source
from tests.support import INF, assert_same_values, each_dtype

each_kind = each_dtype({dtypes.INT8, dtypes.UINT64, dtypes.FLOAT32, dtypes.COMPLEX128})
# Around a group, a chunk and a tile, and with taps in several parts.
LENGTHS = [
    (1, 1),
    (5, 3),
    (40, 16),
    (1152, 17),
    (1153, 64),
    (2500, 129),
    (1700, 1690),
    (3000, 2600),
]
ENTRY = f"""
extern "C" __attribute__((visibility("default")))
void entry(T* signal, T* taps, T* rows, T* results, const gp::int64* n) {{
  run_grid(n[4], n[5], {limits.CONVOLVE_THREADS},
           [&] {{ {KERNEL_NAME}(signal, taps, rows, n[0], n[1], n[2], n[3], n[6]); }});
  run_grid(n[7], 1, {limits.CONVOLVE_THREADS}, [&] {{ {MERGE_NAME}(rows, results, n[3], n[5]); }});
}}"""


def assert_convolves(convolve, dtype):
    generator = np.random.default_rng(0)

    def whole_numbers(count):
        real, imaginary = generator.integers(-9, 10, (2, count))
        return (real + 1j * imaginary if dtype in dtypes.COMPLEX else real).astype(dtype)

    def check(signal, taps):
        for mode in ("full", "same", "valid"):
            got, want = convolve(signal, taps, mode), np.convolve(signal, taps, mode)
            assert got.dtype == dtype
            assert_same_values(got + 0, want + 0)

    for lengths in LENGTHS:
        check(*map(whole_numbers, lengths))
    if dtype == dtypes.FLOAT32:
        taps = np.ones(40, dtype)
        check(np.full(1300, 2.0**-140, dtype), taps)
        taps[[0, -1]] = INF
        check(np.ones(1300, dtype), taps)


@each_kind
def test_on_the_host(dtype, tmp_path):
    code = BLOCKS_PRELUDE + convolution_source(dtype) + ENTRY
    library = compile_library(code, str(tmp_path / "a.so"))

    def convolve(signal, taps, mode):
        count = len(np.convolve(np.ones(len(signal)), np.ones(len(taps)), mode))
        before = {"full": len(taps) - 1, "same": len(taps) // 2, "valid": 0}[mode]
        sharing = share_convolution(count, len(taps))
        extents = np.array([len(signal), len(taps), before, count, *sharing])
        rows, results = (np.full(n * count + 1, 77, dtype) for n in (sharing.parts, 1))
        # A read past either end of an operand would meet a 77.
        operands = [np.pad(x, 1, constant_values=77)[1:-1] for x in (signal, taps)]
        library.entry(
            *(ctypes.c_void_p(x.ctypes.data) for x in (*operands, rows, results, extents))
        )
        assert rows[-1] == results[-1] == 77
        return results[:-1]

    assert_convolves(convolve, dtype)
    ptx = compile_source(convolution_source(dtype), "sm_90")
    assert ".ftz" not in ptx and ".local" not in ptx


def test_only_few_results_split_the_taps():
    assert share_convolution(2**26, 2**12).parts == share_convolution(10, 64).parts == 1
    assert share_convolution(64, 2**26).parts == limits.CONVOLVE_BLOCKS
    assert share_convolution(401, 2600).parts > limits.CONVOLVE_THREADS // limits.WARP_THREADS


@each_kind
def test_on_a_gpu(dtype, gpu):
    def convolve(signal, taps, mode):
        return xp.to_numpy(xp.convolve(xp.asarray(signal, device=gpu), taps, mode))

    assert_convolves(convolve, dtype)
