"""The conformance command excuses one known failure, and nothing else."""

import pytest

import gparray as xp
from conformance.array_api import summarise

REFUSED = '<failure message="CopyNeededError: copy=False, but it needs a copy"/>'


@pytest.mark.parametrize(
    ("name", "result", "device", "conforms", "count"),
    [
        ("test_sum", "", "cpu", True, "2 passed"),
        ("test_sum", "<skipped/>", "cpu", True, "1 skipped by the suite"),
        ("test_sum", "<error/>", "cpu", False, "1 errors"),
        ("test_sum", REFUSED, "cuda", False, "1 failed"),
        ("test_dunder_dlpack", REFUSED, "cuda", True, "1 contradict the standard"),
        ("test_dunder_dlpack", REFUSED, "cpu", False, "1 failed"),
        ("test_dunder_dlpack", '<failure message="TypeError"/>', "cuda", False, "1 failed"),
    ],
)
def test_counts(name, result, device, conforms, count, tmp_path, capsys):
    report = tmp_path / "report.xml"
    cases = f'<testcase name="test_abs"/><testcase name="{name}">{result}</testcase>'
    report.write_text(f"<testsuite>{cases}</testsuite>")
    assert summarise(report, xp.Device(device)) == conforms
    assert count in capsys.readouterr().out
