"""Unary functions on the cpu device, beside NumPy."""

import platform
import timeit
from functools import partial

import numpy as np

import gparray as xp
from benchmarks.report import finish, print_header, print_row
from gparray._ops.elementwise import BY_NAME

COUNT = 10**7
DTYPES = ("float32", "float64")


def evaluated(name: str, x: xp.Array) -> xp.Array:
    result = getattr(xp, name)(x)
    xp.evaluate(result)
    return result


def ratio(name: str, host: np.ndarray) -> float:
    """Of the best times in alternating rounds."""
    calls = [partial(evaluated, name, xp.asarray(host, device="cpu", copy=True))]
    calls.append(partial(getattr(np, name), host))
    ours, theirs = np.min([[timeit.timeit(call, number=1) for call in calls] for _ in range(9)], 0)
    return float(ours / theirs)


def main() -> None:
    print(f"{platform.machine()}, NumPy {np.__version__}")
    print_header("Time over NumPy's", *DTYPES)
    unary = [name for name, record in BY_NAME.items() if record.arity == 1]
    names = [name for name in unary if name in xp.__all__ and hasattr(np, name)]
    values = np.random.default_rng().uniform(0.01, 0.99, COUNT)
    ratios = {}
    for name in sorted({*names} - {"astype", "bitwise_invert"}):
        domain = values + 1 if name == "acosh" else values
        row = {f"{name} {dtype}": ratio(name, domain.astype(dtype)) for dtype in DTYPES}
        print_row(f"`{name}`", *(f"{each:.2f}" for each in row.values()))
        ratios |= row
    worst = max(ratios, key=ratios.__getitem__)
    print(f"\nMedian: {np.median(list(ratios.values())):.2f}")
    finish([(f"{worst} takes {ratios[worst]:.2f} times, of at most 1.25", ratios[worst] <= 1.25)])


if __name__ == "__main__":
    main()
