"""Starting processes: the kernel cache, ``fork``, and ``python -m gparray``."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support import run_python

JOB = """
import warnings, gparray as xp
with warnings.catch_warnings(record=True) as caught:
    warnings.simplefilter("always")
    x = xp.arange(5000.0)
    print(x.device, float(xp.sum(x * 2)), float((x + 1).copy()[3]), *(w.message for w in caught))
"""
RESULT = "cuda:0 24995000.0 4.0"


def test_eight_processes_start_on_an_empty_cache_and_one_on_a_truncated_one(gpu, tmp_path):
    def run(_=None):
        return run_python(JOB, CUPY_CACHE_DIR=str(tmp_path / "cache"))

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(run, range(8))) == [RESULT] * 8
    files = list((tmp_path / "cache").iterdir())
    assert len(files) >= 3
    for number, file in enumerate(files):
        os.truncate(file, file.stat().st_size // 2 if number else 0)
    assert run() == RESULT


@pytest.fixture
def unwritable(tmp_path, monkeypatch):
    """No folder can be made inside a file, whatever the user's rights."""
    monkeypatch.delenv("CUPY_CACHE_DIR", raising=False)
    (tmp_path / "file").touch()
    return str(tmp_path / "file")


def test_a_home_folder_that_cannot_be_written(gpu, unwritable):
    printed = run_python(JOB, HOME=unwritable)
    assert printed.startswith(f"{RESULT} Compiled kernels will not be kept")
    printed = run_python(JOB, CUPY_CACHE_DIR=f"{unwritable}/cache")
    assert printed.startswith("cpu 24995000.0") and "set CUPY_CACHE_DIR" in printed


def test_a_cache_that_stops_taking_kernels(gpu, tmp_path):
    code = """
import os, gparray as xp
x, folder = xp.arange(9.0) * 2, os.environ["CUPY_CACHE_DIR"]
os.rename(folder, folder + "-away")
try:
    xp.evaluate(x)
except OSError as error:
    print(error)
os.rename(folder + "-away", folder)
print(float(x[4]))
"""
    error, value = run_python(code, CUPY_CACHE_DIR=str(tmp_path / "cache")).splitlines()
    assert "could not be kept" in error and value == "8.0"


def test_the_stand_in_folder_is_set_only_for_the_import_and_lasts_for_the_run(unwritable, tmp_path):
    code = """
import os, warnings
from gparray._backends.cuda.kernel_cache import writable_folder
with warnings.catch_warnings(record=True) as caught, writable_folder():
    folder = os.environ.get("CUPY_CACHE_DIR", "unset")
print(folder, os.access(folder, os.W_OK), "CUPY_CACHE_DIR" in os.environ, len(caught))
"""
    folder, *facts = run_python(code, HOME=unwritable).split()
    assert facts == ["True", "False", "1"] and not os.path.exists(folder)
    assert run_python(code, HOME=str(tmp_path)) == "unset False False 0"


FORK = """
import os, signal, threading, warnings, gparray as xp
warnings.simplefilter("ignore")  # Python warns of any fork beside threads.

def in_child(*calls):
    if not os.fork():
        signal.alarm(20)
        for call in calls:
            try:
                print(call(), flush=True)
            except RuntimeError as error:
                print(error, flush=True)
        os._exit(0)
    assert os.wait()[1] == 0
"""


def test_a_fork_while_another_thread_computes():
    code = """
x = xp.zeros(100_000)

def work():
    while True:
        x[1:] += 1

threading.Thread(target=work, daemon=True).start()
for _ in range(10):
    in_child(lambda: bool(xp.all(x[1:] == x[1])))
os._exit(0)
"""
    assert run_python(FORK + code, GPARRAY_DEVICE="cpu").split() == ["True"] * 10


@pytest.mark.parametrize(
    ("module", "lock", "call"),
    [
        ("_functions.random.stream", "_lock", "generator.integers(7, 8)"),
        ("_autodiff.recorder", "_lock", "xp.grad(lambda x: 7 * x)(1.0)"),
        ("_runtime.graph.nodes", "_adding", "xp.ones(()) * 7"),
    ],
)
def test_a_fork_waits_for_a_lock_that_another_thread_holds(module, lock, call):
    code = f"""
import time
from gparray.{module} import {lock} as lock
generator, is_held = xp.random.default_rng(0), threading.Event()

def hold():
    with lock:
        is_held.set()
        time.sleep(0.3)

threading.Thread(target=hold).start()
is_held.wait()
in_child(lambda: int({call}))
print(int({call}))
"""
    assert run_python(FORK + code, GPARRAY_DEVICE="cpu").split() == ["7", "7"]


def test_a_fork_while_another_thread_draws_samples():
    code = """
generator = xp.random.default_rng(0)

def work():
    while True:
        generator.random(3)
        generator.spawn(50)

threading.Thread(target=work, daemon=True).start()
for _ in range(10):
    in_child(lambda: 0 <= float(generator.random()) < 1)
os._exit(0)
"""
    assert run_python(FORK + code, GPARRAY_DEVICE="cpu").split() == ["True"] * 10


def test_a_fork_after_cuda_has_started(gpu):
    code = """
x = xp.arange(4)
xp.evaluate(x)
in_child(
    lambda: int(x[1]),
    lambda: xp.ones(2),
    lambda: xp.ones(2, device="cuda"),
    lambda: (xp.synchronize(), int(xp.sum(xp.arange(4, device="cpu")))),
)
print(int(x[3]))
"""
    *errors, on_cpu, in_parent = run_python(FORK + code).splitlines()
    assert len(errors) == 3 and all("forked" in each and "'spawn'" in each for each in errors)
    assert (on_cpu, in_parent) == ("(None, 6)", "3")


def run_main(setup=""):
    code = "import runpy\ntry:\n runpy.run_module('gparray', run_name='__main__')\n"
    return run_python(f"{setup}\n{code}except SystemExit as done:\n print('status', done.code)")


def test_the_self_check(device):
    printed = run_main()
    assert printed.startswith("gparray 0.") and ", numpy 2." in printed
    assert f"{device}: works" in printed and printed.endswith("status 0")


def test_the_self_check_says_what_to_install():
    printed = run_main("""
import sys
from gparray._backends.cuda import discovery
discovery.probe_driver = lambda: discovery.Driver(device_count=1, cuda_major=12)
sys.modules["cupy"] = None
""")
    assert "cpu: works" in printed and "cuda:0: FAILED" in printed
    assert "pip install '.[cuda12]'" in printed and printed.endswith("status 1")


def test_the_self_check_notices_a_wrong_result():
    printed = run_main("import gparray; gparray.var = gparray.std")
    assert "cpu: FAILED. a reduction disagrees" in printed and printed.endswith("status 1")
