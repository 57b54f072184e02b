"""Elementwise speed on 1 GiB inputs, beside CuPy, PyTorch and a plain device copy."""

import math
import statistics
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import torch

import gparray as xp
from benchmarks.calls import evaluated
from benchmarks.report import describe_gpu, finish, print_header, print_row

INPUT_BYTES = 2**30
COLUMNS = 16384
FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)

# A function that takes a namespace, and then arrays.
Job = Callable[..., Any]


def reverse_rows(ns: Any, x: Any) -> Any:
    """PyTorch has no negative strides, so it must copy."""
    return torch.flip(x, (1,)) if ns is torch else x[:, ::-1]


# Each job, the shapes of its operands after x, and the share of the copy rate that it must reach.
STRIDED: dict[str, tuple[Job, list[tuple[int, ...]], float]] = {
    "exp(x.T)": (lambda ns, x: ns.exp(x.T), [], 0.90),
    "exp(x[:, 1:-1])": (lambda ns, x: ns.exp(x[:, 1:-1]), [], 0.90),
    "exp(x[::2, ::-1].T)": (lambda ns, x: ns.exp(reverse_rows(ns, x[::2]).T), [], 0.90),
    "x - row": (lambda ns, x, row: x - row, [(COLUMNS,)], 0.90),
    "x - column": (lambda ns, x, column: x - column, [(COLUMNS, 1)], 0.90),
    "x + x.T": (lambda ns, x: x + x.T, [], 0.75),
    "reshape(x.T, (-1,))": (lambda ns, x: ns.reshape(x.T, (-1,)), [], 0.75),
}


def seconds(call: Callable[[], object], rounds: int = 7, calls: int = 5) -> float:
    """The median time of a call, between events on the stream that all three libraries use."""
    times = []
    for _ in range(rounds):
        start, end = cupy.cuda.Event(), cupy.cuda.Event()
        results = [call()]  # Keeps the device busy while the timed calls are queued.
        start.record()
        results += [call() for _ in range(calls)]
        end.record()
        end.synchronize()
        times.append(cupy.cuda.get_elapsed_time(start, end) / 1000 / calls)
        del results
    return statistics.median(times)


def copy_rate() -> float:
    source = torch.rand(INPUT_BYTES // 4, device="cuda")
    target = torch.empty_like(source)
    runtime = cupy.cuda.runtime
    arguments = (target.data_ptr(), source.data_ptr(), INPUT_BYTES, runtime.memcpyDeviceToDevice, 0)
    return 2 * INPUT_BYTES / seconds(partial(runtime.memcpyAsync, *arguments))


def our_seconds(job: Job, *tensors: torch.Tensor) -> float:
    """gparray's time for the job, after checking its result against PyTorch's."""
    call = partial(evaluated, job, xp, *(xp.asarray(tensor, copy=True) for tensor in tensors))
    torch.testing.assert_close(torch.from_dlpack(call()), job(torch, *tensors), equal_nan=True)
    return seconds(call)


def compare(job: Job, nbytes: int, ceiling: float, *tensors: torch.Tensor) -> list[float]:
    """Shares of the copy rate: gparray's, CuPy's and PyTorch's."""
    times = [
        our_seconds(job, *tensors),
        seconds(partial(job, cupy, *map(cupy.from_dlpack, tensors)), rounds=3),
        seconds(partial(job, torch, *tensors), rounds=3),
    ]
    return [nbytes / time / ceiling for time in times]


def cells(nbytes: int, shares: list[float], ceiling: float) -> list[str]:
    rate = f"{shares[0] * ceiling / 1e9:,.0f}"
    return [f"{nbytes / 2**30:.2f}", rate, *(f"{share:.1%}" for share in shares)]


def random_input(name: str, dtype: torch.dtype) -> torch.Tensor:
    count = INPUT_BYTES // dtype.itemsize
    if not dtype.is_floating_point:
        return torch.randint(-128, 128, (count,), dtype=dtype, device="cuda")
    values = torch.randn(count, dtype=dtype, device="cuda")
    return values.abs() if name in ("log", "sqrt") else values


def unary_targets(ceiling: float) -> list[tuple[str, bool]]:
    print_header("Work", "GiB", "GB/s", "gparray", "CuPy", "PyTorch", "Half zeros: time")
    work = [(name, d) for name in ("exp", "log", "sin", "tanh", "sqrt", "abs") for d in FLOATS]
    ours, slowdowns = [], []
    for name, dtype in [*work, ("abs", torch.int8)]:

        def job(ns: Any, x: Any, name: str = name) -> Any:
            return getattr(ns, name)(x)

        x, nbytes = random_input(name, dtype), 2 * INPUT_BYTES
        shares = compare(job, nbytes, ceiling, x)
        x.masked_fill_(torch.rand(len(x), device="cuda") < 0.5, 0)
        ours.append(shares[0])
        slowdowns.append(our_seconds(job, x) / (nbytes / shares[0] / ceiling) - 1)
        label = f"`{name}` {str(dtype).removeprefix('torch.')}"
        print_row(label, *cells(nbytes, shares, ceiling), f"{slowdowns[-1]:+.1%}")
    mean = statistics.geometric_mean(ours)
    return [
        (f"geometric mean {mean:.1%}, of at least 95%", mean >= 0.95),
        (f"lowest share {min(ours):.1%}, of at least 88%", min(ours) >= 0.88),
        (f"half zeros take {max(slowdowns):+.1%}, of at most +10%", max(slowdowns) <= 0.1),
    ]


def strided_targets(ceiling: float) -> list[tuple[str, bool]]:
    print_header("Work, float32", "GiB", "GB/s", "gparray", "CuPy", "PyTorch")
    x = torch.randn(COLUMNS, COLUMNS, device="cuda")
    targets = []
    for label, (job, shapes, required) in STRIDED.items():
        others = [torch.randn(shape, device="cuda") for shape in shapes]
        # The result, and as much again for each time that x appears as an operand.
        passes = 3 if label == "x + x.T" else 2
        nbytes = 4 * (passes * job(torch, x, *others).numel() + sum(map(math.prod, shapes)))
        shares = compare(job, nbytes, ceiling, x, *others)
        print_row(f"`{label}`", *cells(nbytes, shares, ceiling))
        targets.append(
            (f"{label} {shares[0]:.1%}, of at least {required:.0%}", shares[0] >= required)
        )
    return targets


def main() -> None:
    ceiling = max(copy_rate() for _ in range(3))
    print(f"{describe_gpu()}\nDevice copy: {ceiling / 1e9:,.0f} GB/s")
    finish(unary_targets(ceiling) + strided_targets(ceiling))


if __name__ == "__main__":
    main()
