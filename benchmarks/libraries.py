"""Unmodified scikit-learn and SciPy on gparray, CuPy and PyTorch. Set SCIPY_ARRAY_API=1."""

import argparse
import math
import multiprocessing
import os
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sklearn

import gparray as xp
from benchmarks.library_jobs import OTHERS, TARGETED, Data, make_data
from benchmarks.report import describe_gpu, finish, print_header, print_row, with_progress

JOBS = TARGETED | OTHERS
TOLERANCE = 2e-3  # Of a result's largest magnitude.
SECONDS_PER_JOB, MOST_RUNS = 0.4, 21
host_data = cache(make_data)


class Timing(NamedTuple):
    first_ms: float = math.inf
    warm_ms: float = math.inf
    error: float = math.inf

    def cells(self) -> tuple[str, str]:
        if math.isinf(self.warm_ms):
            return "fails", ""
        remark = "" if self.error <= TOLERANCE else f" (off by {self.error:.0e})"
        return f"{self.warm_ms:.3g}{remark}", f"{self.first_ms:,.0f}"


def samples(result: Any, to_numpy: Callable[[Any], np.ndarray]) -> list[np.ndarray]:
    """About a thousand rows of each array in the result."""
    return [
        to_numpy(x[:: 1 + len(x) // 1000]) if getattr(x, "ndim", 0) else np.asarray(float(x))
        for x in (result if isinstance(result, tuple) else [result])
    ]


def reference(name: str) -> list[np.ndarray]:
    """NumPy's result in float64, since its float32 sums down a column are too inaccurate."""
    data = Data(*(x.astype(np.float64) if x.dtype == np.float32 else x for x in host_data()))
    return samples(JOBS[name](data), np.array)


def measure(name: str, data: Data, wait: Callable[[], None], to_numpy: Any, want: Any) -> Timing:
    times: list[float] = []
    while len(times) < 4 or (sum(times[1:]) < SECONDS_PER_JOB and len(times) <= MOST_RUNS):
        result = None
        wait()
        start = time.perf_counter()
        result = JOBS[name](data)
        wait()  # gparray evaluates all that is held, so the result is really computed.
        times.append(time.perf_counter() - start)
    errors = [abs(a - b).max() / abs(b).max() for a, b in zip(samples(result, to_numpy), want)]
    return Timing(1e3 * times[0], 1e3 * statistics.median(times[1:]), float(np.max(errors)))


def measure_all(references: dict[str, Any]) -> dict[str, dict[str, Timing]]:
    import cupy
    import torch

    libraries: dict[str, tuple[Any, ...]] = {
        "gparray": (lambda x: xp.asarray(x, device="cuda"), xp.synchronize, xp.to_numpy),
        "CuPy": (cupy.asarray, cupy.cuda.Device().synchronize, cupy.asnumpy),
        "PyTorch": (
            lambda x: torch.asarray(x, device="cuda"),
            torch.cuda.synchronize,
            lambda x: x.cpu().numpy(),
        ),
    }
    placed = {key: Data(*map(each[0], host_data())) for key, each in libraries.items()}
    timings: dict[str, dict[str, Timing]] = {name: {} for name in references}
    for name, want in references.items():
        for library, (_, wait, to_numpy) in libraries.items():
            try:
                timings[name][library] = measure(name, placed[library], wait, to_numpy, want)
            except Exception as error:
                if library == "gparray":
                    raise
                print(f"{library} fails: {error}", file=sys.stderr)
                timings[name][library] = Timing()
        print(name, *(each.cells()[0] for each in timings[name].values()), file=sys.stderr)
        cupy.get_default_memory_pool().free_all_blocks()
        torch.cuda.empty_cache()
    return timings


def print_table(timings: dict[str, dict[str, Timing]]) -> float:
    """Prints the timings, and returns the geometric mean of the speed-ups over PyTorch."""
    titles = [f"{library}, ms" for library in ("gparray", "CuPy", "PyTorch")]
    print_header("Job", *titles, "Over PyTorch", *(f"First call: {title}" for title in titles))
    gains = []
    for name, row in timings.items():
        warm, first = zip(*(each.cells() for each in row.values()))
        gain = row["PyTorch"].warm_ms / row["gparray"].warm_ms
        gains += [gain] if math.isfinite(gain) else []
        print_row(f"`{name}`", *warm, f"{gain:.1f}" if math.isfinite(gain) else "", *first)
    mean = statistics.geometric_mean(gains) if gains else math.nan
    print(f"\nGeometric mean over PyTorch: {mean:.2f}")
    return mean


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--targeted", action="store_true", help="skip the jobs without a target")
    names = list(TARGETED if parser.parse_args().targeted else JOBS)
    if os.environ.get("SCIPY_ARRAY_API") != "1":
        sys.exit("Set SCIPY_ARRAY_API=1 in the environment.")
    warnings.simplefilter("ignore", sklearn.exceptions.ConvergenceWarning)
    host_data()  # The workers inherit it, and are gone before CUDA starts.
    with ProcessPoolExecutor(8, multiprocessing.get_context("fork")) as pool:
        results = with_progress("NumPy's results", pool.map(reference, names), len(names))
        references = dict(zip(names, results))
    with tempfile.TemporaryDirectory() as cache_folder:
        os.environ["CUPY_CACHE_DIR"] = cache_folder
        with sklearn.config_context(array_api_dispatch=True):
            timings = measure_all(references)

    print(f"{describe_gpu()}, scikit-learn {sklearn.__version__}")
    mean = print_table({name: timings[name] for name in TARGETED})
    if others := {name: row for name, row in timings.items() if name in OTHERS}:
        print_table(others)
    slowest = max(
        timings[name]["gparray"].warm_ms / timings[name]["PyTorch"].warm_ms for name in TARGETED
    )
    finish(
        [
            (
                "every result agrees with NumPy's",
                all(row["gparray"].error <= TOLERANCE for row in timings.values()),
            ),
            (
                f"2.3 times PyTorch's speed as a geometric mean ({mean:.2f}; the aim is 3)",
                mean >= 2.3,
            ),
            (f"no job slower than PyTorch (at most {slowest:.2f} times its time)", slowest <= 1),
        ]
    )


if __name__ == "__main__":
    main()
