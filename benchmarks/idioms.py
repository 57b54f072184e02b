"""The idioms of simulations, which shift, pad, mask and bin their data, beside CuPy."""

import statistics
from collections.abc import Callable
from functools import partial
from types import SimpleNamespace
from typing import Any

import cupy

import gparray as xp
from benchmarks.bandwidth import copy_rate, seconds
from benchmarks.report import describe_gpu, finish, print_header, print_row

SIDE, SIZE, BINS = 8192, 2**26, 4096
LEAST_MEAN_GAIN = 3
LEAST_COPY_SHARE = 0.75
# A call that takes longer than this is timed only once.
SLOW_SECONDS = 0.02
# These are shares of the largest result. CuPy adds float32 atomically, in any order. Integers
# below 20,000 must be equal, and a histogram's counts may follow the rounding of its edges.
FLOAT_TOLERANCE, INTEGER_TOLERANCE = 1e-3, 5e-5

# A function that takes a namespace, and the inputs in that namespace as attributes.
Job = Callable[[Any, Any], Any]


def make_inputs() -> dict[str, Any]:
    cupy.random.seed(0)
    uniform, normal = (partial(f, dtype="float32") for f in (cupy.random.rand, cupy.random.randn))
    below = partial(cupy.random.randint, 0, dtype="int64")
    return {
        "x": uniform(SIDE, SIDE),
        "updated": uniform(SIDE, SIDE),
        "v": normal(SIZE),
        "doubles": cupy.random.randn(SIZE),
        "gappy": cupy.maximum(normal(SIZE), 0),
        "taps": normal(64),
        "k": below(BINS, SIZE),
        "many": below(2**20, SIZE),
        "equal": cupy.full(SIZE // 16, BINS - 1),
        "different": cupy.argsort(uniform(SIZE // 4)),
        "tiny": normal(2**21, 3, 3) + 9 * cupy.eye(3, dtype="float32"),
    }


def laplacian(ns: Any, a: Any) -> Any:
    x = a.x
    return ns.roll(x, 1, 0) + ns.roll(x, -1, 0) + ns.roll(x, 1, 1) + ns.roll(x, -1, 1) - 4 * x


def padded_stencil(ns: Any, a: Any) -> Any:
    p = ns.pad(a.x, 1, mode="edge")
    return p[:-2, 1:-1] + p[2:, 1:-1] + p[1:-1, :-2] + p[1:-1, 2:] - 4 * p[1:-1, 1:-1]


def masked_update(ns: Any, a: Any) -> Any:
    x = a.updated
    m = x > 0.5
    x[m] = x[m] ** 0.5
    return x


def fresh(keys: Any) -> Any:
    """Writes to the keys, as a simulation would. gparray remembers the range of unchanged ones."""
    keys[:1] += 0
    return keys


def at(ns: Any, a: Any, name: str = "add", keys: str = "k", bins: int = BINS) -> Any:
    k, y = fresh(getattr(a, keys)), ns.zeros(bins, dtype="float32")
    getattr(ns, name).at(y, k, a.v[: k.size])
    return y


def add_rows(ns: Any, a: Any) -> Any:
    rows, y = a.x.reshape(-1, 64), ns.zeros((BINS, 64), dtype="float32")
    ns.add.at(y, fresh(a.k)[: len(rows)], rows)
    return y


def moving_mean(ns: Any, a: Any) -> Any:
    return ns.lib.stride_tricks.sliding_window_view(a.v, 8).mean(axis=-1)


# These need only read and write an array like `x` once.
STENCILS: dict[str, Job] = {
    "Laplacian from four `roll`s": laplacian,
    'A stencil over `pad(x, 1, mode="edge")`': padded_stencil,
    "`m = x > 0.5; x[m] = x[m] ** 0.5`": masked_update,
}
MAIN: dict[str, Job] = STENCILS | {
    "`bincount(k, weights=v)`": lambda ns, a: ns.bincount(fresh(a.k), weights=a.v),
    "`add.at(y, k, v)`": at,
    "`histogram(v, 256)`": lambda ns, a: ns.histogram(a.v, 256)[0],
    "`median(v)`": lambda ns, a: ns.median(a.v),
    '`convolve(v, taps, "same")`, 64 taps': lambda ns, a: ns.convolve(a.v, a.taps, "same"),
    "`unique(k)`": lambda ns, a: ns.unique(fresh(a.k)),
}
OTHERS: dict[str, Job] = {
    "`bincount(k)`": lambda ns, a: ns.bincount(fresh(a.k)),
    "`bincount(k, weights=v)`, float64": lambda ns, a: ns.bincount(fresh(a.k), weights=a.doubles),
    "`bincount(k, weights=v)`, 10^4 values": lambda ns, a: ns.bincount(
        fresh(a.k)[: 10**4], a.v[: 10**4]
    ),
    "`bincount(k, weights=v)`, half of `v` zero": lambda ns, a: ns.bincount(fresh(a.k), a.gappy),
    "`add.at`, 2^20 bins": partial(at, keys="many", bins=2**20),
    "`add.at`, 2^22 equal indices": partial(at, keys="equal"),
    "`add.at`, 2^24 different indices": partial(at, keys="different", bins=SIZE // 4),
    "`add.at`, rows of 64": add_rows,
    "`maximum.at(y, k, v)`": partial(at, name="maximum"),
    "`histogram(v, 256, weights=v)`": lambda ns, a: ns.histogram(a.v, 256, weights=a.v)[0],
    "`histogram2d(v, x.ravel(), 64)`": lambda ns, a: ns.histogram2d(a.v, a.x.ravel(), 64)[0],
    "`percentile(v, [5, 50, 95])`": lambda ns, a: ns.percentile(a.v, [5, 50, 95]),
    "`median(x, axis=1)`": lambda ns, a: ns.median(a.x, axis=1),
    "`partition(v, 10**6)`": lambda ns, a: ns.partition(a.v, 10**6)[10**6],
    "`unique(k, return_counts=True)`": lambda ns, a: ns.unique(fresh(a.k), return_counts=True)[1],
    "`sum(x[x > 0.5])`": lambda ns, a: ns.sum(a.x[a.x > 0.5]),
    "`sum(x * roll(x, 1, 1))`": lambda ns, a: ns.sum(a.x * ns.roll(a.x, 1, 1)),
    "`x - tile(x[:64], (128, 1))`": lambda ns, a: a.x - ns.tile(a.x[:64], (128, 1)),
    "A moving mean of 8 by `sliding_window_view`": moving_mean,
    "`a @ a`, 2^21 of 3 x 3": lambda ns, a: a.tiny @ a.tiny,
    "`linalg.solve(a, a.mT)`, 2^21 of 3 x 3": lambda ns, a: ns.linalg.solve(a.tiny, a.tiny.mT),
    "`linalg.eigvals(a)`, 2^8 of 3 x 3": lambda ns, a: ns.sort(
        abs(ns.linalg.eigvals(a.tiny[:256]))
    ),
}


def our_call(job: Job, inputs: Any) -> Any:
    result = job(xp, inputs)
    xp.evaluate(result)
    return result


def time_of(call: Callable[[], object]) -> float:
    once = seconds(call, rounds=1, calls=1)
    return once if once > SLOW_SECONDS else seconds(call, rounds=5, calls=3)


def compare(job: Job, our_inputs: Any, their_inputs: Any) -> tuple[float, float]:
    """gparray's time and CuPy's, once their results agree."""
    ours, theirs = partial(our_call, job, our_inputs), partial(job, cupy, their_inputs)
    # Memory that has been shared is never deferred, so CuPy gets a copy.
    got, want = cupy.from_dlpack(ours().copy()), theirs()
    if got.shape != want.shape:
        raise ValueError(f"the shape is {got.shape}, where CuPy's is {want.shape}")
    error, largest = float(abs(got - want).max()), float(abs(want).max())
    tolerance = FLOAT_TOLERANCE if want.dtype.kind == "f" else INTEGER_TOLERANCE
    if not error <= tolerance * largest:
        raise ValueError(f"the result is {error:.3g} from CuPy's, which reaches {largest:.3g}")
    return time_of(ours), time_of(theirs)


def run(jobs: dict[str, Job], *inputs: Any) -> dict[str, tuple[float, float]]:
    """Prints a table, and gives the times of the rows that worked."""
    print_header("Work, float32 unless named", "gparray, ms", "CuPy, ms", "Times as fast")
    times = {}
    for label, job in jobs.items():
        try:
            ours, theirs = times[label] = compare(job, *inputs)
        except Exception as error:  # The other rows are still worth having.
            print_row(label, f"failed: {error!r}", "", "")
        else:
            print_row(label, f"{1000 * ours:.2f}", f"{1000 * theirs:.2f}", f"{theirs / ours:.1f}")
    return times


def main() -> None:
    print(describe_gpu())
    rate, given = copy_rate(), make_inputs()
    ours = SimpleNamespace(**{name: xp.asarray(x, copy=True) for name, x in given.items()})
    xp.evaluate(*vars(ours).values())
    times, others = (run(jobs, ours, SimpleNamespace(**given)) for jobs in (MAIN, OTHERS))

    gains = [theirs / ours for ours, theirs in times.values()]
    mean = statistics.geometric_mean(gains) if gains else 0
    shares = [2 * given["x"].nbytes / times[name][0] / rate for name in STENCILS if name in times]
    print(f"\nThe first table's geometric mean is {mean:.1f} times CuPy's speed.")
    print(f"Its first rows reach {', '.join(f'{share:.0%}' for share in shares)} of the copy rate.")
    finish(
        [
            ("Every result agrees with CuPy's", len(times | others) == len(MAIN | OTHERS)),
            (f"That mean is at least {LEAST_MEAN_GAIN}", mean >= LEAST_MEAN_GAIN),
            ("No row of the first table is slower than CuPy", min(gains, default=0) >= 1),
            (
                f"Its first three rows reach {LEAST_COPY_SHARE:.0%} of the copy rate",
                min(shares, default=0) >= LEAST_COPY_SHARE,
            ),
        ]
    )


if __name__ == "__main__":
    main()
