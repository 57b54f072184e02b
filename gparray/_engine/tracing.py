"""Walks the graph below some values, and finds the schedule for its outline."""

from collections.abc import Sequence
from typing import Any

from gparray._backends.base import Backend
from gparray._engine.planner.schedule import Schedule, plan
from gparray._engine.siblings import find_siblings
from gparray._engine.values import Value


class Trace:
    """The roots are distinct and pending. This runs for every kernel, so it is one flat loop."""

    __slots__ = ("offsets", "scalars", "schedule", "values")
    values: list[Any]
    offsets: list[int]
    scalars: list[bytes]
    schedule: Schedule

    def __init__(
        self,
        backend: Backend,
        roots: Sequence[Value],
        is_call: bool = False,
        *,
        alone: bool = False,
    ) -> None:
        values = self.values = list(roots)
        scalars = self.scalars = []
        numbers = {roots[0]: 0} if len(roots) == 1 else dict(zip(roots, range(len(roots))))
        slots = {0: 0}
        structure: list[Any] = []
        reductions = []
        for value in values:
            recipe = value.recipe
            structure.append(recipe)
            if recipe is None:
                if value.buffer is None:
                    value.buffer = backend.allocate(value.nbytes)
                continue
            if recipe.reduction:
                reductions.append(value)
            scalars += value.scalars
            for operand, offset in value.operands:
                number = numbers.get(operand)
                if number is None:
                    number = numbers[operand] = len(values)
                    values.append(operand)
                if offset and operand.recipe is None:
                    offset = slots.setdefault(offset, len(slots))
                structure += (number, offset)
        if reductions and not alone and (siblings := find_siblings(reductions, numbers)):
            Trace.__init__(self, backend, [*roots, *siblings], is_call, alone=True)
            return

        states = []
        for value in values:
            is_wanted = is_held = value.holder() is not None
            if not is_wanted:
                for reference in value.readers:
                    reader = reference()
                    if reader and reader.recipe and reader not in numbers:
                        is_wanted = True
                        break
            if value.recipe:
                states.append(3 * value.uses + is_wanted + is_held)
            else:
                states.append(0 if is_wanted else value.nbytes)
        self.offsets = list(slots)
        self.schedule = plan(backend, len(roots), is_call, tuple(structure), tuple(states))
