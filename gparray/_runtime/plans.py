"""Runs a schedule. Each kernel's results take effect together, or not at all."""

from collections.abc import Iterator, Sequence
from typing import Any

from gparray._backends.base import Backend, Buffer, Receipt
from gparray._runtime import profiling
from gparray._runtime.keys import BoundSchedule, find_schedule
from gparray._runtime.nodes import Node, in_order_made
from gparray._scheduler import limits
from gparray._scheduler.schedule import Task


def run(backend: Backend, bound: BoundSchedule) -> None:
    if not backend.is_current():
        with backend.made_current():
            return run(backend, bound)
    schedule, values, offsets, scalars = bound
    if schedule.uses:
        for number, count, element in schedule.uses:
            values[number].count_use(count, element)
    for task in schedule.tasks:
        buffers = [values[number].buffer for number in task.inputs]
        for _, donor, nbytes in task.outputs:
            buffers.append(backend.allocate_here(nbytes) if donor is None else values[donor].buffer)
        starts = [offsets[slot] for slot in task.slots] if len(offsets) > 1 else task.slots
        arguments = [scalars[number] for number in task.scalars] if scalars else scalars
        receipt: Receipt = []
        try:
            task.kernel.run(buffers, starts, arguments, receipt)
            _commit(task, values, buffers)
        except BaseException:
            # An input may be overwritten by now, so this work must not run again.
            if receipt:
                _commit(task, values, buffers)
            raise
        if profiling.active:
            _record(task, values)
        if task.finished:
            for number in task.finished:
                values[number] = None


def run_all(backend: Backend, values: Sequence[Node]) -> None:
    """Runs those that are pending, oldest first, in graphs of a bounded size."""
    for batch in _batches(sorted(set(values), key=in_order_made)):
        run(backend, find_schedule(backend, batch))


def _batches(values: list[Node]) -> Iterator[list[Node]]:
    # Values leave the list, which must not keep one alive once its readers have run.
    values.reverse()
    while values:
        batch: list[Node] = []
        weight = 0
        while values and (not batch or weight + values[-1].weight <= limits.MOST_WEIGHT):
            if values[-1].spec:
                weight += values[-1].weight
                batch.append(values[-1])
            del values[-1]
        if batch:
            yield batch


def _commit(task: Task, values: list[Any], buffers: list[Buffer]) -> None:
    place = len(task.inputs)
    for number, _, _ in task.outputs:
        value = values[number]
        value.buffer, value.spec, value.operands = buffers[place], None, ()
        place += 1


def _record(task: Task, values: list[Any]) -> None:
    donors = [donor for _, donor, _ in task.outputs if donor is not None]
    holders = [values[number].holder() for number in task.inputs + donors]
    is_shared = any(holder is not None and holder.is_shared for holder in holders)
    device = task.backend.device
    profiling.record(device, task.operations, task.bytes_read, task.bytes_written, is_shared)
