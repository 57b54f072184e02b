"""A Gaussian process's likelihood and its gradient on 4,096 points, beside PyTorch's autograd."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row

COUNT, FEATURES = 4096, 3
MOST_RATIO = 1.15


def covariance(ns: Any, logarithms: Any, distances: Any, identity: Any) -> Any:
    height, length, noise = ns.exp(logarithms)
    return height**2 * ns.exp(distances * (-0.5 / length**2)) + noise**2 * identity


def by_cholesky(ns: Any, k: Any, y: Any) -> Any:
    """PyTorch is told that the factor is triangular. NumPy's names offer no way to say so."""
    factor = ns.linalg.cholesky(k)
    solve = partial(ns.linalg.solve_triangular, upper=False) if ns is torch else ns.linalg.solve
    return 0.5 * ns.sum(solve(factor, y) ** 2) + ns.sum(ns.log(factor.diagonal()))


def by_slogdet(ns: Any, k: Any, y: Any) -> Any:
    return 0.5 * ns.sum(y * ns.linalg.solve(k, y)) + 0.5 * ns.linalg.slogdet(k)[1]


def loss(ns: Any, form: Callable[..., Any], logarithms: Any, *data: Any) -> Any:
    distances, identity, y = data
    k = covariance(ns, logarithms, distances, identity)
    return form(ns, k, y) / COUNT + 0.5 * math.log(2 * math.pi)


def median_seconds(call: Callable[[], object]) -> float:
    times = []
    for _ in range(7):
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def row(label: str, form: Callable[..., Any], dtype: torch.dtype) -> float:
    """Checks the two results against each other, prints the times, and returns their ratio."""
    points = torch.rand(COUNT, FEATURES, dtype=dtype, device="cuda")
    distances = ((points[:, None] - points) ** 2).sum(-1)
    y = torch.sin(6 * points).sum(-1, keepdim=True) + 0.3 * torch.randn_like(points[:, :1])
    data = (distances, torch.eye(COUNT, dtype=dtype, device="cuda"), y)
    logarithms = torch.tensor([0.0, -1.5, -0.7], dtype=dtype, device="cuda")
    arrays = [xp.asarray(each, copy=True) for each in (logarithms, *data)]
    logarithms.requires_grad_()
    both = xp.value_and_grad(partial(loss, xp, form))

    def ours() -> list[float]:
        value, gradient = both(*arrays)
        xp.evaluate(value, gradient)
        return [float(value), *gradient.tolist()]

    def theirs() -> list[float]:
        value = loss(torch, form, logarithms, *data)
        (gradient,) = torch.autograd.grad(value, logarithms)
        return [value.item(), *gradient.tolist()]

    tolerance = 1e-8 if dtype == torch.float64 else 2e-3
    np.testing.assert_allclose(ours(), theirs(), tolerance, tolerance)
    times = [median_seconds(call) for call in (ours, theirs)]
    ratio, name = times[0] / times[1], str(dtype).removeprefix("torch.")
    print_row(label, f"`{name}`", *(f"{each * 1e3:.1f}" for each in times), f"{ratio:.2f}")
    return ratio


def main() -> None:
    print(describe_gpu())
    torch.manual_seed(0)
    print_header("Likelihood from", "Dtype", "gparray, ms", "PyTorch", "Ratio")
    ratio = max(
        row("`cholesky`", by_cholesky, torch.float64),
        row("`cholesky`", by_cholesky, torch.float32),
        row("`solve` and `slogdet`", by_slogdet, torch.float64),
    )
    finish([(f"{ratio:.2f} times PyTorch's time, of at most {MOST_RATIO}", ratio <= MOST_RATIO)])


if __name__ == "__main__":
    main()
