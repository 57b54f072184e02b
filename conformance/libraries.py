"""Runs the installed tests of scikit-learn or SciPy on one device. Other options go to pytest."""

import argparse
import importlib
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import gparray as xp
from conformance.plugin import HOST_COPY

LEAST_SHARE = 0.995


def run_suite(library: str, device: xp.Device, report: Path, options: list[str]) -> int:
    folder = importlib.import_module(library).__path__[0]
    paths = [str(Path(__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment = os.environ | {
        "SCIPY_ARRAY_API": "1",
        "GPARRAY_DEVICE": str(device),
        "PYTHONPATH": os.pathsep.join(paths),
    }
    command = [
        *(sys.executable, "-m", "pytest", "-q", "-c", os.devnull, f"--rootdir={folder}"),
        *("-p", "conformance.plugin", f"--library={library}", f"--confcutdir={folder}"),
        *("-p", "no:benchmark", "-p", "no:cacheprovider", "--disable-warnings", "--tb=no"),
        *(f"--junitxml={report}", "-o", "junit_family=xunit1", folder),
    ]
    # Some tests write files where they run.
    return subprocess.run([*command, *options], cwd=report.parent, env=environment).returncode


def summarise(report: Path, title: str) -> bool:
    """Prints the counts, and returns whether enough of the tests that ran have passed."""
    counts = Counter({"passed": 0, "failed": 0, "skipped by the suite": 0})
    causes: Counter[str] = Counter()
    copying = 0
    for case in ElementTree.parse(report).iter("testcase"):
        if case.find("failure") is not None or case.find("error") is not None:
            counts["failed"] += 1
        else:
            counts["passed" if case.find("skipped") is None else "skipped by the suite"] += 1
        own = [each for each in case.iter("property") if each.get("name") == HOST_COPY]
        causes.update(each.get("value", "") for each in own)
        copying += bool(own)
    for cause, count in causes.most_common():
        print(f"{count:5} tests copy to the host in {cause}")
    share = counts["passed"] / max(counts["passed"] + counts["failed"], 1)
    listed = ", ".join(f"{count} {name}" for name, count in counts.items())
    print(f"{title}: {listed} ({share:.2%} pass); library code copied to the host in {copying}")
    return share >= LEAST_SHARE


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("library", choices=["sklearn", "scipy"])
    parser.add_argument("device", nargs="?", help="cpu, cuda or cuda:N; otherwise the default")
    parser.add_argument("--report", type=Path, help="where to keep the JUnit report")
    arguments, options = parser.parse_known_args()
    try:
        device = xp.empty(0, device=arguments.device).device
        version = importlib.import_module(arguments.library).__version__
    except (ValueError, RuntimeError, ImportError) as error:
        sys.exit(str(error))
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        status = run_suite(arguments.library, device, report, options)
        title = f"{arguments.library} {version} on {device}"
        is_enough = report.exists() and summarise(report, title)
        if arguments.report and report.exists():
            arguments.report.write_bytes(report.read_bytes())
    # pytest gives 1 for failed tests, and more if it did not finish.
    sys.exit(0 if is_enough and status in (0, 1) else 1)


if __name__ == "__main__":
    main()
