"""The cost of a call and its evaluation on 1,024 elements, beside CuPy and PyTorch."""

import statistics
import timeit

import cupy
import torch

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row

SMALL_CALLS = ("ns.exp(x)", "x + y", "x * 0.5", "x < 1", "x += y")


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
        statement, result = (code, "x") if "+=" in code else (f"result = {code}", "result")
        samples: dict[object, list[float]] = {ns: [] for ns in operands}
        for _ in range(9):
            for ns, pair in operands.items():
                names = {"ns": ns, "pair": pair}
                timed = f"{statement}; ns.evaluate({result})" if ns is xp else statement
                samples[ns].append(timeit.timeit(timed, "x, y = pair", number=count, globals=names))
                xp.synchronize()
        times = [statistics.median(each) / count * 1e6 for each in samples.values()]
        ratios.append(times[0] / times[1])
        print_row(
            f"`{code.removeprefix('ns.')}`", *(f"{t:.1f}" for t in times), f"{ratios[-1]:.2f}"
        )
    worst = max(ratios)
    return [(f"a small call takes {worst:.2f} times CuPy's, of at most 2.5", worst <= 2.5)]


if __name__ == "__main__":
    print(describe_gpu())
    finish(small_call_targets())
