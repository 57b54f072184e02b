"""Indexing, joining, sorting, scans and the vendor libraries on large inputs, beside CuPy."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import cupy
import torch

import gparray as xp
from benchmarks.bandwidth import Job, seconds
from benchmarks.calls import evaluated
from benchmarks.report import describe_gpu, finish, print_header, print_row

MOST_TIME = 1.15
# A fixed cost on the host decides some of their ratios, which are then mostly noise.
WITHOUT_TARGET = ("`take`", "`concat`")


def normal(*shape: int, dtype: torch.dtype = torch.float32) -> torch.Tensor:
    return torch.randn(shape, dtype=dtype, device="cuda")


def below(limit: int, *shape: int, dtype: torch.dtype = torch.int64) -> torch.Tensor:
    return torch.randint(limit, shape, dtype=dtype, device="cuda")


def take(ns: Any, x: Any, indices: Any, axis: int = 0) -> Any:
    return ns.take(x, indices, axis=axis)


def select(ns: Any, x: Any, mask: Any) -> Any:
    return x[mask]


def concat(ns: Any, *arrays: Any, axis: int = 0) -> Any:
    return (ns.concatenate if ns is cupy else ns.concat)(arrays, axis=axis)


def scan(ns: Any, x: Any, axis: int = 0) -> Any:
    return (ns.cumsum if ns is cupy else ns.cumulative_sum)(x, axis=axis)


def sort(ns: Any, x: Any) -> Any:
    return ns.sort(x)


def matmul(ns: Any, a: Any, b: Any) -> Any:
    return a @ b


def singular_values(ns: Any, x: Any) -> Any:
    """The vectors are computed too, but not compared, since their signs are arbitrary."""
    return ns.linalg.svd(x, full_matrices=False)[1]


def fft(name: str) -> Job:
    return lambda ns, x: getattr(ns.fft, name)(x)


def work() -> Iterator[tuple[str, Job, list[torch.Tensor]]]:
    n, side, half, single = 2**28, 16384, torch.float16, torch.complex64
    yield "`take`, 2^26 of 2^28", take, [normal(n), below(n, 2**26)]
    for power in (20, 16, 10):
        yield f"`take`, 2^26 of 2^{power}", take, [normal(2**power), below(2**power, 2**26)]
    yield "`take`, rows of (2^22, 64)", take, [normal(2**22, 64), below(2**22, 2**22)]
    yield (
        "`take`, columns of 16384²",
        partial(take, axis=1),
        [normal(side, side), below(side, side)],
    )
    yield "`x[mask]`, half of 2^28", select, [normal(n), normal(n) > 0]
    yield "`x[mask]`, 2% of 2^28", select, [normal(n), normal(n) > 2]
    yield "`x[mask]`, half the rows of (2^22, 64)", select, [normal(2**22, 64), normal(2**22) > 0]
    yield "`concat`, 2 of 2^27", concat, [normal(n // 2), normal(n // 2)]
    yield "`concat`, 16 of (2^24 + 1)", concat, [normal(2**24 + 1) for _ in range(16)]
    yield "`concat`, 256 of 2^20", concat, [normal(2**20) for _ in range(256)]
    yield "`concat`, 4096 of 2^16", concat, [normal(2**16) for _ in range(4096)]
    yield (
        "`concat`, 2 of (2^22, 32), axis 1",
        partial(concat, axis=1),
        [normal(2**22, 32) for _ in range(2)],
    )
    yield "`sort`, 2^26", sort, [normal(2**26)]
    yield "`sort`, 2^26 int64", sort, [below(2**62, 2**26)]
    yield "`sort`, rows of 4096²", sort, [normal(4096, 4096)]
    yield "`cumulative_sum`, 2^28", scan, [normal(n)]
    yield "`cumulative_sum`, 2^27 float64", scan, [normal(n // 2, dtype=torch.float64)]
    yield "`cumulative_sum`, 2^27 int64", scan, [below(100, n // 2)]
    yield "`cumulative_sum`, 16384², axis 0", scan, [normal(side, side)]
    yield "`cumulative_sum`, 16384², axis 1", partial(scan, axis=1), [normal(side, side)]
    yield "`matmul`, 8192²", matmul, [normal(8192, 8192) for _ in range(2)]
    yield "`matmul`, 8192² float16", matmul, [normal(8192, 8192, dtype=half) for _ in range(2)]
    yield (
        "`matmul`, 4096² int32",
        matmul,
        [below(99, 4096, 4096, dtype=torch.int32) for _ in range(2)],
    )
    yield "`matmul`, 1024 of 256²", matmul, [normal(1024, 256, 256) for _ in range(2)]
    yield "`matmul`, 16384² by a vector", matmul, [normal(side, side), normal(side)]
    yield "`svd`, 2048²", singular_values, [normal(2048, 2048)]
    yield "`svd`, (2^17, 256)", singular_values, [normal(2**17, 256)]
    yield "`fft`, 2^26 complex64", fft("fft"), [normal(2**26, dtype=single)]
    yield "`ifft`, rows of 8192² complex64", fft("ifft"), [normal(8192, 8192, dtype=single)]
    yield "`fftn`, 8192² complex64", fft("fftn"), [normal(8192, 8192, dtype=single)]
    yield "`rfft`, 2^27", fft("rfft"), [normal(2**27)]


def compare(job: Job, tensors: list[torch.Tensor]) -> tuple[float, float]:
    """gparray's time and CuPy's, once their results agree."""
    ours = partial(evaluated, job, xp, *(xp.asarray(tensor, copy=True) for tensor in tensors))
    theirs = partial(job, cupy, *map(cupy.from_dlpack, tensors))
    got, want = torch.from_dlpack(ours()), torch.from_dlpack(theirs())
    # CuPy's float32 scans lose digits.
    tolerance = (
        2e-3 * want.abs().max().item() if want.is_floating_point() or want.is_complex() else 0
    )
    torch.testing.assert_close(got, want, rtol=0, atol=tolerance)
    is_slow = seconds(theirs, rounds=1, calls=1) > 0.05
    rounds, calls = (3, 1) if is_slow else (5, 4)
    return seconds(ours, rounds, calls), seconds(theirs, rounds, calls)


def main() -> None:
    print(describe_gpu())
    print_header("Work, float32 unless named", "gparray, ms", "CuPy, ms", "Ratio")
    ratios: dict[str, list[float]] = {}
    for label, job, tensors in work():
        ours, theirs = compare(job, tensors)
        ratios.setdefault(label.split(",")[0], []).append(ours / theirs)
        print_row(label, f"{1000 * ours:.2f}", f"{1000 * theirs:.2f}", f"{ours / theirs:.2f}")
        cupy.get_default_memory_pool().free_all_blocks()
    finish(
        [
            (f"{name} takes at most {MOST_TIME} times CuPy's time", max(each) <= MOST_TIME)
            for name, each in ratios.items()
            if name not in WITHOUT_TARGET
        ]
    )


if __name__ == "__main__":
    main()
