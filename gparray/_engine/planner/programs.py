"""Writes a group's calls as one Program, with its loop."""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._core.loop import Loop, Sweep, ordered_loop, simplify_loop, split_loop
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._core.strides import memory_order
from gparray._engine.planner.groups import is_full
from gparray._engine.planner.places import Place
from gparray._engine.planner.work import Work, call_at
from gparray._ops.elementwise import ASTYPE, COPY


class Written(NamedTuple):
    program: Program
    loop: Loop | Sweep
    inputs: list[Place]  # The arrays and tables.
    scalars: list[int]  # Their numbers among the graph's.
    outputs: list[Place]


def write_kernel(work: Work, outputs: Sequence[Place], writes_in_order: bool) -> Written:
    full = [place for place in outputs if work.swept is not None and is_full(work, place)]
    outputs = full + [place for place in outputs if place not in full]
    calls = sorted(work.calls, key=lambda place: call_at(place)[0].rank)
    sources = {place: _sources(place, work.calls[place]) for place in calls}
    inputs = {
        source: declared
        for place in calls
        for source, declared in zip(sources[place], call_at(place)[1].program.inputs)
        if source not in work.calls
    }
    builder = ProgramBuilder(tuple(inputs.values()))
    numbers: dict[Place | int, int] = {source: number for number, source in enumerate(inputs)}
    for place in calls:
        arguments = [numbers[source] for source in sources[place]]
        numbers[place] = _inline(builder, call_at(place)[1].program, arguments)
    # An output must be a step of its own.
    results: list[int] = []
    for place in outputs:
        value = numbers[place]
        is_taken = value < len(inputs) or value in results
        results.append(builder.add(COPY.name, place.dtype, value) if is_taken else value)
    program = builder.finish(*results)._replace(full_outputs=len(full))

    places = [source for source in inputs if isinstance(source, Place)]
    strided = [place for place in (*places, *outputs) if place.strides is not None]
    return Written(
        program,
        _loop(work, strided, full, is_ordered=writes_in_order and not outputs),
        [place for place in places if place.node],
        [source for source in inputs if isinstance(source, int)],
        outputs,
    )


def _sources(place: Place, operands: list[Place]) -> list[Place | int]:
    """For each input of the call: its place, or its number among the graph's scalars."""
    node, recipe = call_at(place)
    scalars = iter(range(node.first_scalar, node.first_scalar + recipe.scalar_count))
    places = iter(operands)
    declared: Sequence[Input] = recipe.program.inputs
    return [next(scalars) if each.kind == "scalar" else next(places) for each in declared]


def _inline(builder: ProgramBuilder, program: Program, values: list[int]) -> int:
    for operation, dtype, arguments in program.steps:
        if operation in (COPY.name, ASTYPE.name):
            values.append(builder.cast(values[arguments[0]], dtype))
        else:
            values.append(builder.add(operation, dtype, *(values[each] for each in arguments)))
    return values[-1]


def _loop(work: Work, strided: list[Place], full: list[Place], is_ordered: bool) -> Loop | Sweep:
    shape, strides = work.shape, [place.strides or () for place in strided]

    def shifted(loop: Loop) -> Loop:
        shifts = (shift + place.offset for shift, place in zip(loop.shifts, strided))
        return loop._replace(shifts=tuple(shifts))

    if work.swept is None and work.results[0].strides is not None:
        return shifted(simplify_loop(shape, strides))
    arrays = [place for place in strided if place.node and place not in work.results] + full
    order = memory_order(shape, [place.strides or () for place in arrays])
    if work.swept is None:
        return shifted(ordered_loop(shape, strides, range(len(shape)) if is_ordered else order))
    reductions = (call_at(place)[1].reduction for place in work.results)
    needs_order = any(each.is_ordered for each in reductions if each)
    swept = work.swept if needs_order else [axis for axis in order if axis in work.swept]
    sweep = split_loop(shape, strides, [axis for axis in order if axis not in swept], swept)
    return Sweep(shifted(sweep.kept), sweep.swept)
