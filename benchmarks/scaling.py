"""Time and memory at ten times the other benchmarks' size."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch

import gparray as xp
from benchmarks.bandwidth import seconds
from benchmarks.calls import evaluated, gelu, pool_growth, softmax
from benchmarks.report import describe_gpu, finish, print_header, print_row

ROWS, COLUMNS, FACTOR = 16384, 16384, 10
MOST_GROWTH = 1.25 * FACTOR


class Job(NamedTuple):
    function: Callable[[xp.Array], xp.Array]
    # The result's last elements, where an offset that overflowed would show.
    ending: Callable[[torch.Tensor], torch.Tensor]


def largest(x: torch.Tensor) -> torch.Tensor:
    rows = x[x.amax(1) > 5]
    return rows[rows > 5].sort().values


JOBS = {
    "`tanh(x) * x + 1`": Job(lambda x: xp.tanh(x) * x + 1, lambda x: x[-1].tanh() * x[-1] + 1),
    "`x.T.copy()`": Job(lambda x: x.T.copy(), lambda x: x[:, -1]),
    "Softmax of rows": Job(partial(softmax, xp), lambda x: x[-1].softmax(0)),
    "`var(x, axis=0)`": Job(partial(xp.var, axis=0), lambda x: x[:, -64:].var(0, correction=0)),
    "`cumsum(x)`": Job(xp.cumsum, lambda x: x.sum(1).sum(dtype=torch.float64)),
    "`x[x > 1]`": Job(lambda x: x[x > 1], lambda x: x[-1][x[-1] > 1]),
    "`x[order]`": Job(lambda x: x[xp.argsort(x[:, 0])], lambda x: x[x[:, 0].argmax()]),
    "`concat([x, x])`": Job(lambda x: xp.concat([x, x]), lambda x: x[-1]),
    "`sort(x, axis=None)`": Job(partial(xp.sort, axis=None), largest),
    "`x @ x[:64].T`": Job(lambda x: x @ x[:64].T, lambda x: x[-64:] @ x[:64].T),
    "`fft.rfft(x)`": Job(xp.fft.rfft, lambda x: torch.fft.rfft(x[-1])),
    "Gradient of GELU": Job(
        xp.grad(lambda x: xp.sum(gelu(xp, x))),
        lambda x: torch.func.grad(lambda row: gelu(torch, row).sum())(x[-1]),
    ),
}


def measure(job: Job, x: xp.Array, ending: torch.Tensor) -> tuple[float, int]:
    """The seconds and bytes of one call, after checking its last elements against PyTorch's."""
    call = partial(evaluated, job.function, x)
    got = torch.from_numpy(xp.to_numpy(xp.reshape(call(), -1)[-len(ending) :]))
    tolerance = 1e-4 * ending.abs().max().item()
    torch.testing.assert_close(got, ending.to(got.dtype), rtol=0, atol=tolerance)
    nbytes = pool_growth(call)
    return seconds(call, rounds=3, calls=1), nbytes


def prepare(rows: int) -> tuple[xp.Array, dict[str, torch.Tensor]]:
    tensor = torch.randn(rows, COLUMNS, device="cuda")
    endings = {label: job.ending(tensor).flatten().cpu() for label, job in JOBS.items()}
    x = xp.asarray(tensor, copy=True)
    xp.evaluate(x)
    return x, endings


def main() -> None:
    print(describe_gpu())
    torch.manual_seed(0)
    inputs = [prepare(ROWS), prepare(FACTOR * ROWS)]
    torch.cuda.empty_cache()
    print_header("Job", "1 GiB, ms", "10 GiB, ms", "Growth of time", "Growth of memory")
    targets = []
    for label, job in JOBS.items():
        (small, few), (large, many) = (measure(job, x, endings[label]) for x, endings in inputs)
        growths = large / small, many / max(few, 1)
        print_row(label, f"{small * 1e3:.2f}", f"{large * 1e3:.2f}", *(f"{g:.1f}" for g in growths))
        text = f"{label} grows {max(growths):.1f} times, of at most {MOST_GROWTH}"
        targets.append((text, max(growths) <= MOST_GROWTH))
    finish(targets)


if __name__ == "__main__":
    main()
