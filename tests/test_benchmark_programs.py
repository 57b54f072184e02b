"""The benchmark of whole programs: its steppers, its checks, and its worker processes."""

import json
import sys
from types import SimpleNamespace

import numpy as np
import pytest

import gparray as xp
from benchmarks import programs
from benchmarks.whole import tables
from benchmarks.whole.catalog import STEPPERS
from benchmarks.whole.checking import find_difference
from benchmarks.whole.counting import counted
from benchmarks.whole.running import Check, FirstCall, Runner

BODIES = {
    "right": "x += 1; return float(x.sum()), x * 2",
    "wrong_result": "return x + len(np.__name__)",
    "wrong_argument": "x[1] = len(np.__name__)",
    "endless": "import time; time.sleep(600)",
    "broken": "raise KeyError('lost')",
}


@pytest.fixture
def checkout(tmp_path):
    """A folder in NPBench's layout."""
    folder = tmp_path / "npbench" / "benchmarks" / "small"
    folder.mkdir(parents=True)
    (tmp_path / "bench_info").mkdir()
    for name, body in BODIES.items():
        info = {
            "relative_path": "small",
            "module_name": name,
            "func_name": "run",
            "input_args": ["x"],
            "parameters": {"S": {"n": 4}, "paper": {"n": 20_000}},
            "init": {"func_name": "make", "input_args": ["n"], "output_args": ["x"]},
        }
        (tmp_path / "bench_info" / f"{name}.json").write_text(json.dumps({"benchmark": info}))
        (folder / f"{name}.py").write_text("from numpy.random import rand as make")
        (folder / f"{name}_numpy.py").write_text(f"import numpy as np\ndef run(x): {body}")
    return tmp_path


def command(capsys, *arguments):
    with pytest.raises(SystemExit) as ending:
        programs.main([str(each) for each in arguments])
    return int(ending.value.code), capsys.readouterr().out


@pytest.mark.parametrize("name", STEPPERS)
def test_the_steppers_agree_with_numpy(name, device, as_default):
    [program] = programs.choose_programs(None, [f"{name}_64"])
    check = Runner(program, "gparray").check()
    assert check.difference is None and check.counts.kernels
    assert (check.counts.waits > 20) == (name == "until_converged")


def test_results_and_arguments_are_both_checked(checkout, device, as_default):
    chosen = programs.choose_programs(checkout, ["right", "wrong_*"])
    right, argument, result = (Runner(each, "gparray").check().difference for each in chosen)
    assert right is None and argument.startswith("argument x") and result.startswith("result 0")


def test_what_counts_as_a_difference():
    want = np.array([1e300, np.nan, np.inf, 2e300])

    def differs(got):
        return find_difference({"x": np.array(got)}, {"x": want}, 1e-6, dtypes=True) is not None

    assert not differs(want * (1 + 1e-8))
    assert differs(want * 1.001) and differs(want[None]) and differs(want.astype(complex))
    assert differs([1e300, 0, np.inf, 2e300]) and differs([np.nan, np.nan, np.inf, 2e300])
    assert find_difference({"i": np.array(10**9 + 1)}, {"i": np.array(10**9)}, 1e-6, dtypes=True)


def test_kernels_and_waits_are_counted(device, as_default):
    x = xp.asarray([1.0, 2.0], copy=True)
    with counted() as counts:
        assert (float(x[1]), x.tolist()) == (2, [1, 2])
        y = xp.exp(x) + 1
    assert (counts.waits, counts.kernels["exp add"], y.shape) == (2, 1, (2,))


def test_cupy_is_waited_for_with_numpy_standing_in(checkout, monkeypatch):
    waits = []
    runtime = SimpleNamespace(deviceSynchronize=lambda: waits.append(1))
    cupy = SimpleNamespace(
        array=np.array, asnumpy=np.asarray, cuda=SimpleNamespace(runtime=runtime)
    )
    monkeypatch.setitem(sys.modules, "cupy", cupy)
    runner = Runner(*programs.choose_programs(checkout, ["right"]), "cupy")
    runner.prepare("paper")
    waits.clear()
    assert list(runner.first().samples) == ["result 0", "result 1", "argument x"]
    assert len(waits) == 2  # One ends the uploads, and one the call.
    assert runner.warm() > 0 and runner.check().difference is None


def test_the_targets_follow_from_the_times(checkout):
    def worker(program, library, warm, first):
        answers = {"warm": warm, "first": FirstCall(first, 0, {}), "check": Check(None, None)}
        return SimpleNamespace(program=program, library=library, answers=answers, failure=None)

    rows = [
        [worker(program, "gparray", 1, 1), worker(program, "cupy", *times)]
        for program, times in zip(
            programs.choose_programs(checkout, ["other"]), [(20, 2), (0.5, 1)]
        )
    ]
    targets = tables.print_times(rows, ["gparray", "cupy"], None)
    assert [is_met for _, is_met in targets] == [True, True, False, False, True]


def test_the_command_times_and_checks_in_processes(checkout, capsys):
    status, text = command(capsys, checkout, "--baseline", "numpy", "--only", "right")
    assert status == 0 and "| right | paper |" in text and "1 of 1 programs run" in text


def test_the_command_reports_errors_and_caps_the_time(checkout, capsys):
    status, text = command(capsys, checkout, "--check", "--only", "broken")
    assert status == 1 and "KeyError: 'lost'" in text
    status, text = command(capsys, checkout, "--check", "--only", "endless", "--limit", 0.5)
    assert status == 1 and "took over 0.5 s" in text


def test_the_command_refuses_unknown_names(tmp_path, capsys):
    assert command(capsys, tmp_path, "--check")[0] == 2
    assert command(capsys, "--check", "--only", "nothing")[0] == 2
