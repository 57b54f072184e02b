"""Benchmarks print Markdown tables, and exit with status 1 if they miss a target."""

import statistics
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

Result = TypeVar("Result")


def describe_gpu() -> str:
    import cupy
    import torch

    runtime = cupy.cuda.runtime.runtimeGetVersion()
    return (
        f"{torch.cuda.get_device_name()}, CuPy {cupy.__version__} "
        f"(CUDA {runtime // 1000}.{runtime % 1000 // 10}), PyTorch {torch.__version__}"
    )


def with_progress(label: str, results: Iterable[Result], count: int) -> Iterator[Result]:
    """Counts results as they arrive, on stderr so that the tables can be redirected."""
    print(f"{label}: 0 of {count}", file=sys.stderr, flush=True)
    for done, result in enumerate(results, 1):
        print(f"{label}: {done} of {count}", file=sys.stderr, flush=True)
        yield result


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def print_spread(label: str, figures: dict[str, float], form: str) -> None:
    """Prints a row with the number of figures, their median and the three largest."""
    largest = sorted(figures, key=figures.__getitem__, reverse=True)[:3]
    listed = ", ".join(f"`{name}` {figures[name]:{form}}" for name in largest)
    print_row(label, len(figures), format(statistics.median(figures.values()), form), listed)


def finish(targets: Sequence[tuple[str, bool]]) -> None:
    """Prints whether each target was met, and exits with status 1 if any was not."""
    print()
    for description, is_met in targets:
        print("met:   " if is_met else "MISSED:", description)
    sys.exit(not all(is_met for _, is_met in targets))
