"""Plain array code on 1 GiB of float32, beside PyTorch, torch.compile and jax.jit."""

import argparse
import itertools
import os
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

import torch

import gparray as xp
from benchmarks.calls import evaluated, gelu, softmax
from benchmarks.chart import draw_times
from benchmarks.report import describe_gpu, finish, print_header, print_row

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
import jax

SHAPE = (16384, 16384)
# PyTorch's names for what the jobs call.
TORCH = SimpleNamespace(
    tanh=torch.tanh, exp=torch.exp, max=torch.amax, sum=torch.sum, mean=torch.mean
)


def stencil(ns: Any, x: Any) -> Any:
    return 0.25 * (x[2:, 1:-1] + x[:-2, 1:-1] + x[1:-1, 2:] + x[1:-1, :-2]) - x[1:-1, 1:-1]


def kurtosis(ns: Any, x: Any) -> Any:
    d = x - ns.mean(x, axis=0)
    return ns.mean(d**4, axis=0) / ns.mean(d**2, axis=0) ** 2


def stencil_assigned(ns: Any, x: Any) -> Any:
    if ns is jax.numpy:
        return x.at[1:-1, 1:-1].set(stencil(ns, x))
    x[1:-1, 1:-1] = stencil(ns, x)
    return x


def stencil_added(ns: Any, x: Any) -> Any:
    if ns is jax.numpy:
        return x.at[1:-1, 1:-1].add(stencil(ns, x))
    x[1:-1, 1:-1] += stencil(ns, x)
    return x


class Job(NamedTuple):
    function: Callable[[Any, Any], Any]
    required: float  # Times PyTorch's speed.
    most_kernels: int
    is_iterated: bool = False  # Each call takes the last one's result.


JOBS = {
    "GELU": Job(gelu, 9, 1),
    "Stencil": Job(stencil, 5, 1),
    "Softmax": Job(softmax, 2, 1),
    "Kurtosis": Job(kurtosis, 3, 2),
    "Stencil, assigned back": Job(stencil_assigned, 3, 2, is_iterated=True),
    "Stencil, added back": Job(stencil_added, 3, 2, is_iterated=True),
}


def wait(result: Any) -> None:
    jax.block_until_ready(result)
    torch.cuda.synchronize()


def timed(call: Callable[[Any], Any], x: Any, is_iterated: bool, calls: int) -> Iterator[float]:
    """Yields the first call's seconds, and then the seconds per call for each further round."""
    for count in itertools.chain([1], itertools.repeat(calls)):
        wait(x)
        start = time.perf_counter()
        for _ in range(count):
            result = call(x)
            x = result if is_iterated else x
        wait(result)
        yield (time.perf_counter() - start) / count


def measure(job: Job, tensor: torch.Tensor, calls: int, rounds: int) -> list[tuple[float, float]]:
    """The first and the median time of gparray, PyTorch, torch.compile and jax.jit, in turns."""
    eager = partial(job.function, TORCH)
    jitted = jax.jit(partial(job.function, jax.numpy), donate_argnums=[0] * job.is_iterated)
    libraries = [
        (partial(evaluated, job.function, xp), partial(xp.asarray, copy=True)),
        (eager, torch.clone),
        (torch.compile(lambda x: eager(x), dynamic=False), torch.clone),
        (jitted, lambda x: jax.numpy.array(jax.numpy.from_dlpack(x))),
    ]
    timers = [timed(call, copy(tensor), job.is_iterated, calls) for call, copy in libraries]
    times = [[next(timer) for timer in timers] for _ in range(1 + rounds)]
    torch.compiler.reset()
    return [(first, statistics.median(later)) for first, *later in zip(*times)]


def checked_kernels(job: Job, tensor: torch.Tensor) -> list[Any]:
    """Checks gparray's result against PyTorch's, and returns the kernels that it ran."""
    x = xp.asarray(tensor, copy=True)
    with xp.profile() as profile:
        result = evaluated(job.function, xp, x)
    wanted = job.function(TORCH, tensor.clone())
    torch.testing.assert_close(torch.from_dlpack(result), wanted, rtol=1e-4, atol=1e-6)
    return profile.kernels


def large_targets(chart: Path | None) -> list[tuple[str, bool]]:
    peers = ("PyTorch", "torch.compile", "jax.jit")
    print_header("Job", "Kernels", "gparray, ms", *peers, "Over PyTorch", "First calls, s")
    tensor, targets = torch.randn(SHAPE, device="cuda"), []
    drawn = {}
    for label, job in JOBS.items():
        firsts, times = zip(*measure(job, tensor, calls=10, rounds=5))
        kernels, gain = checked_kernels(job, tensor), times[1] / times[0]
        compiled = " / ".join(f"{firsts[each]:.1f}" for each in (0, 2, 3))
        print_row(label, len(kernels), *(f"{t * 1e3:.2f}" for t in times), f"{gain:.1f}", compiled)
        is_met = gain >= job.required and len(kernels) <= job.most_kernels
        targets.append((f"{label}: {gain:.1f} times PyTorch, of at least {job.required}", is_met))
        if not job.is_iterated:
            drawn[label] = times
        if job.function is kurtosis:
            written = sum(kernel.bytes_written for kernel in kernels)
            targets.append((f"{label} writes {written:,} bytes", written < tensor.numel()))
    if chart:
        title = f"Plain array code on 1 GiB of float32, {torch.cuda.get_device_name()}"
        draw_times(chart, title, ("gparray", *peers), drawn)
    return targets


def small_targets() -> list[tuple[str, bool]]:
    print_header("1,024 elements", "gparray, µs", "PyTorch", "torch.compile", "jax.jit")
    tensor = torch.randn(1024, device="cuda")
    times = [time * 1e6 for _, time in measure(JOBS["GELU"], tensor, calls=1000, rounds=9)]
    print_row("GELU", *(f"{each:.0f}" for each in times))
    return [
        (f"a small GELU takes {times[0]:.0f} µs, of at most {times[1]:.0f}", times[0] <= times[1])
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--chart", type=Path, help="an SVG file for a chart of the times")
    chart = parser.parse_args().chart
    print(f"{describe_gpu()}, JAX {jax.__version__}")
    finish(large_targets(chart) + small_targets())
