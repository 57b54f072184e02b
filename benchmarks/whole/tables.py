"""Prints the tables of whole programs as their rows arrive, and works out the targets."""

import statistics
from collections.abc import Iterable, Sequence
from pathlib import Path

from benchmarks.report import print_header, print_row
from benchmarks.whole.catalog import CHAOTIC, GROUPS
from benchmarks.whole.checking import find_difference
from benchmarks.whole.measuring import size_of
from benchmarks.whole.workers import Worker

Target = tuple[str, bool]
Row = Sequence[Worker]  # gparray's, the baseline's, and perhaps that of JAX.

# For NPBench: the least geometric mean of the speed over CuPy's, and the least for any program.
TARGETS = {"warm": (3.0, 0.8), "first": (1.5, 0.4)}


def _problem(worker: Worker) -> str | None:
    return worker.failure or worker.answers["check"].difference


def _seconds(worker: Worker, stage: str) -> float | None:
    answer = worker.answers.get(stage)
    return answer.seconds if answer is not None and stage == "first" else answer


def _ratio(row: Row, stage: str, rival: int = 1) -> float | None:
    """The rival's time over gparray's, unless one is missing or gparray's answer is wrong."""
    ours, theirs = _seconds(row[0], stage), _seconds(row[rival], stage)
    check = row[0].answers.get("check")
    return None if ours is None or theirs is None or (check and check.difference) else theirs / ours


def _difference_when_timed(row: Row) -> str | None:
    """NumPy would take minutes at the timed size, so there the baseline is the reference."""
    ours, theirs = row[:2]
    if "first" not in ours.answers or _problem(theirs) or ours.program.name in CHAOTIC:
        return None
    samples = ours.answers["first"].samples, theirs.answers["first"].samples
    difference = find_difference(*samples, ours.program.tolerance, dtypes=False)
    return difference and f"beside {theirs.library} at the timed size, {difference}"


def _cell(number: float | None, form: str, scale: float = 1) -> str:
    return "-" if number is None else format(number * scale, form)


def print_checks(workers: Iterable[Worker]) -> list[Target]:
    print_header("Program", "Kernels", "Compilations", "Waits", "Commonest kernels", "Check")
    verdicts = []
    for worker in workers:
        cells: list[object] = ["-"] * 4
        if check := worker.answers.get("check"):
            kernels = check.counts.kernels
            commonest = ", ".join(f"{n} `{name[:60]}`" for name, n in kernels.most_common(3))
            cells = [kernels.total(), check.counts.compilations, check.counts.waits, commonest]
        print_row(worker.program.name, *cells, _problem(worker) or "agrees")
        verdicts.append(not _problem(worker))
    return [(f"{sum(verdicts)} of {len(verdicts)} programs agree with NumPy", all(verdicts))]


def print_times(
    rows: Iterable[Row], libraries: Sequence[str], size: str | None, chart: Path | None = None
) -> list[Target]:
    names, over = " / ".join(libraries), f"Over {libraries[1]}"
    titles = (f"Warm, ms: {names}", over, f"First, s: {names}", over)
    print_header("Program", "Size", *titles, "Kernels", "Compilations", "Waits", "Problems")
    done = []
    for row in rows:
        _print_timed_row(row, size)
        done.append(row)
    _print_means(done, libraries)
    wrong = [row for row in done if _problem(row[0]) or _difference_when_timed(row)]
    targets = [(f"{len(done) - len(wrong)} of {len(done)} programs run and agree", not wrong)]
    npbench = [row for row in done if row[0].program.group != "steppers"]
    if chart:
        from benchmarks.chart import draw_speed_ups  # Only this needs Matplotlib.

        title = f"NPBench's programs with only the import changed: gparray over {libraries[1]}"
        draw_speed_ups(chart, title, *(_ratios(npbench, stage) for stage in TARGETS))
    return targets + (_speed_targets(npbench) if npbench and libraries[1] == "cupy" else [])


def _print_timed_row(row: Row, size: str | None) -> None:
    program = row[0].program
    first, counts = row[0].answers.get("first"), row[0].answers.get("count")
    problems = [f"{worker.library}: {_problem(worker)}" for worker in row if _problem(worker)]
    print_row(
        program.name,
        size_of(program, size),
        " / ".join(_cell(_seconds(worker, "warm"), ",.2f", 1000) for worker in row),
        _cell(_ratio(row, "warm"), ".2f"),
        " / ".join(_cell(_seconds(worker, "first"), ".3f") for worker in row),
        _cell(_ratio(row, "first"), ".2f"),
        counts.kernels.total() if counts else "-",
        first.compilations if first else "-",
        counts.waits if counts else "-",
        "; ".join(filter(None, [*problems, _difference_when_timed(row)])),
    )


def _ratios(rows: Iterable[Row], stage: str, rival: int = 1) -> dict[str, float]:
    return {row[0].program.name: ratio for row in rows if (ratio := _ratio(row, stage, rival))}


def _print_means(rows: Sequence[Row], libraries: Sequence[str]) -> None:
    print_header("Group", "Call", "Over", "Programs", "Geometric mean", "Slowest")
    for group in GROUPS:
        members = [row for row in rows if row[0].program.group == group]
        for stage in TARGETS:
            for rival, library in enumerate(libraries[1:], 1):
                if ratios := _ratios(members, stage, rival):
                    slowest = min(ratios, key=ratios.__getitem__)
                    mean = statistics.geometric_mean(ratios.values())
                    figures = f"{mean:.2f}", f"`{slowest}` {ratios[slowest]:.2f}"
                    print_row(group, stage, library, f"{len(ratios)} of {len(members)}", *figures)


def _speed_targets(rows: Sequence[Row]) -> list[Target]:
    targets = []
    for stage, (least_mean, least) in TARGETS.items():
        ratios = list(_ratios(rows, stage).values())
        mean, lowest = (statistics.geometric_mean(ratios), min(ratios)) if ratios else (0, 0)
        among = f"over {len(ratios)} of {len(rows)} programs"
        targets += [
            (
                f"{stage}: {least_mean} times CuPy as a mean ({mean:.2f} {among})",
                mean >= least_mean,
            ),
            (f"{stage}: no program under {least} times CuPy ({lowest:.2f})", lowest >= least),
        ]
    return targets
