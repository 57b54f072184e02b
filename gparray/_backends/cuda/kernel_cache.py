"""Finds CuPy a folder for compiled kernels when the home folder cannot be written."""

import atexit
import os
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_VARIABLE = "CUPY_CACHE_DIR"
ADVICE = f"set {_VARIABLE} to a folder that can be written"


def _find_fault(folder: Path) -> OSError | None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        return error
    return None


def _remove(folder: str, owner: int) -> None:
    if os.getpid() == owner:  # Not in a forked child.
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def writable_folder() -> Iterator[None]:
    """Points CUPY_CACHE_DIR at a temporary folder if CuPy's usual one cannot be written.

    Import CuPy inside this block, since that is when it reads the variable. A folder that the user
    chose is left alone.
    """
    usual = Path(os.path.expanduser("~/.cupy/kernel_cache"))
    if "cupy" in sys.modules or _VARIABLE in os.environ or not (fault := _find_fault(usual)):
        yield
        return
    warnings.warn(
        f"Compiled kernels will not be kept for later runs ({fault}); {ADVICE}",
        RuntimeWarning,
        stacklevel=2,
    )
    folder = os.environ[_VARIABLE] = tempfile.mkdtemp(prefix="gparray-kernels-")
    atexit.register(_remove, folder, os.getpid())
    try:
        yield
    finally:
        del os.environ[_VARIABLE]
