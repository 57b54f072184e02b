"""Whole NumPy programs with only the import changed: NPBench's, and three time-steppers."""

import argparse
import os
from fnmatch import fnmatch
from pathlib import Path

import gparray as xp
from benchmarks.report import finish
from benchmarks.whole.catalog import Program, npbench_programs, stepper_programs
from benchmarks.whole.measuring import check_programs, time_programs
from benchmarks.whole.tables import print_checks, print_times


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.programs", description=__doc__)
    add = parser.add_argument
    add("npbench", nargs="?", type=Path, help="an NPBench checkout; without it, only the steppers")
    add("--check", action="store_true", help="only check against NumPy at size S, on any device")
    add("--only", nargs="+", metavar="NAME", help="programs, patterns, polybench, other, steppers")
    add("--size", choices=["S", "M", "L", "paper"], help="one size for all of NPBench")
    add("--limit", type=float, default=60, help="seconds for each stage of a program (default 60)")
    add("--jobs", type=int, default=max((os.cpu_count() or 1) // 2, 1), help="processes at once")
    add("--baseline", choices=["cupy", "numpy"], default="cupy", help="what to compare with")
    add("--jax", action="store_true", help="time NPBench's JAX ports too")
    add("--chart", type=Path, help="an SVG file for a chart of NPBench's speed-ups")
    return parser


def choose_programs(checkout: Path | None, patterns: list[str] | None) -> list[Program]:
    programs = [] if checkout is None else list(npbench_programs(checkout))
    if checkout is not None and not programs:
        raise ValueError(f"{checkout} is not an NPBench checkout: it has no bench_info/*.json")
    programs += stepper_programs()
    chosen = set()
    for pattern in patterns or ["*"]:
        found = {each.name for each in programs if fnmatch(each.name, pattern)}
        found |= {each.name for each in programs if each.group == pattern}
        if not found:
            raise ValueError(f"no program or group matches {pattern!r}")
        chosen |= found
    return [program for program in programs if program.name in chosen]


def main(arguments: list[str] | None = None) -> None:
    parser = make_parser()
    options = parser.parse_args(arguments)
    if options.jobs < 1 or not options.limit > 0:
        parser.error("--jobs and --limit must be positive")
    try:
        programs = choose_programs(options.npbench, options.only)
    except ValueError as error:
        parser.error(str(error))
    device = xp.__array_namespace_info__().default_device()
    if device == "cpu" and options.baseline == "cupy" and not options.check:
        parser.error("gparray is on the cpu device; use --check or --baseline numpy")
    print(f"gparray {xp.__version__} on {device}")
    if options.check:
        # A stepper's sizes all have the same check.
        distinct = {(each.source, each.function): each for each in reversed(programs)}
        programs = [each for each in programs if distinct[each.source, each.function] is each]
        finish(print_checks(check_programs(programs, options.jobs, options.limit)))
    else:
        libraries = ["gparray", options.baseline, *(["jax"] if options.jax else [])]
        rows = time_programs(programs, libraries, options.size, options.jobs, options.limit)
        finish(print_times(rows, libraries, options.size, options.chart))


if __name__ == "__main__":
    main()
