"""Builds generated kernels as plain C++, and runs their threads one after another."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.headers import paste_headers
from gparray._backends.cuda.codegen.reduction import reduction_entries
from gparray._backends.cuda.codegen.variants import stage_functions
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._core import dtypes
from tests.backends.kernels.recording import batches
from tests.support import assert_same_values

COMPILER = os.environ.get("CXX", "g++")
# A GPU faults on a misaligned pack, which x86 would forgive.
_FLAGS = ["-std=c++17", "-shared", "-fPIC", "-ffp-contract=off", "-fsanitize=alignment"]
_FLAGS.append("-fsanitize-undefined-trap-on-error")
# Libraries must not share the shared memory of kernels that have the same name.
_FLAGS.append("-fvisibility=hidden")

BLOCKS_PRELUDE = Path(__file__).with_name("host_blocks.hpp").read_text()
_MATHS_PRELUDE = Path(__file__).with_name("host_maths.hpp").read_text()
_ELEMENTWISE = "for (long long i = 0; i < threads; ++i) run(a, i);"
_TILED = f"""
  for (unsigned block = 0; block < threads / {limits.BLOCK_THREADS}; ++block) {{
    Tiles tiles;
    memset(&tiles, 0xa5, sizeof tiles);
    for (unsigned i = 0; i < {limits.BLOCK_THREADS}; ++i) fill(a, tiles, block, i);
    for (unsigned i = 0; i < {limits.BLOCK_THREADS}; ++i) finish(a, tiles, block, i);
  }}"""


def _entry(number, launch, body):
    kernels = ""
    if isinstance(launch, ReduceLaunch):
        kernels = reduction_entries(launch.variant, f"kernel{number}")
        walk = "".join(
            f"run_grid(sizes[{2 * n}], sizes[{2 * n + 1}], {launch.variant.threads}, "
            f"[&] {{ kernel{number}_{function}(a); }});"
            for n, function in enumerate(stage_functions(launch.variant))
        )
    else:
        walk = _TILED if launch.variant.tile_side else _ELEMENTWISE
    return f"""
namespace scope{number} {{
namespace program {{{body}}}
using namespace program;
static_assert(sizeof(Arguments) == {launch.argument_bytes}, "Python packs another size");
{kernels}
extern "C" __attribute__((visibility("default")))
void entry{number}(const char* bytes, const long long* sizes) {{
  const long long threads = sizes[0];
  Arguments a;
  memcpy(&a, bytes, sizeof a);
  {walk}
}}
}}
"""


def _build(path, headers, members):
    code = BLOCKS_PRELUDE if "reduce" in headers else ""
    code += _MATHS_PRELUDE if {"special", "beta"} & set(headers) else ""
    code += paste_headers(headers) + "".join(_entry(n, *member) for n, member in enumerate(members))
    library = compile_library(code, path)
    return {launch.variant: library[f"entry{n}"] for n, (launch, _) in enumerate(members)}


def compile_library(code, path):
    command = [COMPILER, *_FLAGS, "-x", "c++", "-", "-o", path]
    done = subprocess.run(command, input=code, text=True, capture_output=True)
    assert done.returncode == 0, done.stderr[:4000]
    return ctypes.CDLL(path)


def build(runs, folder):
    """A function for each variant among the runs."""
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        jobs = [
            pool.submit(_build, str(folder / f"batch{number}.so"), *batch)
            for number, batch in enumerate(batches(runs, 100))
        ]
    return {variant: entry for job in jobs for variant, entry in job.result().items()}


def execute(run, entries):
    """Leaves the results in the run's memories."""
    launch, addresses = run.launch, run.addresses()
    if isinstance(launch, ReduceLaunch):
        scratch = np.full(launch.scratch_bytes + 64, 0xA5, np.uint8)
        addresses.append(scratch.ctypes.data)
        sizes = [count for blocks in launch.grids for count in blocks]
    else:
        scratch, sizes = np.full(64, 0xA5, np.uint8), [launch.grids[0][0] * launch.block_threads]
    arguments = launch.pack(addresses, run.scalars)
    entries[launch.variant](arguments, (ctypes.c_longlong * len(sizes))(*sizes))
    assert (scratch[-64:] == 0xA5).all()


def replay(run, entries, ulps=0):
    """Whole buffers are compared, so a write outside a view shows too."""
    execute(run, entries)
    program = run.launch.variant.program
    values = [*program.inputs_of_kind("array", "table"), *program.outputs]
    for value, memory, expected in zip(values, run.memories, run.expected):
        if value not in program.inputs_of_kind("array"):
            got, want = (data.view(program.dtype_of(value)) for data in (memory, expected))
            assert_same_values(got, want, ulps if got.dtype not in dtypes.EXACT else 0)
