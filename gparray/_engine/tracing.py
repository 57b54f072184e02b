"""Walks the graph below some values, and finds the schedule for its outline."""

from collections.abc import Sequence
from typing import Any, TypeAlias

from gparray._backends.base import Backend
from gparray._engine.graph import graphs
from gparray._engine.planner.schedule import Schedule, plan
from gparray._engine.siblings import find_siblings
from gparray._engine.values import Value

# The schedule, and the values, offsets and scalars that it knows by number.
Trace: TypeAlias = tuple[Schedule, list[Any], list[int], list[bytes]]


def trace(
    backend: Backend, roots: Sequence[Value], is_call: bool = False, has_siblings: bool = False
) -> Trace:
    """The roots are distinct and pending. This runs for every kernel, so it calls little."""
    values, root_count = [*roots], len(roots)
    numbers = {roots[0]: 0} if root_count == 1 else dict(zip(roots, range(root_count)))
    offsets, count = [0], root_count
    scalars: list[bytes] = []
    outline: list[Any] = [backend, is_call, root_count]
    reductions = []
    for value in values:
        recipe = value.recipe
        if recipe is not None:
            outline.append(recipe)
            if value.scalars:
                scalars += value.scalars
            if recipe.reduction:
                reductions.append(value)
            for operand, offset in value.operands:
                number = numbers.setdefault(operand, count)
                if number == count:
                    values.append(operand)
                    count += 1
                if offset and operand.recipe is None:
                    if offset not in offsets:
                        offsets.append(offset)
                    offset = offsets.index(offset)
                outline.append(number)
                outline.append(offset)
    if reductions and not has_siblings:
        siblings = find_siblings(graphs[backend], numbers, reductions)
        if siblings:
            return trace(backend, [*roots, *siblings], is_call, True)

    for value in values[root_count:]:
        demand = 0
        if value.holder() is not None:
            demand = 2
        elif len(value.readers) > 1:
            for reference in value.readers:
                reader = reference()
                if reader is not None and reader.recipe is not None and reader not in numbers:
                    demand = 1
                    break
        if value.recipe is not None:
            outline.append(-1 - demand - 3 * value.uses)
        else:
            outline.append(0 if demand else value.nbytes)
            if value.buffer is None:
                value.buffer = backend.allocate(value.nbytes)
    outline.append(count)
    return plan(*outline), values, offsets, scalars
