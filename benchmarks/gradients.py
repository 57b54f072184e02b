"""Backward passes on 1 GiB of float32, beside PyTorch's autograd and a plain device copy."""

import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch

import gparray as xp
from benchmarks.bandwidth import INPUT_BYTES, copy_rate, seconds
from benchmarks.calls import elementwise_functions, evaluated, gelu
from benchmarks.report import describe_gpu, finish, print_header, print_row

COUNT = INPUT_BYTES // 4
# For the summed GELU: the elements, the calls in a round, and the least gain over PyTorch.
GELU_CASES = [(COUNT, 5, 5), (1024, 100, 2)]
LEAST_SHARE = 0.88
# psi is left out, since its derivative is a library call and not one fused kernel, and cbrt,
# which PyTorch lacks.
UNARY = [
    name
    for name, record in elementwise_functions(xp, xp.special).items()
    if record.arity == 1 and record.derivative and name not in ("psi", "cbrt")
]
# Other functions take normal samples.
DOMAINS = {
    **dict.fromkeys(["acos", "asin", "atanh", "erfinv"], (-0.99, 0.99)),
    **dict.fromkeys(["logit", "ndtri"], (0.01, 0.99)),
    **dict.fromkeys(["entr", "gammaln", "log", "log1p", "log2", "log10"], (0.01, 10)),
    **dict.fromkeys(["rsqrt", "sqrt"], (0.01, 10)),
    "acosh": (1.01, 10),
}


def sample(name: str, count: int = COUNT) -> torch.Tensor:
    x = torch.empty(count, device="cuda")
    return x.uniform_(*DOMAINS[name]) if name in DOMAINS else x.normal_()


def checked_traffic(call: Callable[[], xp.Array], wanted: torch.Tensor) -> tuple[int, int]:
    """Checks the result against PyTorch's, and returns the call's kernel count and bytes moved."""
    with xp.profile() as profile:
        result = call()
    torch.testing.assert_close(torch.from_dlpack(result), wanted, rtol=1e-4, atol=1e-4)
    return len(profile.kernels), sum(k.bytes_read + k.bytes_written for k in profile.kernels)


def unary_row(name: str, g: torch.Tensor, ceiling: float) -> tuple[int, float]:
    """Prints a function's figures, and gives its pullback's kernels and share of the copy rate."""
    function = getattr(xp, name, None) or getattr(xp.special, name)
    tensor = sample(name).requires_grad_()
    x = xp.asarray(tensor.detach(), copy=True)
    traced = (getattr(torch, name, None) or getattr(torch.special, name))(tensor)
    theirs = partial(torch.autograd.grad, traced, tensor, retain_graph=True)

    y, pullback = xp.vjp(function, x)
    xp.evaluate(y)
    backward = partial(evaluated, lambda g: pullback(g)[0], xp.asarray(g, copy=True))
    kernels, nbytes = checked_traffic(backward, *theirs(g))
    our_time, their_time = seconds(backward, rounds=5), seconds(partial(theirs, g), rounds=3)

    share = nbytes / our_time / ceiling
    times = (f"{each * 1e3:.2f}" for each in (our_time, their_time))
    print_row(f"`{name}`", kernels, f"{nbytes / 2**30:.0f}", f"{share:.1%}", *times)
    return kernels, share


def unary_targets(ceiling: float) -> list[tuple[str, bool]]:
    print_header("Pullback", "Kernels", "GiB", "Share", "gparray, ms", "PyTorch")
    g = torch.randn(COUNT, device="cuda")
    kernels, shares = zip(*(unary_row(name, g, ceiling) for name in UNARY))
    lowest = f"{min(shares):.1%} for {UNARY[shares.index(min(shares))]}"
    return [
        (f"at most {max(kernels)} kernels for each of {len(UNARY)}, of 1", max(kernels) == 1),
        (f"lowest share {lowest}, of at least {LEAST_SHARE:.0%}", min(shares) >= LEAST_SHARE),
    ]


def summed_gelu(ns: Any, x: Any) -> Any:
    return ns.sum(gelu(ns, x))


def clock_seconds(call: Callable[[], object], calls: int) -> float:
    """The median of seven rounds. Each call waits for the device, so tracing is not hidden."""
    times = []
    for _ in range(7):
        start = time.perf_counter()
        for _ in range(calls):
            result = call()
            torch.cuda.synchronize()
        times.append((time.perf_counter() - start) / calls)
        del result
    return statistics.median(times)


def gelu_row(count: int, calls: int) -> float:
    tensor = sample("gelu", count).requires_grad_()
    gradient = xp.grad(partial(summed_gelu, xp))
    ours = partial(evaluated, gradient, xp.asarray(tensor.detach(), copy=True))

    def theirs() -> torch.Tensor:
        return torch.autograd.grad(summed_gelu(torch, tensor), tensor)[0]

    kernels, _ = checked_traffic(ours, theirs())
    times = [clock_seconds(call, calls) for call in (ours, theirs)]
    gain = times[1] / times[0]
    print_row(f"{count:,}", kernels, *(f"{each * 1e3:.2f}" for each in times), f"{gain:.1f}")
    return gain


def gelu_targets() -> list[tuple[str, bool]]:
    print_header("Summed GELU, elements", "Kernels", "gparray, ms", "PyTorch", "Over PyTorch")
    gains = [(count, gelu_row(count, calls), least) for count, calls, least in GELU_CASES]
    return [
        (f"GELU of {count:,}: {gain:.2f} times PyTorch, of at least {least}", gain >= least)
        for count, gain, least in gains
    ]


def main() -> None:
    ceiling = max(copy_rate() for _ in range(3))
    print(f"{describe_gpu()}\nDevice copy: {ceiling / 1e9:,.0f} GB/s")
    finish(gelu_targets() + unary_targets(ceiling))


if __name__ == "__main__":
    main()
