"""Writes a group's calls as one Program, with its loop."""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._core.loop import Loop, ReduceLoop, ordered_loop, simplify_loop, split_loop
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._core.strides import memory_order
from gparray._ops.elementwise import ASTYPE, COPY
from gparray._scheduler.accesses import Access
from gparray._scheduler.groups import FusionGroup, call_at
from gparray._scheduler.merging import is_full


class Written(NamedTuple):
    program: Program
    loop: Loop | ReduceLoop
    inputs: list[Access]  # The arrays and tables.
    scalars: list[int]  # Their numbers among the graph's.
    outputs: list[Access]


def write_kernel(work: FusionGroup, outputs: Sequence[Access], writes_in_order: bool) -> Written:
    full = [access for access in outputs if work.swept is not None and is_full(work, access)]
    outputs = full + [access for access in outputs if access not in full]
    calls = sorted(work.calls, key=lambda access: call_at(access)[0].rank)
    sources = {access: _sources(access, work.calls[access]) for access in calls}
    inputs = {
        source: declared
        for access in calls
        for source, declared in zip(sources[access], call_at(access)[1].program.inputs)
        if source not in work.calls
    }
    builder = ProgramBuilder(tuple(inputs.values()))
    numbers: dict[Access | int, int] = {source: number for number, source in enumerate(inputs)}
    for access in calls:
        arguments = [numbers[source] for source in sources[access]]
        numbers[access] = _inline(builder, call_at(access)[1].program, arguments)
    # An output must be a step of its own.
    results: list[int] = []
    for access in outputs:
        value = numbers[access]
        is_taken = value < len(inputs) or value in results
        results.append(builder.add(COPY.name, access.dtype, value) if is_taken else value)
    program = builder.finish(*results)._replace(full_outputs=len(full))

    accesses = [source for source in inputs if isinstance(source, Access)]
    strided = [access for access in (*accesses, *outputs) if access.strides is not None]
    return Written(
        program,
        _loop(work, strided, full, is_ordered=writes_in_order and not outputs),
        [access for access in accesses if access.node],
        [source for source in inputs if isinstance(source, int)],
        outputs,
    )


def _sources(access: Access, operands: list[Access]) -> list[Access | int]:
    """For each input of the call: its access, or its number among the graph's scalars."""
    node, spec = call_at(access)
    scalars = iter(range(node.first_scalar, node.first_scalar + spec.scalar_count))
    accesses = iter(operands)
    declared: Sequence[Input] = spec.program.inputs
    return [next(scalars) if each.kind == "scalar" else next(accesses) for each in declared]


def _inline(builder: ProgramBuilder, program: Program, values: list[int]) -> int:
    for operation, dtype, arguments in program.steps:
        if operation in (COPY.name, ASTYPE.name):
            values.append(builder.cast(values[arguments[0]], dtype))
        else:
            values.append(builder.add(operation, dtype, *(values[each] for each in arguments)))
    return values[-1]


def _loop(
    work: FusionGroup, strided: list[Access], full: list[Access], is_ordered: bool
) -> Loop | ReduceLoop:
    shape, strides = work.shape, [access.strides or () for access in strided]

    def shifted(loop: Loop) -> Loop:
        shifts = (shift + access.offset for shift, access in zip(loop.shifts, strided))
        return loop._replace(shifts=tuple(shifts))

    if work.swept is None and work.results[0].strides is not None:
        return shifted(simplify_loop(shape, strides))
    arrays = [access for access in strided if access.node and access not in work.results] + full
    order = memory_order(shape, [access.strides or () for access in arrays])
    if work.swept is None:
        return shifted(ordered_loop(shape, strides, range(len(shape)) if is_ordered else order))
    reductions = (call_at(access)[1].reduction for access in work.results)
    needs_order = any(each.is_ordered for each in reductions if each)
    swept = work.swept if needs_order else [axis for axis in order if axis in work.swept]
    loops = split_loop(shape, strides, [axis for axis in order if axis not in swept], swept)
    return ReduceLoop(shifted(loops.kept), loops.swept)
