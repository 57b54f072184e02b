"""Builds generated kernels as plain C++, and runs their threads one after another."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

from gparray._backends.cuda import limits
from gparray._backends.cuda.headers import paste_headers
from tests.kernels.recording import batches
from tests.support import assert_same_values

COMPILER = os.environ.get("CXX", "g++")
# A GPU faults on a misaligned pack, which x86 would forgive.
_FLAGS = ["-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-fsanitize=alignment"]
_FLAGS.append("-fsanitize-undefined-trap-on-error")

_ELEMENTWISE = "for (long long i = 0; i < threads; ++i) run(a, i);"
_TILED = f"""
  for (unsigned block = 0; block < threads / {limits.BLOCK_THREADS}; ++block) {{
    Tiles tiles;
    memset(&tiles, 0xa5, sizeof tiles);
    for (unsigned i = 0; i < {limits.BLOCK_THREADS}; ++i) fill(a, tiles, block, i);
    for (unsigned i = 0; i < {limits.BLOCK_THREADS}; ++i) finish(a, tiles, block, i);
  }}"""


def _entry(number, launch, body):
    return f"""
namespace program{number} {{{body}
static_assert(sizeof(Arguments) == {launch.layout.size}, "Python packs another size");
extern "C" void entry{number}(const char* bytes, long long threads) {{
  Arguments a;
  memcpy(&a, bytes, sizeof a);
  {_TILED if launch.variant.tile_side else _ELEMENTWISE}
}}
}}
"""


def _build(path, headers, members):
    code = paste_headers(headers) + "".join(_entry(n, *member) for n, member in enumerate(members))
    command = [COMPILER, *_FLAGS, "-x", "c++", "-", "-o", path]
    done = subprocess.run(command, input=code, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[:4000]
    library = ctypes.CDLL(path)
    return {launch.variant: library[f"entry{n}"] for n, (launch, _) in enumerate(members)}


def build(runs, folder):
    """A function for each variant among the runs."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(_build, str(folder / f"batch{number}.so"), *batch)
            for number, batch in enumerate(batches(runs, 100))
        ]
    return {variant: entry for job in jobs for variant, entry in job.result().items()}


def replay(run, entries, ulps=0):
    """Whole buffers are compared, so a write outside a view shows too."""
    launch = run.launch
    arguments = launch.arguments(run.addresses(), run.scalars)
    entries[launch.variant](arguments, ctypes.c_longlong(launch.threads))
    program = launch.variant.program
    for value, memory, expected in zip(
        program.outputs, run.memories[-len(run.expected) :], run.expected
    ):
        got, want = (data.view(program.dtype_of(value)) for data in (memory, expected))
        assert_same_values(got, want, ulps)
