"""Writes a group's calls as one Program, with its loop."""

from collections.abc import Sequence
from typing import NamedTuple

from gparray._core.loop import LoopSpec
from gparray._core.program import Input, Program, ProgramBuilder
from gparray._ops.elementwise import ASTYPE, COPY
from gparray._scheduler.accesses import Access
from gparray._scheduler.groups import FusionGroup, call_at
from gparray._scheduler.merging import is_full


class KernelSpec(NamedTuple):
    program: Program
    loop: LoopSpec
    inputs: list[Access]  # The arrays and tables.
    scalars: list[int]  # Their numbers among the graph's.
    outputs: list[Access]


def write_kernel(
    group: FusionGroup, outputs: Sequence[Access], writes_in_order: bool
) -> KernelSpec:
    full = [access for access in outputs if group.swept and is_full(group, access)]
    outputs = full + [access for access in outputs if access not in full]
    calls = sorted(group.calls, key=lambda access: call_at(access)[0].depth)
    sources = {access: _sources(access, group.calls[access]) for access in calls}
    inputs = {
        source: declared
        for access in calls
        for source, declared in zip(sources[access], call_at(access)[1].program.inputs)
        if source not in group.calls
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
    return KernelSpec(
        program,
        _loop(group, strided, full, is_ordered=writes_in_order and not outputs),
        [access for access in accesses if access.node],
        [source for source in inputs if isinstance(source, int)],
        outputs,
    )


def _sources(access: Access, operands: list[Access]) -> list[Access | int]:
    """For each input of the call: its access, or its number among the graph's scalars."""
    node, call = call_at(access)
    scalars = iter(range(node.first_scalar, node.first_scalar + call.scalar_count))
    accesses = iter(operands)
    declared: Sequence[Input] = call.program.inputs
    return [next(scalars) if each.kind == "scalar" else next(accesses) for each in declared]


def _inline(builder: ProgramBuilder, program: Program, values: list[int]) -> int:
    for operation, dtype, arguments in program.steps:
        if operation in (COPY.name, ASTYPE.name):
            values.append(builder.cast(values[arguments[0]], dtype))
        else:
            values.append(builder.add(operation, dtype, *(values[each] for each in arguments)))
    return values[-1]


def _loop(
    group: FusionGroup, strided: list[Access], full: list[Access], is_ordered: bool
) -> LoopSpec:
    strides = tuple([access.strides or () for access in strided])
    loop = LoopSpec(group.shape, strides, tuple([access.offset for access in strided]))
    if group.swept is None and group.results[0].strides is not None:
        return loop
    voters = tuple(
        number
        for number, access in enumerate(strided)
        if access.walks_memory and (access in full or access not in group.results)
    )
    if group.swept is not None:
        reductions = (call_at(access)[1].reduction for access in group.results)
        is_ordered = any(each.is_ordered for each in reductions if each)
    return loop._replace(voters=voters, swept=group.swept, is_ordered=is_ordered)
