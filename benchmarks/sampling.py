"""Random numbers: a Monte Carlo estimate, and plain draws, beside PyTorch and CuPy.

With ``--all`` it times every distribution, which takes longer because more kernels are compiled.
"""

import math
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy
import torch
from scipy import stats

import gparray as xp
from benchmarks.bandwidth import seconds
from benchmarks.calls import evaluated, pool_growth
from benchmarks.report import describe_gpu, finish, print_header, print_row

COUNT = 2**28
REQUIRED_GAIN, AIMED_GAIN = 5, 10
OURS, CUPYS = xp.random.default_rng(0), cupy.random.default_rng(0)
SHAPED_COUNT, SLOWEST_RATIO = 2**24, 1.25
# The first lot reach each rejection loop and each of its algorithms.
DISTRIBUTIONS: list[tuple[Any, ...]] = [
    *(("gamma", 2.5), ("gamma", 0.5), ("beta", 2, 5), ("poisson", 4), ("poisson", 100)),
    *(("binomial", 20, 0.3), ("binomial", 1000, 0.3), ("geometric", 0.2), ("zipf", 2)),
    *(("hypergeometric", 50, 40, 10), ("hypergeometric", 500, 400, 300), ("vonmises", 0, 4)),
    *(("logseries", 0.6), ("standard_t", 5), ("laplace", 0, 1)),
]
FURTHER_DISTRIBUTIONS: list[tuple[Any, ...]] = [
    *(("chisquare", 3), ("f", 5, 9), ("noncentral_chisquare", 3, 2), ("noncentral_f", 5, 9, 2)),
    *(("negative_binomial", 5, 0.2), ("standard_cauchy",), ("logistic", 0, 1), ("gumbel", 0, 1)),
    *(("rayleigh", 1), ("pareto", 3), ("power", 3), ("weibull", 3), ("triangular", 0, 1, 3)),
    ("wald", 2, 3),
]


def estimate(ns: Any, draw: Callable[[], Any]) -> Any:
    z = draw()
    g = 100 * ns.exp(0.03 + 0.2 * z) - 105
    result = ns.mean(ns.where(g > 0, g, 0.0))
    if ns is xp:
        xp.evaluate(result)
    return result


def estimates(dtype: str) -> list[Callable[[], Any]]:
    return [
        partial(estimate, xp, partial(OURS.standard_normal, COUNT, dtype)),
        partial(
            estimate, torch, partial(torch.randn, COUNT, dtype=getattr(torch, dtype), device="cuda")
        ),
        partial(estimate, cupy, partial(CUPYS.standard_normal, COUNT, dtype)),
    ]


def checked_seconds(call: Callable[[], Any], calls: int = 10) -> float:
    """Wall-clock seconds from a draw to its estimate, which is checked against the exact mean."""
    lower = (math.log(100 / 105) + 0.03) / 0.2
    exact = 100 * math.exp(0.05) * stats.norm.cdf(lower + 0.2) - 105 * stats.norm.cdf(lower)
    start = time.perf_counter()
    results = [float(call()) for _ in range(calls)]
    elapsed = time.perf_counter() - start
    # Six standard errors.
    assert all(abs(each - exact) < 6 * 14 / math.sqrt(COUNT) for each in results), (results, exact)
    return elapsed / calls


def estimate_targets() -> list[tuple[str, bool]]:
    print_header("Estimate", "Timed by", "gparray, ms", "PyTorch", "CuPy", "Over PyTorch")
    targets = []
    for dtype in ("float32", "float64"):
        calls = estimates(dtype)
        for clock, timer in (("Host", checked_seconds), ("Device", partial(seconds, rounds=1))):
            rounds = [[timer(call) for call in calls] for _ in range(8)]
            times = list(map(statistics.median, zip(*rounds[1:])))
            gain = times[1] / times[0]
            print_row(f"`{dtype}`", clock, *(f"{t * 1e3:.2f}" for t in times), f"{gain:.1f}")
            if dtype == "float32":
                text = f"{clock}: {gain:.1f} times PyTorch, of at least {REQUIRED_GAIN}"
                targets.append((f"{text} (the aim is {AIMED_GAIN})", gain >= REQUIRED_GAIN))
        taken = pool_growth(calls[0])
        targets.append((f"the {dtype} estimate allocates {taken:,} bytes", taken < COUNT // 100))
    return targets


def print_draws() -> None:
    print_header("Stored samples", "gparray, ms", "PyTorch", "CuPy")
    rows: dict[str, list[Callable[[], object]]] = {}
    for method, torchs, cupys in [
        ("random", torch.Tensor.uniform_, CUPYS.random),
        ("standard_normal", torch.Tensor.normal_, CUPYS.standard_normal),
        ("exponential", torch.Tensor.exponential_, CUPYS.standard_exponential),
    ]:
        for dtype in ("float32", "float64"):
            empty = partial(torch.empty, COUNT, dtype=getattr(torch, dtype), device="cuda")
            rows[f"`{method}`, `{dtype}`"] = [
                partial(evaluated, partial(getattr(OURS, method), size=COUNT, dtype=dtype)),
                lambda fill=torchs, empty=empty: fill(empty()),
                partial(cupys, COUNT, dtype),
            ]
    rows["`integers(1000)`"] = [
        partial(evaluated, partial(OURS.integers, 1000, size=COUNT)),
        partial(torch.randint, 1000, (COUNT,), device="cuda"),
        partial(CUPYS.integers, 1000, size=COUNT),
    ]
    rows["`permutation(2**24)`"] = [
        partial(evaluated, OURS.permutation, 2**24),
        partial(torch.randperm, 2**24, device="cuda"),
        partial(cupy.random.permutation, 2**24),
    ]
    for label, calls in rows.items():
        print_row(label, *(f"{seconds(call, rounds=5, calls=3) * 1e3:.2f}" for call in calls))


def distribution_targets(distributions: list[tuple[Any, ...]]) -> list[tuple[str, bool]]:
    """Compares with CuPy's ``Generator``, or with its function where that lacks the method."""
    print_header("2^24 stored samples", "gparray, ms", "CuPy", "Ratio")
    ratios = {}
    for name, *parameters in distributions:
        ours = partial(getattr(OURS, name), *parameters, size=SHAPED_COUNT)
        owner = CUPYS if hasattr(CUPYS, name) else cupy.random
        theirs = partial(getattr(owner, name), *parameters, size=SHAPED_COUNT)
        times = [seconds(call, rounds=3, calls=3) for call in (partial(evaluated, ours), theirs)]
        label = f"`{name}({', '.join(map(str, parameters))})`"
        ratios[label] = times[0] / times[1]
        print_row(label, *(f"{t * 1e3:.2f}" for t in times), f"{ratios[label]:.2f}")
    slowest = max(ratios, key=ratios.__getitem__)
    text = f"{slowest} takes {ratios[slowest]:.2f} times CuPy's time, of at most {SLOWEST_RATIO}"
    return [(text, ratios[slowest] <= SLOWEST_RATIO)]


if __name__ == "__main__":
    print(describe_gpu())
    targets = estimate_targets()
    print_draws()
    further = FURTHER_DISTRIBUTIONS if "--all" in sys.argv else []
    finish(targets + distribution_targets(DISTRIBUTIONS + further))
