"""Unary functions on the cpu device, beside NumPy."""

import platform
import timeit
from functools import partial

import numpy as np

import gparray as xp
from benchmarks.calls import evaluated
from benchmarks.report import print_header, print_spread
from gparray._ops.elementwise import BY_NAME

COUNT = 10**7
# The quickest calls take 0.1 ms, and the best of a few of those is mostly noise.
LEAST_ROUNDS, LEAST_SECONDS = 5, 0.2
DTYPES = ("int32", "float16", "float32", "float64", "complex128")


def ratio(name: str, host: np.ndarray) -> float:
    """gparray's best time divided by NumPy's, from alternating rounds."""
    calls = [partial(evaluated, getattr(xp, name), xp.asarray(host, device="cpu", copy=True))]
    calls.append(partial(getattr(np, name), host))
    rounds: list[list[float]] = []
    while len(rounds) < LEAST_ROUNDS or np.sum(rounds) < LEAST_SECONDS:
        rounds.append([timeit.timeit(call, number=1) for call in calls])
    ours, theirs = np.min(rounds, 0)
    return float(ours / theirs)


def random_input(name: str, dtype: str) -> np.ndarray:
    generator = np.random.default_rng()
    if dtype == "int32":
        return generator.integers(-1000, 1000, COUNT, np.int32)
    values = generator.uniform(0.01, 0.99, 2 * COUNT) + (name == "acosh")
    return values.view(dtype) if dtype == "complex128" else values[:COUNT].astype(dtype)


@np.errstate(all="ignore")
def is_comparable(name: str, dtype: str) -> bool:
    """Whether both libraries have the function, and give the same dtype."""
    sample = np.ones(1, dtype)
    try:
        return getattr(xp, name)(sample).dtype == getattr(np, name)(sample).dtype
    except (AttributeError, TypeError):
        return False


def main() -> None:
    print(f"{platform.machine()}, NumPy {np.__version__}")
    print_header("Time over NumPy's", "Functions", "Median", "Slowest three")
    unary = [name for name, record in BY_NAME.items() if record.arity == 1]
    for dtype in DTYPES:
        names = [name for name in unary if is_comparable(name, dtype)]
        ratios = {name: ratio(name, random_input(name, dtype)) for name in names}
        print_spread(dtype, ratios, ".2f")


if __name__ == "__main__":
    main()
