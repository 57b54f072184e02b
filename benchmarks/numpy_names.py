"""The costliest of NumPy's functions beyond the standard, on 2^24 elements, beside CuPy."""

import statistics
import time
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any

import cupy

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row

MOST_TIME = 1.25
SIDE = 2**12
SIZE = SIDE**2
# x and y are normal samples, and A is x as a square matrix. i and j are integers below 2^24, k are
# integers below 1000, m is a mask, and u holds bytes. A call that writes is given a copy.
CALLS = (
    "np.lexsort(np.stack([x, k]))",
    "np.intersect1d(i, j)",
    "np.setdiff1d(i, j)",
    "np.setxor1d(i, j)",
    "np.union1d(i, j)",
    "np.isin(i, j)",
    "np.partition(x, SIZE // 2)[SIZE // 2]",
    "x[np.argpartition(x, SIZE // 2)[SIZE // 2]]",
    "np.digitize(x, edges)",
    "np.histogram2d(x, y, 64, [[-4, 4], [-4, 4]])[0]",
    "np.histogramdd(x.reshape(-1, 4), 8, [[-4, 4]] * 4)[0]",
    "np.polyfit(x[: SIZE // 16], y[: SIZE // 16], 3)",  # CuPy fails on all of them.
    "np.correlate(x, edges, 'same')",
    "np.kron(A[:64, :64], A[:64, :64])",
    "np.cross(x[1:].reshape(-1, 3), y[1:].reshape(-1, 3))",
    "np.delete(x, i[: SIZE // 16])",
    "np.argwhere(m.reshape(SIDE, SIDE))",
    "np.triu_indices(SIDE)",
    "written(np.place, x, m, y)",
    "np.select([x > 1, y > 0], [x, y])",
    "np.unwrap(4 * x)",
    "np.gradient(A)",
    "np.average(x, weights=k)",
    "np.gcd(i, j)",
    "np.packbits(m)",
    "np.unpackbits(u)",
)


def make_inputs() -> dict[str, Any]:
    random = cupy.random.RandomState(0)
    x, y = random.standard_normal(SIZE), random.standard_normal(SIZE)
    return {
        **{"x": x, "y": y, "A": x.reshape(SIDE, SIDE), "m": y > 0},
        **{name: random.randint(0, SIZE, SIZE).astype("int64") for name in "ij"},
        "k": random.randint(0, 1000, SIZE).astype("int64"),
        "u": random.randint(0, 256, SIZE).astype("uint8"),
        "edges": cupy.linspace(-4, 4, 129),
    }


def written(function: Callable[..., None], target: Any, *arguments: Any) -> Any:
    copy = target.copy()
    function(copy, *arguments)
    return copy


def run(code: Any, names: dict[str, Any]) -> list[Any]:
    """The arrays that the call gives, once the device has computed them."""
    result = eval(code, names)
    arrays = list(result) if isinstance(result, (tuple, list)) else [result]
    if names["np"] is xp:
        xp.evaluate(*arrays)
    cupy.cuda.runtime.deviceSynchronize()
    return arrays


def seconds(call: Callable[[], object]) -> float:
    """The median time by the clock, since many of these wait for the device midway."""
    times: list[float] = []
    while len(times) < 15 and sum(times) < 0.2:
        start = time.perf_counter()
        call()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def compare(call: str, ours: dict[str, Any], theirs: dict[str, Any]) -> tuple[float, float]:
    """gparray's time and CuPy's, once their results agree. The first run compiles."""
    first, second = (partial(run, compile(call, call, "eval"), names) for names in (ours, theirs))
    for result, want in zip(first(), second(), strict=True):
        got = cupy.from_dlpack(result)
        if got.shape != want.shape:
            raise AssertionError(f"shape {got.shape}, not {want.shape}")
        # Long sums add in different orders, so floats agree only relative to the largest.
        tolerance = 1e-9 * float(abs(want).max()) if want.dtype.kind in "fc" else 0
        if not cupy.allclose(got, want, rtol=0, atol=tolerance):
            raise AssertionError("the values differ")
    return seconds(first), seconds(second)


def main() -> None:
    print(describe_gpu())
    inputs, shared = make_inputs(), {"SIDE": SIDE, "SIZE": SIZE, "written": written}
    theirs = inputs | shared | {"np": cupy}
    ours = {name: xp.asarray(x, copy=True) for name, x in inputs.items()} | shared | {"np": xp}
    print_header("Call", "gparray, ms", "CuPy, ms", "Ratio")
    failed, slow = [], []
    for call in CALLS:
        try:
            our_time, their_time = compare(call, ours, theirs)
        except Exception:
            traceback.print_exc()
            print_row(f"`{call}`", "failed", "", "")
            failed.append(call)
            continue
        ratio = our_time / their_time
        print_row(f"`{call}`", f"{1000 * our_time:.3f}", f"{1000 * their_time:.3f}", f"{ratio:.2f}")
        if ratio > MOST_TIME:
            slow.append(call)
    finish(
        [
            ("every call runs, and agrees with CuPy", not failed),
            (f"every call takes at most {MOST_TIME} times CuPy's time", not (slow or failed)),
        ]
    )


if __name__ == "__main__":
    main()
