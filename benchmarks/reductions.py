"""Reductions of 1 GiB of float32, beside CuPy, PyTorch and a plain device copy."""

import itertools
import statistics
from functools import partial
from typing import Any

import cupy
import torch

import gparray as xp
from benchmarks.bandwidth import INPUT_BYTES, copy_rate, seconds
from benchmarks.calls import evaluated
from benchmarks.report import describe_gpu, finish, print_header, print_row

FUNCTIONS = ("sum", "max", "argmax", "var")
SHAPES = ((16384, 16384), (2**22, 64), (2**25, 8), (64, 2**22))
AXES = (None, 0, 1)
SUM_TOLERANCE = 2**-21


def reduce(name: str, axis: int | None, ns: Any, x: Any) -> Any:
    if ns is not torch:
        return getattr(ns, name)(x, axis=axis)
    options = {"correction": 0} if name == "var" else {}
    return getattr(torch, "amax" if name == "max" else name)(x, dim=axis, **options)


def peer_seconds(call: Any) -> float:
    """CuPy's or PyTorch's time. Some calls take most of a second, and those are timed once."""
    once = seconds(call, rounds=1, calls=1)
    return once if once > 0.01 else seconds(call, rounds=3)


def check_sum(
    got: torch.Tensor, exact: torch.Tensor, tensor: torch.Tensor, axis: int | None
) -> None:
    """A sum's error must be like that of pairwise summation in single precision.

    Terms of random sign cancel, so that error follows their norm, and not the sum itself.
    """
    norms = torch.linalg.vector_norm(tensor, dim=axis, dtype=torch.float64)
    worst = float(((got - exact).abs() / (norms + exact.abs())).max())
    if got.shape != exact.shape or not worst <= SUM_TOLERANCE:
        raise AssertionError(f"a sum of shape {got.shape} is off by {worst:.2g} of its terms' norm")


def shares(name: str, axis: int | None, tensor: torch.Tensor, ceiling: float) -> list[float]:
    """The shares of the copy rate that gparray, CuPy and PyTorch reach."""
    job = partial(reduce, name, axis)
    ours = partial(evaluated, job, xp, xp.asarray(tensor, copy=True))
    got = torch.from_dlpack(ours())
    exact = job(torch, tensor.double())
    if name == "sum":
        check_sum(got, exact, tensor, axis)
    else:
        torch.testing.assert_close(got, exact.to(got.dtype))
    peers = (partial(job, cupy, cupy.from_dlpack(tensor)), partial(job, torch, tensor))
    times = [seconds(ours), *map(peer_seconds, peers)]
    return [(INPUT_BYTES + got.nbytes) / time / ceiling for time in times]


def main() -> None:
    ceiling = max(copy_rate() for _ in range(3))
    print(f"{describe_gpu()}\nDevice copy: {ceiling / 1e9:,.0f} GB/s")
    print("Each cell: gparray / CuPy / PyTorch, in percent of the copy rate")
    print_header("Shape", "Axis", *(f"`{name}`" for name in FUNCTIONS))
    values, rows = torch.randn(INPUT_BYTES // 4, device="cuda"), []
    for shape, axis in itertools.product(SHAPES, AXES):
        row = [shares(name, axis, values.view(shape), ceiling) for name in FUNCTIONS]
        cells = (" / ".join(f"{100 * s:.{0 if s >= 0.1 else 1}f}" for s in each) for each in row)
        print_row(shape, "all" if axis is None else axis, *cells)
        rows += row
    for library, column in zip(("gparray", "CuPy", "PyTorch"), zip(*rows)):
        mean = statistics.geometric_mean(column)
        print(f"{library}: geometric mean {mean:.1%}, lowest {min(column):.1%}")
    ours = [each[0] for each in rows]
    finish(
        [
            ("geometric mean of at least 90%", statistics.geometric_mean(ours) >= 0.9),
            ("lowest share of at least 80%", min(ours) >= 0.8),
        ]
    )


if __name__ == "__main__":
    main()
