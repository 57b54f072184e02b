"""Records what the cpu device runs, in the form in which a GPU would be given it."""

import re
from contextlib import contextmanager
from functools import partial
from typing import NamedTuple
from unittest import mock

import numpy as np
import pytest

import gparray as xp
from gparray._backends.cuda import limits
from gparray._backends.cuda.codegen import elementwise as elementwise_source
from gparray._backends.cuda.codegen.reduction import generate_reduction
from gparray._backends.cuda.launch.reduction import ReduceLaunch
from gparray._backends.cuda.launch.routing import plan_launches
from gparray._backends.registry import HOST
from gparray._core.loop import ReduceLoop
from gparray._core.loop_nest import LoopNest
from tests.support import forget_plans

# Other cases have these dtypes' families, and these kinds of layout.
_FURTHER = re.compile(r"u?int(16|32)|uint8|float8_e5m2|complex128|random_")


class Run(NamedTuple):
    launch: object
    memories: list  # Each array's whole buffer as it was before; one copy for each buffer.
    starts: list  # Where the loop starts in each.
    scalars: list
    expected: list  # The buffers afterwards.

    def addresses(self):
        return [memory.ctypes.data + start for memory, start in zip(self.memories, self.starts)]


def _aligned_copy(data):
    room = np.empty(len(data) + limits.PACK_BYTES, np.uint8)
    copy = room[-room.ctypes.data % limits.PACK_BYTES :][: len(data)]
    copy[...] = data
    return copy


class RecordingKernel:
    def __init__(self, runs, program, loop):
        self._runs, self._program, self._loop = runs, program, loop

    def run(self, buffers, offsets, scalars, receipt):
        program, loop = self._program, self._loop
        copies = {id(buffer): _aligned_copy(buffer.bytes) for buffer in buffers}
        nest = LoopNest.from_loop(loop)
        launch = plan_launches(program).plan_at(nest, offsets)
        starts = launch.starts(nest, offsets)
        is_reduction = isinstance(loop, ReduceLoop)
        prepare = type(HOST).prepare_reduction if is_reduction else type(HOST).prepare
        kernel = prepare(HOST, program, loop)
        kernel.run(buffers, offsets, scalars, receipt)
        expected = [buffer.bytes.copy() for buffer in buffers]
        memories = [copies[id(buffer)] for buffer in buffers]
        self._runs.append(Run(launch, memories, starts, scalars, expected))


@contextmanager
def small_below(elements, device):
    """With 0, small arrays get the elementwise variants that are meant for large ones."""
    forget_plans(device)
    try:
        with mock.patch.object(limits, "SMALL_ELEMENTS", elements):
            yield
    finally:
        forget_plans(device)


def record(call, small_elements=0):
    """The kernel runs behind ``call("cpu")``, by default in the variants for large arrays."""
    runs = []
    prepare = partial(RecordingKernel, runs)
    patch = mock.patch.multiple(
        HOST, prepare=prepare, prepare_reduction=prepare, writes_in_order=False
    )
    with small_below(small_elements, "cpu"), patch:
        if (result := call("cpu")) is not None:
            xp.evaluate(result)
    return runs


def is_chosen(case, config):
    """Compiling every case takes minutes, so some wait for --long or for a GPU."""
    return config.getoption("--long") or not _FURTHER.search(case.name)


def record_cases(cases, wide_index_cases, config):
    """The runs by case name and index size. The second lot are made to use 64-bit indices."""
    recorded = {(case.name, 4): record(case.call) for case in cases if is_chosen(case, config)}
    with mock.patch.object(limits, "INDEX32_LIMIT", 0):
        return recorded | {
            (case.name, 8): record(case.call)
            for case in wide_index_cases
            if is_chosen(case, config)
        }


def each_case(cases, wide_index_cases):
    """Parameters that match ``record_cases``."""
    return pytest.mark.parametrize(
        ("case", "index_bytes"),
        [(case, 4) for case in cases] + [(case, 8) for case in wide_index_cases],
        ids=lambda value: getattr(value, "name", value),
    )


def batches(runs, size):
    """Distinct launches, grouped so that each is compiled with just the headers it asks for."""
    groups = {}
    for variant, launch in {run.launch.variant: run.launch for run in runs}.items():
        generated = (
            generate_reduction if isinstance(launch, ReduceLaunch) else elementwise_source.generate
        )(variant)
        groups.setdefault(generated.headers, []).append((launch, generated.body))
    return [
        (headers, members[start : start + size])
        for headers, members in groups.items()
        for start in range(0, len(members), size)
    ]
