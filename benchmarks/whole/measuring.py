"""Orders the stages, so that only the warm calls need the machine to themselves."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from benchmarks.whole.catalog import Program
from benchmarks.whole.workers import Worker


def check_programs(programs: Sequence[Program], jobs: int, limit: float) -> Iterator[Worker]:
    """Checks each program under gparray, and yields its finished worker."""

    def check(program: Program) -> Worker:
        with Worker(program, "gparray", limit) as worker:
            worker.run("check")
        return worker

    with ThreadPoolExecutor(jobs) as pool:
        yield from pool.map(check, programs)


def time_programs(
    programs: Sequence[Program], libraries: Sequence[str], size: str | None, jobs: int, limit: float
) -> Iterator[list[Worker]]:
    """Yields each program's finished workers, in the order of the libraries."""

    def start(worker: Worker) -> None:
        worker.run("prepare", size_of(worker.program, size))
        worker.run("first")

    def finish(worker: Worker) -> None:
        if worker.library == "gparray":
            worker.run("count")
        worker.run("check")

    batch_size = max(jobs // len(libraries), 1)
    for first in range(0, len(programs), batch_size):
        with ThreadPoolExecutor(jobs) as pool, ExitStack() as stack:
            rows = [
                [stack.enter_context(Worker(program, library, limit)) for library in libraries]
                for program in programs[first : first + batch_size]
            ]
            workers = [worker for row in rows for worker in row]
            list(pool.map(start, workers))
            for worker in workers:
                worker.run("warm")
            list(pool.map(finish, workers))
        yield from rows


def size_of(program: Program, chosen: str | None) -> str:
    """A stepper's size is part of its name, so the chosen size applies only to NPBench."""
    return program.timed_size if chosen is None or program.group == "steppers" else chosen
