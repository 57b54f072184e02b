"""Opens and closes tapes. The recorder is in place only while one is open."""

from gparray._autodiff import operations, writes
from gparray._autodiff.refusals import leaving
from gparray._autodiff.tape import OPEN_TAPES, Tape, TapeEntry, source_of
from gparray._core.locks import fork_safe_lock
from gparray._runtime import Array, Recorder, set_recorder


def _check_exit(x: Array, destination: str) -> None:
    if source_of(x):
        raise leaving(destination)


# One serves all threads, so that a function may hand traced arrays to a pool.
_RECORDER = Recorder(operations.record_operation, writes.record_write, _check_exit)
_lock = fork_safe_lock()


def start(tape: Tape) -> None:
    with _lock:
        OPEN_TAPES.add(tape)
        set_recorder(_RECORDER)


def stop(tape: Tape) -> list[TapeEntry]:
    with _lock:
        OPEN_TAPES.discard(tape)
        if not OPEN_TAPES:
            set_recorder(None)
    # Marks outlive their tape, and must not keep what it saved alive.
    steps, tape.steps = tape.steps, []
    return steps
