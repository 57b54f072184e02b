"""The cost of a first call, which has to compile its kernel: the median of three processes."""

import contextlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import gparray as xp
from benchmarks.calls import elementwise_functions
from benchmarks.report import describe_gpu, print_header, print_spread, with_progress

DTYPES = ("int8", "float8_e4m3fn", "float16", "float32", "float64")
ROUNDS = 3


def time_first_calls(dtype: str) -> dict[str, float]:
    """Milliseconds for each function that takes the dtype, once the device is open."""
    values = np.random.default_rng().uniform(1, 9, 4096).astype(dtype)
    x = xp.asarray(values, device="cuda")
    times = {}
    for name, record in sorted(elementwise_functions(xp).items()):
        start = time.perf_counter()
        with contextlib.suppress(TypeError):
            xp.evaluate(getattr(xp, name)(*[x] * record.arity))
            xp.synchronize()
            times[name] = 1000 * (time.perf_counter() - start)
    return times


def time_with_empty_caches(dtype: str) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"CUPY_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, "-m", "benchmarks.first_call", dtype]
        return json.loads(subprocess.check_output(command, env=environment))


def main() -> None:
    with ThreadPoolExecutor(len(DTYPES)) as pool:
        results = (list(pool.map(time_with_empty_caches, DTYPES)) for _ in range(ROUNDS))
        rounds = list(with_progress("Rounds", results, ROUNDS))
    print(describe_gpu())
    print_header("First call", "Functions", "Median, ms", "Slowest three, ms")
    for dtype, runs in zip(DTYPES, zip(*rounds)):
        times = {name: statistics.median(run[name] for run in runs) for name in runs[0]}
        print_spread(dtype, times, ".0f")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        print(json.dumps(time_first_calls(sys.argv[1])))
    else:
        main()
