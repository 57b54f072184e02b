"""Gives a Runner a process and an empty kernel cache of its own, and caps each stage's time."""

import multiprocessing
import os
import tempfile
from multiprocessing.connection import Connection
from typing import Any, Self

from benchmarks.whole.catalog import Program
from benchmarks.whole.running import Runner


def _serve(connection: Connection, program: Program, library: str, cache: str) -> None:
    # CuPy and JAX read these when they are imported, which gparray does only to open a GPU.
    os.environ.update(
        CUPY_CACHE_DIR=cache,
        CUDA_CACHE_DISABLE="1",
        JAX_ENABLE_COMPILATION_CACHE="false",
        XLA_PYTHON_CLIENT_PREALLOCATE="false",
    )
    runner = None
    try:
        while True:
            stage, arguments = connection.recv()
            runner = runner or Runner(program, library)  # Its errors answer the first stage.
            connection.send((getattr(runner, stage)(*arguments), None))
    except EOFError:  # The parent has gone.
        return
    except Exception as error:
        connection.send((None, f"{type(error).__name__}: {error}".splitlines()[0]))


class Worker:
    """Keeps each stage's answer in ``answers``. After a ``failure``, it skips all stages."""

    def __init__(self, program: Program, library: str, limit: float) -> None:
        self.program, self.library, self._limit = program, library, limit
        self.answers: dict[str, Any] = {}
        self.failure: str | None = None

    def __enter__(self) -> Self:
        context = multiprocessing.get_context("spawn")
        self._cache = tempfile.TemporaryDirectory(prefix="kernel-cache-")
        self._connection, theirs = context.Pipe()
        arguments = (theirs, self.program, self.library, self._cache.name)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()
        return self

    def __exit__(self, *exception: object) -> None:
        self._stop()
        self._connection.close()
        self._cache.cleanup()

    def run(self, stage: str, *arguments: object) -> None:
        if self.failure is not None:
            return
        answer, error = None, f"took over {self._limit:g} s"
        try:
            self._connection.send((stage, arguments))
            if self._connection.poll(self._limit):
                answer, error = self._connection.recv()
        except (EOFError, ConnectionError):
            error = "the process died"
        if error is None:
            self.answers[stage] = answer
        else:
            self.failure = f"{stage}: {error}"
            self._stop()  # It must not use the device while others are timed.

    def _stop(self) -> None:
        self._process.kill()
        self._process.join()
