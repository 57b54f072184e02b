"""The cost of a small call, and of a first call that has to compile its kernel."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import timeit

import cupy
import torch

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row

SMALL_CALLS = ("ns.exp(x)", "x + y", "x * 0.5", "x < 1", "x += y")
FIRST_CALLS = (
    *(f"{name}(x)" for name in ("abs", "exp", "log", "sin", "tan", "tanh", "sqrt", "erf", "asinh")),
    *("x + x", "x // x", "x ** x", "atan2(x, x)", "x + x.T"),
)


def small_call_targets(count: int = 5000) -> list[tuple[str, bool]]:
    print_header("1,024 float32", "gparray, µs", "CuPy, µs", "PyTorch, µs", "Ratio to CuPy")
    x, y = torch.rand(2, 1024, device="cuda")
    operands = {
        xp: (xp.asarray(x, copy=True), xp.asarray(y, copy=True)),
        cupy: (cupy.from_dlpack(x.clone()), cupy.from_dlpack(y)),
        torch: (x, y),
    }
    ratios = []
    for code in SMALL_CALLS:
        statement = code if "+=" in code else f"result = {code}"
        samples: dict[object, list[float]] = {ns: [] for ns in operands}
        for _ in range(9):
            for ns, pair in operands.items():
                names = {"ns": ns, "pair": pair}
                samples[ns].append(
                    timeit.timeit(statement, "x, y = pair", number=count, globals=names)
                )
                xp.synchronize()
        times = [statistics.median(each) / count * 1e6 for each in samples.values()]
        ratios.append(times[0] / times[1])
        print_row(
            f"`{code.removeprefix('ns.')}`", *(f"{t:.1f}" for t in times), f"{ratios[-1]:.2f}"
        )
    return [(f"a small call takes {max(ratios):.2f} times CuPy's, of at most 2", max(ratios) <= 2)]


def time_first_calls(dtype: str) -> None:
    """Runs in a fresh process with empty kernel caches."""
    x = xp.asarray(cupy.random.random((256, 256)), dtype=dtype, copy=True)
    xp.synchronize()
    for code in FIRST_CALLS:
        start = time.perf_counter()
        xp.evaluate(eval(code, vars(xp) | {"x": x}))
        xp.synchronize()
        print(1000 * (time.perf_counter() - start))


def first_call_times(dtype: str) -> list[float]:
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"CUPY_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        command = [sys.executable, "-m", "benchmarks.latency", dtype]
        return list(map(float, subprocess.check_output(command, env=environment).split()))


def first_call_targets() -> list[tuple[str, bool]]:
    print_header("First call", "Median, ms", "Slowest, ms", "Slowest call")
    slowest = 0.0
    for dtype in ("float16", "float32", "float64"):
        times = first_call_times(dtype)
        code = FIRST_CALLS[times.index(max(times))]
        print_row(dtype, f"{statistics.median(times):.0f}", f"{max(times):.0f}", f"`{code}`")
        slowest = max(slowest, *times)
    return [(f"a first call takes {slowest:.0f} ms, of at most 250", slowest <= 250)]


if __name__ == "__main__":
    if len(sys.argv) > 1:
        time_first_calls(sys.argv[1])
    else:
        print(describe_gpu())
        finish(small_call_targets() + first_call_targets())
