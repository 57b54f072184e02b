"""Time and memory at ten times the other benchmarks' size."""

from collections.abc import Callable
from functools import partial

import gparray as xp
from benchmarks.bandwidth import seconds
from benchmarks.report import describe_gpu, finish, print_header, print_row

ROWS, COLUMNS, FACTOR = 16384, 16384, 10
MOST_GROWTH = 1.25 * FACTOR


def softmax(x: xp.Array) -> xp.Array:
    powers = xp.exp(x - xp.max(x, axis=1, keepdims=True))
    return powers / xp.sum(powers, axis=1, keepdims=True)


JOBS: dict[str, Callable[[xp.Array], xp.Array]] = {
    "`tanh(x) * x + 1`": lambda x: xp.tanh(x) * x + 1,
    "`x.T.copy()`": lambda x: x.T.copy(),
    "Softmax of rows": softmax,
    "`var(x, axis=0)`": lambda x: xp.var(x, axis=0),
    "`cumsum(x)`": xp.cumsum,
    "`x[x > 1]`": lambda x: x[x > 1],
    "`x[order]`": lambda x: x[xp.argsort(x[:, 0])],
    "`concat([x, x])`": lambda x: xp.concat([x, x]),
    "`sort(x, axis=None)`": lambda x: xp.sort(x, axis=None),
    "`x @ x[:64].T`": lambda x: x @ x[:64].T,
    "`fft.rfft(x)`": xp.fft.rfft,
}


def evaluated(job: Callable[[xp.Array], xp.Array], x: xp.Array) -> xp.Array:
    result = job(x)
    xp.evaluate(result)
    return result


def measure(job: Callable[[xp.Array], xp.Array], x: xp.Array) -> tuple[float, int]:
    """The seconds, and the bytes by which one call makes the pool grow."""
    xp.release_memory()
    before = xp.memory_info()
    evaluated(job, x)
    after = xp.memory_info()
    growth = after.used + after.cached - before.used - before.cached
    return seconds(partial(evaluated, job, x), rounds=3, calls=1), growth


if __name__ == "__main__":
    print(describe_gpu())
    rng = xp.random.default_rng(0)
    inputs = [rng.standard_normal((n * ROWS, COLUMNS), xp.float32) for n in (1, FACTOR)]
    xp.evaluate(*inputs)
    print_header("Job", "1 GiB, ms", "10 GiB, ms", "Growth of time", "Growth of memory")
    targets = []
    for label, job in JOBS.items():
        (small, few), (large, many) = (measure(job, x) for x in inputs)
        growths = large / small, many / max(few, 1)
        print_row(label, f"{small * 1e3:.2f}", f"{large * 1e3:.2f}", *(f"{g:.1f}" for g in growths))
        text = f"{label} grows {max(growths):.1f} times, of at most {MOST_GROWTH}"
        targets.append((text, max(growths) <= MOST_GROWTH))
    finish(targets)
