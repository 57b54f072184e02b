"""Runs array-api-tests on one device, and prints the counts. Other options go to pytest."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import gparray as xp

SUITE_COMMIT = "55fcc60"
EXAMPLES = 100
# For each kind of device, the tests that contradict the standard and how each must fail.
# README.md has the proofs.
CONTRADICTIONS = {"cuda": {"test_dunder_dlpack": "CopyNeededError: copy=False"}}


def check_suite(suite: Path) -> None:
    if not (suite / "array_api_tests").is_dir():
        sys.exit(f"{suite} is not a checkout of array-api-tests")
    if not (suite / "array-api" / "src").is_dir():
        sys.exit(f"{suite} lacks its submodule; run `git submodule update --init` there")
    if not (suite / ".git").exists():
        print(f"{suite} has no git history, so it is taken to be commit {SUITE_COMMIT}")
        return
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=suite, text=True)
    if not head.startswith(SUITE_COMMIT):
        sys.exit(f"{suite} is at commit {head[:7]}, not {SUITE_COMMIT}")


def run_suite(suite: Path, device: xp.Device, report: Path, options: list[str]) -> int:
    # The suite's own variables and skip files could hide failures.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("ARRAY_API_")}
    paths = [str(Path(xp.__file__).parents[1]), *filter(None, [os.environ.get("PYTHONPATH")])]
    environment |= {
        "ARRAY_API_TESTS_MODULE": "gparray",
        "ARRAY_API_TESTS_VERSION": xp.__array_api_version__,
        "GPARRAY_DEVICE": str(device),
        "PYTHONPATH": os.pathsep.join(paths),
    }
    command = [
        *(sys.executable, "-m", "pytest", "array_api_tests", "-c", "pytest.ini", "-q"),
        *("-p", "no:benchmark", f"--skips-file={os.devnull}", f"--xfails-file={os.devnull}"),
        *("--disable-deadline", f"--max-examples={EXAMPLES}", f"--junitxml={report}"),
    ]
    return subprocess.run([*command, *options], cwd=suite, env=environment).returncode


def outcome(case: ElementTree.Element, device: xp.Device) -> str:
    if case.find("error") is not None:
        return "errors"
    failure = case.find("failure")
    if failure is None:
        return "passed" if case.find("skipped") is None else "skipped by the suite"
    expected = CONTRADICTIONS.get(device.type, {}).get(case.get("name", ""))
    is_expected = expected is not None and expected in failure.get("message", "")
    return "contradict the standard" if is_expected else "failed"


def summarise(report: Path, device: xp.Device) -> bool:
    """Prints the counts, and returns whether the run conforms."""
    counts = Counter({"passed": 0, "failed": 0, "errors": 0})
    for case in ElementTree.parse(report).iter("testcase"):
        result = outcome(case, device)
        counts[result] += 1
        if result != "passed":
            print(f"{result}: {case.get('name')}")
    listed = ", ".join(f"{count} {name}" for name, count in counts.items())
    print(f"array-api-tests on {device}, {counts.total()} tests: {listed}")
    return counts["passed"] > 0 and not (counts["failed"] or counts["errors"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("suite", type=Path, help="a checkout of array-api-tests")
    parser.add_argument("device", help="cpu, cuda or cuda:N")
    arguments, options = parser.parse_known_args()
    try:
        device = xp.empty(0, device=arguments.device).device
    except (ValueError, RuntimeError) as error:
        sys.exit(str(error))
    check_suite(arguments.suite)
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.xml")
        status = run_suite(arguments.suite, device, report, options)
        conforms = report.exists() and summarise(report, device)
    # pytest gives 1 for failed tests, and more if it did not finish.
    sys.exit(0 if conforms and status in (0, 1) else 1)


if __name__ == "__main__":
    main()
