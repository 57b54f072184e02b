"""The options that make NVRTC faster change no machine code, and leave no files behind."""

import os
import shutil
import subprocess
import sys

import pytest
from cupy.cuda import nvrtc

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS
from gparray._backends.cuda.shortcuts import Shortcuts
from tests.support import ROOT, run_python

needs_nvrtc_13 = pytest.mark.skipif(nvrtc.getVersion()[0] < 13, reason="needs CUDA 13's compiler")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="precompiles only on Linux")

PRELUDE = """
import os, shutil, sys
from cupy.cuda import nvrtc
import gparray as xp
from gparray._backends.cuda.shortcuts import Shortcuts
from tests.backends.kernels.nvrtc_compiler import compile_batch
from tests.backends.kernels.recording import batches, record

x = xp.ones((300, 300), device="cpu").copy()
calls = [lambda _: xp.exp(x), lambda _: x[1:] * 3, lambda _: xp.sum(x, axis=0)]
kernels = [batch for call in calls for batch in batches(record(call), 1)]
shortcuts = Shortcuts(nvrtc.getVersion(), AssertionError)

def build(kernel=kernels[0], architecture="sm_90", read=nvrtc.getCUBIN):
    return shortcuts.build(lambda options: compile_batch(*kernel, architecture, read, options))
"""
# Makes a folder as NVRTC would, and then waits to be killed.
HOLDER = """
import os, sys
from gparray._backends.cuda.shortcuts import Shortcuts
folder = f"{os.environ['TMPDIR']}/__nvrtc_auto_pch_{os.getpid()}_0"
Shortcuts((13, 0), ValueError).build(lambda _: os.mkdir(folder))
print(flush=True)
sys.stdin.read()
"""


@pytest.fixture
def root(tmp_path, monkeypatch):
    folder = tmp_path / "temporary"
    folder.mkdir()
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


def added(shortcuts):
    options = shortcuts.build(lambda options: options)
    assert options[: len(COMPILE_OPTIONS)] == COMPILE_OPTIONS
    return " ".join(options[len(COMPILE_OPTIONS) :])


@pytest.mark.parametrize(
    ("version", "options"),
    [((12, 3), ""), ((12, 4), "--minimal"), ((12, 9), "--minimal"), ((13, 0), "--minimal --pch")],
)
def test_each_version_gets_the_options_that_are_safe_in_it(version, options, root):
    assert added(Shortcuts(version, ValueError)) == options


def test_nothing_is_precompiled_without_a_folder_that_has_room(root, monkeypatch):
    shortcuts = Shortcuts((13, 0), ValueError)
    with monkeypatch.context() as patch:
        patch.setattr(limits, "PRECOMPILED_FREE_BYTES", 2 * shutil.disk_usage(root).total)
        assert added(shortcuts) == "--minimal"
    assert added(shortcuts) == "--minimal --pch"
    root.rmdir()
    assert added(shortcuts) == added(Shortcuts((13, 0), ValueError)) == "--minimal"


def test_nothing_is_precompiled_under_a_limit_on_files(root):
    code = """
import resource
from gparray._backends.cuda.shortcuts import Shortcuts
resource.setrlimit(resource.RLIMIT_FSIZE, (2**20, 2**20))
print(Shortcuts((13, 0), ValueError).build(lambda options: options[-1]))
"""
    assert run_python(code) == "--minimal"


def test_only_a_fault_of_precompiling_turns_it_off(root):
    def fail_with(option):
        def build(options):
            if option in options:
                raise ValueError(option)
            return "built"

        return build

    shortcuts = Shortcuts((13, 0), ValueError)
    with pytest.raises(ValueError, match="minimal"):
        shortcuts.build(fail_with("--minimal"))
    assert added(shortcuts) == "--minimal --pch"
    assert shortcuts.build(fail_with("--pch")) == "built"
    assert added(shortcuts) == "--minimal"


def test_only_the_folder_of_a_dead_process_of_ours_is_removed(root):
    strangers = root / "__nvrtc_auto_pch_0_0"
    strangers.mkdir()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLDER], cwd=ROOT, **pipes) as holder:
        holder.stdout.readline()
        Shortcuts((13, 0), ValueError)
        assert len(os.listdir(root)) == 2
        holder.kill()
    Shortcuts((13, 0), ValueError)
    assert list(root.iterdir()) == [strangers]


def test_the_machine_code_is_the_same_and_no_file_stays(root):
    code = """
os.chdir(os.environ["TMPDIR"])
for architecture in ("sm_90", "sm_75"):
    for kernel in kernels:
        assert build(kernel, architecture) == compile_batch(*kernel, architecture, nvrtc.getCUBIN)
print(len(kernels), [name for name in os.listdir() if not os.path.isdir(name)])
"""
    assert run_python(PRELUDE + code) == "3 []"
    assert not os.listdir(root)


@needs_nvrtc_13
@pytest.mark.parametrize(
    "mishap",
    [
        "shutil.rmtree(os.path.join(root, *os.listdir(root)))",
        "os.wait() if os.fork() else sys.exit()",
    ],
)
def test_kernels_still_compile_after_the_precompiled_headers_are_lost(mishap, root):
    code = f"""
root, before = os.environ["TMPDIR"], build()
assert "using precompiled" in build(kernels[1], read=nvrtc.getProgramLog)
{mishap}
print(build() == before)
"""
    assert run_python(PRELUDE + code) == "True"
    assert not os.listdir(root)


@needs_nvrtc_13
def test_the_next_process_removes_what_a_sudden_exit_left(root):
    run_python(PRELUDE + "build(); os._exit(0)")
    assert list(root.glob("*/*.pch"))
    Shortcuts((13, 0), ValueError)
    assert not os.listdir(root)
