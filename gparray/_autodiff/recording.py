"""Opens and closes tapes. The recorder is in place only while one is open."""

from gparray._api import dispatch
from gparray._api.array import Array
from gparray._autodiff import operations, writes
from gparray._autodiff.refusals import leaving
from gparray._autodiff.tape import OPEN_TAPES, Step, Tape, source_of
from gparray._core.locks import fork_safe_lock


def _check_exit(x: Array, destination: str) -> None:
    if source_of(x):
        raise leaving(destination)


# One serves all threads, so that a function may hand traced arrays to a pool.
_RECORDER = dispatch.Recorder(operations.apply, writes.write, _check_exit)
_lock = fork_safe_lock()


def start(tape: Tape) -> None:
    with _lock:
        OPEN_TAPES.add(tape)
        dispatch.recorder = _RECORDER


def stop(tape: Tape) -> list[Step]:
    with _lock:
        OPEN_TAPES.discard(tape)
        if not OPEN_TAPES:
            dispatch.recorder = None
    # Marks outlive their tape, and must not keep what it saved alive.
    steps, tape.steps = tape.steps, []
    return steps
