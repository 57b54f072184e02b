"""The joining kernel, built by the host compiler, agrees with the cpu device."""

import ctypes
from functools import cache
from unittest import mock

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.launch.joins import KERNEL_NAME, join_source, plan_join
from gparray._backends.registry import HOST
from tests.backends.kernels.cases import JOIN_CASES
from tests.backends.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.support import assert_same

_ENTRY = f"""
extern "C" __attribute__((visibility("default")))
void entry(const void** table, long first, char* target, long pitch, long rows, int x, int y) {{
  const auto kernel = [&] {{ {KERNEL_NAME}(table, first, target, pitch, rows); }};
  run_grid(x, y, {limits.BLOCK_THREADS}, kernel);
}}
"""


def test_kernel_agrees_with_cpu(tmp_path):
    @cache
    def entry(word_bytes):
        code = BLOCKS_PRELUDE + join_source(word_bytes) + _ENTRY
        return compile_library(code, str(tmp_path / f"{word_bytes}.so")).entry

    counts = set()

    def copy_parts(target, *work):
        launches = list(plan_join(target.ptr, *work))
        counts.add(len(launches))
        for word_bytes, blocks, table, arguments in launches:
            entry(word_bytes)(table, *map(ctypes.c_long, arguments), *blocks)

    for case in JOIN_CASES:
        with mock.patch.object(HOST, "copy_parts", copy_parts):
            got = case.call("cpu")
        assert_same(got, xp.to_numpy(case.call("cpu")))
    assert entry.cache_info().currsize == 5
    assert counts == {1, 2}
