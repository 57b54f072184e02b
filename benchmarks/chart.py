"""Draws a benchmark's times as bars, with a group for each job."""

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
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=2)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "gparray"}):
        figure.savefig(path, metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
