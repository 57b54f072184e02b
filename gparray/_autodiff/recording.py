"""Opens and closes tapes. The recorder is in place only while one is open."""

import threading

from gparray._api import dispatch
from gparray._api.array import Array
from gparray._autodiff import operations, writes
from gparray._autodiff.refusals import leaving
from gparray._autodiff.tape import Step, Tape, source_of


def _check_exit(x: Array, destination: str) -> None:
    if source_of(x):
        raise leaving(destination)


# One serves all threads, so that a function may hand traced arrays to a pool.
_RECORDER = dispatch.Recorder(operations.apply, writes.write, _check_exit)
_open_tapes: set[Tape] = set()
_lock = threading.Lock()


def start(tape: Tape) -> None:
    with _lock:
        _open_tapes.add(tape)
        dispatch.recorder = _RECORDER


def stop(tape: Tape) -> list[Step]:
    with _lock:
        _open_tapes.discard(tape)
        if not _open_tapes:
            dispatch.recorder = None
    return tape.close()
