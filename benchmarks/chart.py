"""Draws the benchmarks' charts."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

COLOURS = ("#1a6fb5", "#555555", "#999999", "#cccccc")


def draw_times(
    path: Path, title: str, libraries: Sequence[str], times: Mapping[str, Sequence[float]]
) -> None:
    """``times`` has, for each job, each library's seconds."""
    figure = Figure(figsize=(8, 3.2), layout="constrained")
    axes, width = figure.subplots(), 1 / (len(libraries) + 1)
    for number, (library, colour) in enumerate(zip(libraries, COLOURS)):
        places = [job + (number + 1) * width - 0.5 for job in range(len(times))]
        heights = [1000 * each[number] for each in times.values()]
        bars = axes.bar(places, heights, width, color=colour, label=library)
        axes.bar_label(bars, fmt="%.2f", fontsize=8)
    axes.set_xticks(range(len(times)), list(times))
    axes.set(title=title, ylabel="Milliseconds (lower is faster)")
    _save(figure, path)


def draw_speed_ups(
    path: Path, title: str, warm: Mapping[str, float], first: Mapping[str, float]
) -> None:
    """Each program's speed over a baseline's, with the slowest on the left."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    axes, names = figure.subplots(), sorted(warm, key=warm.__getitem__)
    axes.bar(names, [warm[name] - 1 for name in names], bottom=1, color=COLOURS[0], label="Warm")
    axes.plot(list(first), list(first.values()), ".", color="#e08a00", label="First run")
    axes.axhline(1, color=COLOURS[1], linewidth=0.8)
    axes.set_yscale("log", base=2)
    axes.yaxis.set_major_formatter("{x:g}")
    axes.tick_params("x", labelrotation=90, labelsize=8)
    axes.set(title=title, ylabel="Times as fast (higher is faster)", xlim=(-1, len(names)))
    _save(figure, path)


def _save(figure: Figure, path: Path) -> None:
    (axes,) = figure.axes
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gparray"}):
        figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
