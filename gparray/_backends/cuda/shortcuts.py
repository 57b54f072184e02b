"""The options that make NVRTC faster without changing its machine code.

Half the time for an ElementwiseKernel goes to parsing CuPy's headers, which ``--pch`` does once in
a process. The options are part of CuPy's cache key, so they cannot name a folder for the result.
NVRTC 12 then writes it to the working directory, and only NVRTC 13 makes a temporary folder.
"""

import atexit
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen.source import COMPILE_OPTIONS

if sys.platform == "linux":
    import fcntl

Options = tuple[str, ...]
_Built = TypeVar("_Built")

_FOLDER_PREFIX = "__nvrtc_auto_pch_"  # NVRTC adds the process's id and a count.
_MARK = "gparray"


class Shortcuts:
    """Chooses the options for one process, since all its devices share one NVRTC."""

    def __init__(self, version: tuple[int, int], compile_error: type[Exception]) -> None:
        self._compile_error = compile_error
        self._minimal: Options = ("--minimal",) if version >= (12, 4) else ()
        self._root = Path(os.environ.get("TMPDIR") or "/tmp").absolute()
        self._precompiles = (
            version >= (13, 0) and sys.platform == "linux" and _can_write_enough(self._root)
        )
        if self._precompiles:
            _remove_abandoned(self._root)
            self._earlier = self._folders_with_our_id()
        self._has_folder = False

    def build(self, build: Callable[[Options], _Built]) -> _Built:
        """Calls ``build`` with the options to compile with, and again if they were at fault."""
        options = COMPILE_OPTIONS + self._minimal
        if not self._precompiles or not _has_room(self._root):
            return build(options)
        try:
            return build((*options, "--pch"))
        except self._compile_error:
            # NVRTC never recovers from losing its folder, to a cleaner or to a child's exit.
            built = build(options)
            self._precompiles = False
            return built
        finally:
            if not self._has_folder:
                for folder in self._folders_with_our_id() - self._earlier:
                    self._has_folder = True
                    _claim(folder)

    def _folders_with_our_id(self) -> set[Path]:
        return set(self._root.glob(f"{_FOLDER_PREFIX}{os.getpid()}_*"))


def _has_room(root: Path) -> bool:
    """NVRTC maps its files into memory, so a full disk would kill the process with SIGBUS."""
    try:
        return shutil.disk_usage(root).free >= limits.PRECOMPILED_FREE_BYTES
    except OSError:
        return False


def _can_write_enough(root: Path) -> bool:
    """Free space does not show a quota, or a folder that is read-only."""
    try:
        with tempfile.TemporaryFile(dir=root) as file:
            os.posix_fallocate(file.fileno(), 0, limits.PRECOMPILED_BYTES)
    except OSError:
        return False
    return True


def _claim(folder: Path) -> None:
    """Marks NVRTC's folder as ours, under a lock that lasts as long as the process."""
    with suppress(OSError):
        fcntl.flock(os.open(folder, os.O_RDONLY), fcntl.LOCK_EX | fcntl.LOCK_NB)
        (folder / _MARK).touch()
        atexit.register(_unmark, folder, os.getpid())


def _unmark(folder: Path, owner: int) -> None:
    """At a normal exit NVRTC removes its folder, unless that holds a stranger's file."""
    if os.getpid() == owner:  # Not in a forked child.
        (folder / _MARK).unlink(missing_ok=True)


def _remove_abandoned(root: Path) -> None:
    """Removes the marked folders of processes that were killed."""
    for folder in root.glob(f"{_FOLDER_PREFIX}*"):
        with suppress(OSError):
            if (folder / _MARK).stat().st_uid != os.getuid():
                continue
            descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                shutil.rmtree(folder)
            finally:
                os.close(descriptor)
