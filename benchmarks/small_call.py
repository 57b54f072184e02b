"""The cost of one small statement in a loop, beside CuPy. Each result is checked against NumPy."""

import statistics
import time
from typing import Any

import cupy
import numpy as np

import gparray as xp
from benchmarks.report import describe_gpu, finish, print_header, print_row

STEPS, ROUNDS = 2000, 5
# These have the target for the geometric mean. ``j`` and ``n`` change in each step.
STATEMENTS = (
    "v = a[1:-1, 2:]",
    "y = exp(x); evaluate(y)",
    "x = 0.5*x*(1 + tanh(0.8*(x + 0.04*x*x*x)))",
    "a[0, :] = a[1, :]",
    "x[j] = x[j + 1] * 0.5",
    "a[1:-1, 1:-1] = 0.2*(b[1:-1, 1:-1] + b[1:-1, :-2] + b[1:-1, 2:] + b[2:, 1:-1] + b[:-2, 1:-1])",
    "x[:n] += 1e-3",
    "s = float(sum(x * x))",
    "w = a @ w * 0.03",
)
# These need only be no slower than in CuPy. ``k`` holds 64 indices.
FURTHER_STATEMENTS = (
    "x += z; evaluate(x)",
    "x[j] = 1.5",
    "x[j] += 1",
    "s = float(x[j])",
    "s = x[j] > 0.5 and 1 or 0",
    "a[:, 0] = a[:, 1]",
    "x[1:] -= 1e-3 * x[:-1]",
    "y = alpha * x; evaluate(y)",
    "y = where(x > 0.5, x, 0); evaluate(y)",
    "y = clip(x, 0.2, 0.8); evaluate(y)",
    "y = x.astype('float32'); evaluate(y)",
    "y = x.copy(); evaluate(y)",
    "y = zeros(1024); evaluate(y)",
    "y = arange(1024); evaluate(y)",
    "v = x.reshape(32, 32)",
    "v = a.T",
    "v = a.ravel()",
    "v = expand_dims(x, 0)",
    "v = broadcast_to(w, (8, 64))",
    "v = empty(1024).shape",
    "y = asarray([1.0, 2.0, 3.0])",
    "y = linspace(0, 1, 1024); evaluate(y)",
    "y = diff(x); evaluate(y)",
    "y = tile(w, 4); evaluate(y)",
    "y = sort(x); evaluate(y)",
    "a[5, 1] -= 1e-3 * (a[5, 2:] @ b[2:, 3])",
    "y = a.sum(axis=0); evaluate(y)",
    "y = mean(x[:n]); evaluate(y)",
    "y = std(x); evaluate(y)",
    "s = int(argmax(x))",
    "y = cumsum(x); evaluate(y)",
    "y = linalg.norm(x); evaluate(y)",
    "y = dot(x[:n], z[:n]); evaluate(y)",
    "y = outer(w, w); evaluate(y)",
    "y = a @ b; evaluate(y)",
    "y = c @ c; evaluate(y)",
    "y = concatenate([x, z]); evaluate(y)",
    "y = stack([x, z]); evaluate(y)",
    "y = roll(x, 1); evaluate(y)",
    "y = x[k]; evaluate(y)",
    "y = a[k]; evaluate(y)",
    "y = x[[1, 5, 7]]; evaluate(y)",
    "y = a[:, k]; evaluate(y)",
    "y = a[k, k]; evaluate(y)",
    "x[k] = w",
    "x[k] += 1.0",
    "x[x > 0.9] = 0.5; evaluate(x)",
    "y = x[x > 0.5]; evaluate(y)",
)
_FUNCTIONS = (
    "arange argmax asarray broadcast_to clip concatenate cumsum diff dot empty exp expand_dims "
    "linalg linspace mean outer roll sort stack std sum tanh tile where zeros"
)
_SHAPES = {"x": 1024, "z": 1024, "w": 64, "a": (64, 64), "b": (64, 64), "c": (128, 128)}


def run(ns: Any, statement: str) -> tuple[float, dict[str, Any]]:
    """Microseconds for each step, with one wait at the end, and the variables afterwards."""
    random = np.random.default_rng(0)
    data = {name: random.random(shape) for name, shape in _SHAPES.items()}
    data["k"] = random.permutation(64)
    arrays = {name: ns.array(each) for name, each in data.items()}
    names = {name: getattr(ns, name) for name in _FUNCTIONS.split()}
    names |= {"evaluate": getattr(ns, "evaluate", id), "alpha": np.float64(1.5)}
    exec(
        f"def loop(steps, {', '.join(arrays)}):\n"
        f"    for j, n in steps: {statement}\n"
        "    return locals()",
        names,
    )
    wait = {xp: xp.synchronize, cupy: cupy.cuda.Device().synchronize, np: lambda: None}[ns]
    steps = [(step % 1023, 1 + step * 1023 // STEPS) for step in range(STEPS)]
    wait()
    start = time.perf_counter()
    results = names["loop"](steps, **arrays)
    wait()
    elapsed = time.perf_counter() - start
    del results["steps"]
    return elapsed / STEPS * 1e6, results


def speed_up(statement: str) -> float:
    """Times the statement in turns under both libraries, and prints its row."""
    times: dict[Any, list[float]] = {xp: [], cupy: []}
    wanted = run(np, statement)[1]
    for _ in range(1 + ROUNDS):  # The first round compiles.
        for ns, samples in times.items():
            elapsed, results = run(ns, statement)
            samples.append(elapsed)
            to_host = xp.to_numpy if ns is xp else cupy.asnumpy
            for name, value in results.items():
                np.testing.assert_allclose(to_host(value), wanted[name], 1e-9, 1e-300)
    ours, theirs = (statistics.median(samples[1:]) for samples in times.values())
    print_row(f"`{statement}`", f"{ours:.2f}", f"{theirs:.2f}", f"{theirs / ours:.1f}")
    return theirs / ours


def small_call_targets() -> list[tuple[str, bool]]:
    gains = []
    for title, statements in (("Statement", STATEMENTS), ("Further", FURTHER_STATEMENTS)):
        print_header(title, "gparray, µs", "CuPy, µs", "Speed-up")
        gains.append(list(map(speed_up, statements)))
    mean, least = statistics.geometric_mean(gains[0]), min(map(min, gains))
    print(f"\nThe further statements' geometric mean is {statistics.geometric_mean(gains[1]):.2f}.")
    return [
        (f"the geometric mean is {mean:.2f} times CuPy's speed, of at least 3", mean >= 3),
        (f"the slowest statement has {least:.2f} times CuPy's speed, of at least 1", least >= 1),
    ]


if __name__ == "__main__":
    print(describe_gpu())
    finish(small_call_targets())
