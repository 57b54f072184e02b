"""Runs one program under one library. Each public method is a stage that a worker is asked for."""

import statistics
import time
from typing import Any, NamedTuple

import numpy as np

from benchmarks.whole import checking, counting
from benchmarks.whole.adapters import Adapter, open_library
from benchmarks.whole.catalog import Program

MOST_WARM_CALLS = 9
WARM_SECONDS = 1.0  # No further call starts after this long.


class FirstCall(NamedTuple):
    seconds: float
    compilations: int  # Only gparray's are counted.
    samples: checking.Outputs


class Check(NamedTuple):
    difference: str | None
    counts: counting.Counts


class Runner:
    def __init__(self, program: Program, library: str) -> None:
        self._program, self._library = program, library
        self._adapter = open_library(library)
        self._function = program.load(library)
        self._inputs: list[Any] = []

    def prepare(self, size: str) -> None:
        """Makes the inputs and opens the device, so that the first call pays for neither."""
        self._inputs = self._program.make_arguments(size)
        _upload(self._adapter, [np.zeros(1)])

    def first(self) -> FirstCall:
        arguments = _upload(self._adapter, self._inputs)
        before = self._compilations()
        seconds, returned = self._time(arguments)
        compilations = self._compilations() - before
        outputs = self._outputs(self._adapter, returned, arguments, self._inputs)
        samples = {name: checking.sample(each) for name, each in outputs.items()}
        return FirstCall(seconds, compilations, samples)

    def warm(self) -> float:
        """The median time of a call, each on fresh copies of the inputs."""
        times: list[float] = []
        deadline = time.perf_counter() + WARM_SECONDS
        while not times or (len(times) < MOST_WARM_CALLS and time.perf_counter() < deadline):
            times.append(self._time(_upload(self._adapter, self._inputs))[0])
        return statistics.median(times)

    def count(self) -> counting.Counts:
        return self._run_counted(_upload(self._adapter, self._inputs))[1]

    def check(self) -> Check:
        """Compares a run at size S with NumPy's."""
        program, numpy = self._program, open_library("numpy")
        inputs = program.make_arguments("S")
        theirs, ours = _upload(numpy, inputs), _upload(self._adapter, inputs)
        want = self._outputs(numpy, program.load("numpy")(*theirs), theirs, inputs)
        returned, counts = self._run_counted(ours)
        got = self._outputs(self._adapter, returned, ours, inputs)
        if self._library == "jax":
            results = {name: each for name, each in got.items() if name.startswith("result")}
            return Check(checking.find_unmatched(results, want, program.tolerance), counts)
        dtypes = self._library == "gparray"
        return Check(checking.find_difference(got, want, program.tolerance, dtypes=dtypes), counts)

    def _compilations(self) -> int:
        return counting.compilations_so_far() if self._library == "gparray" else 0

    def _time(self, arguments: list[Any]) -> tuple[float, Any]:
        start = time.perf_counter()
        returned = self._function(*arguments)
        self._adapter.finish(returned)
        return time.perf_counter() - start, returned

    def _run_counted(self, arguments: list[Any]) -> tuple[Any, counting.Counts]:
        if self._library != "gparray":
            return self._function(*arguments), counting.Counts()
        with counting.counted() as counts:
            returned = self._function(*arguments)
        return returned, counts

    def _outputs(
        self, adapter: Adapter, returned: Any, arguments: list[Any], inputs: list[Any]
    ) -> checking.Outputs:
        """Host copies of the results and of every array argument, which may have been written."""
        results = returned if isinstance(returned, (tuple, list)) else [returned]
        named = {f"result {place}": each for place, each in enumerate(results) if each is not None}
        for name, argument, given in zip(self._program.takes, arguments, inputs):
            if isinstance(given, np.ndarray):
                named[f"argument {name}"] = argument
        return {name: adapter.download(each) for name, each in named.items()}


def _upload(adapter: Adapter, inputs: list[Any]) -> list[Any]:
    arguments = [adapter.upload(each) if isinstance(each, np.ndarray) else each for each in inputs]
    adapter.finish(arguments)
    return arguments
