"""Benchmarks print Markdown tables, and exit with status 1 if they miss a target."""

import sys
from collections.abc import Sequence


def describe_gpu() -> str:
    import cupy
    import torch

    runtime = cupy.cuda.runtime.runtimeGetVersion()
    return (
        f"{torch.cuda.get_device_name()}, CuPy {cupy.__version__} "
        f"(CUDA {runtime // 1000}.{runtime % 1000 // 10}), PyTorch {torch.__version__}"
    )


def print_row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*titles: str) -> None:
    print()
    print_row(*titles)
    print("|" + "---|" * len(titles))


def finish(targets: Sequence[tuple[str, bool]]) -> None:
    print()
    for description, is_met in targets:
        print("met:   " if is_met else "MISSED:", description)
    sys.exit(not all(is_met for _, is_met in targets))
