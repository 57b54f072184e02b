"""The GPU's worst errors in ulp.

Unary functions of float32 and the narrow floats are tried on every input, against PyTorch in
float64. Everything else is tried on samples and along branch cuts, against mpmath.
"""

import itertools
import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import torch

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row, with_progress
from tests import reference

SAMPLES = 6000
CHUNK = 2**27
EXHAUSTIVE = ("float8_e4m3fn", "float8_e5m2", "bfloat16", "float16", "float32")
SAMPLED = ("float32", "float64", "complex64", "complex128")
EXACT = [
    "ceil",
    "conj",
    "floor",
    "isfinite",
    "isinf",
    "isnan",
    "negative",
    "positive",
    "real",
    "round",
    "signbit",
    "trunc",
]
# In float32; any other unary function may be 4 ulp off.
BOUNDS = {"abs": 0, "sign": 0, "sqrt": 0.5, "reciprocal": 0.5, "square": 0.5}


def exact_result(name: str, x: torch.Tensor) -> torch.Tensor:
    if name == "sign":  # PyTorch's is 0 for NaN.
        return torch.where(x.isnan(), x, x.sign() + 0.0)
    return getattr(torch, name)(x).double()


def errors(got: torch.Tensor, want: torch.Tensor, dtype: str) -> torch.Tensor:
    """Each element's error in ulp.

    An overflow counts as the next value after the largest. A wrong NaN, or a zero of the wrong
    sign, is an infinite error.
    """
    info = xp.finfo(dtype)
    size = want.abs().clamp(info.smallest_normal, info.max)
    ulp = (size.view(torch.int64) >> 52 << 52).view(torch.float64) * info.eps
    overflow = info.max + 2.0 ** math.floor(math.log2(info.max)) * info.eps
    if dtype == "float8_e4m3fn":  # It overflows to NaN.
        got = torch.where(got.isnan() & ~want.isnan(), want.sign() * overflow, got)
    error = (got.clamp(-overflow, overflow) - want.clamp(-overflow, overflow)).abs() / ulp
    error[error.isnan()] = math.inf
    error[(want == 0) & (got.signbit() != want.signbit())] = math.inf
    error[got.isnan() & want.isnan()] = 0
    return error


def worst_over_all_inputs(name: str, dtype: str) -> float:
    bits = xp.finfo(dtype).bits
    worst = 0.0
    for start in range(-(2 ** (bits - 1)), 2 ** (bits - 1), CHUNK):
        patterns = torch.arange(start, start + min(CHUNK, 2**bits), device="cuda")
        x = patterns.to(getattr(torch, f"int{bits}")).view(getattr(torch, dtype))
        got = torch.from_dlpack(getattr(xp, name)(xp.asarray(x, copy=True))).double()
        # Widening may drop a NaN's sign.
        wide = x.double().copysign(patterns.double())
        worst = max(worst, errors(got, exact_result(name, wide), dtype).max().item())
    return worst


def worst_on_samples(name: str, dtype: str) -> float:
    return reference.worst_error(name, np.dtype(dtype), "cuda", SAMPLES)[0]


def main() -> None:
    print(describe_gpu())
    unary = [*reference.UNARY, *EXACT]
    exhaustive = list(itertools.product(unary, EXHAUSTIVE))
    results = itertools.starmap(worst_over_all_inputs, exhaustive)
    worst = dict(zip(exhaustive, with_progress("All inputs", results, len(exhaustive))))
    sampled = [
        (name, dtype)
        for name in reference.FUNCTIONS
        for dtype in SAMPLED
        if (name, dtype) not in worst and reference.accepts(name, np.dtype(dtype))
    ]
    with ProcessPoolExecutor(8, multiprocessing.get_context("spawn")) as pool:
        results = pool.map(worst_on_samples, *zip(*sampled))
        worst |= zip(sampled, with_progress("Samples", results, len(sampled)))

    columns = (*EXHAUSTIVE, *SAMPLED[1:])
    print_header("Function", *columns)
    for name in [*sorted(reference.UNARY), *sorted(reference.BINARY)]:
        row = (f"{worst[name, d]:.2f}" if (name, d) in worst else "" for d in columns)
        print_row(f"`{name}`", *row)
    inexact = [key for key in worst if key[0] in EXACT and worst[key]]
    beyond = [name for name in reference.UNARY if worst[name, "float32"] > BOUNDS.get(name, 4)]
    finish(
        [
            (f"{', '.join(EXACT)} are exact; exceptions: {inexact}", not inexact),
            (f"float32 unary functions are within their bounds; exceptions: {beyond}", not beyond),
        ]
    )


if __name__ == "__main__":
    main()
