"""The joining kernel, built by the host compiler, agrees with the cpu device."""

from functools import cache
from unittest import mock

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.pieces import KERNEL_NAME, pieces_source, plan_pieces
from gparray._backends.registry import HOST
from tests.kernels.cases import JOIN_CASES
from tests.kernels.host_compiler import BLOCKS_PRELUDE, compile_library
from tests.support import assert_same

_ENTRY = f"""
template <class Pieces> void start(void (*kernel)(Pieces), const char* bytes, int x, int y) {{
  Pieces pieces;
  memcpy(&pieces, bytes, sizeof pieces);
  run_grid(x, y, {limits.BLOCK_THREADS}, [&] {{ kernel(pieces); }});
}}
extern "C" __attribute__((visibility("default"))) void entry(const char* bytes, int x, int y) {{
  start({KERNEL_NAME}, bytes, x, y);
}}
"""


def test_kernel_agrees_with_cpu(tmp_path):
    @cache
    def entry(word_bytes):
        code = BLOCKS_PRELUDE + pieces_source(word_bytes) + _ENTRY
        return compile_library(code, str(tmp_path / f"{word_bytes}.so")).entry

    def copy_pieces(target, *work):
        for word_bytes, blocks, arguments in plan_pieces(target.ptr, *work):
            entry(word_bytes)(arguments, *blocks)

    for case in JOIN_CASES:
        with mock.patch.object(HOST, "copy_pieces", copy_pieces):
            got = case.call("cpu")
        assert_same(got, xp.to_numpy(case.call("cpu")))
    assert entry.cache_info().currsize == 5
