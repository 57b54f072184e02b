"""Walks the graph below some values, and finds the schedule for its key."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from gparray._backends.base import Backend
from gparray._runtime.graph import graphs
from gparray._runtime.nodes import Node
from gparray._runtime.siblings import find_siblings
from gparray._scheduler.schedule import Schedule, plan

# The schedule, and the values, offsets and scalars that it knows by number.
BoundSchedule: TypeAlias = tuple[Schedule, list[Any], list[int], list[bytes]]


def find_schedule(
    backend: Backend, roots: Sequence[Node], is_call: bool = False, has_siblings: bool = False
) -> BoundSchedule:
    """The roots are distinct and pending. This runs for every kernel, so it calls little."""
    values, root_count = [*roots], len(roots)
    numbers = {roots[0]: 0} if root_count == 1 else dict(zip(roots, range(root_count)))
    offsets, count = [0], root_count
    scalars: list[bytes] = []
    key: list[Any] = [backend, is_call, root_count]
    reductions = []
    for value in values:
        spec = value.spec
        if spec is not None:
            key.append(spec)
            if value.scalars:
                scalars += value.scalars
            if spec.reduction:
                reductions.append(value)
            for operand, offset in value.operands:
                number = numbers.setdefault(operand, count)
                if number == count:
                    values.append(operand)
                    count += 1
                if offset and operand.spec is None:
                    if offset not in offsets:
                        offsets.append(offset)
                    offset = offsets.index(offset)
                key.append(number)
                key.append(offset)
    if reductions and not has_siblings:
        siblings = find_siblings(graphs[backend], numbers, reductions)
        if siblings:
            return find_schedule(backend, [*roots, *siblings], is_call, True)

    for value in values[root_count:]:
        demand = 0
        if value.holder() is not None:
            demand = 2
        elif len(value.readers) > 1:
            for reference in value.readers:
                reader = reference()
                if reader is not None and reader.spec is not None and reader not in numbers:
                    demand = 1
                    break
        if value.spec is not None:
            key.append(-1 - demand - 3 * value.uses)
        else:
            key.append(0 if demand else value.nbytes)
            if value.buffer is None:
                value.buffer = backend.allocate(value.nbytes)
    key.append(count)
    return plan(*key), values, offsets, scalars
