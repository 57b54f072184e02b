"""Opens and closes tapes. The runtime calls the recorder only while a tape is open."""

from gparray._autodiff import operations, writes
from gparray._autodiff.errors import escape_error
from gparray._autodiff.tape import OPEN_TAPES, Tape, TapeEntry, as_traced
from gparray._core.locks import fork_safe_lock
from gparray._runtime import Array, Recorder, set_recorder


def _check_exit(x: Array, destination: str) -> None:
    if as_traced(x):
        raise escape_error(destination)


# All threads share one recorder, so that a function may hand traced arrays to a thread pool.
_RECORDER = Recorder(operations.record_operation, writes.record_write, _check_exit)
_lock = fork_safe_lock()


def start(tape: Tape) -> None:
    with _lock:
        OPEN_TAPES.add(tape)
        set_recorder(_RECORDER)


def stop(tape: Tape) -> list[TapeEntry]:
    """Closes the tape, and returns its entries."""
    with _lock:
        OPEN_TAPES.discard(tape)
        if not OPEN_TAPES:
            set_recorder(None)
    # Marks refer to the tape and outlive it. Emptying it stops them keeping saved arrays alive.
    entries, tape.entries = tape.entries, []
    return entries
