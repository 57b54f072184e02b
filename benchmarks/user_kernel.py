"""A user's kernel between two elementwise calls and a sum, on 1 GiB, beside CuPy and a copy."""

from functools import partial
from typing import Any

import cupy

import gparray as xp
from benchmarks.bandwidth import INPUT_BYTES, copy_rate, seconds
from benchmarks.calls import evaluated
from benchmarks.report import describe_gpu, finish, print_header, print_row

HUBER = (
    "T error, T delta",
    "T loss",
    "T size = fabs(error); loss = size <= delta ? size * size / 2 : delta * (size - delta / 2)",
    "huber",
)
TARGET = 0.9


def total_loss(ns: Any, huber: Any, x: Any) -> Any:
    return ns.sum(3 * huber(x - 0.5, 0.25))


def main() -> None:
    x = xp.linspace(0, 1, INPUT_BYTES // 4, dtype=xp.float32, device="cuda")
    xp.evaluate(x)
    ours = partial(evaluated, total_loss, xp, xp.ElementwiseKernel(*HUBER), x)
    theirs = partial(total_loss, cupy, cupy.ElementwiseKernel(*HUBER), cupy.from_dlpack(x.copy()))
    with xp.profile() as profile:
        total = float(ours())
    rate = copy_rate()
    times = {"gparray": seconds(ours), "CuPy": seconds(theirs, rounds=3)}
    shares = {name: INPUT_BYTES / time / rate for name, time in times.items()}

    print(describe_gpu())
    print_header("`sum(3 * huber(x - 0.5, 0.25))`", "Time, ms", "Share of the copy rate")
    for name, time in times.items():
        print_row(name, f"{1000 * time:.2f}", f"{shares[name]:.0%}")
    finish(
        [
            ("the sum agrees with CuPy's", abs(total / float(theirs()) - 1) < 1e-4),
            ("it is one kernel", len(profile.kernels) == 1),
            (f"it reads at {TARGET:.0%} of the copy rate", shares["gparray"] >= TARGET),
        ]
    )


if __name__ == "__main__":
    main()
